"""Putting a submission's tasks to their cases, so that one mistake costs once."""

from collections.abc import Collection, Sequence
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


class Examination:
    def __init__(
        self, lab: LoadedLab, interface: Interface, layout: Layout, session: Session
    ) -> None:
        self.lab, self.interface, self.layout, self.session = lab, interface, layout, session
        self.attempts: dict[str, Attempt] = {}
        """With the student's own code throughout."""
        self.final: dict[str, Attempt] = {}
        """The attempts that count."""
        self._charged: set[str] = set()

    def run(self, tasks: Sequence[LoadedTask]) -> list[TaskResult]:
        self.session.use(self.layout)
        # Every public result is in before the first hidden input goes out.
        for task in tasks:
            self.attempts[task.name] = Attempt(task, [])
            self._add_phase(self.attempts[task.name], task.public, self._stopped())
        for attempt in self.attempts.values():
            # With every group lost through a dependency, only the second attempt can count.
            if attempt.points() or not self._suspects(attempt):
                self._add_phase(attempt, attempt.task.hidden, self._stopped())
        return [self._result(attempt) for attempt in self.attempts.values()]

    def _stopped(self) -> list[str]:
        return [name for name, attempt in self.attempts.items() if attempt.was_stopped()]

    def _add_phase(self, attempt: Attempt, cases: CaseSet | None, stop_at: Collection[str]) -> None:
        task = attempt.task
        if cases is None or attempt.was_stopped():
            return
        home = self.layout.homes.get(task.name)
        if home is None:
            run = _all_raise(cases, Raised("missing", "no such function was handed in"))
        elif self._lacks_objective(task):
            run = _all_raise(cases, Raised("blocked", "its objective cannot be computed yet"))
        else:
            hanging = [name for name in stop_at if name in task.needs]
            run = self.session.run(task.name, cases.calls, task.declared.seconds, hanging)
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

    def _result(self, attempt: Attempt) -> TaskResult:
        task = attempt.task
        self.final[task.name] = attempt
        if not attempt.failed_groups():
            return self._own_result(attempt)
        if not (suspects := self._suspects(attempt) or self._lacks_objective(task)):
            spoilers = list(filter(self._overwrites_by_itself, self._called(attempt)))
            return self._spoiled(attempt, spoilers) if spoilers else self._own_result(attempt)
        if self.lab.folders.is_kit:
            return self._blocked(attempt, suspects)
        broken = [n for n in task.needs if n in self.final and self.final[n].failed_groups()]
        return self._regraded(attempt, broken) if broken else self._own_result(attempt)

    def _own_result(self, attempt: Attempt) -> TaskResult:
        return task_result(attempt, self.interface.parameters[attempt.task.name])

    def _called(self, attempt: Attempt) -> list[str]:
        called = {name for phase in attempt.phases for name in phase.run.called}
        return [name for name in attempt.task.needs if name in called and name in self.attempts]

    def _suspects(self, attempt: Attempt) -> list[str]:
        return [name for name in self._called(attempt) if self.attempts[name].failed_groups()]

    def _overwrites_by_itself(self, name: str) -> bool:
        called = self.attempts[name].phases[0].run.called & self.attempts.keys()
        return [each for each in called if self.attempts[each].changes_arguments()] == [name]

    def _blocked(self, attempt: Attempt, causes: list[str]) -> TaskResult:
        first = causes[0]
        note = f"It depends on {first}, which fails. Fix that first."
        return scored(attempt, "blocked", note=note, blocked_by=tuple(causes))

    def _again(self, task: LoadedTask, stand_ins: list[str]) -> Attempt:
        """This worker holds right code, so nothing but pass or fail may be shown of it."""
        self.session.use(self.layout, stand_ins)
        attempt = Attempt(task, [])
        for cases in (task.public, task.hidden):
            self._add_phase(attempt, cases, ())
        return attempt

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

    def _regraded(self, attempt: Attempt, broken: list[str]) -> TaskResult:
        task = attempt.task
        second = self._again(task, broken)
        if second.points() >= attempt.points():
            self.final[task.name] = second
        called = attempt.phases[0].run.called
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
