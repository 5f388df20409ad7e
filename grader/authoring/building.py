"""`grader build`: a lab's fixtures and template, from its reference and its cases."""

import ast
import contextlib
import inspect
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from grader.authoring import history
from grader.authoring.freezing import TaskFreezer
from grader.authoring.lab_source import LabSource, open_source
from grader.authoring.languages import template_files
from grader.errors import GraderError
from grader.files import write_atomically
from grader.judge.verdicts import whole
from grader.lab.author_code import LabCodeError, reported_at
from grader.lab.course import LabFolders
from grader.lab.fixtures import Fixture, Interface, read_fixture, solution_digests, write_fixture
from grader.lab.loaded import LoadedTask
from grader.lab.reference import stand_in_modules


def build(folders: LabFolders, seed: int | None = None) -> tuple[int, int, list[str]]:
    """Returns the numbers of public and of hidden cases, and any notes."""
    earlier = history.earlier_build(folders)
    seed = read_seed(folders) if seed is None else seed
    with open_source(folders) as source, lab_faults_as_errors():
        check_source(source)
        public, hidden = {}, {}
        for task in source.declared.tasks:
            stand_in_modules(folders, source.interfaces["python"], task.name)  # checks the order
            freezer = TaskFreezer(source, task)
            public[task.name] = freezer.freeze([0])
            hidden[task.name] = freezer.freeze([1, seed], known=public[task.name].cases)
            try_on_reference(source, LoadedTask(task, (), public[task.name], hidden[task.name]))
    interfaces, notes = history.with_history(folders, source.interfaces, earlier)
    template = template_files(folders, interfaces)
    fixture = Fixture(
        cases_digest=source.cases_digest(),
        solutions=solution_digests(folders, interfaces),
        tasks=public,
        interfaces=interfaces,
        templates=history.template_digests(folders, template, interfaces, earlier),
    )
    for path, text in template.items():
        write_atomically(path, text)
    write_atomically(folders.fixtures / "seed.txt", f"{seed}\n")
    write_fixture(folders.fixtures / "hidden.pkl", replace(fixture, tasks=hidden, seed=seed))
    write_fixture(folders.fixtures / "public.pkl", fixture)
    counts = [sum(len(task.cases) for task in each.values()) for each in (public, hidden)]
    return counts[0], counts[1], notes


@contextlib.contextmanager
def lab_faults_as_errors() -> Iterator[None]:
    """To an author, a fault in the lab's own code is bad input, not a failure of the grader."""
    try:
        yield
    except LabCodeError as error:
        raise GraderError(str(error)) from error


def read_seed(folders: LabFolders) -> int:
    """The lab's seed. A lab that has none yet gets one that nobody can guess."""
    path = folders.fixtures / "seed.txt"
    if not path.is_file():
        return secrets.randbits(62)
    text = path.read_text("utf-8-sig", errors="replace").strip()
    if not text.isdecimal():
        raise GraderError(f"{path} must hold one whole number: run `grader build --seed N`")
    return int(text)


REBUILD = "run `grader build`"


def require_current(folders: LabFolders) -> None:
    with open_source(folders) as source:
        if fault := next(staleness(source), None):
            raise GraderError(fault)


def staleness(source: LabSource) -> Iterator[str]:
    folders = source.folders
    public, hidden = (read_fixture(folders.fixtures / f"{n}.pkl") for n in ("public", "hidden"))
    if {public.cases_digest, hidden.cases_digest} != {
        source.cases_digest()
    } or hidden.seed != read_seed(folders):
        yield f"cases.py or the seed changed since the fixtures were built: {REBUILD}"
    if public.solutions != solution_digests(folders, source.interfaces):
        yield f"the reference or its stand-in changed since the fixtures were built: {REBUILD}"
    frozen = {(t, m.name, m.hint) for t, task in public.tasks.items() for m in task.mistakes}
    if frozen != {(mistake.task, mistake.name, mistake.hint) for mistake in source.mistakes}:
        yield f"the known mistakes changed since the fixtures were built: {REBUILD}"
    if _newest(public.interfaces) != _newest(source.interfaces):
        yield f"the reference's names or given files differ from the fixtures': {REBUILD}"
    template = template_files(folders, source.interfaces)
    for path, text in template.items():
        if not path.is_file() or path.read_text("utf-8-sig", errors="replace") != text:
            yield f"{path} does not match the reference: {REBUILD}"
    for path in {each for file in template for each in file.parent.glob(f"*{file.suffix}")}:
        if path not in template:
            yield f"{path} has no counterpart in the reference: remove it"


def _newest(interfaces: Mapping[str, Interface]) -> dict[str, Interface]:
    """Without earlier names and versions."""
    return {
        language: Interface(
            each.files, each.parameters, {name: texts[-1:] for name, texts in each.given.items()}
        )
        for language, each in interfaces.items()
    }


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
