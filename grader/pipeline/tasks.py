"""Running a submission's tasks on their cases, in the order that keeps hidden cases hidden."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from grader.backends.session import Session
from grader.judge.runs import Raised, Run
from grader.judge.scoring import Attempt, Phase, task_result
from grader.judge.verdicts import judge
from grader.judge.wording import joined
from grader.lab.fixtures import Interface
from grader.lab.loaded import CaseSet, LoadedLab, LoadedTask
from grader.pipeline.stops import without_stopping_groups
from grader.results import TaskResult
from grader.submission.layout import Layout


class TaskRunner(ABC):
    """A subclass decides what becomes of a task that fails while it calls a failing one.

    `stand_ins.py` has the one for a course, and `kit.py` the one for a student's kit.
    """

    def __init__(
        self, lab: LoadedLab, interface: Interface, layout: Layout, session: Session
    ) -> None:
        self.lab, self.interface, self.layout, self.session = lab, interface, layout, session
        self.attempts: dict[str, Attempt] = {}
        """With the student's own code throughout."""
        self.counted: dict[str, Attempt] = {}
        """The attempts whose points count."""
        self.callees = session.use(layout)
        """For each task, the other tasks that its code may call."""

    def run(self, tasks: Sequence[LoadedTask]) -> list[TaskResult]:
        # Every public result is in before the first hidden input goes out.
        for task in tasks:
            self.attempts[task.name] = Attempt(task, [])
            self.add_phase(self.attempts[task.name], task.public)
        for attempt in self.attempts.values():
            # With every group lost through a dependency, only a second attempt can count.
            if attempt.passes_a_group() or not self.failing_dependencies(attempt):
                self.add_phase(attempt, attempt.task.hidden)
        self.counted = dict(self.attempts)
        return [self.result(attempt) for attempt in self.attempts.values()]

    @abstractmethod
    def result(self, attempt: Attempt) -> TaskResult:
        """The task's points and feedback, once every task has had its first attempt."""

    @abstractmethod
    def objective_functions(self) -> object:
        """What an objective calls the lab's functions on."""

    def notes(self) -> list[str]:
        return self.session.notes

    def add_phase(self, attempt: Attempt, cases: CaseSet | None) -> None:
        task = attempt.task
        if cases is None or attempt.was_stopped():
            return
        if reason := self.reason_not_to_run(attempt):
            run = Run([reason] * len(cases.cases))
        else:
            run = self.session.run(task.name, cases.calls, task.declared.seconds)
            if cases is task.hidden and run.stopped_at is not None:
                run = without_stopping_groups(self.session, attempt, cases, run)
        functions = self.objective_functions() if task.objective_uses else None
        phase = Phase(run, judge(task, cases, run.results, functions, self.session.notation))
        if cases is task.public and self._is_empty(task) and len(phase.failing) == len(cases.cases):
            run = Run([Raised("missing", "it is not written yet")] * len(cases.cases))
            phase = Phase(run, judge(task, cases, run.results, None))
        attempt.phases.append(phase)

    def _is_empty(self, task: LoadedTask) -> bool:
        """Whether a function's body is `pass`. A class may well have one such method."""
        chosen = self.layout.definitions.get(task.name)
        is_class = self.interface.kinds.get(task.name) == "class"
        return chosen is not None and chosen.definition.is_stub and not is_class

    def reason_not_to_run(self, attempt: Attempt) -> Raised | None:
        if attempt.task.name not in self.layout.definitions:
            kind = self.interface.kinds.get(attempt.task.name, "function")
            return Raised("missing", f"no such {kind} was handed in")
        hanging = [name for name in self.dependencies(attempt) if self.attempts[name].was_stopped()]
        if hanging and not attempt.has_stand_ins:  # one time limit is spent, not one a caller
            return Raised("error", f"it calls {hanging[0]}, which does not finish")
        return None

    def own_result(self, attempt: Attempt) -> TaskResult:
        """The result with no regard to other tasks."""
        return task_result(attempt, attempt.task.parameters(self.interface), self.session.notation)

    def replaceable(self, attempt: Attempt) -> list[str]:
        """The tasks whose right versions do not give this one away.

        Those are the ones that it may build on, and later ones that it calls, if the student has
        written them and they do not build on it.
        """
        name, order = attempt.task.name, list(self.attempts)
        later = [
            other
            for other in order[order.index(name) + 1 :]
            if other in self.callees[name]
            and name not in self.attempts[other].task.needs
            and not self.attempts[other].is_unwritten()
            and not self.attempts[other].task.is_variable  # its stand-in has all before it
        ]
        return [other for other in attempt.task.needs if other in self.attempts] + later

    def dependencies(self, attempt: Attempt) -> list[str]:
        """The replaceable tasks that this one's code calls."""
        return [
            name for name in self.replaceable(attempt) if name in self.callees[attempt.task.name]
        ]

    def failing_dependencies(self, attempt: Attempt) -> list[str]:
        return [name for name in self.dependencies(attempt) if self.attempts[name].failed_groups()]

    def overwriting_dependencies(self, attempt: Attempt) -> list[str]:
        """Those that change their arguments, and not through another task that they call."""

        def is_the_cause(name: str) -> bool:
            called = [each for each in (name, *self.callees[name]) if each in self.attempts]
            return [each for each in called if self.attempts[each].changes_arguments()] == [name]

        return list(filter(is_the_cause, self.dependencies(attempt)))


def overwriting_hint(names: Sequence[str]) -> str:
    return (
        f"{joined(names)} overwrites an array or a list that it is given, so later calls get other "
        "data. Work on a copy instead."
    )
