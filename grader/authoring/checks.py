"""Slips in a lab's files that would otherwise show late, or as some other fault."""

import ast
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from grader.authoring.lab_source import LabSource
from grader.authoring.matlab import called_in
from grader.backends.octave.messages import call_request
from grader.backends.rules import LOOPS, is_matlab_name, is_python_name
from grader.backends.session import CannotGradeError
from grader.errors import GraderError
from grader.judge.verdicts import whole
from grader.lab.author_code import reported_at
from grader.lab.loaded import LoadedTask
from grader.lab.reference import stand_in_source
from grader.values.kinds import call


def check_source(source: LabSource) -> None:
    _refuse_stray_modules(source)
    _check_cases(source)
    _check_mistakes(source)
    _check_rules(source)
    for fault in missing_needs(source):
        raise GraderError(fault)


def _check_cases(source: LabSource) -> None:
    path = source.folders.fixtures / "cases.py"
    if not isinstance(getattr(source.cases, "RIGHT_SOLUTIONS", 0), int):
        raise GraderError(f"{path}: RIGHT_SOLUTIONS must be a whole number")
    for name in (task.name for task in source.declared.tasks):
        generator = source.generator(name)
        if not callable(generator):
            continue  # the freezer asks for it
        if not _takes(generator, 1):
            raise GraderError(
                f"{path} (task {name}): write its head as `def {generator.__name__}(rng):`"
            )
        with reported_at(path, name), source.public.working():
            cases = generator(np.random.default_rng(0))
        if not isinstance(cases, Iterable):
            raise GraderError(f"{path} (task {name}): yield each case as Case(argument, ...)")


def _check_mistakes(source: LabSource) -> None:
    for path in source.folders.mistake_files():
        names = [
            n.name for n in ast.parse(path.read_bytes()).body if isinstance(n, ast.FunctionDef)
        ]
        for mistake in (each for each in source.public.mistakes.values() if each.name in names):
            place = f"{path} (task {mistake.task}, mistake {mistake.name})"
            if names.count(mistake.name) > 1:
                raise GraderError(f"{place}: another function has this name; rename one")
            parameters = source.interfaces[source.language].parameters[mistake.task]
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
    folder, interface = source.folders.reference(), source.interfaces[source.language]
    for path in sorted([*folder.glob("[!.]*.py"), *folder.glob("[!.]*.ipynb")]):
        if path.name not in (*interface.files.values(), *source.declared.given):
            raise GraderError(
                f"{path} holds no task, or only tasks that a later file defines again: move its "
                "code into a task's file, list it under `given` in lab.py, or remove it"
            )


def missing_needs(source: LabSource) -> Iterator[str]:
    """A task that calls another without needing it would lose its points for that one's slip."""
    needs, earlier = source.declared.dependencies(), list[str]()
    for task in source.declared.tasks:
        called = _called_by(task.name, source) if task.needs is not None else set()
        for name in (name for name in earlier if name in called and name not in needs[task.name]):
            yield (
                f"{source.folders.fixtures / 'lab.py'} (task {task.name}): the reference calls "
                f"{name}, so one slip there would cost both tasks: add it to `needs`"
            )
        earlier.append(task.name)


def _called_by(task: str, source: LabSource) -> set[str]:
    """A variable's statements cannot be told from those before it, so it calls nothing here."""
    called: set[str] = set()
    if "matlab" in source.interfaces:
        called |= called_in(source.folders.reference("matlab") / f"{task}.m")
    python = source.interfaces.get("python")
    if python and python.kinds.get(task) != "variable":
        called |= stand_in_source(source.folders, python, task).defined
    return called


def _check_rules(source: LabSource) -> None:
    """A misspelt name would forbid nothing, or be missing from every solution."""
    path, tasks = source.folders.fixtures / "lab.py", source.interfaces[source.language].files
    for task in source.declared.tasks:
        if task.objective and task.objective.uses and source.language != "python":
            raise GraderError(f"{path} (task {task.name}): `uses` needs a Python reference")
        for name in {*task.forbid, *task.require} - {LOOPS, *tasks}:
            if not (is_matlab_name(name, source) or _is_importable(name, source)):
                raise GraderError(
                    f"{path} (task {task.name}): the rule's name {name!r} is not known here: give "
                    "it in full, as in numpy.linalg.inv, and install its library"
                )


def _is_importable(name: str, source: LabSource) -> bool:
    try:
        return is_python_name(name, source) and (
            "." not in name or bool(pkgutil.resolve_name(name))
        )
    except ImportError, AttributeError, ValueError:
        return False


def check_frozen(source: LabSource, task: LoadedTask) -> None:
    """Runs the task's check and figure on the reference's results, and tries its arguments."""
    check, figure = task.declared.check, task.declared.figure
    sets = [each for each in (task.public, task.hidden) if each]
    cases = [case for each in sets for case in each.cases if not case.frozen.is_form_only]
    for case in cases:
        expected = whole(case.expected)
        if check and (problem := call(check, [expected, expected, *case.arguments])):
            raise GraderError(
                f"{source.folders.fixtures / 'lab.py'} (task {task.name}): the check refuses the "
                f"reference's own result ({problem}): mend the check or the reference"
            )
    if figure:
        call(figure.draw, [whole(cases[0].expected), *cases[0].arguments])
    try:
        for each in sets if "matlab" in source.interfaces else ():
            call_request(task.name, 1, each.calls)
    except CannotGradeError:
        raise GraderError(
            f"{source.folders.fixtures / 'cases.py'} (task {task.name}): MATLAB code cannot be "
            "given keywords, tables or generators, and a Function needs its `matlab=` handle"
        ) from None
