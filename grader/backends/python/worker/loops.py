"""Which loop a call is stuck in when its time runs out."""

from __future__ import annotations

import ast
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

from grader.backends.python.worker.loading import GIVEN, Importer
from grader.syntax import DEFINITIONS

WATCH_SECONDS = 0.05


class Loop(NamedTuple):
    frame: FrameType
    node: ast.For | ast.While

    def has(self, line: int) -> bool:
        return self.node.lineno <= line <= (self.node.end_lineno or 0)


def report_loop(
    frame: FrameType | None, importer: Importer, report: Callable[[Loop | None], None]
) -> None:
    """Reports the `while` loop that does not end, or else the outermost `for` loop.

    Among nested `while` loops, the code runs on for a moment to show which of them it leaves.
    """
    stack = reversed([each for each, _ in traceback.walk_stack(frame)])
    loops = [loop for each in stack for loop in _loops_around(each, importer)]
    running = [loop for loop in loops if isinstance(loop.node, ast.While)] or loops[:1]
    deadline = time.process_time() + WATCH_SECONDS

    def watch(current: FrameType, event: str, argument: object) -> Any:
        for index, loop in enumerate(running[1:], 1):
            if loop.frame is current and (event == "return" or not loop.has(current.f_lineno)):
                del running[index:]
        if len(running) == 1 or time.process_time() > deadline:
            report(running[-1])
        return watch

    if len(running) < 2:
        report(next(iter(running), None))
    for loop in running:
        loop.frame.f_trace = watch
    sys.settrace(watch)


def _loops_around(frame: FrameType, importer: Importer) -> Iterator[Loop]:
    """Those of the frame's own function, from the outside in."""
    path, line = frame.f_code.co_filename, frame.f_lineno
    if path not in importer.files or path.startswith(GIVEN):
        return
    nodes = (node for each in importer.parse(path).statements for node in ast.walk(each.node))
    around = [
        node
        for node in nodes
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    start = max((node.lineno for node in around if isinstance(node, DEFINITIONS)), default=0)
    for node in around:
        if isinstance(node, (ast.For, ast.While)) and node.lineno > start:
            yield Loop(frame, node)
