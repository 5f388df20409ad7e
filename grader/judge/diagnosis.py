"""Naming the mistake. A diagnosis must fit all the evidence: no hint is better than a false one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grader.judge import catalogue, patterns
from grader.judge.notation import PYTHON, Notation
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

DIVERGED = Diagnosis(
    "diverged",
    "On a public case, the objective at your result is over a million times its minimum. If your "
    "method takes steps, print the objective to see whether each one lowers it.",
)
WATCH_THE_OBJECTIVE = (
    "Print the objective as your method runs, to see whether it is still falling at the end or "
    "settles above the minimum."
)


def diagnose(
    task: LoadedTask,
    parameters: Sequence[str],
    public: Sequence[Verdict],
    hidden: Sequence[Verdict],
    *,
    shown: Verdict | None = None,
    notation: Notation = PYTHON,
) -> Diagnosis | None:
    """`public` has a failure, and `shown` is the one that the hint will stand beside.

    `hidden` can only veto, so that a hint says nothing about it.
    """
    with np.errstate(all="ignore"):
        return (
            _known_mistake(task, public, hidden)
            or _known_error(shown)
            or _general_pattern(task, parameters, public, hidden, notation)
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


def _known_error(shown: Verdict | None) -> Diagnosis | None:
    error = shown.value if shown else None
    if isinstance(error, Raised) and error.name and error.advice:
        return Diagnosis(error.name, error.advice)
    return None


def _general_pattern(
    task: LoadedTask,
    parameters: Sequence[str],
    public: Sequence[Verdict],
    hidden: Sequence[Verdict],
    notation: Notation,
) -> Diagnosis | None:
    for pattern in patterns.candidates(task, parameters, public, notation):
        if all(map(pattern.fits, public)) and all(map(pattern.fits, hidden)):
            return Diagnosis(pattern.name, pattern.hint)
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
    if not is_unfinished:
        return Diagnosis(None, WATCH_THE_OBJECTIVE)
    seen = (
        f"Your result reaches the minimum in {len(public) - len(missed)} of the {len(public)} "
        "public cases. In the rest it has not converged to it."
    )
    return Diagnosis("not_converged", f"{seen} {WATCH_THE_OBJECTIVE}")
