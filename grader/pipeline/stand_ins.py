"""Making one mistake cost one task: its callers run again with a right version in its place."""

import contextlib
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from grader.backends.session import Session
from grader.judge.lost_groups import with_lost_groups
from grader.judge.scoring import Attempt, scored
from grader.judge.wording import joined
from grader.lab.author_code import importable
from grader.lab.fixtures import Interface
from grader.lab.loaded import LoadedLab, LoadedTask
from grader.lab.reference import reference_values
from grader.pipeline.tasks import TaskRunner, overwriting_hint
from grader.results import Failure, TaskResult
from grader.submission.layout import Layout
from grader.syntax import mentioned_names

# An error that its tolerance allows can grow by this factor in a caller's result.
AMPLIFICATION = 1000
ROUNDING = 1e-12


class CourseTaskRunner(TaskRunner):
    def __init__(
        self, lab: LoadedLab, interface: Interface, layout: Layout, session: Session
    ) -> None:
        super().__init__(lab, interface, layout, session)
        self._begun: set[str] = set()
        self._results: dict[str, TaskResult] = {}
        self._charged_for_overwriting: set[str] = set()

    def objective_functions(self) -> object:
        return _reference(self.lab)

    def result(self, attempt: Attempt) -> TaskResult:
        self._settle(attempt)
        task, notation = attempt.task, self.session.notation
        result, counted = self._results[task.name], self.counted[task.name]
        return with_lost_groups(result, attempt, counted, task.parameters(self.interface), notation)

    def _settle(self, attempt: Attempt) -> None:
        """Finds the task's result, after those of the tasks that it builds on."""
        name = attempt.task.name
        if name in self._begun:
            return
        self._begun.add(name)
        if attempt.failed_groups() and name in self.layout.definitions:
            for other in self.replaceable(attempt):
                self._settle(self.attempts[other])
            self._results[name] = self._result_of_failing(attempt)
        else:
            self._results[name] = self.own_result(attempt)

    def _result_of_failing(self, attempt: Attempt) -> TaskResult:
        # Where tasks call each other in a circle, the one that is not settled yet loses the points.
        settled = [name for name in self.replaceable(attempt) if name in self._results]
        wrong = [name for name in settled if self.counted[name].failed_groups()]
        imprecise = self._imprecise_dependencies(attempt)
        if wrong and self.failing_dependencies(attempt):
            replaced = wrong + imprecise
            return self._regraded(attempt, replaced, self._retry(attempt.task, replaced))
        if overwriting := self.overwriting_dependencies(attempt):
            return self._after_overwriting(attempt, overwriting)
        if imprecise and (second := self._retry(attempt.task, imprecise)).merit() > attempt.merit():
            return self._regraded(attempt, imprecise, second)
        return self.own_result(attempt)

    def _imprecise_dependencies(self, attempt: Attempt) -> list[str]:
        """Tasks that pass, but whose allowed error may be what this one fails by."""
        failing = (verdict for phase in attempt.phases for verdict in phase.failing)
        miss = min(verdict.relative_error() for verdict in failing)
        return [
            name
            for name in self.dependencies(attempt)
            if miss < 1
            and not self.attempts[name].failed_groups()
            and (error := self.attempts[name].largest_error()) > ROUNDING
            and miss <= AMPLIFICATION * error
        ]

    def _retry(self, task: LoadedTask, stand_ins: list[str]) -> Attempt:
        """The best attempt with these stand-ins. Only its pass or fail may be shown to anyone."""
        attempts = []
        for _ in self.session.with_stand_ins(stand_ins):
            attempt = Attempt(task, [], has_stand_ins=True)
            attempts.append(attempt)
            self.add_phase(attempt, task.public)
            if attempt.passes_a_group():
                self.add_phase(attempt, task.hidden)
            if not attempt.failed_groups() or attempt.timed_out():
                break
        return max(attempts, key=Attempt.merit)

    def _after_overwriting(self, attempt: Attempt, causes: list[str]) -> TaskResult:
        """A function that overwrites an argument passes its own cases, and breaks its callers.

        Of those, only the first loses its points.
        """
        result = self.own_result(attempt)
        second = self._retry(attempt.task, causes)
        if second.failed_groups():
            return result
        if self._charged_for_overwriting.issuperset(causes):
            self.counted[attempt.task.name] = second
            return _passes_with(second, causes)
        self._charged_for_overwriting.update(causes)
        hint = overwriting_hint(causes)
        return replace(result, mistake="arguments_overwritten", hint=hint, pattern=None)

    def _regraded(self, attempt: Attempt, replaced: list[str], second: Attempt) -> TaskResult:
        """The better attempt's points, with the feedback of the student's own code."""
        task = attempt.task
        if second.merit() >= attempt.merit():
            self.counted[task.name] = second
        used = [name for name in replaced if name in self.callees[task.name]] or replaced
        if not second.failed_groups():
            return _passes_with(second, used)
        result = self.own_result(attempt)
        # A driver's task may keep private data, which a right version need not keep alike.
        is_private = any(self.attempts[name].task.declared.run for name in used)
        is_own_fault = second.is_unwritten() or second.gives_the_same_as(attempt)
        if not is_own_fault and self._shares_private_data(task, used):
            self.counted[task.name].may_be_unfit = True
        conclusion = "" if is_private else ", so it has a fault of its own"
        note = (
            f"It also fails with a right {joined(used)}{conclusion}. "
            f"Fix {joined(used)} first: until then, what is shown here mixes the two."
        )
        if result.status == "missing":
            unwritten = Failure("it calls a function that is not written yet")
            result = replace(result, status="error", failure=unwritten)
        # A general pattern may describe the dependency's fault. A known mistake is this task's.
        own = result if result.mistake in task.hints else replace(result, mistake=None, hint=None)
        return scored(
            self.counted[task.name],
            result.status,
            mistake=own.mistake,
            hint=own.hint,
            note=note,
            failure=result.failure,
            regraded_with=tuple(used),
            staff=result.staff and replace(result.staff, fingerprint=None),
        )

    def _shares_private_data(self, task: LoadedTask, others: list[str]) -> bool:
        """Whether the task's driver hands it what one of these made, such as a cache."""
        mentioned = mentioned_names(compile(task.public.frozen.driver, "<driver>", "exec"))
        return any(
            self.attempts[name].task.declared.run and name.rpartition(".")[2] in mentioned
            for name in others
            if not self.attempts[name].task.is_variable
        )


def _passes_with(attempt: Attempt, names: Sequence[str]) -> TaskResult:
    note = f"Passes once {joined(names)} {'are' if len(names) > 1 else 'is'} right."
    return scored(attempt, "passed", note=note, regraded_with=tuple(names))


@lru_cache(maxsize=16)
def _reference(lab: LoadedLab) -> object:
    with importable(lab.folders.reference()), contextlib.chdir(lab.folders.reference()):
        return reference_values(lab.folders, lab.interfaces["python"])
