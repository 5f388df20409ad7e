"""A lab as the engine uses it: its declaration joined with its fixtures."""

import hashlib
import inspect
import pickle
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from grader.errors import GraderError
from grader.lab import fixtures
from grader.lab.course import Course, LabFolders
from grader.lab.declaration import Lab, Task
from grader.lab.drivers import driver_source, is_same_code
from grader.lab.fixtures import Fixture, FrozenCase, FrozenTask, Interface, Kind
from grader.lab.reading import read_declaration
from grader.values.thawing import thaw

Array = NDArray[np.float64]


class LoadedCase:
    def __init__(self, frozen: FrozenCase) -> None:
        self.frozen = frozen
        self.group = frozen.group
        self.optimum = frozen.optimum or 0.0
        """For a task with an objective."""
        self.expected: list[Any] = thaw(frozen.expected)
        """A tree of plain values for each part of the result."""
        self._allowed: dict[int, Array] = {}

    @cached_property
    def is_numeric(self) -> bool:
        """Whether each part is an array of finite real numbers."""
        return all(is_real_array(part) and np.isfinite(part).all() for part in self.expected)

    @cached_property
    def arguments(self) -> list[Any]:
        return list(thaw(self.frozen.arguments, as_given=True))

    def allowed(self, part: int, values: Array | None = None) -> Array:
        """The error that each value may have: in this part, or in these `values` within it."""
        if values is not None and values is not self.expected[part]:
            return self._tolerance(part, values)
        if part not in self._allowed:
            self._allowed[part] = self._tolerance(part, self.expected[part])
        return self._allowed[part]

    def _tolerance(self, part: int, values: Array) -> Array:
        frozen, sizes = self.frozen, np.where(np.isfinite(values), np.abs(values), 0)
        overall = frozen.overall[part] * sizes.max(initial=0) if frozen.overall else 0
        return np.asarray(frozen.relative[part] * sizes + overall + frozen.absolute[part])


def is_real_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


class Calls:
    """Several calls of a task: all that a worker ever learns of its cases."""

    def __init__(
        self, frozen_arguments: Sequence[list[Any]], parts: int, data: Mapping[str, Path]
    ) -> None:
        """The result has `parts` members. `data` has the files for the working folder, by name."""
        self.arguments, self.parts, self.data = frozen_arguments, parts, data

    def only(self, positions: Iterable[int]) -> Calls:
        return Calls([self.arguments[each] for each in positions], self.parts, self.data)

    @cached_property
    def pickled(self) -> bytes:
        return pickle.dumps(list(self.arguments), protocol=4)


class CaseSet:
    """A task's public or hidden cases, and what each known mistake returns for them."""

    def __init__(self, frozen: FrozenTask, data: Mapping[str, Path] = {}) -> None:
        self.frozen = frozen
        self.calls = Calls([case.arguments for case in frozen.cases], len(frozen.parts), data)

    @cached_property
    def cases(self) -> list[LoadedCase]:
        return [LoadedCase(case) for case in self.frozen.cases]

    @cached_property
    def mistakes(self) -> dict[str, list[Any]]:
        """Still frozen."""
        return {mistake.name: mistake.results for mistake in self.frozen.mistakes}


class LoadedTask:
    def __init__(
        self,
        declared: Task,
        public: CaseSet,
        hidden: CaseSet | None = None,
        needs: Sequence[str] = (),
        kind: Kind | None = None,
    ) -> None:
        self.declared, self.public, self.hidden, self.needs = declared, public, hidden, needs
        self.name = declared.name
        self.is_variable = kind == "variable"
        self.is_plain_function = kind is None and declared.run is None
        """Whether what is judged is just what the student's function returns."""
        self.objective_uses = declared.objective.uses if declared.objective else ()
        self.parts = public.frozen.parts
        self.points = declared.group_points()
        self.hints = {mistake.name: mistake.hint for mistake in public.frozen.mistakes}

    def parameters(self, interface: Interface) -> list[str]:
        """The names of a case's arguments."""
        if self.declared.run:
            _, *rest = inspect.signature(self.declared.run).parameters.values()
            for index, each in enumerate(rest):
                if each.kind is each.VAR_POSITIONAL:
                    count = max(map(len, self.public.calls.arguments)) - index
                    starred = [f"{each.name}[{n}]" for n in range(count)]
                    return [before.name for before in rest[:index]] + starred
            return [each.name for each in rest]
        return interface.parameters[self.name]


class LabOutline:
    """What is known of a lab before its cases are built."""

    def __init__(
        self, folders: LabFolders, declared: Lab, interfaces: dict[str, Interface]
    ) -> None:
        self.folders, self.declared, self.interfaces = folders, declared, interfaces
        self.name = folders.name
        self.language = next(iter(interfaces))
        """That of the reference which gives the expected values."""
        self.memory_mb = declared.memory_mb
        """What workers get. A small machine may lower it."""
        self.data = fixtures.data_files(folders, declared.data_files(), hidden=False)


