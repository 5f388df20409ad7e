"""The fixture files: a pickle of built-in types, followed by its SHA-256."""

import codecs
import hashlib
import io
import pickle
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NoReturn

import msgspec
from msgspec import Struct

from grader.errors import GraderError
from grader.files import stamp_of, write_atomically
from grader.lab.course import LabFolders

FORMAT = 2
DIGEST_BYTES = 32

# In place of a mistake's result: it raised, or rounding decides what it returns.
RAISED = {"opaque": "raised"}
UNSTABLE = {"opaque": "unstable"}
# The key under which a family of mistakes lists its results for one case.
ANY_OF = "any of"


class FrozenCase(Struct, frozen=True):
    """Values are frozen by `grader.values`. The tolerances have an item for each part."""

    group: str
    arguments: list[Any]
    expected: list[Any]
    relative: list[float]
    absolute: list[float]
    optimum: float | None = None
    overall: list[float] = []
    """A share of the largest value in each array. Format 1 has it added to `absolute`."""
    is_form_only: bool = False
    """Whether the expected values are blanked out, so that only types and shapes count."""


class FrozenMistake(Struct, frozen=True):
    name: str
    hint: str
    results: list[Any]


class FrozenTask(Struct, frozen=True):
    parts: list[str]
    """The names of a returned tuple's members, or of the one returned value."""
    cases: list[FrozenCase]
    mistakes: list[FrozenMistake] = []
    driver: str = ""
    """The driver's source, with all that it uses."""
    libraries: list[str] = []
    """Those that its arguments and its driver need."""
    reveals: list[str] = []
    """The later tasks that its stand-in also solves."""


Kind = Literal["class", "method", "variable"]


class Interface(Struct, frozen=True):
    """The names that students of one language must keep."""

    files: dict[str, str]
    parameters: dict[str, list[str]]
    given: dict[str, list[str]]
    """Each given file's text in every version that was built, the newest last."""
    other_parameters: dict[str, list[list[str]]] = {}
    """Names that students may have been shown too: in an earlier kit, or in another language."""
    earlier_names: dict[str, list[str]] = {}
    """What a task was called in earlier kits."""
    kinds: dict[str, Kind] = {}
    """Of the tasks that are not functions."""
    solution_cells: dict[str, int] = {}
    """For a notebook's variable: which of the solution cells sets it, counted from 1."""

    def tasks_of_kind(self, kind: Kind) -> list[str]:
        return [task for task, its_kind in self.kinds.items() if its_kind == kind]

    def names_of(self, task: str) -> list[str]:
        return [task, *self.earlier_names.get(task, ())]

    def accepts(self, task: str, parameters: list[str] | None) -> bool:
        """Whether each of the task's parameters has a name that students were shown."""
        versions = [self.parameters[task], *self.other_parameters.get(task, ())]
        return parameters is None or all(
            parameters[index : index + 1] in (each[index : index + 1] for each in versions)
            and index < len(parameters)
            for index in range(len(self.parameters[task]))
        )


class Fixture(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    cases_digest: str = msgspec.field(name="recipe")
    """A digest of the code that drew the cases."""
    solutions: dict[str, str]
    """For each language, a digest of the code that objectives and stand-ins are read from."""
    tasks: dict[str, FrozenTask]
    interfaces: dict[str, Interface] = {}
    seed: int | None = None
    templates: dict[str, str] = {}
    """A digest of each file that `build` wrote into the template, by its path in the course."""
    data: dict[str, str] = {}
    """A digest of each data file that the cases were built with, by its name."""


def data_files(folders: LabFolders, names: Iterable[str], *, hidden: bool) -> dict[str, Path]:
    """Each data file, or with `hidden` its hidden version if it has one."""
    files = {name: folders.data_folder() / name for name in names}
    others = {name: folders.hidden_data / name for name in files if hidden}
    return files | {name: path for name, path in others.items() if path.is_file()}


def data_digests(files: Mapping[str, Path]) -> dict[str, str]:
    """The same whatever line ends a checkout has."""
    return {
        name: _data_digest(path, stamp_of(path)) for name, path in files.items() if path.is_file()
    }


@lru_cache(maxsize=256)  # one command asks up to three times, and a file may be large
def _data_digest(path: Path, stamp: object) -> str:
    data = path.read_bytes()
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if b"\r" in data else data).hexdigest()


def code_digest(paths: Iterable[Path]) -> str:
    """The same whatever line ends a checkout has."""
    texts = [path.read_bytes() if path.is_file() else b"" for path in paths]
    lines = [text.removeprefix(codecs.BOM_UTF8).rstrip().splitlines() for text in texts]
    return hashlib.sha256(repr(lines).encode()).hexdigest()


def solution_digests(folders: LabFolders, interfaces: Mapping[str, Interface]) -> dict[str, str]:
    stand_in = folders.fixtures / "right" / "stand_in.py"
    return {
        language: code_digest([stand_in, *(folder / name for name in interface.files.values())])
        for language, interface in interfaces.items()
        if (folder := folders.reference(language)).is_dir()
    }


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it refers to {module}.{name}")


def write_fixture(path: Path, fixture: Fixture) -> None:
    data = pickle.dumps(msgspec.to_builtins(fixture, builtin_types=(bytes,)), protocol=4)
    write_atomically(path, data + hashlib.sha256(data).digest())


def read_fixture(path: Path) -> Fixture:
    remedy = "get a fresh copy, or run `grader build` in the course"
    if not path.is_file():
        raise GraderError(f"{path} is missing: {remedy}")
    stored = path.read_bytes()
    data, digest = stored[:-DIGEST_BYTES], stored[-DIGEST_BYTES:]
    try:
        if hashlib.sha256(data).digest() != digest:
            raise ValueError("its checksum is wrong")
        content = _PlainUnpickler(io.BytesIO(data)).load()
        if content["format"] > FORMAT:
            raise GraderError(f"{path} was built by a newer labgrader: upgrade to read it")
        return msgspec.convert(content, Fixture)
    except GraderError:
        raise
    except Exception as error:  # pickle documents no limit to what bad data makes it raise
        raise GraderError(f"{path} is damaged ({error}): {remedy}") from None
