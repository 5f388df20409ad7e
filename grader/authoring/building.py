"""`grader build`: a lab's fixtures and template, from its reference and its cases."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.freezing import TaskFreezer
from grader.authoring.proofreading import proofread, rehearse
from grader.authoring.stubs import template_files
from grader.authoring.workshop import open_workshop
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.course import LabFolders
from grader.lab.fixtures import Fixture, Interface, read_fixture, solution_digests, write_fixture
from grader.lab.loaded import LoadedTask
from grader.lab.modules import LabCodeError
from grader.lab.solutions import stand_in


def build(folders: LabFolders, seed: int | None = None) -> tuple[int, int]:
    """Returns the numbers of public and hidden cases. A new seed changes only the hidden ones."""
    seed = read_seed(folders) if seed is None else seed
    with open_workshop(folders) as workshop, authors_faults():
        proofread(workshop)
        public, hidden = {}, {}
        for task in workshop.declared.tasks:
            stand_in(folders, workshop.interfaces["python"].files, task.name)  # checks the order
            freezer = TaskFreezer(workshop, task)
            public[task.name] = freezer.freeze([0])
            hidden[task.name] = freezer.freeze([1, seed], known=public[task.name].cases)
            rehearse(workshop, LoadedTask(task, (), public[task.name], hidden[task.name]))
    solutions = solution_digests(folders, workshop.interfaces)
    fixture = Fixture(recipe=workshop.recipe(), solutions=solutions, tasks=public)
    interfaces = _with_history(workshop.interfaces, folders.fixtures / "public.pkl")
    write_atomically(folders.fixtures / "seed.txt", f"{seed}\n")
    write_fixture(folders.fixtures / "hidden.pkl", replace(fixture, tasks=hidden, seed=seed))
    write_fixture(folders.fixtures / "public.pkl", replace(fixture, interfaces=interfaces))
    for path, text in template_files(folders, interfaces).items():
        write_atomically(path, text)
    public_count, hidden_count = (
        sum(len(t.cases) for t in each.values()) for each in (public, hidden)
    )
    return public_count, hidden_count


@contextlib.contextmanager
def authors_faults() -> Iterator[None]:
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


def _with_history(interfaces: dict[str, Interface], earlier: Path) -> dict[str, Interface]:
    """Students keep the given files that they got, so editing one must not zero the class."""
    before: dict[str, Interface] = {}
    with contextlib.suppress(GraderError):
        before = read_fixture(earlier).interfaces
    merged = {}
    for language, interface in interfaces.items():
        old = before[language].given if language in before else {}
        given = {
            name: [*(version for version in old.get(name, []) if version != text), text]
            for name, (text,) in interface.given.items()
        }
        merged[language] = replace(interface, given=given)
    return merged
