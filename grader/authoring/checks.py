"""Slips in a lab's files that would otherwise show late, or as some other fault."""

import ast
import inspect
from collections.abc import Callable, Iterable

import numpy as np

from grader.authoring.lab_source import LabSource
from grader.errors import GraderError
from grader.judge.verdicts import whole
from grader.lab.author_code import reported_at
from grader.lab.loaded import LoadedTask


def check_source(source: LabSource) -> None:
    _refuse_stray_modules(source)
    _check_cases(source)
    _check_mistakes(source)


def _check_cases(source: LabSource) -> None:
    path = source.folders.fixtures / "cases.py"
    if not isinstance(getattr(source.cases, "RIGHT_SOLUTIONS", 0), int):
        raise GraderError(f"{path}: RIGHT_SOLUTIONS must be a whole number")
    for name in (task.name for task in source.declared.tasks):
        generator = getattr(source.cases, name, None)
        if not callable(generator):
            continue  # the freezer asks for it
        if not _takes(generator, 1):
            raise GraderError(f"{path} (task {name}): write its head as `def {name}(rng):`")
        with reported_at(path, name):
            cases = generator(np.random.default_rng(0))
        if not isinstance(cases, Iterable):
            raise GraderError(f"{path} (task {name}): yield each case as Case(argument, ...)")


def _check_mistakes(source: LabSource) -> None:
    for path in source.folders.mistake_files():
        names = [
            n.name for n in ast.parse(path.read_bytes()).body if isinstance(n, ast.FunctionDef)
        ]
        for mistake in (each for each in source.mistakes if each.name in names):
            place = f"{path} (task {mistake.task}, mistake {mistake.name})"
            if names.count(mistake.name) > 1:
                raise GraderError(f"{place}: another function has this name; rename one")
            parameters = source.interfaces["python"].parameters[mistake.task]
            if not _takes(mistake.function, len(parameters)):
                raise GraderError(
                    f"{place}: give it the task's parameters ({', '.join(parameters)})"
                )


def _takes(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True


def _refuse_stray_modules(source: LabSource) -> None:
    """A right version of a task, which stands in for a student's, is cut from the tasks' files."""
    interface = source.interfaces["python"]
    for path in sorted(source.folders.reference().glob("[!.]*.py")):
        if path.name not in (*interface.files.values(), *interface.given):
            raise GraderError(
                f"{path} holds no task, or only tasks that a later file defines again: move its "
                "code into a task's file, list it under `given` in lab.py, or remove it"
            )


def try_on_reference(source: LabSource, task: LoadedTask) -> None:
    """Runs the task's check and figure on the reference's results."""
    check, figure = task.declared.check, task.declared.figure
    cases = [case for each in (task.public, task.hidden) if each for case in each.cases]
    for case in cases:
        expected = whole(case.expected)
        if check and (problem := check(expected, expected, *case.arguments)):
            raise GraderError(
                f"{source.folders.fixtures / 'lab.py'} (task {task.name}): the check refuses the "
                f"reference's own result ({problem}): mend the check or the reference"
            )
    if figure:
        figure.draw(whole(cases[0].expected), *cases[0].arguments)
