"""A lab's private code, loaded for building or validating."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec import Struct

from grader.authoring.languages import read_interfaces
from grader.errors import GraderError
from grader.lab.author_code import importable, run_file
from grader.lab.cases import Mistake
from grader.lab.course import LabFolders
from grader.lab.declaration import Lab
from grader.lab.fixtures import ANY_OF, RAISED, Interface, code_digest
from grader.lab.reading import read_declaration
from grader.lab.reference import reference_functions
from grader.values import freeze, thaw


class LabSource(Struct, frozen=True):
    folders: LabFolders
    declared: Lab
    interfaces: dict[str, Interface]
    reference: Any
    cases: Any
    """The module `cases.py`."""
    mistakes: list[Mistake]

    def cases_digest(self) -> str:
        """numpy's random streams may change, so it is the drawing code that is compared."""
        return code_digest([self.folders.fixtures / "cases.py"])


@contextmanager
def open_source(folders: LabFolders) -> Iterator[LabSource]:
    if folders.is_kit:
        raise GraderError(f"{folders.reference()} is missing: put the lab's solution there")
    declared = read_declaration(folders)
    interfaces = read_interfaces(folders, declared)
    reference = reference_functions(folders, interfaces["python"].files)
    with importable(folders.reference()):
        cases = run_file(folders.fixtures / "cases.py")
        yield LabSource(
            folders, declared, interfaces, reference, cases, _mistakes(folders, declared)
        )


def _mistakes(folders: LabFolders, declared: Lab) -> list[Mistake]:
    found: dict[str, Mistake] = {}
    for path in folders.mistake_files():
        for value in vars(run_file(path)).values():
            if not isinstance(value, Mistake):
                continue
            place = f"{path} (task {value.task}, mistake {value.name})"
            if value.task not in {task.name for task in declared.tasks}:
                raise GraderError(f"{place}: lab.py has no such task; correct the name")
            if not value.hint:
                raise GraderError(f"{place}: give it a docstring, which students get as the hint")
            if found.setdefault(value.name, value) is not value:
                raise GraderError(f"{place}: another mistake has this name; rename one")
    return list(found.values())


def try_wrong(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """What a wrong solution gives for frozen arguments, frozen."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            result = function(*thaw(list(arguments)))
            return freeze({ANY_OF: list(result)} if isinstance(result, Generator) else result)
    except Exception:
        return RAISED
