"""`grader build`: a lab's fixtures and template, from its reference and its cases."""

import contextlib
import secrets
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from grader.authoring import history
from grader.authoring.freezing import TaskFreezer
from grader.authoring.proofreading import proofread, rehearse
from grader.authoring.stubs import template_files
from grader.authoring.workshop import open_workshop
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.course import LabFolders
from grader.lab.fixtures import Fixture, solution_digests, write_fixture
from grader.lab.loaded import LoadedTask
from grader.lab.modules import LabCodeError
from grader.lab.solutions import stand_in_modules


class Built(NamedTuple):
    public_cases: int
    hidden_cases: int
    notes: list[str]


def build(folders: LabFolders, seed: int | None = None) -> Built:
    """A new seed changes only the hidden cases."""
    earlier = history.earlier_build(folders)
    seed = read_seed(folders) if seed is None else seed
    with open_workshop(folders) as workshop, authors_faults():
        proofread(workshop)
        public, hidden = {}, {}
        for task in workshop.declared.tasks:
            stand_in_modules(folders, workshop.interfaces["python"], task.name)  # checks the order
            freezer = TaskFreezer(workshop, task)
            public[task.name] = freezer.freeze([0])
            hidden[task.name] = freezer.freeze([1, seed], known=public[task.name].cases)
            rehearse(workshop, LoadedTask(task, (), public[task.name], hidden[task.name]))
    interfaces, notes = history.with_history(folders, workshop.interfaces, earlier)
    template = template_files(folders, interfaces)
    fixture = Fixture(
        recipe=workshop.recipe(),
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
