"""A task's verdicts as points and feedback."""

import hashlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from grader.judge.diagnosis import diagnose
from grader.judge.entries import wrong_entries
from grader.judge.failures import case_to_show, failure_of
from grader.judge.notation import PYTHON, Notation
from grader.judge.patterns import right_parts
from grader.judge.runs import Raised, Run
from grader.judge.shapes import as_numbers
from grader.judge.traits import shared_trait
from grader.judge.verdicts import Verdict
from grader.judge.wording import joined
from grader.lab.loaded import LoadedTask
from grader.results import Failure, GroupResult, Hold, HoldReason, StaffNotes, Status, TaskResult
from grader.values.kinds import Table

UNFIT_STAND_IN = HoldReason(
    Hold.STAND_IN,
    "a task uses a wrong function, or its cache, in a way that may not fit the right version, so "
    "one mistake may have cost both: staff can read the code and set its points",
)
FORM_ONLY = "Only its type and shape were checked. Its value is checked in grading."


class Phase(Struct, dict=True):
    """A task's public or hidden cases, run and judged."""

    run: Run
    verdicts: list[Verdict]

    @cached_property
    def failing(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.mismatch]

    @cached_property
    def shown(self) -> Verdict:
        """The failing case that reports show."""
        return self.verdicts[case_to_show(self.run, self.verdicts)]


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
        return bool(self.phases) and bool(self.phases[0].run.changed_arguments)

    def was_stopped(self) -> bool:
        return any(phase.run.stopped_at is not None for phase in self.phases)

    def timed_out(self) -> bool:
        return self._has_status("timeout")

    def is_unwritten(self) -> bool:
        return self._has_status("missing")

    def _has_status(self, status: Status) -> bool:
        firsts = (phase.run.results[phase.run.stopped_at or 0] for phase in self.phases)
        return any(isinstance(first, Raised) and first.status == status for first in firsts)

    def gives_the_same_as(self, other: Attempt) -> bool:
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


def task_result(attempt: Attempt, parameters: Sequence[str], notation: Notation) -> TaskResult:
    task, (public, *rest) = attempt.task, attempt.phases
    is_form_only = any(verdict.case.frozen.is_form_only for verdict in public.verdicts)
    if not attempt.failed_groups():
        if is_form_only and not rest:
            return scored(attempt, "passed", note=FORM_ONLY, is_form_only=True)
        return scored(attempt, "passed")
    phase = public if public.failing else rest[0]
    failure = failure_of(task, parameters, phase.run, phase.verdicts, notation)
    raised = phase.shown.value if isinstance(phase.shown.value, Raised) else None
    status = raised.status if raised else "wrong"
    if phase is not public:
        groups = joined([f"“{name}”" for name in task.points if name in attempt.failed_groups()])
        note = f"It passes every public case, but not the hidden ones of {groups}."
        if is_form_only:
            note = (
                "It has the right type and shape, which is all that is public, but it is not right."
            )
        return scored(attempt, status, note=note, staff=StaffNotes(failure, _fingerprint(phase)))
    if status == "missing":
        return scored(attempt, status, failure=Failure(failure.problem))
    if raised and status == "wrong":  # it broke a rule of the task
        failure = Failure(failure.problem, traceback=failure.traceback)
        return scored(attempt, status, mistake=raised.name, hint=raised.advice, failure=failure)
    hidden = rest[0].verdicts if rest and rest[0].run.stopped_at is None else []
    diagnosis = diagnose(
        task, parameters, public.verdicts, hidden, shown=public.shown, notation=notation
    )
    says_no_more = is_form_only or (diagnosis is not None and diagnosis.name is not None)
    with np.errstate(all="ignore"):
        seen = [
            shared_trait(parameters, public.verdicts, hidden, notation),
            *(() if says_no_more else _seen_in_results(task, parameters, public, notation)),
        ]
    return scored(
        attempt,
        status,
        mistake=diagnosis and diagnosis.name,
        hint=diagnosis and diagnosis.hint,
        pattern=" ".join(filter(None, seen)) or None,
        failure=failure,
        staff=StaffNotes(fingerprint=_fingerprint(public) if status == "wrong" else None),
    )


def _seen_in_results(
    task: LoadedTask, parameters: Sequence[str], public: Phase, notation: Notation
) -> Iterator[str | None]:
    if not (task.declared.check or task.declared.objective):  # then other values may be right too
        yield wrong_entries(task.parts, public.verdicts, public.shown, notation)
        yield right_parts(task.parts, public.verdicts)
    changed = [name for n, name in enumerate(parameters) if n in public.run.changed_arguments]
    if changed and task.is_plain_function:
        what = f"argument{'s' * (len(changed) > 1)} {joined(changed)}"
        yield f"It changes its {what} in place, so the caller has other values afterwards."


def _fingerprint(phase: Phase) -> str:
    """Coarse, so that the same mistake made with another solver gets the same one."""

    def summary(value: Any) -> str:
        numbers = None if isinstance(value, tuple) else as_numbers(value, may_be_complex=True)
        if numbers is None:
            items = value.columns if isinstance(value, Table) else value
            items = list(items.values()) if isinstance(items, dict) else items
            is_branch = isinstance(items, list | tuple)
            return str(list(map(summary, items[:10]))) if is_branch else PYTHON.brief(value)
        with np.errstate(all="ignore"):
            return f"{numbers.size} {round(float(abs(numbers).sum()), 6):.3g}"

    wrong = [summary(v.value) if v.mismatch else "" for v in phase.verdicts]
    return hashlib.sha256(repr(wrong).encode()).hexdigest()[:12]
