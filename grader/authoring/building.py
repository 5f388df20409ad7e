"""`grader build`: a lab's fixtures and template, from its reference and its cases."""

import contextlib
import secrets
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from grader.authoring import history
from grader.authoring.checks import check_source, try_on_reference
from grader.authoring.freezing import TaskFreezer
from grader.authoring.lab_source import LabSource, open_source
from grader.authoring.languages import template_files
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.author_code import LabCodeError
from grader.lab.course import LabFolders
from grader.lab.fixtures import Fixture, Interface, read_fixture, solution_digests, write_fixture
from grader.lab.loaded import LoadedTask
from grader.lab.reference import stand_in_modules


class Built(NamedTuple):
    public_cases: int
    hidden_cases: int
    notes: list[str]


def build(folders: LabFolders, seed: int | None = None) -> Built:
    """A new seed changes only the hidden cases."""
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
        recipe=source.recipe(),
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
    return Built(counts[0], counts[1], notes)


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
    if {public.recipe, hidden.recipe} != {source.recipe()} or hidden.seed != read_seed(folders):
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
