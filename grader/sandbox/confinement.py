"""The three levels of confinement, and what each must be seen to refuse."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from grader.errors import GraderError
from grader.files import PACKAGE
from grader.sandbox.fork_server import ForkServer, Restrictions
from grader.sandbox.inside.messages import Probed

Level = Literal["full", "user", "none"]

MUST_REFUSE: dict[Level, tuple[str, ...]] = {
    "full": ("read", "environment", "change", "write", "signal", "network", "process"),
    "user": ("read", "environment", "change", "signal", "network", "process"),
    "none": (),
}


class CannotConfineError(GraderError):
    def __init__(self, cause: str) -> None:
        self.cause = cause
        elsewhere = {"win32": "WSL or a Linux container", "darwin": "a Linux container"}.get(
            sys.platform, "Linux 5.13 or newer with Landlock and libseccomp"
        )
        super().__init__(
            f"cannot confine student code here: {cause}. Use {elsewhere}, or pass --unconfined "
            "to run it with all your own rights"
        )


def restrictions(
    level: Level, server: ForkServer, readable: Sequence[Path], secret: Sequence[Path]
) -> Restrictions:
    if level == "none":
        return Restrictions()
    try:
        from grader.sandbox import linux  # its libraries exist only there

        program = linux.syscall_filter()
    except (ImportError, OSError, RuntimeError) as error:
        raise CannotConfineError(f"libseccomp is not usable ({error})") from None
    if level == "user":
        return Restrictions(None, program, _own_user(server, readable, secret))
    interpreter = server.describe()
    try:
        rules = linux.ruleset(interpreter, server.scratch, readable=readable, secret=secret)
    except OSError as error:
        raise CannotConfineError(f"the kernel does not offer Landlock ({error})") from None
    return Restrictions(rules, program)


def require_proof(level: Level, found: Probed) -> tuple[str, ...]:
    """Returns what the test worker was refused, if that is all it should be and nothing more."""
    if allowed := [name for name in MUST_REFUSE[level] if name not in found.refused]:
        raise CannotConfineError(f"a test worker got past the guard for: {', '.join(allowed)}")
    if found.obstacle:
        raise CannotConfineError(
            f"a test worker was refused what right code needs ({found.obstacle}); Python and "
            "the temporary folder must be on a Linux file system, so in WSL not under /mnt"
        )
    return tuple(found.refused)


def _own_user(server: ForkServer, readable: Sequence[Path], secret: Sequence[Path]) -> int:
    """A user id that no account has, once it is seen to reach the libraries and no secret."""
    import pwd  # not on Windows

    if os.geteuid() != 0:
        raise CannotConfineError("only root can run it as another user")
    taken = {account.pw_uid for account in pwd.getpwall()}
    user = next(uid for uid in range(20_000 + os.getpid() % 40_000, 65_000) if uid not in taken)
    libraries = map(Path, server.describe().library_folders)
    try:
        # As its owner, a worker could put a link in the place of a folder that root empties.
        os.chown(server.scratch, 0, user)
        server.scratch.chmod(0o770)
        for path in secret:
            if path != PACKAGE and any(_may(user, right, path) for right in ("-r", "-w", "-x")):
                raise CannotConfineError(f"other users can open {path}")
        # A library that cannot be imported would be taken for the student's fault.
        for path in (*libraries, *readable, server.scratch):
            if path.exists() and not _may(user, "-r", path):
                raise CannotConfineError(f"other users cannot read {path}")
    except OSError as error:
        raise CannotConfineError(f"changing the user is refused ({error})") from None
    return user


def _may(user: int, right: str, path: Path) -> bool:
    asked = subprocess.run(
        ["test", right, path], user=user, group=user, extra_groups=[], check=False
    )
    return asked.returncode == 0
