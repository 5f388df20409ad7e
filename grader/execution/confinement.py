"""The three levels of confinement, and what each must be seen to refuse."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from grader.errors import GraderError
from grader.execution.launching import ForkServer, Restrictions

Level = Literal["full", "user", "none"]

MUST_REFUSE: dict[Level, tuple[str, ...]] = {
    "full": ("read", "environment", "write", "signal", "network", "process"),
    "user": ("read", "environment", "write", "signal"),
    "none": (),
}
PR_GET_SECCOMP = 21


class CannotConfineError(GraderError):
    def __init__(self, cause: str) -> None:
        elsewhere = {"win32": "WSL or a Linux container", "darwin": "a Linux container"}.get(
            sys.platform, "Linux 5.13 or newer with Landlock and libseccomp"
        )
        super().__init__(
            f"cannot confine student code here: {cause}. Use {elsewhere}, or pass --unconfined "
            "to run it with all your own rights"
        )


def restrictions(
    level: Level, server: ForkServer, *, readable: Sequence[Path], secret: Sequence[Path]
) -> Restrictions:
    if level == "none":
        return Restrictions()
    if level == "user":
        return Restrictions(None, _filter_if_available(), _own_user(server.scratch))
    try:
        from grader.execution.syscalls import syscall_filter

        program = syscall_filter()
    except (ImportError, OSError, RuntimeError) as error:
        raise CannotConfineError(f"libseccomp is not usable ({error})") from None
    from grader.execution.filesystem import ruleset

    interpreter = server.describe()
    try:
        rules = ruleset(interpreter, server.scratch, readable=readable, secret=secret)
    except OSError as error:
        raise CannotConfineError(f"the kernel does not offer Landlock ({error})") from None
    return Restrictions(rules, program)


def _filter_if_available() -> bytes:
    import ctypes

    try:
        from grader.execution.syscalls import syscall_filter

        return syscall_filter() if ctypes.CDLL(None).prctl(PR_GET_SECCOMP, 0, 0, 0, 0) >= 0 else b""
    except (ImportError, OSError, RuntimeError):
        return b""


def _own_user(scratch: Path) -> int:
    """A user id that no account has, as the owner of the scratch folder."""
    import pwd

    if os.geteuid() != 0:
        raise CannotConfineError("only root can run it as another user")
    taken = {account.pw_uid for account in pwd.getpwall()}
    user = next(uid for uid in range(20_000 + os.getpid() % 40_000, 65_000) if uid not in taken)
    os.chown(scratch, user, user)
    return user
