"""A task's verdicts as points and feedback."""

import hashlib
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from grader.judge.diagnosis import Diagnosis, diagnose
from grader.judge.patterns import right_parts
from grader.judge.runs import Raised, Run
from grader.judge.shapes import as_numbers
from grader.judge.traits import OF_VALUES, shared_trait
from grader.judge.verdicts import Verdict
from grader.judge.wording import brief, call_of, joined, named_arguments, preview
from grader.lab.loaded import LoadedTask
from grader.results import Failure, GroupResult, Hold, HoldReason, StaffNotes, Status, TaskResult
from grader.values.kinds import Table, shortened

UNFIT_STAND_IN = HoldReason(
    Hold.STAND_IN,
    "a task uses a wrong function, or its cache, in a way that may not fit the right version, so "
    "one mistake may have cost both: staff can read the code and set its points",
)


class Phase(Struct, dict=True):
    """A task's public or hidden cases, run and judged."""

    run: Run
    verdicts: list[Verdict]

    @cached_property
    def failing(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.mismatch]

    def first_failing_index(self) -> int | None:
        failing = (index for index, verdict in enumerate(self.verdicts) if verdict.mismatch)
        return next(failing, None) if self.run.stopped_at is None else self.run.stopped_at


class Attempt(Struct):
    """All the evidence about a task from one way of running it."""

    task: LoadedTask
    phases: list[Phase]
    """Public, then hidden unless there are none or the public ones stopped the worker."""
    has_stand_ins: bool = False
    may_be_unfit: bool = False
    """Whether it may fail only because a stand-in keeps private data in another way."""

    def failed_groups(self) -> frozenset[str]:
        return frozenset(verdict.case.group for phase in self.phases for verdict in phase.failing)

    def points(self) -> Fraction:
        failed = self.failed_groups()
        return sum((n for group, n in self.task.points.items() if group not in failed), Fraction())

    def merit(self) -> tuple[Fraction, int]:
        """For choosing the better of two attempts, also where groups are worth 0."""
        return self.points(), -len(self.failed_groups())

    def passes_a_group(self) -> bool:
        return len(self.failed_groups()) < len(self.task.points)

    def changes_arguments(self) -> bool:
        return bool(self.phases) and self.phases[0].run.changes_arguments

    def was_stopped(self) -> bool:
        return any(phase.run.stopped_at is not None for phase in self.phases)

    def timed_out(self) -> bool:
        return self._has_status("timeout")

    def is_unwritten(self) -> bool:
        return self._has_status("missing")

    def _has_status(self, status: Status) -> bool:
        firsts = (phase.run.results[0] for phase in self.phases)
        return any(isinstance(first, Raised) and first.status == status for first in firsts)

    def gives_the_same_as(self, other: "Attempt") -> bool:
        return _fingerprint(self.phases[0]) == _fingerprint(other.phases[0])

    def largest_error(self) -> float:
        verdicts = (verdict for phase in self.phases for verdict in phase.verdicts)
        return max(verdict.relative_error() for verdict in verdicts)

    def hold_reason(self) -> HoldReason | None:
        """Why the points may be too few: some group fails only for reasons that may be ours."""
        fits = not self.may_be_unfit and all(phase.run.stand_in_fits for phase in self.phases)
        if self.failed_groups() and not fits:
            return UNFIT_STAND_IN
        failing = [
            (
                verdict.case.group,
                getattr(verdict.value, "hold_reason", None),
                phase is self.phases[0],
            )
            for phase in self.phases
            for verdict in phase.failing
        ]
        lost = {group for group, hold_reason, _ in failing if hold_reason is None}
        for group, hold_reason, is_public in failing:
            if hold_reason and group not in lost:
                may_quote = is_public and not self.has_stand_ins and hold_reason.detailed
                return HoldReason(hold_reason.hold, may_quote or hold_reason.reason)
        return None


