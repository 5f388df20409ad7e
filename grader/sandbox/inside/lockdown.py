"""The system calls by which a new Linux worker gives up its rights, for good.

The grader prepares the Landlock rules and the seccomp filter with libraries. This side applies them
through ctypes, because the worker's interpreter may have nothing but numpy installed.
"""

from __future__ import annotations

import ctypes
import os
import resource
import struct
from pathlib import Path

MAX_FILE_BYTES = 32 << 20
MAX_OPEN_FILES = 64
MAX_USER_TASKS = 64
RESERVED_BYTES = 8 << 30
"""Address space that libraries such as jax map or set aside, and never fill."""

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
LANDLOCK_RESTRICT_SELF = 446
CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
SIGKILL = 9
CAP_DAC_READ_SEARCH = 1 << 2

libc = ctypes.CDLL(None, use_errno=True)
prctl, syscall, capget, capset = libc.prctl, libc.syscall, libc.capget, libc.capset
prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
Capabilities = ctypes.c_uint32 * 6


class Lockdown:
    """The limits and restrictions of one worker. `apply` puts them on the calling process."""

    def __init__(
        self, memory_bytes: int, syscall_filter: bytes = b"", user: int | None = None
    ) -> None:
        """`memory_bytes` is on top of what the interpreter and its libraries have mapped."""
        pages = Path("/proc/self/statm").read_bytes().split()
        mapped, data = (int(pages[column]) * resource.getpagesize() for column in (0, 5))
        wanted = {
            resource.RLIMIT_DATA: data + memory_bytes,
            resource.RLIMIT_AS: mapped + memory_bytes + RESERVED_BYTES,
            resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
            **({} if user is None else {resource.RLIMIT_NPROC: MAX_USER_TASKS}),
        }
        self.limits = [(kind, _within_ceiling(kind, value)) for kind, value in wanted.items()]
        self.user = user
        self._code = ctypes.create_string_buffer(syscall_filter)
        program = struct.pack("HP", len(syscall_filter) // 8, ctypes.addressof(self._code))
        self._program = ctypes.create_string_buffer(program)
        self._filter = ctypes.addressof(self._program) if syscall_filter else None
        # Root keeps only the right to pass file modes when reading, for a Python in a user's home.
        held = Capabilities()
        _checked("capget", capget(CAPABILITY_HEADER, held))
        self._kept = Capabilities(*[held[0] & CAP_DAC_READ_SEARCH] * 2)

    def limit_resources(self) -> None:
        for kind, limits in self.limits:
            resource.setrlimit(kind, limits)

    def apply(self, ruleset: int | None = None) -> None:
        self.limit_resources()
        if self.user is not None:
            os.setgroups([])
            os.setgid(self.user)
            os.setuid(self.user)
        _checked("no_new_privs", prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        if ruleset is not None:
            _checked("capset", capset(CAPABILITY_HEADER, self._kept))
            _checked("Landlock", syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0))
            os.close(ruleset)
        die_with_parent()
        if self._filter:
            _checked("seccomp", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, self._filter, 0, 0))


def die_with_parent() -> None:
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)


def _within_ceiling(kind: int, value: int) -> tuple[int, int]:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    return value, value


def _checked(name: str, status: int) -> None:
    if status != 0:
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")
