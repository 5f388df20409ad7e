"""The system calls by which a new Linux worker gives up its rights, for good.

The grader prepares the Landlock rules and the seccomp filter with libraries. This side applies them
through ctypes, because the worker's interpreter may have nothing but numpy installed.
"""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import struct
from pathlib import Path

MAX_FILE_BYTES = 32 << 20
MAX_OPEN_FILES = 64
MAX_USER_TASKS = 64

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
LANDLOCK_RESTRICT_SELF = 446
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_READ_SEARCH = 1 << 2

libc = ctypes.CDLL(None, use_errno=True)
prctl, syscall, capget, capset = libc.prctl, libc.syscall, libc.capget, libc.capset
prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
Capabilities = ctypes.c_uint32 * 6


def limit_resources(memory_bytes: int) -> None:
    """`memory_bytes` is on top of what the interpreter and its libraries have mapped already."""
    mapped = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    _limit(resource.RLIMIT_AS, mapped + memory_bytes)
    _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
    _limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    _limit(resource.RLIMIT_CORE, 0)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def become(user: int) -> None:
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    _limit(resource.RLIMIT_NPROC, MAX_USER_TASKS)


def restrict(ruleset: int | None, syscall_filter: bytes) -> None:
    _checked("no_new_privs", prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    if ruleset is not None:
        _drop_capabilities()
        _checked("Landlock", syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0))
        os.close(ruleset)
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if syscall_filter:
        code = ctypes.create_string_buffer(syscall_filter)
        program = struct.pack("HP", len(syscall_filter) // 8, ctypes.addressof(code))
        held = ctypes.create_string_buffer(program)
        _checked(
            "seccomp", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(held), 0, 0)
        )


def _drop_capabilities() -> None:
    """Root keeps only the right to pass file modes when reading, for a Python in a user's home."""
    header, held = struct.pack("Ii", CAPABILITY_VERSION_3, 0), Capabilities()
    _checked("capget", capget(header, held))
    kept = held[0] & CAP_DAC_READ_SEARCH
    _checked("capset", capset(header, Capabilities(kept, kept)))


def _checked(name: str, status: int) -> None:
    if status != 0:
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")
