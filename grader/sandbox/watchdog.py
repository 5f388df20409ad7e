"""Holding a worker to its limits from outside, in a way that a busy machine cannot trip."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import psutil

from grader.sandbox.process import Process

TICK = 0.05
TICKS_FOR_LAST_REPLY = 10
# What the kernel spends on handing out memory depends more on the machine than on the code.
KERNEL_SHARE = 0.2
MAX_THREADS = 64
LIBRARY_MEMORY = 512 << 20
MAX_SCRATCH_BYTES = 64 << 20
MAX_SCRATCH_FILES = 1000
# Far beyond any honest delay. It ends a worker that the other measures cannot see.
WALL_FACTOR = 100


class StopCause(Enum):
    """Why a worker ended before it replied."""

    TIME = auto()
    MEMORY = auto()
    SPACE = auto()
    """Threads or scratch files."""
    BUSY_MACHINE = auto()
    CRASH = auto()
    EXIT = auto()
    GARBLED = auto()


class Stop(NamedTuple):
    cause: StopCause
    message: str


def memory_stop(memory: int) -> Stop:
    return Stop(StopCause.MEMORY, f"it needed more than the memory limit of {memory >> 20} MB")


class Watch:
    """The use of time and space by one request, or by several that share a limit."""

    def __init__(
        self, process: Process, seconds: float, memory: int, *, has_last_reply: bool
    ) -> None:
        self.process, self.seconds, self.memory = process, seconds, memory
        self.stop: Stop | None = None
        self.failure: Exception | None = None
        """What kept the watchdog from measuring. The worker was then killed."""
        self._grace = TICKS_FOR_LAST_REPLY if has_last_reply and sys.platform != "win32" else 0
        self._started = time.monotonic()
        self._usage: psutil.Process | None = None
        self._first_cpu = self._last_cpu = self._idle = 0.0

    def tick(self) -> None:
        if time.monotonic() - self._started < TICK:
            return
        if self.stop is None:
            self.stop = self._measure()
            if self.stop and self._grace and sys.platform != "win32":
                with contextlib.suppress(OSError):
                    os.kill(self.process.pid, signal.SIGUSR1)
        if self.stop:
            self._grace -= 1
            if self._grace < 0:
                self.process.kill()

    def _measure(self) -> Stop | None:
        if time.monotonic() - self._started > WALL_FACTOR * max(self.seconds, 1):
            return Stop(StopCause.BUSY_MACHINE, "it got too little of the processor to finish")
        with contextlib.suppress(psutil.NoSuchProcess):
            is_first = self._usage is None
            usage = self._usage = self._usage or psutil.Process(self.process.pid)
            times = usage.cpu_times()
            cpu = times.user + KERNEL_SHARE * times.system
            if is_first:
                self._first_cpu = cpu
            # Waiting for a busy processor or disk is not idling. Only Linux tells them apart.
            if sys.platform == "linux":
                is_idle = not _has_runnable_thread(self.process.pid)
            else:
                is_idle = cpu - self._last_cpu < TICK / 50
            self._idle += TICK * is_idle
            self._last_cpu = cpu
            return self._time_stop(cpu - self._first_cpu) or self._space_stop(usage)
        return None

    def _time_stop(self, cpu: float) -> Stop | None:
        if cpu > self.seconds:
            return Stop(
                StopCause.TIME, f"it did not finish within its time limit of {self.seconds:g} s"
            )
        if self._idle > self.seconds + 1:
            return Stop(
                StopCause.TIME, f"it slept or waited past its time limit of {self.seconds:g} s"
            )
        return None

    def _space_stop(self, usage: psutil.Process) -> Stop | None:
        # Linux itself refuses most allocations past the limit, but not shared mappings.
        if usage.memory_info().rss > self.memory + LIBRARY_MEMORY * (sys.platform == "linux"):
            return memory_stop(self.memory)
        if usage.num_threads() > MAX_THREADS:
            return Stop(StopCause.SPACE, f"it started more than the limit of {MAX_THREADS} threads")
        # Counting writes also catches files that were deleted but are still open.
        written = 0
        with contextlib.suppress(Exception):  # some kernels lack the counters, or garble them
            written = usage.io_counters().write_bytes if sys.platform == "linux" else 0
        if written > 4 * MAX_SCRATCH_BYTES or _is_overfull(self.process):
            limits = f"{MAX_SCRATCH_BYTES >> 20} MB or {MAX_SCRATCH_FILES} files"
            return Stop(StopCause.SPACE, f"it wrote more than the scratch limit of {limits}")
        return None


def _has_runnable_thread(pid: int) -> bool:
    with contextlib.suppress(OSError):
        threads = Path(f"/proc/{pid}/task").glob("*/stat")
        return any(each.read_bytes().rpartition(b") ")[2][:1] in b"RD" for each in threads)
    return True  # a thread has just ended


def _is_overfull(process: Process) -> bool:
    size, count, folders = -process.given_bytes, 0, [str(process.scratch)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    if size > MAX_SCRATCH_BYTES or count > MAX_SCRATCH_FILES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return True  # a folder that was made so that it cannot be measured
    return False


class Watchdog:
    """The grader blocks on a worker's reply; this thread ends the wait by ending the worker."""

    def __init__(self) -> None:
        self._watch: Watch | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    @contextlib.contextmanager
    def watching(self, watch: Watch) -> Iterator[None]:
        if self._thread is None:
            self._closed.clear()
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()
        self._watch = watch
        try:
            yield
        finally:
            with self._lock:
                self._watch = None

    def _run(self) -> None:
        while not self._closed.wait(TICK):
            with self._lock:
                if watch := self._watch:
                    try:
                        watch.tick()
                    except Exception as error:  # a worker that is not watched must not run
                        watch.failure = error
                        with contextlib.suppress(OSError):
                            watch.process.kill()

    def close(self) -> None:
        """Ends the thread until it is next needed."""
        self._closed.set()
        if self._thread:
            self._thread.join()
            self._thread = None
