"""Naming the mistake. A diagnosis must fit all the evidence: no hint is better than a false one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grader.execution.session import Raised
from grader.judging import catalogue, patterns
from grader.judging.verdicts import Verdict
from grader.lab.loaded import LoadedTask


class Diagnosis(NamedTuple):
    name: str
    hint: str


NOT_CONVERGED = Diagnosis(
    "not_converged",
    "Your method reaches the minimum on the easier cases, so it solves the right problem. On the "
    "others it has not converged: check the number of steps, the step size and the stopping rule.",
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
            or _unfinished(task, public)
        )


def _known_mistake(
    task: LoadedTask, public: Sequence[Verdict], hidden: Sequence[Verdict]
) -> Diagnosis | None:
    for name, hint in task.hints.items():
        if (
            catalogue.fits(task, task.public, name, public)
            and catalogue.is_telling(task, name, public)
            and not (hidden and task.hidden and not catalogue.fits(task, task.hidden, name, hidden))
        ):
            return Diagnosis(name, hint)
    return None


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
    for guess in patterns.guesses(task.parts, parameters, public):
        if all(map(guess.fits, public)) and all(map(guess.fits, hidden)):
            return Diagnosis(guess.name, guess.hint)
    return None


def _unfinished(task: LoadedTask, public: Sequence[Verdict]) -> Diagnosis | None:
    """A solver of another problem misses even the easy cases; an unfinished one does not."""
    kinds = {verdict.mismatch.kind if verdict.mismatch else None for verdict in public}
    return NOT_CONVERGED if kinds == {"gap", None} else None
