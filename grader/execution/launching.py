"""Starting a worker's process: spawned anywhere, or forked from a warm server on Linux."""

import contextlib
import os
import pickle
import select
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from msgspec import Struct

from grader.errors import GraderError
from grader.worker import scratch

BOOT = Path(__file__).resolve().parent.parent / "worker" / "boot.py"
INHERITED = (
    "SYSTEMROOT",
    "WINDIR",
    "WINE",
    "OCTAVE_HOME",
    "LD_LIBRARY_PATH",
    "DYLD_",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2",
)
ONE_THREAD = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
START_SECONDS = 300


class Restrictions(NamedTuple):
    ruleset: int | None = None
    """A Landlock ruleset's descriptor."""
    syscall_filter: bytes = b""
    user: int | None = None


class Process(Struct):
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    scratch: Path
    kill: Callable[[], None]
    """Ends the process and wakes whoever waits on its streams. Safe from another thread."""
    finish: Callable[[], int]
    """Kills it, empties its scratch folder and returns its exit status."""


def _environment(python: str, folder: Path) -> dict[str, str]:
    """Nothing of the instructor's, but for what it takes to find and run the libraries."""
    environment = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
    environment |= dict.fromkeys(ONE_THREAD, "1")
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(folder))
    libraries = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    if python == sys.executable:
        environment["PYTHONPATH"] = os.pathsep.join(e for e in libraries if e.endswith("-packages"))
    return environment | {
        "PATH": os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "Agg",
        # Finding the fonts takes seconds, so the list is kept between runs.
        "MPLCONFIGDIR": str(Path(os.path.expanduser("~/.cache/labgrader/matplotlib"))),  # noqa: PTH111
    }


def _new_scratch() -> Path:
    return Path(tempfile.mkdtemp(prefix="labgrader-")).resolve()


def _kill_group(pid: int) -> None:
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error):
            # A virtual environment's python.exe is only a launcher for the real one.
            for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
    else:
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(OSError):
                kill(pid, signal.SIGKILL)


def _close_all(*streams: IO[bytes] | socket.socket) -> None:
    for stream in streams:
        with contextlib.suppress(OSError):
            stream.close()


class Spawner:
    """The portable way: a new interpreter for each worker."""

    def __init__(self, python: str) -> None:
        self.python = python
        self.scratch = _new_scratch()
        self._started = 0
        self._spare: tuple[int, Process] | None = None

    def start(self, memory: int, command: Sequence[str] = ()) -> Process:
        if command:
            return self._spawn(memory, command)
        if self._spare and self._spare[0] != memory:
            self._drop_spare()
        process = self._spare[1] if self._spare else self._spawn(memory)
        # A second worker is seldom the last, as under --watch: the next loads numpy meanwhile.
        self._started += 1
        self._spare = (memory, self._spawn(memory)) if self._started > 1 else None
        return process

    def _drop_spare(self) -> None:
        if self._spare:
            self._spare[1].finish()
        self._spare = None

    def _spawn(self, memory: int, command: Sequence[str] = ()) -> Process:
        child = subprocess.Popen(
            command or [self.python, str(BOOT), "serving", str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.scratch,
            env=_environment(self.python, self.scratch),
            start_new_session=True,
        )
        requests, replies = child.stdin, child.stdout
        assert requests is not None
        assert replies is not None

        def finish() -> int:
            _kill_group(child.pid)
            _close_all(requests, replies)
            status = child.wait()
            with contextlib.suppress(PermissionError):  # Windows lets go of files a little later
                scratch.empty(self.scratch)
            return status

        pid = child.pid
        return Process(pid, requests, replies, self.scratch, lambda: _kill_group(pid), finish)

    def close(self) -> None:
        self._drop_spare()
        with contextlib.suppress(OSError):
            self.scratch.rmdir()


class ForkServer:
    """Starts at once and warms up in the background. `grader.worker.forking` is the other end."""

    def __init__(self, python: str, libraries: Sequence[str]) -> None:
        self.python = python
        self.scratch = _new_scratch()
        self.restrictions = Restrictions()
        self._owner = os.getpid()
        self._description: dict[str, Any] | None = None
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.settimeout(START_SECONDS)
        with theirs:
            self._server = subprocess.Popen(
                [python, str(BOOT), "forking", str(theirs.fileno()), *libraries],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=self.scratch,
                # Resolved once here, library symbols need not be resolved in every worker.
                env=_environment(python, self.scratch) | {"LD_BIND_NOW": "1"},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def describe(self) -> dict[str, Any]:
        """The interpreter's versions and folders. Waits until the server is warm."""
        if self._description is None:
            message = self._control.recv(1 << 17)
            if not message:
                errors = self._server.communicate()[1].decode(errors="replace").strip()
                raise cannot_start(self.python, errors.rpartition("\n")[2])
            self._description = pickle.loads(message)
        return self._description

    def start(self, memory: int, command: Sequence[str] = ()) -> Process:
        self.describe()
        ruleset, syscall_filter, user = self.restrictions
        settings = (memory, syscall_filter, user, list(command))
        ours, theirs = socket.socketpair()
        with theirs:
            descriptors = [theirs.fileno()] if ruleset is None else [theirs.fileno(), ruleset]
            socket.send_fds(self._control, [pickle.dumps(settings)], descriptors)
        pid = self._answer()
        requests = open(ours.fileno(), "wb", closefd=False)  # noqa: SIM115
        replies = open(ours.fileno(), "rb", 1 << 16, closefd=False)  # noqa: SIM115

        def kill() -> None:
            _kill_group(pid)
            ours.shutdown(socket.SHUT_RDWR)

        def finish() -> int:
            self._control.send(b"e")
            try:
                return self._answer()
            finally:
                ours.shutdown(socket.SHUT_RDWR)
                _close_all(requests, replies, ours)

        return Process(pid, requests, replies, self.scratch, kill, finish)

    def _answer(self) -> int:
        return int(self._control.recv(64))

    def is_alive(self) -> bool:
        """Asks the socket, which a forked helper of the process that started it can do too."""
        hang_up = select.poll()
        hang_up.register(self._control, 0)
        return self._description is None or not hang_up.poll(0)

    def pin(self) -> None:
        """To the caller's cores."""
        with contextlib.suppress(OSError):
            os.sched_setaffinity(self._server.pid, os.sched_getaffinity(0))

    def close(self) -> None:
        if os.getpid() != self._owner:
            return
        self._control.close()
        if self._description is None:
            self._server.kill()  # still warming up, so it has no worker to end
        self._server.wait()
        if self._server.stderr:
            self._server.stderr.close()
        if self.restrictions.ruleset is not None:
            os.close(self.restrictions.ruleset)
        if self.scratch.exists():
            scratch.empty(self.scratch)
            self.scratch.rmdir()


def cannot_start(python: str, cause: str) -> GraderError:
    return GraderError(
        f"{python} cannot run workers ({cause or 'it exited'}): "
        "it must be Python 3.9 or newer with numpy 1.23 or newer"
    )
