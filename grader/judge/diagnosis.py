"""Naming the mistake. A diagnosis must fit all the evidence: no hint is better than a false one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grader.judge import catalogue, patterns
from grader.judge.runs import Raised
from grader.judge.verdicts import Verdict
from grader.lab.loaded import LoadedTask


class Diagnosis(NamedTuple):
    name: str | None
    """None for advice that names no cause."""
    hint: str


# A case counts as solved exactly within this share of the allowed gap. A problem that is slightly
# off passes some cases, but not so well.
EXACTLY = 0.01

NOT_CONVERGED = Diagnosis(
    "not_converged",
    "Your method finds the exact minimum on the easier cases, so it aims at the right problem. On "
    "the others it has not converged: check the number of steps, the step size, the stopping rule "
    "and any smoothing.",
)
DIVERGED = Diagnosis(
    "diverged",
    "The objective at your result is over a million times its minimum. If your method takes steps, "
    "see whether each one lowers it: they may be too long, or go in the wrong direction.",
)
OFF_THE_MINIMUM = Diagnosis(
    None,
    "Print the objective as your method runs. If it settles above the minimum, you solve another "
    "problem: compare each term and factor with the task's formula.",
)


def diagnose(
    task: LoadedTask,
    parameters: Sequence[str],
    public: Sequence[Verdict],
    hidden: Sequence[Verdict],
) -> Diagnosis | None:
    """`public` has a failure. `hidden` can only veto, so that a hint says nothing about it."""
    with np.errstate(all="ignore"):
        return (
            _known_mistake(task, public, hidden)
            or _known_error(public)
            or _general_pattern(task, parameters, public, hidden)
            or _missed_minimum(task, public, hidden)
        )


def _known_mistake(
    task: LoadedTask, public: Sequence[Verdict], hidden: Sequence[Verdict]
) -> Diagnosis | None:
    fitting = [
        name
        for name in task.hints
        if catalogue.fits(task, task.public, name, public)
        and catalogue.shares_a_wrong_value(task, name, public)
        and not (hidden and task.hidden and not catalogue.fits(task, task.hidden, name, hidden))
    ]
    best = min(fitting, key=lambda name: catalogue.vagueness(task, name, public), default=None)
    return None if best is None else Diagnosis(best, task.hints[best])


def _known_error(public: Sequence[Verdict]) -> Diagnosis | None:
    """The hint stands beside the first failure, so it explains that one."""
    first = next(verdict.value for verdict in public if verdict.mismatch)
    if isinstance(first, Raised) and first.name and first.advice:
        return Diagnosis(first.name, first.advice)
    return None


def _general_pattern(
    task: LoadedTask,
    parameters: Sequence[str],
    public: Sequence[Verdict],
    hidden: Sequence[Verdict],
) -> Diagnosis | None:
    for guess in patterns.guesses(task, parameters, public):
        if all(map(guess.fits, public)) and all(map(guess.fits, hidden)):
            return Diagnosis(guess.name, guess.hint)
    return None


def _missed_minimum(
    task: LoadedTask, public: Sequence[Verdict], hidden: Sequence[Verdict]
) -> Diagnosis | None:
    """Passing some cases proves little: on a trivial one, many problems share a minimiser. A solver
    is unfinished only if the cases that it solves exactly expose every known wrong problem."""
    missed = [v.gap.reached for v in public if v.gap and v.mismatch and v.mismatch.kind == "gap"]
    if any(gap > catalogue.DIVERGED for gap in missed):
        return DIVERGED
    if len(missed) < sum(verdict.mismatch is not None for verdict in public):
        return None
    is_unfinished = (
        task.hints
        and all(verdict.mismatch.kind == "gap" for verdict in hidden if verdict.mismatch)
        and all(catalogue.is_ruled_out(task, name, public, EXACTLY) for name in task.hints)
    )
    return NOT_CONVERGED if is_unfinished else OFF_THE_MINIMUM
