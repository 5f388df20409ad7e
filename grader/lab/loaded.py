"""A lab as the engine uses it: its declaration joined with its fixtures."""

import hashlib
import pickle
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from grader.errors import GraderError
from grader.lab import fixtures
from grader.lab.course import Course, LabFolders
from grader.lab.declaration import Lab, Task
from grader.lab.fixtures import Fixture, FrozenCase, FrozenTask, Interface
from grader.lab.reading import read_declaration
from grader.values import thaw

Array = NDArray[np.float64]


class LoadedCase:
    def __init__(self, frozen: FrozenCase) -> None:
        self.frozen = frozen
        self.group = frozen.group
        self.optimum = frozen.optimum or 0.0
        """For a task with an objective."""
        self.expected: list[Array] = thaw(frozen.expected)
        self.allowed: list[Array] = [
            np.asarray(relative * np.abs(part) + absolute)
            for part, relative, absolute in zip(
                self.expected, frozen.relative, frozen.absolute, strict=True
            )
        ]

    @cached_property
    def arguments(self) -> list[Any]:
        return [thaw(argument) for argument in self.frozen.arguments]


class Calls:
    """The arguments of several calls: all that a worker ever learns of a case."""

    def __init__(self, frozen_arguments: Sequence[list[Any]]) -> None:
        self.arguments = frozen_arguments

    @cached_property
    def pickled(self) -> bytes:
        return pickle.dumps(list(self.arguments), protocol=4)


class CaseSet:
    """A task's public or hidden cases, and what each known mistake returns for them."""

    def __init__(self, frozen: FrozenTask) -> None:
        self.frozen = frozen
        self.calls = Calls([case.arguments for case in frozen.cases])

    @cached_property
    def cases(self) -> list[LoadedCase]:
        return [LoadedCase(case) for case in self.frozen.cases]

    @cached_property
    def mistakes(self) -> dict[str, list[Any]]:
        """Still frozen."""
        return {mistake.name: mistake.results for mistake in self.frozen.mistakes}


class LoadedTask:
    def __init__(
        self, declared: Task, needs: Sequence[str], public: FrozenTask, hidden: FrozenTask | None
    ) -> None:
        self.declared = declared
        self.name = declared.name
        self.needs = needs
        self.objective_uses = declared.objective.uses if declared.objective else ()
        self.parts = public.parts
        self.points = declared.group_points()
        self.hints = {mistake.name: mistake.hint for mistake in public.mistakes}
        self.public = CaseSet(public)
        self.hidden = CaseSet(hidden) if hidden else None


class LoadedLab:
    def __init__(self, folders: LabFolders, *, hidden: bool) -> None:
        self.folders = folders
        self.name = folders.name
        self.declared = read_declaration(folders)
        if hidden and folders.is_kit:
            raise GraderError(
                f"{folders.course} has no reference for {self.name}: in a kit, use `grader check`"
            )
        public = self._read("public.pkl")
        private = self._read("hidden.pkl") if hidden else None
        if private and private.cases_digest != public.cases_digest:
            raise GraderError(f"the fixtures of {self.name} do not match: run `grader build`")
        if changed := _changed_since_build(folders, public, private):
            raise GraderError(f"{changed} of {self.name} changed: run `grader build`")
        self.memory_mb = self.declared.memory_mb
        """What workers get. A small machine may lower it."""
        self.has_hidden = hidden
        self.interfaces = {
            language: _with_names_of(public.interfaces.values(), interface)
            for language, interface in public.interfaces.items()
        }
        needs = _dependencies(self.declared)
        self.tasks = [
            LoadedTask(
                task,
                needs[task.name],
                public.tasks[task.name],
                private.tasks[task.name] if private else None,
            )
            for task in self.declared.tasks
        ]
        self.max_score = float(sum(sum(task.points.values()) for task in self.tasks))

    def _read(self, name: str) -> Fixture:
        fixture = fixtures.read_fixture(self.folders.fixtures / name)
        frozen = {
            task: {(case.group, case.optimum is None) for case in each.cases}
            for task, each in fixture.tasks.items()
        }
        declared = {
            task.name: {(group, task.objective is None) for group in task.groups}
            for task in self.declared.tasks
        }
        if frozen != declared:
            raise GraderError(
                f"the tasks, groups or objectives of {self.name} changed since {name} was built: "
                "run `grader build`"
            )
        return fixture

    @cached_property
    def digest(self) -> str:
        """Changes whenever something changes that can move a grade."""
        folder = self.folders.fixtures
        files = [folder / "lab.py", *sorted(folder.glob("*.pkl"))]
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def likeliest_lab(course: Course, texts: Iterable[str]) -> str | None:
    """The lab whose task names these texts mention most, if one stands out."""
    labs = course.labs()
    if len(labs) == 1:
        return labs[0].name
    tasks = {lab.name: {task.name for task in read_declaration(lab).tasks} for lab in labs}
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
    folders: LabFolders, public: Fixture, hidden: Fixture | None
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
    for language, interface in public.interfaces.items():
        for name, versions in interface.given.items():
            path = folders.reference(language) / name
            if path.is_file() and path.read_text("utf-8-sig", "replace") != versions[-1]:
                return f"the given file {name}"
    return None


def _dependencies(lab: Lab) -> dict[str, list[str]]:
    """For each task, the tasks that it may call, directly or through another."""
    needs: dict[str, list[str]] = {}
    for task in lab.tasks:
        direct = list(needs) if task.needs is None else task.needs
        reached = {*direct, *(name for need in direct for name in needs[need])}
        needs[task.name] = [name for name in needs if name in reached]
    return needs
