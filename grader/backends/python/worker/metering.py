"""Running edited code within a number of steps, which is the same on a busy machine."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Container, Iterator
from types import CodeType, FrameType
from typing import Any, NoReturn

HAS_TIMER = hasattr(signal, "setitimer")
OUTSIDE_EFFECTS = (
    *("os.remove", "os.rename", "os.rmdir", "os.truncate", "os.chmod", "os.link", "os.symlink"),
    *("os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile", "os.kill", "os.fork"),
    *("shutil.", "subprocess.", "socket.", "sqlite3.connect"),
)


class OutOfSteps(BaseException):
    """`except Exception` must not hide it."""


class Meter:
    """Counts a step for each line of the student's code, and for each call of a Python function."""

    def __init__(self, own_files: Container[str]) -> None:
        self.steps = 0
        self.lines: set[tuple[CodeType, int]] = set()
        self.last_line: tuple[CodeType, int] | None = None
        self._own_files, self._limit = own_files, 0
        if HAS_TIMER:
            signal.signal(signal.SIGPROF, self._time_is_up)

    @contextlib.contextmanager
    def limited(self, steps: int, seconds: float) -> Iterator[None]:
        """`seconds` of CPU time end what takes long in few steps, such as a huge product."""
        self._limit = self.steps + steps
        if HAS_TIMER:
            signal.setitimer(signal.ITIMER_PROF, seconds)
        sys.settrace(self._called)
        try:
            yield
        finally:
            sys.settrace(None)
            if HAS_TIMER:
                signal.setitimer(signal.ITIMER_PROF, 0)

    def _called(self, frame: FrameType, event: str, argument: object) -> Any:
        self.steps += 1
        if self.steps > self._limit:
            raise OutOfSteps
        return self._stepped if frame.f_code.co_filename in self._own_files else None

    def _stepped(self, frame: FrameType, event: str, argument: object) -> Any:
        self.steps += 1
        if self.steps > self._limit:
            raise OutOfSteps
        self.last_line = frame.f_code, frame.f_lineno
        self.lines.add(self.last_line)
        return self._stepped

    def _time_is_up(self, number: int, frame: FrameType | None) -> NoReturn:
        raise TimeoutError


def refuse_outside_effects() -> None:
    """Where the system cannot confine a worker, an edit must still not change a person's files."""
    folder = os.getcwd()  # noqa: PTH109

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        is_outside = is_write and not os.path.realpath(str(arguments[0])).startswith(folder)
        if is_outside or event.startswith(OUTSIDE_EFFECTS):
            raise PermissionError(event)

    sys.addaudithook(audit)
