"""An exception as plain data, with only the student's own lines."""

from __future__ import annotations

import errno
import itertools
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn

from grader.backends.python.worker import old_numpy
from grader.backends.python.worker.protocol import Error, Place
from grader.syntax import ANY_NAME
from grader.values.kinds import printable

if TYPE_CHECKING:
    from grader.backends.python.worker.loading import Importer

MAX_MESSAGE = 500
MAX_FRAMES = 8
PROCESS_MODULES = ("multiprocessing", "subprocess", "concurrent", "joblib")


class Recorded(BaseException):
    """Raises an error that was noted earlier. `except Exception` must not hide it."""

    def __init__(self, error: Error) -> None:
        self.error = error


def own_frames(stack: Iterable[tuple[FrameType, int]], importer: Importer) -> list[Place]:
    frames = [
        (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for frame, line in stack
        if frame.f_code.co_filename in importer.files
    ]
    return [frame for frame, _ in itertools.groupby(frames)][-MAX_FRAMES:]


def describe(error: BaseException, importer: Importer) -> Error:
    frames = own_frames(traceback.walk_tb(error.__traceback__), importer)
    try:
        message = printable(str(error)[:MAX_MESSAGE])
    except BaseException:
        message = ""
    cause = error.error if isinstance(error, Recorded) else _failed_binding(message, importer)
    if cause:
        return replace(cause, frames=frames + cause.frames)
    message = old_numpy.clarified(message, error.__traceback__, importer)
    kind = "MemoryError" if isinstance(error, MemoryError) else printable(type(error).__name__[:80])
    return Error(kind, message, frames, is_confinement=_is_confinement(error))


def _failed_binding(message: str, importer: Importer) -> Error | None:
    """For an undefined name: the error of the statement that would have set it."""
    undefined = re.match(
        r"(name|cannot import name|module '[\w.]+' has no attribute) '(\w+)'", message
    )
    if not undefined:
        return None
    star_import = importer.unbound.get(ANY_NAME) if undefined[1] == "name" else None
    return importer.unbound.get(undefined[2], star_import)


def _is_confinement(error: BaseException) -> bool:
    """Parallel work, a new file elsewhere or a library's own file; not the network or our files."""
    if not isinstance(error, OSError):
        return isinstance(error, RuntimeError) and "can't start new thread" in str(error.args)
    if not isinstance(error, PermissionError):
        return error.errno == errno.ENOSYS
    if isinstance(error.filename, str):
        try:
            is_new = not Path(error.filename).exists()
        except (OSError, ValueError):
            return False
        is_library = error.filename.startswith(tuple(filter(None, sys.path)))
        return is_new or (is_library and "grader" not in Path(error.filename).parts)
    stack = traceback.walk_tb(error.__traceback__)
    return any(str(f.f_globals.get("__name__")).startswith(PROCESS_MODULES) for f, _ in stack)


def raiser(error: Error) -> Callable[..., NoReturn]:
    def fail(*arguments: Any, **keywords: Any) -> NoReturn:
        raise Recorded(error)

    return fail
