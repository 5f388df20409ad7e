"""All that is graded differently in a student's kit, which has no reference to stand in."""

import re
from typing import Any

from msgspec.structs import replace

from grader.backends.python.errors import LIBRARY_NOT_INSTALLED
from grader.backends.session import Session
from grader.files import decode
from grader.judge.runs import Raised
from grader.judge.scoring import Attempt, scored
from grader.judge.shapes import as_numbers
from grader.judge.wording import joined
from grader.lab.loaded import Calls, LoadedLab
from grader.pipeline.tasks import TaskRunner, overwriting_hint
from grader.results import TaskResult
from grader.values.freezing import freeze

REQUIREMENTS = "requirements.txt"
PINNED = ("numpy", "scipy")
"""The kit's requirements give these the versions that the course grades with."""
PIN = re.compile(rf"(?:^|\r)(?:# )?({'|'.join(PINNED)})==([\w.+]+)", re.MULTILINE)
OBJECTIVE_SECONDS = 10


class KitTaskRunner(TaskRunner):
    """A task that fails while it calls a failing one is blocked, until that one is mended."""

    def result(self, attempt: Attempt) -> TaskResult:
        if not attempt.failed_groups():
            return self.own_result(attempt)
        if causes := self.failing_dependencies(attempt) or self._failing_in_objective(attempt):
            note = f"It depends on {causes[0]}, which fails. Fix that first."
            return scored(attempt, "blocked", note=note, blocked_by=tuple(causes))
        if causes := self.overwriting_dependencies(attempt):
            return replace(self.own_result(attempt), note=overwriting_hint(causes))
        return self.own_result(attempt)

    def objective_functions(self) -> object:
        return _StudentFunctions(self.session, self.lab)

    def reason_not_to_run(self, attempt: Attempt) -> Raised | None:
        if attempt.task.name in self.layout.definitions and self._failing_in_objective(attempt):
            return Raised("blocked", "its objective cannot be computed yet")
        return super().reason_not_to_run(attempt)

    def _failing_in_objective(self, attempt: Attempt) -> list[str]:
        return [
            name
            for name in attempt.task.objective_uses
            if name not in self.attempts or self.attempts[name].failed_groups()
        ]

    def notes(self) -> list[str]:
        """Also names versions that are not the course's: what passes on one can fail on another."""
        path, versions = self.lab.folders.course / REQUIREMENTS, self.session.versions
        pins = dict(PIN.findall(decode(path.read_bytes()))) if path.is_file() else {}
        notes = []
        if names := [name for name, pin in pins.items() if versions.get(name, pin) != pin]:
            yours, theirs = (" and ".join(f"{n} {v[n]}" for n in names) for v in (versions, pins))
            notes.append(f"You have {yours}, but grading uses {theirs}: {_install(names, pins)}")
        if (absent := sorted(pins.keys() - versions.keys())) and self._lacks_a_library():
            notes.append(f"Grading has {joined(absent)}. To use it here, {_install(absent, pins)}")
        return [*notes, *super().notes()]

    def _lacks_a_library(self) -> bool:
        return any(
            isinstance(result, Raised) and result.name == LIBRARY_NOT_INSTALLED
            for attempt in self.attempts.values()
            for result in attempt.phases[0].run.results
        )


def _install(names: list[str], pins: dict[str, str]) -> str:
    return f"run `pip install {' '.join(f'{name}=={pins[name]}' for name in names)}`."


class _StudentFunctions:
    """Has an attribute for each task, which calls the student's version in the worker."""

    def __init__(self, session: Session, lab: LoadedLab) -> None:
        self._session, self._lab = session, lab

    def __getattr__(self, task: str) -> Any:
        def call(*arguments: Any) -> Any:
            parts = next(len(each.parts) for each in self._lab.tasks if each.name == task)
            calls = Calls([[freeze(argument) for argument in arguments]], parts, self._lab.data)
            numbers = as_numbers(self._session.run(task, calls, OBJECTIVE_SECONDS).results[0])
            return float("nan") if numbers is None else numbers

        return call
