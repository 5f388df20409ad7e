"""Putting a submission's tasks to their cases, so that one mistake costs once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from grader.execution.session import Raised, Run, Session
from grader.intake.layout import Layout
from grader.judging.comparing import as_numbers
from grader.judging.scoring import Attempt, Phase, scored, task_result
from grader.judging.verdicts import judge
from grader.judging.wording import joined
from grader.lab.fixtures import Interface
from grader.lab.loaded import Calls, CaseSet, LoadedLab, LoadedTask
from grader.plain import freeze
from grader.results import Failure, TaskResult

# An error that its tolerance allows can grow by this factor in a caller's result.
AMPLIFICATION = 1000
ROUNDING = 1e-12


class Examination:
    def __init__(
        self, lab: LoadedLab, interface: Interface, layout: Layout, session: Session
    ) -> None:
        self.lab, self.interface, self.layout, self.session = lab, interface, layout, session
        self.attempts: dict[str, Attempt] = {}
        """With the student's own code throughout."""
        self.final: dict[str, Attempt] = {}
        """The attempts that count."""
        self._calls = session.use(layout)
        self._results: dict[str, TaskResult] = {}
        self._charged: set[str] = set()

    def run(self, tasks: Sequence[LoadedTask]) -> list[TaskResult]:
        # Every public result is in before the first hidden input goes out.
        for task in tasks:
            self.attempts[task.name] = Attempt(task, [])
            self._add_phase(self.attempts[task.name], task.public)
        for attempt in self.attempts.values():
            # With every group lost through a dependency, only the second attempt can count.
            if attempt.points() or not self._suspects(attempt):
                self._add_phase(attempt, attempt.task.hidden)
        for attempt in self.attempts.values():
            self._settle(attempt)
        return [self._results[task.name] for task in tasks]

    def _add_phase(self, attempt: Attempt, cases: CaseSet | None) -> None:
        task = attempt.task
        if cases is None or attempt.was_stopped():
            return
        hanging = [name for name in self._called(attempt) if self.attempts[name].was_stopped()]
        if task.name not in self.layout.homes:
            run = _all_raise(cases, Raised("missing", "no such function was handed in"))
        elif self._lacks_objective(task):
            run = _all_raise(cases, Raised("blocked", "its objective cannot be computed yet"))
        elif hanging and not attempt.has_stand_ins:  # one time limit is spent, not one a caller
            run = _all_raise(
                cases, Raised("error", f"it calls {hanging[0]}, which does not finish")
            )
        else:
            run = self.session.run(task.name, cases.calls, task.declared.seconds)
        verdicts = judge(task, cases, run.results, self._solution(task))
        attempt.phases.append(Phase(run, verdicts))

    def _lacks_objective(self, task: LoadedTask) -> list[str]:
        uses = task.declared.objective.uses if task.declared.objective else ()
        failed = [n for n in uses if n not in self.attempts or self.attempts[n].failed_groups()]
        return failed if failed and self.lab.folders.is_kit else []

    def _solution(self, task: LoadedTask) -> object:
        if not (task.declared.objective and task.declared.objective.uses):
            return None
        return _StudentFunctions(self.session) if self.lab.folders.is_kit else _reference(self.lab)

    def _settle(self, attempt: Attempt) -> None:
        """Finds the attempt that counts, after doing so for the tasks that this one builds on."""
        name = attempt.task.name
        if name in self.final:
            return
        self.final[name] = attempt
        if attempt.failed_groups():
            for other in self._replaceable(attempt):
                self._settle(self.attempts[other])
        self._results[name] = self._result(attempt)

    def _result(self, attempt: Attempt) -> TaskResult:
        if not attempt.failed_groups():
            return self._own_result(attempt)
        suspects = self._suspects(attempt) or self._lacks_objective(attempt.task)
        if suspects and self.lab.folders.is_kit:
            return self._blocked(attempt, suspects)
        # Where tasks call each other in a circle, the one that is not settled yet pays.
        settled = [name for name in self._replaceable(attempt) if name in self._results]
        broken = [name for name in settled if suspects and self.final[name].failed_groups()]
        if broken:
            return self._regraded(attempt, broken + self._imprecise(attempt))
        if spoilers := list(filter(self._overwrites_by_itself, self._called(attempt))):
            return self._spoiled(attempt, spoilers)
        if not self.lab.folders.is_kit and (imprecise := self._imprecise(attempt)):
            second = self._again(attempt.task, imprecise)
            if second.points() > attempt.points():
                return self._regraded(attempt, imprecise, second)
        return self._own_result(attempt)

    def _own_result(self, attempt: Attempt) -> TaskResult:
        return task_result(attempt, self.interface.parameters[attempt.task.name])

    def _replaceable(self, attempt: Attempt) -> list[str]:
        """The tasks whose right versions do not give this one away.

        Those are the ones that it may build on, and later ones that it calls, if the student has
        written them and they do not build on it.
        """
        name, order = attempt.task.name, list(self.attempts)
        later = [
            other
            for other in order[order.index(name) + 1 :]
            if other in self._calls[name]
            and name not in self.attempts[other].task.needs
            and not self.attempts[other].is_unwritten()
        ]
        return [other for other in attempt.task.needs if other in self.attempts] + later

    def _called(self, attempt: Attempt) -> list[str]:
        called = self._calls[attempt.task.name]
        return [name for name in self._replaceable(attempt) if name in called]

    def _imprecise(self, attempt: Attempt) -> list[str]:
        """Tasks that pass, but whose allowed error may be what this one fails by."""
        failing = (verdict for phase in attempt.phases for verdict in phase.failing)
        miss = min(verdict.relative_error() for verdict in failing)
        return [
            name
            for name in self._called(attempt)
            if miss < 1
            and not self.attempts[name].failed_groups()
            and (error := self.attempts[name].largest_error()) > ROUNDING
            and miss <= AMPLIFICATION * error
        ]

    def _suspects(self, attempt: Attempt) -> list[str]:
        return [name for name in self._called(attempt) if self.attempts[name].failed_groups()]

    def _overwrites_by_itself(self, name: str) -> bool:
        called = [each for each in (name, *self._calls[name]) if each in self.attempts]
        return [each for each in called if self.attempts[each].changes_arguments()] == [name]

    def _blocked(self, attempt: Attempt, causes: list[str]) -> TaskResult:
        first = causes[0]
        note = f"It depends on {first}, which fails. Fix that first."
        return scored(attempt, "blocked", note=note, blocked_by=tuple(causes))

    def _again(self, task: LoadedTask, stand_ins: list[str]) -> Attempt:
        """This worker holds right code, so nothing but pass or fail may be shown of it."""
        attempts = []
        for _ in self.session.with_stand_ins(stand_ins):
            attempt = Attempt(task, [], has_stand_ins=True)
            attempts.append(attempt)
            self._add_phase(attempt, task.public)
            if attempt.points():
                self._add_phase(attempt, task.hidden)
            if not attempt.failed_groups() or attempt.timed_out():
                break
        return max(attempts, key=Attempt.points)

    def _spoiled(self, attempt: Attempt, spoilers: list[str]) -> TaskResult:
        """Overwriting an argument breaks a function's callers, not itself. The first one pays."""
        result = self._own_result(attempt)
        cause = (
            f"{joined(spoilers)} overwrites an array that it is given, so later calls get other "
            "data. Operators such as -= change an array in place; make a new one instead."
        )
        if self.lab.folders.is_kit:
            return replace(result, note=cause)
        second = self._again(attempt.task, spoilers)
        if second.failed_groups():
            return result
        if not self._charged.issuperset(spoilers):
            self._charged.update(spoilers)
            return replace(result, mistake="arguments_overwritten", hint=cause, pattern=None)
        self.final[attempt.task.name] = second
        return _passes_with(second, tuple(spoilers))

    def _regraded(
        self, attempt: Attempt, broken: list[str], second: Attempt | None = None
    ) -> TaskResult:
        task = attempt.task
        second = second or self._again(task, broken)
        if second.points() >= attempt.points():
            self.final[task.name] = second
        called = self._calls[task.name]
        used = tuple(name for name in broken if name in called) or tuple(broken)
        names = joined(used)
        if not second.failed_groups():
            return _passes_with(second, used)
        result = self._own_result(attempt)
        note = (
            f"It also fails with a right {names}, so it has a fault of its own. "
            f"Fix {names} first: until then, what is shown here mixes the two."
        )
        if result.status == "missing":
            unwritten = Failure("it calls a function that is not written yet")
            result = replace(result, status="error", failure=unwritten)
        # A general pattern may describe the dependency's fault. A known mistake is this task's.
        own = result if result.mistake in task.hints else replace(result, mistake=None, hint=None)
        return scored(
            self.final[task.name],
            result.status,
            mistake=own.mistake,
            hint=own.hint,
            note=note,
            failure=result.failure,
            regraded_with=used,
            staff=result.staff and replace(result.staff, fingerprint=None),
        )


def _passes_with(attempt: Attempt, names: tuple[str, ...]) -> TaskResult:
    note = f"Passes once {joined(names)} {'are' if len(names) > 1 else 'is'} right."
    return scored(attempt, "passed", note=note, regraded_with=names)


def _all_raise(cases: CaseSet, raised: Raised) -> Run:
    return Run([raised] * len(cases.cases))


@lru_cache(maxsize=16)
def _reference(lab: LoadedLab) -> object:
    from grader.lab.solutions import reference_functions

    return reference_functions(lab.folders, lab.interfaces["python"].files)


class _StudentFunctions:
    """In a kit, where `check` is only advice, an objective uses the student's passing functions."""

    SECONDS = 10

    def __init__(self, session: Session) -> None:
        self._session = session

    def __getattr__(self, task: str) -> Any:
        def call(*arguments: Any) -> Any:
            calls = Calls([[freeze(argument) for argument in arguments]])
            numbers = as_numbers(self._session.run(task, calls, self.SECONDS).results[0])
            return float("nan") if numbers is None else numbers

        return call
