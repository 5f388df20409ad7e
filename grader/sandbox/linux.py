"""What a confined worker may do: its files by Landlock, and its system calls by seccomp."""

import errno
import fcntl
import os
import socket
import tempfile
import termios
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import pyseccomp as seccomp
from landlockpy import AccessFS, AccessNet, Ruleset

from grader.sandbox.inside.messages import Interpreter

SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/lib", "/nix/store"),
    *("/usr/share/fonts", "/usr/share/matplotlib", "/usr/share/zoneinfo", "/etc/ld.so.cache"),
    *("/etc/localtime", "/etc/matplotlibrc", "/dev/urandom", "/dev/random", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)
READ = AccessFS.READ_FILE | AccessFS.EXECUTE
WRITE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
ARRANGE = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR


def ruleset(
    interpreter: Interpreter,
    scratch: Path | None = None,
    *,
    readable: Iterable[Path] = (),
    secret: Iterable[Path] = (),
) -> int:
    """The descriptor of a Landlock ruleset. `secret` paths are cut out of all that it allows."""
    prefixes = [Path(prefix) for prefix in interpreter.prefixes]
    on_path = {Path(folder).resolve() for folder in interpreter.library_folders}
    libraries = [prefix / name for prefix in prefixes for name in ("lib", "lib64")]
    roots = {path.resolve() for path in (*map(Path, SYSTEM), *libraries, *on_path, *readable)}
    # Any labgrader that is installed nearby carries a course.
    installs = [path for root in roots for path in root.glob("python*/*-packages/grader")]
    holes = {path.resolve() for path in (*secret, *installs, *(p / "grader" for p in on_path))}
    holes = {hole for hole in holes if hole.exists()}
    with Ruleset(handled_net=AccessNet.NONE) as rules:
        for root in filter(Path.exists, roots):
            if root.is_dir():
                rules.allow_path(root, AccessFS.READ_DIR)
            for path in _all_but(root, holes):
                rules.allow_path(path, READ)
        rules.allow_path(os.devnull, WRITE)
        if scratch:
            rules.allow_path(scratch, WRITE | ARRANGE | AccessFS.READ_DIR | AccessFS.REFER)
        return os.dup(rules.fileno())


def _all_but(path: Path, holes: set[Path]) -> Iterator[Path]:
    """Landlock can only allow whole trees, so a tree with a hole is allowed piece by piece."""
    inside = {hole for hole in holes if str(hole).startswith(f"{path}/")}
    if path in holes:
        return
    if not inside:
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _all_but(child, inside)


ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir ftruncate umask mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 mmap munmap mremap mprotect madvise brk mincore membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend rt_sigpending sigaltstack
    restart_syscall pause alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime
    clock_getres gettimeofday time times getrusage poll ppoll select pselect6 epoll_create1
    epoll_ctl epoll_wait epoll_pwait eventfd2 getpid getppid gettid getpgrp getuid geteuid getgid
    getegid getgroups getresuid getresgid getrlimit uname sysinfo getrandom getsockname recvfrom
    wait4 execve exit exit_group
""".split()  # noqa: SIM905
# All others answer "not implemented", which makes libraries fall back to an older call.
# These say "not permitted", which tells a student more.
REFUSED = """
    socket connect bind fork vfork kill tkill tgkill ptrace chmod fchmod fchmodat chown fchown
    fchownat lchown utimensat truncate link linkat symlink symlinkat
""".split()  # noqa: SIM905
SKIPPED = ("fsync", "fdatasync")

AS_TREE = 2
"""The kernel tries each new filter on every system call, which a list of rules makes slow."""
CLONE_THREAD = 0x10000
PR_SET_NAME = 15
SAFE_IOCTLS = (termios.TCGETS, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
SAFE_FCNTLS = ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL")


@cache
def syscall_filter() -> bytes:
    """A compiled seccomp program for this machine's architecture."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, AS_TREE)

    def add(action: int, name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    def masked(argument: int, mask: int, value: int) -> object:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    def allow_when(name: str, argument: int, *values: int, mask: int = 0xFFFFFFFF) -> None:
        for value in values:
            add(seccomp.ALLOW, name, masked(argument, mask, value))

    for name in ALLOWED:
        add(seccomp.ALLOW, name)
    for name in REFUSED:
        add(seccomp.ERRNO(errno.EPERM), name)
    for name in SKIPPED:
        add(seccomp.ERRNO(0), name)
    # Threads but no processes: then one process's limits hold for all, and none can be left.
    allow_when("clone", 0, CLONE_THREAD, mask=CLONE_THREAD)
    add(seccomp.ERRNO(errno.EPERM), "clone", masked(0, CLONE_THREAD, 0))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        allow_when(name, flags, 0, mask=os.O_TRUNC)
        allow_when(name, flags, os.O_WRONLY, os.O_RDWR, mask=os.O_ACCMODE)
    allow_when("ioctl", 1, *SAFE_IOCTLS)
    allow_when("fcntl", 1, *(getattr(fcntl, name) for name in SAFE_FCNTLS))
    allow_when("prlimit64", 0, 0)
    allow_when("prctl", 0, PR_SET_NAME)
    allow_when("socketpair", 1, socket.SOCK_STREAM, mask=0xF)
    with tempfile.TemporaryFile() as program:
        rules.export_bpf(program)
        program.seek(0)
        return program.read()
