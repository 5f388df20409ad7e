"""`grader build`: a lab's fixtures and template, from its reference and its cases."""

import contextlib
import secrets
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from grader.authoring import history
from grader.authoring.checks import (
    check_frozen,
    check_source,
)
from grader.authoring.freezing import TaskFreezer
from grader.authoring.lab_source import LabSource, open_source
from grader.authoring.languages import template_files
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.author_code import LabCodeError
from grader.lab.course import LabFolders
from grader.lab.drivers import driver_source, is_same_code
from grader.lab.fixtures import (
    Fixture,
    Interface,
    data_digests,
    read_fixture,
    solution_digests,
    write_fixture,
)
from grader.lab.loaded import CaseSet, LoadedTask
from grader.lab.reference import reference_code, stand_in_source


def build(folders: LabFolders, seed: int | None = None) -> tuple[int, int, list[str]]:
    """Returns the numbers of public and of hidden cases, and any notes."""
    earlier = history.earlier_build(folders)
    seed = read_seed(folders) if seed is None else seed
    with open_source(folders) as source, lab_faults_as_errors():
        check_source(source)
        reseeded = source.with_other_seed() if _may_be_random(source) else None
        public, hidden = {}, {}
        for task in source.declared.tasks:
            reveals = []
            if source.language == "python":  # this also checks the tasks' order
                reveals = stand_in_source(folders, source.interfaces["python"], task.name).reveals
            frozen, hidden[task.name] = TaskFreezer(source, task).freeze(seed, reseeded)
            public[task.name] = replace(frozen, reveals=reveals)
            check_frozen(source, LoadedTask(task, CaseSet(frozen), CaseSet(hidden[task.name])))
    interfaces, notes = history.with_history(folders, source.interfaces, earlier)
    template = template_files(folders, interfaces)
    fixture = Fixture(
        cases_digest=source.cases_digest(),
        solutions=solution_digests(folders, interfaces),
        tasks=public,
        interfaces=interfaces,
        templates=history.template_digests(folders, template, interfaces, earlier),
        data=data_digests(source.data),
    )
    for copy, path in history.data_copies(folders, source.data, interfaces, earlier).items():
        write_atomically(copy, path.read_bytes())
    for path, text in template.items():
        write_atomically(path, text)
    write_atomically(folders.fixtures / "seed.txt", f"{seed}\n")
    private = replace(fixture, tasks=hidden, seed=seed, data=data_digests(source.hidden.data))
    write_fixture(folders.fixtures / "hidden.pkl", private)
    write_fixture(folders.fixtures / "public.pkl", fixture)
    counts = [sum(len(task.cases) for task in each.values()) for each in (public, hidden)]
    return counts[0], counts[1], notes


def _may_be_random(source: LabSource) -> bool:
    """Whether it is worth running the Python reference a second time, with another seed."""
    if source.language != "python":
        return False
    paths = {source.public.path_of(task.name) for task in source.declared.tasks}
    texts = [reference_code(path).text for path in paths]
    texts += [driver_source(source.folders, task) for task in source.declared.tasks]
    return any(word in text for text in texts for word in ("rand", "rvs", "sample", "sklearn"))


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
    digests = {public.cases_digest, hidden.cases_digest, source.cases_digest()}
    if len(digests) > 1 or hidden.seed != read_seed(folders):
        yield f"cases.py or the seed changed since the fixtures were built: {REBUILD}"
    if public.solutions != solution_digests(folders, source.interfaces):
        yield f"the reference or its stand-in changed since the fixtures were built: {REBUILD}"
    frozen = {(t, m.name, m.hint) for t, task in public.tasks.items() for m in task.mistakes}
    if frozen != {
        (mistake.task, mistake.name, mistake.hint) for mistake in source.public.mistakes.values()
    }:
        yield f"the known mistakes changed since the fixtures were built: {REBUILD}"
    if _newest(public.interfaces) != _newest(source.interfaces):
        yield f"the reference's names or given files differ from the fixtures': {REBUILD}"
    if (public.data, hidden.data) != tuple(
        data_digests(each.data) for each in (source.public, source.hidden)
    ):
        yield f"the data files changed since the fixtures were built: {REBUILD}"
    for task in source.declared.tasks:
        built = public.tasks[task.name].driver if task.name in public.tasks else ""
        if not is_same_code(driver_source(folders, task), built):
            yield f"the driver of {task.name} changed since the fixtures were built: {REBUILD}"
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
            each.files,
            each.parameters,
            {name: texts[-1:] for name, texts in each.given.items()},
            kinds=each.kinds,
        )
        for language, each in interfaces.items()
    }
