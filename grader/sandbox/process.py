"""A worker's process and its surroundings, however it is started."""

import contextlib
import os
import signal
import site
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

import psutil
from msgspec import Struct

from grader.errors import GraderError
from grader.files import PACKAGE

BOOT = PACKAGE / "sandbox" / "inside" / "boot.py"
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


class Program(NamedTuple):
    """What a worker runs: an executable that speaks on its standard streams, or a service.

    A service is a module of this package with a class `Service(requests, replies, arguments)`. It
    is set up before the worker is confined, and then its `run()` is called. Just before it is
    killed for passing a limit, it gets SIGUSR1 and may send one last reply.
    """

    service: str = ""
    arguments: tuple[str, ...] = ()
    """Without a service, these are the command."""
    readable: tuple[Path, ...] = ()
    """What it may read beside the system's and Python's libraries."""


class Process(Struct):
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    scratch: Path
    kill: Callable[[], None]
    """Ends the process and wakes whoever waits on its streams. Safe from another thread."""
    finish: Callable[[], int]
    """Kills it, empties its scratch folder and returns its exit status."""
    given_bytes: int = 0
    """The size of the files that it was given, which do not count against its limit."""


def environment(python: str, folder: Path) -> dict[str, str]:
    """Nothing of the instructor's, but for what it takes to find and run the libraries."""
    variables = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
    variables |= dict.fromkeys(ONE_THREAD, "1")
    variables |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(folder))
    libraries = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    if python == sys.executable:
        variables["PYTHONPATH"] = os.pathsep.join(e for e in libraries if e.endswith("-packages"))
    return variables | {
        "PATH": os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        # Or each thread would set aside memory of its own, and count against the limit.
        "MALLOC_ARENA_MAX": "1",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "Agg",
        # Finding the fonts takes seconds, so the list is kept between runs.
        "MPLCONFIGDIR": str(Path(os.path.expanduser("~/.cache/labgrader/matplotlib"))),  # noqa: PTH111
    }


def new_scratch() -> Path:
    return Path(tempfile.mkdtemp(prefix="labgrader-")).resolve()


def kill_group(pid: int) -> None:
    if sys.platform == "win32":
        with contextlib.suppress(psutil.Error):
            # A virtual environment's python.exe is only a launcher for the real one.
            for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
    else:
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(OSError):
                kill(pid, signal.SIGKILL)


def has_exited(pid: int) -> bool:
    """Whether a child that nobody has waited for yet ends by itself within a moment."""
    with contextlib.suppress(psutil.Error):
        for _ in range(200):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.002)
    return False


def close_all(*streams: IO[bytes] | socket.socket) -> None:
    for stream in streams:
        with contextlib.suppress(OSError):
            stream.close()


def cannot_start(python: str, errors: bytes) -> GraderError:
    cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it exited"
    return GraderError(f"{python} cannot run workers ({cause}): choose another Python")
