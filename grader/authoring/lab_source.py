"""A lab's private code, loaded for building or validating."""

import ast
import contextlib
import io
import os
import shutil
import tempfile
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from grader import driving
from grader.authoring.languages import read_interfaces
from grader.authoring.matlab import MatlabReference
from grader.errors import GraderError
from grader.lab import fixtures
from grader.lab.author_code import importable, reported_at, run_file
from grader.lab.cases import Mistake
from grader.lab.course import LabFolders
from grader.lab.declaration import Task
from grader.lab.drivers import driver_source
from grader.lab.loaded import LabOutline
from grader.lab.reading import read_declaration
from grader.lab.reference import reference_code, reference_values
from grader.syntax import attribute_names, mentioned_names
from grader.values.freezing import freeze
from grader.values.kinds import call
from grader.values.thawing import thaw


class Solutions:
    """The reference and the known mistakes, loaded with one version of the data files."""

    def __init__(
        self, lab: LabOutline, stack: contextlib.ExitStack, *, hidden: bool = False, seed: int = 0
    ) -> None:
        self.lab, self._seed = lab, seed
        self.data = fixtures.data_files(lab.folders, lab.data, hidden=hidden)
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="labgrader-")))
        for name, path in self.data.items():
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self._folder / name)
        stack.enter_context(importable(lab.folders.reference()))
        self.reference, self._matlab = SimpleNamespace(), None
        with self.working():
            if lab.language == "python":
                sources = [driver_source(lab.folders, task) for task in lab.declared.tasks]
                drivers = [compile(source, "lab.py", "exec") for source in sources]
                wanted = {name for code in drivers for name in mentioned_names(code)}
                wanted |= _mentioned_in_private_files(lab.folders)
                self.reference = reference_values(
                    lab.folders, lab.interfaces["python"], wanted, seed
                )
            else:
                self._matlab = stack.enter_context(
                    contextlib.closing(MatlabReference(lab, self.data))
                )
            self.mistakes = _mistakes(lab)

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Code runs among the data files, and what it prints or warns of is dropped."""
        with (
            contextlib.chdir(self._folder),
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
        ):
            yield

    def path_of(self, task: str) -> Path:
        lab = self.lab
        return lab.folders.reference(lab.language) / lab.interfaces[lab.language].files[task]

    def right_result(self, task: Task, arguments: list[Any]) -> Any:
        """What the reference gives for frozen arguments, frozen."""
        if self._matlab:
            return freeze(self._matlab.result(task, arguments))
        path = self.path_of(task.name)
        code = reference_code(path) if path.suffix == ".ipynb" else None
        with reported_at(path, task.name, code, also=self.lab.folders.fixtures / "lab.py"):
            return self._result(task, arguments, self.reference)

    def wrong_result(self, task: Task, arguments: list[Any], mistake: Mistake) -> Any:
        """The same for a known mistake, which may raise."""
        name, _, method = task.name.partition(".")
        try:
            wrong: Any = mistake.function
            code = dict(vars(self.reference))
            if method:
                right = code[name]
                wrong = type(name, (right,), {method: wrong})
                for key, each in code.items():  # subclasses inherit the mistake
                    if isinstance(each, type) and right in each.__mro__[1:]:
                        code[key] = type(key, (each, wrong), {})
            elif self._is_variable(task):
                with self.working():
                    wrong = wrong()
            return self._result(task, arguments, SimpleNamespace(**code | {name: wrong}))
        except Exception:
            return fixtures.RAISED

    def _is_variable(self, task: Task) -> bool:
        return self.lab.interfaces[self.lab.language].kinds.get(task.name) == "variable"

    def _result(self, task: Task, frozen: list[Any], code: SimpleNamespace) -> Any:
        arguments = thaw(frozen, as_given=True)
        with self.working():
            driving.reseed(self._seed)
            if task.run:
                result = call(task.run, [code, *arguments])
            else:
                result = getattr(code, task.name)
                result = result if self._is_variable(task) else call(result, arguments)
            is_family = isinstance(result, Generator) and code is not self.reference
            return freeze({fixtures.ANY_OF: list(result)} if is_family else result)


class LabSource(LabOutline):
    def __init__(self, folders: LabFolders, stack: contextlib.ExitStack) -> None:
        declared = read_declaration(folders)
        super().__init__(folders, declared, read_interfaces(folders, declared))
        self._stack = stack
        self.public = Solutions(self, stack)
        self.cases = ModuleType("cases")
        """The module `cases.py`. A lab whose tasks take no arguments needs none."""
        if (path := folders.fixtures / "cases.py").exists():
            with self.public.working():
                self.cases = run_file(path)
        has_hidden_data = fixtures.data_files(folders, self.data, hidden=True) != self.data
        self.hidden = Solutions(self, stack, hidden=True) if has_hidden_data else self.public

    def with_other_seed(self) -> Solutions:
        return Solutions(self, self._stack, seed=1)

    def cases_digest(self) -> str:
        """numpy's random streams may change, so it is the drawing code that is compared."""
        return fixtures.code_digest([self.folders.fixtures / "cases.py"])

    def generator(self, task: str) -> Any:
        """The function of `cases.py` that yields the task's cases, if there is one."""
        return getattr(self.cases, task.replace(".", "_"), None)


@contextlib.contextmanager
def open_source(folders: LabFolders) -> Iterator[LabSource]:
    if folders.is_kit:
        raise GraderError(f"{folders.reference()} is missing: put the lab's solution there")
    os.environ.setdefault("MPLBACKEND", "Agg")  # a reference's figures must open no window
    with contextlib.ExitStack() as stack:
        yield LabSource(folders, stack)


def _mentioned_in_private_files(folders: LabFolders) -> set[str]:
    """The cases and the mistakes may import a notebook's helpers and data."""
    names: set[str] = set()
    for path in filter(Path.is_file, [folders.fixtures / "cases.py", *folders.mistake_files()]):
        with reported_at(path):
            tree = ast.parse(path.read_bytes(), str(path))
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
        names |= {alias.name for node in imports for alias in node.names} | attribute_names(tree)
    return names


def _mistakes(lab: LabOutline) -> dict[str, Mistake]:
    found: dict[str, Mistake] = {}
    for path in lab.folders.mistake_files():
        for value in vars(run_file(path)).values():
            if not isinstance(value, Mistake):
                continue
            place = f"{path} (task {value.task}, mistake {value.name})"
            if value.task not in {task.name for task in lab.declared.tasks}:
                raise GraderError(f"{place}: lab.py has no such task; correct the name")
            if not value.hint:
                raise GraderError(f"{place}: give it a docstring, which students get as the hint")
            if found.setdefault(value.name, value) is not value:
                raise GraderError(f"{place}: another mistake has this name; rename one")
    return found