def scored(attempt: Attempt, status: Status, **feedback: Any) -> TaskResult:
    """Of an attempt, this shows each group's pass or fail and nothing else."""
    task, failed = attempt.task, attempt.failed_groups()
    groups = tuple(
        GroupResult(name, name not in failed, float(points * (name not in failed)), float(points))
        for name, points in task.points.items()
    )
    score, maximum = float(attempt.points()), float(task.declared.points)
    return TaskResult(task.name, status, score, maximum, groups=groups, **feedback)


def task_result(attempt: Attempt, parameters: Sequence[str]) -> TaskResult:
    if not attempt.failed_groups():
        return scored(attempt, "passed")
    task, (public, *rest) = attempt.task, attempt.phases
    hidden = rest[0].verdicts if rest and rest[0].run.stopped_at is None else []
    if public.first_failing_index() is None:
        status, failure = _failure(task, rest[0], parameters)
        groups = joined([f"“{name}”" for name in task.points if name in attempt.failed_groups()])
        note = f"It passes every public case, but not the hidden ones of {groups}."
        if public.verdicts[0].case.frozen.is_form_only:
            note = (
                "It has the right type and shape, which is all that is public, but it is not right."
            )
        return scored(attempt, status, note=note, staff=StaffNotes(failure, _fingerprint(rest[0])))
    status, failure = _failure(task, public, parameters)
    if status == "missing":
        return scored(attempt, status, failure=Failure(failure.problem))
    if isinstance(breach := public.verdicts[0].value, Raised) and breach.status == "wrong":
        failure = Failure(failure.problem, traceback=failure.traceback)
        return scored(attempt, status, mistake=breach.name, hint=breach.advice, failure=failure)
    diagnosis = diagnose(task, parameters, public.verdicts, hidden)
    shared = shared_trait(task, parameters, public.verdicts, hidden)
    if diagnosis is None and shared and shared.is_exact:
        diagnosis, shared = Diagnosis(shared.trait.name, f"{shared} {shared.trait.advice}"), None
    # Beside a known cause, a trait of the values is more often a coincidence than a help.
    is_helpful = shared and not (diagnosis and shared.trait.name in OF_VALUES)
    pattern = str(shared) if is_helpful else None
    if pattern is None and diagnosis is None:
        pattern = right_parts(task.parts, [*public.verdicts, *hidden])
    return scored(
        attempt,
        status,
        mistake=diagnosis and diagnosis.name,
        hint=diagnosis and diagnosis.hint,
        pattern=pattern,
        failure=failure,
        staff=StaffNotes(fingerprint=_fingerprint(public) if status == "wrong" else None),
    )


def _failure(task: LoadedTask, phase: Phase, parameters: Sequence[str]) -> tuple[Status, Failure]:
    index = phase.first_failing_index() or 0
    verdict = phase.verdicts[index]
    case, value, mismatch = verdict.case, verdict.value, verdict.mismatch
    assert mismatch is not None
    raised = value if isinstance(value, Raised) else None
    arguments, driver = named_arguments(parameters, case.arguments), task.declared.run
    call = call_of(driver.__name__ if driver else task.name, arguments)
    return raised.status if raised else "wrong", Failure(
        problem=mismatch.problem,
        call="" if task.is_variable and not driver else call,
        arguments={
            name: preview(each) for name, each in arguments.items() if isinstance(each, np.ndarray)
        },
        traceback=raised.frames if raised else (),
        output=shortened(phase.run.outputs.get(index, "")),
    )


def _fingerprint(phase: Phase) -> str:
    """Coarse, so that the same mistake made with another solver gets the same one."""

    def summary(value: Any) -> str:
        numbers = None if isinstance(value, tuple) else as_numbers(value, may_be_complex=True)
        if numbers is None:
            items = value.columns if isinstance(value, Table) else value
            items = list(items.values()) if isinstance(items, dict) else items
            is_branch = isinstance(items, list | tuple)
            return str(list(map(summary, items[:10]))) if is_branch else brief(value)
        with np.errstate(all="ignore"):
            return f"{numbers.size} {round(float(abs(numbers).sum()), 6):.3g}"

    wrong = [summary(v.value) if v.mismatch else "" for v in phase.verdicts]
    return hashlib.sha256(repr(wrong).encode()).hexdigest()[:12]
