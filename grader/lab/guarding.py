"""The functions in `lab.py`, wrapped so that a fault in one names its file, line and task."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from grader.lab.declaration import Task
from grader.lab.figures import Color, Image, Series
from grader.lab.modules import LabCodeError, described

CHECK = "check(result, expected, *arguments)"
VALUE = "value(solution, point, *arguments)"
DRAW = "draw(result, *arguments)"


def guarded(task: Task, path: Path) -> Task:
    def guard(function: Any, form: str, fault_in: Callable[[Any], str | None]) -> Any:
        def call(*arguments: Any) -> Any:
            try:
                value = function(*arguments)
                fault = fault_in(value)
            except Exception as error:
                remedy = f"{form} must take any finite result of the right shape"
                raise LabCodeError(described(error, path, task.name, remedy)) from error
            if fault:
                raise LabCodeError(f"{path} (task {task.name}): {form} must return {fault}")
            return value

        return call

    objective, figure = task.objective, task.figure
    return replace(
        task,
        check=task.check and guard(task.check, CHECK, _verdict_fault),
        objective=objective and replace(objective, value=guard(objective.value, VALUE, _no_number)),
        figure=figure and replace(figure, draw=guard(figure.draw, DRAW, _drawing_fault)),
    )


def _verdict_fault(verdict: object) -> str | None:
    if verdict is None or (isinstance(verdict, str) and verdict):
        return None
    return "None for a right result, and for a wrong one a sentence that says what is wrong"


def _no_number(value: Any) -> str | None:
    array = np.asarray(value)
    return None if array.size == 1 and array.dtype.kind in "fiu" else "one number"


def _drawing_fault(marks: object) -> str | None:
    if not isinstance(marks, list | tuple) or not all(isinstance(m, Series | Image) for m in marks):
        return "a list of Points, Line or Image"
    for mark in marks:
        if isinstance(mark, Image):
            if np.ndim(mark.values) != 2:
                return "each Image with a two-dimensional array"
        elif np.size(mark.x) != np.size(mark.y):
            return "Points and Lines with as many x as y"
        elif mark.color not in get_args(Color):
            return f"marks in the colors {', '.join(get_args(Color))}"
    return None