class LoadedLab(LabOutline):
    def __init__(self, folders: LabFolders, *, hidden: bool) -> None:
        declared = read_declaration(folders)
        if hidden and folders.is_kit:
            raise GraderError(
                f"{folders.course} has no reference for {folders.name}: "
                "in a kit, use `grader check`"
            )
        public = _read(folders, declared, "public.pkl")
        private = _read(folders, declared, "hidden.pkl") if hidden else None
        if private and private.cases_digest != public.cases_digest:
            raise GraderError(f"the fixtures of {folders.name} do not match: run `grader build`")
        if changed := _changed_since_build(folders, declared, public, private):
            remedy = "restore it from the kit" if folders.is_kit else "run `grader build`"
            raise GraderError(f"{changed} of {folders.name} changed: {remedy}")
        languages = public.interfaces.values()
        interfaces = {
            name: _with_names_of(languages, each) for name, each in public.interfaces.items()
        }
        super().__init__(folders, declared, interfaces)
        self.has_hidden = hidden
        self.data = fixtures.data_files(folders, public.data, hidden=False)
        hidden_data = fixtures.data_files(folders, public.data, hidden=True)
        needs = declared.dependencies()
        self.tasks = [
            LoadedTask(
                task,
                CaseSet(public.tasks[task.name], self.data),
                CaseSet(private.tasks[task.name], hidden_data) if private else None,
                [name for name in needs[task.name] if task.name not in public.tasks[name].reveals],
                interfaces[self.language].kinds.get(task.name),
            )
            for task in declared.tasks
        ]
        self.max_score = float(sum(sum(task.points.values()) for task in self.tasks))

    @cached_property
    def digest(self) -> str:
        """Changes whenever something changes that can move a grade."""
        folder = self.folders.fixtures
        files = [folder / "lab.py", *sorted(folder.glob("*.pkl"))]
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def _read(folders: LabFolders, lab: Lab, name: str) -> Fixture:
    fixture = fixtures.read_fixture(folders.fixtures / name)
    frozen = {
        task: {(case.group, case.optimum is None) for case in each.cases}
        for task, each in fixture.tasks.items()
    }
    declared = {
        task.name: {(group, task.objective is None) for group in task.groups} for task in lab.tasks
    }
    if frozen != declared:
        raise GraderError(
            f"the tasks, groups or objectives of {folders.name} changed since {name} was built: "
            "run `grader build`"
        )
    return fixture


def likeliest_lab(course: Course, texts: Iterable[str]) -> str | None:
    """The lab whose task names these texts mention most, if one stands out."""
    labs = course.labs()
    if len(labs) == 1:
        return labs[0].name
    tasks = {
        lab.name: {task.name.partition(".")[0] for task in read_declaration(lab).tasks}
        for lab in labs
    }
    votes = Counter(dict.fromkeys(tasks, 0))
    for text in texts:
        words = set(re.findall(r"\w+", text))
        words |= {word.lower() for word in words}
        votes.update({lab: len(words & tasks[lab]) for lab in tasks})
    ranked = votes.most_common(2)
    return ranked[0][0] if ranked and ranked[0][1] > ranked[1][1] else None


def _with_names_of(languages: Collection[Interface], interface: Interface) -> Interface:
    """One handout serves every language, so the parameter names of each are valid in all."""
    names = {
        task: [
            version
            for each in languages
            for version in (each.parameters[task], *each.other_parameters.get(task, ()))
        ]
        for task in interface.files
    }
    return replace(interface, other_parameters=names)


def _changed_since_build(
    folders: LabFolders, lab: Lab, public: Fixture, hidden: Fixture | None
) -> str | None:
    """Kits and bundles lack some of these files."""
    cases, seed = folders.fixtures / "cases.py", folders.fixtures / "seed.txt"
    if (
        not fixtures.solution_digests(folders, public.interfaces).items()
        <= public.solutions.items()
    ):
        return "the reference"
    if cases.is_file() and fixtures.code_digest([cases]) != public.cases_digest:
        return "cases.py"
    if (
        hidden
        and seed.is_file()
        and seed.read_text("utf-8-sig", "replace").strip() != str(hidden.seed)
    ):
        return "seed.txt"
    for task in lab.tasks:
        if not is_same_code(driver_source(folders, task), public.tasks[task.name].driver):
            return f"the driver of the task {task.name}"
    for fixture in filter(None, (public, hidden)):
        files = fixtures.data_files(folders, fixture.data, hidden=fixture is hidden)
        for name, _ in sorted(fixture.data.items() - fixtures.data_digests(files).items()):
            return f"the data file {name}"
    for language, interface in public.interfaces.items():
        for name, versions in interface.given.items():
            path = folders.reference(language) / name
            if path.is_file() and path.read_text("utf-8-sig", "replace") != versions[-1]:
                return f"the given file {name}"
    return None
