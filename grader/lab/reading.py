"""Reading a lab's `lab.py`, and saying what is wrong with it."""

import inspect
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

from grader.errors import GraderError
from grader.lab.author_code import LabCodeError, described, run_file
from grader.lab.course import LabFolders
from grader.lab.declaration import Color, Figure, Image, Lab, Objective, Question, Series, Task

QUESTION_NAME = re.compile(r"[^\W_]([\w.-]{0,38}[^\W_])?")


def read_declaration(folders: LabFolders) -> Lab:
    path = folders.fixtures / "lab.py"
    lab = getattr(run_file(path), "lab", None)
    if not isinstance(lab, Lab) or not isinstance(lab.tasks, list | tuple) or not lab.tasks:
        raise GraderError(f"{path} must set `lab = Lab(title, [Task(...), ...])`")
    if fault := _lab_fault(lab):
        raise GraderError(f"{path}: {fault}")
    earlier: list[str] = []
    for task in lab.tasks:
        if fault := _fault(task, earlier):
            is_named = isinstance(task, Task) and isinstance(task.name, str)
            name = task.name if is_named else f"number {len(earlier) + 1}"
            raise GraderError(f"{path} (task {name}): {fault}")
        earlier.append(task.name)
    if not any(task.points for task in lab.tasks):
        raise GraderError(f"{path}: every task is worth 0; give one of them points")
    tasks = [
        replace(t, any_orientation=t.any_orientation or lab.any_orientation) for t in lab.tasks
    ]
    return replace(lab, tasks=[_with_checked_functions(task, path) for task in tasks])


def _lab_fault(lab: Lab) -> str | None:
    if not isinstance(lab.title, str):
        return "the title comes first, and is text"
    if not _are_names(lab.given):
        return "`given` is a list of file names: put the name in brackets"
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name in lab.given):
        return "a given file must lie in the reference's folder"
    if not isinstance(lab.aliases, dict) or not all(n in lab.given for n in lab.aliases.values()):
        return "`aliases` maps each other name to a file that `given` lists"
    if not isinstance(lab.memory_mb, int) or lab.memory_mb <= 0:
        return "`memory_mb` must be a positive whole number"
    return _questions_fault(lab.questions)


def _questions_fault(questions: object) -> str | None:
    if not isinstance(questions, list | tuple):
        return "`questions` is a list: put the question in brackets"
    names = set()
    for question in questions:
        if not isinstance(question, Question) or not _are_names([question.name, question.text]):
            return 'write each question as Question("1", "Its text"), with both in quotes'
        if not QUESTION_NAME.fullmatch(name := question.name):
            return f'a question cannot be named {name[:60]!r}: write a short name, as "1" or "2b"'
        if name.casefold() in names:
            return f"question {name} is declared twice: rename one"
        if not question.text.strip():
            return f"question {name} has no text"
        if re.search("[\a\b\f\v\r\t]", question.text):
            return f'a backslash in question {name} was lost: put r before the text, as r"$\\beta$"'
        if not _is_positive(question.points):
            return f"the points of question {name} must be a positive number"
        names.add(name.casefold())
    return None


def _are_names(names: object) -> bool:
    return isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)


def _is_positive(amount: object) -> bool:
    return isinstance(amount, int | float) and amount is not True and 0 < amount < math.inf


def _judging_fault(task: Task) -> str | None:
    objective, figure = task.objective, task.figure
    if task.check is not None and not callable(task.check):
        return "`check` is a function: give its name, without quotes or a call"
    if task.run is not None and not inspect.isfunction(task.run):
        return "`run` is a function of lab.py: give its name, without quotes or a call"
    if task.any_length and task.check is None:
        return "`any_length` needs a `check`, which says what is right at another length"
    if objective is not None:
        if not (isinstance(objective, Objective) and callable(objective.value)):
            return "write `objective=Objective(function)`"
        if not (_is_positive(objective.gap) and _are_names(objective.uses)):
            return "an Objective's `gap` is a positive number, and `uses` a list of names"
    if figure is not None and not (isinstance(figure, Figure) and callable(figure.draw)):
        return 'write `figure=Figure("title", function)`'
    return None


def _fault(task: object, earlier: list[str]) -> str | None:
    if not isinstance(task, Task) or not isinstance(task.name, str):
        return 'write each task as Task("function_name")'
    if task.name in earlier:
        return "it is declared twice: remove one"
    if not (_are_names(task.needs or ()) and _are_names(task.returns)):
        return "`needs` and `returns` are lists of names: put the name in brackets"
    if not isinstance(task.groups, dict) or not task.groups or not _are_names([*task.groups]):
        return "`groups` maps each group's name to its share of the points"
    if not (_are_names(task.forbid) and _are_names(task.require)):
        return "`forbid` and `require` are lists of names: put the name in brackets"
    amounts = (task.points, *task.groups.values())
    if not _is_positive(task.seconds) or not all(n == 0 or _is_positive(n) for n in amounts):
        return "seconds must be a positive number, and points and the groups' shares 0 or more"
    if task.points and not any(task.groups.values()):
        return "every group's share is 0: give one a share, or the task `points=0`"
    if fault := _judging_fault(task):
        return fault
    uses = task.objective.uses if task.objective else ()
    if later := [name for name in (*(task.needs or ()), *uses) if name not in earlier]:
        return (
            f"it depends on {later[0]}, which is not an earlier task: correct the name or the order"
        )
    return None


CHECK = "check(result, expected, *arguments)"
VALUE = "value(solution, point, *arguments)"
DRAW = "draw(result, *arguments)"


def _with_checked_functions(task: Task, path: Path) -> Task:
    """Wraps the author's functions, so that a fault in one names its file, line and task."""

    def guard(function: Any, form: str, fault_in: Callable[[Any], str | None]) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            try:
                value = function(*arguments, **keywords)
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
