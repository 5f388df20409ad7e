"""An exception as plain data, with only the student's own lines."""

from __future__ import annotations

import ast
import errno
import itertools
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.plain import printable
from grader.syntax import ANY_NAME
from grader.worker.protocol import Error, Place

if TYPE_CHECKING:
    from grader.worker.loading import Program

MAX_MESSAGE = 500
MAX_FRAMES = 8
NOT_A_SCALAR = re.compile(r"converted to Python scalars|array element with a sequence\.?$")
PROCESS_MODULES = ("multiprocessing", "subprocess", "concurrent", "joblib")


class Recorded(BaseException):
    """Raises an error that was noted earlier. `except Exception` must not hide it."""

    def __init__(self, error: Error) -> None:
        self.error = error


def own_frames(stack: Iterable[tuple[FrameType, int]], program: Program) -> list[Place]:
    frames = [
        (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for frame, line in stack
        if frame.f_code.co_filename in program.files
    ]
    return [frame for frame, _ in itertools.groupby(frames)][-MAX_FRAMES:]


def describe(error: BaseException, program: Program) -> Error:
    frames = own_frames(traceback.walk_tb(error.__traceback__), program)
    try:
        message = printable(str(error)[:MAX_MESSAGE])
    except BaseException:
        message = ""
    cause = error.error if isinstance(error, Recorded) else _failed_binding(message, program)
    if cause:
        return replace(cause, frames=frames + cause.frames)
    if NOT_A_SCALAR.search(message) and _has_one_element(error.__traceback__, program):
        message = "an array with one element was used as a number"
    kind = "MemoryError" if isinstance(error, MemoryError) else printable(type(error).__name__[:80])
    return Error(kind, message, frames, is_confinement=_is_confinement(error))


def _failed_binding(message: str, program: Program) -> Error | None:
    """For an undefined name: the error of the statement that would have set it."""
    undefined = re.match(
        r"(name|cannot import name|module '[\w.]+' has no attribute) '(\w+)'", message
    )
    if not undefined:
        return None
    star_import = program.unbound.get(ANY_NAME) if undefined[1] == "name" else None
    return program.unbound.get(undefined[2], star_import)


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


def _has_one_element(trace: TracebackType | None, program: Program) -> bool:
    """Whether the array that numpy refused as a number had one element.

    Older numpy accepted that, and never a longer one; newer numpy words both errors alike. So the
    operands of the failing expression are evaluated once more.
    """
    own = None
    while trace is not None:
        own = trace if trace.tb_frame.f_code.co_filename in program.files else own
        trace = trace.tb_next
    if own is None:
        return False
    frame = own.tb_frame
    try:
        span = next(itertools.islice(frame.f_code.co_positions(), own.tb_lasti // 2, None))
        values = [
            eval(
                _in_its_loops(operand, statement.node, frame), {**frame.f_globals, **frame.f_locals}
            )
            for statement in program.parse(frame.f_code.co_filename).statements
            for node in ast.walk(statement.node)
            for operand in _operands(node, span)
        ]
    except Exception:
        return False
    items = [item for v in values for item in (v if isinstance(v, (list, tuple)) else [v])]
    sizes = [item.size for item in items if isinstance(item, np.ndarray) and item.ndim]
    return set(sizes) == {1}


def _in_its_loops(operand: ast.expr, statement: ast.stmt, frame: FrameType) -> str:
    """From Python 3.12 a comprehension has no frame of its own, and its variables are gone."""
    loops = [
        loop
        for node in ast.walk(statement)
        if isinstance(node, ast.ListComp) and operand in ast.walk(node.elt)
        for loop in node.generators
    ]
    is_gone = loops and not frame.f_code.co_name.startswith("<")
    return ast.unparse(ast.ListComp(operand, loops) if is_gone else operand)


def _operands(node: ast.AST, span: tuple[int | None, ...]) -> list[ast.expr]:
    def is_at(part: Any) -> bool:
        return (part.lineno, part.end_lineno, part.col_offset, part.end_col_offset) == span

    if isinstance(node, ast.Call) and is_at(node):
        return node.args
    if isinstance(node, ast.BinOp) and is_at(node):
        return [node.right]
    if isinstance(node, ast.Assign) and any(map(is_at, node.targets)):
        return [node.value]
    if isinstance(node, ast.AugAssign) and (is_at(node) or is_at(node.target)):
        return [node.value]
    return []
