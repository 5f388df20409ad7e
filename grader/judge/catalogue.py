"""Recognising a lab's known mistakes by what they return."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from grader.judge.comparing import compare, is_close
from grader.judge.runs import Raised
from grader.judge.shapes import Leniency, Mismatch, as_numbers, comparable, fit, in_shape, split
from grader.judge.verdicts import Verdict
from grader.lab.fixtures import ANY_OF, RAISED, UNSTABLE
from grader.lab.loaded import Array, CaseSet, LoadedCase, LoadedTask
from grader.values.kinds import Opaque
from grader.values.thawing import thaw

# A wrong formula can be worse conditioned than the right one, so it gets some more room, though
# always far less than its distance from the right answer.
SLACK_OF_SIZE = 1e-4
SLACK_OF_DISTANCE = 0.01
# Two solvers of the same wrong problem stop at different points. On an easy case these are close,
# as a share of their distance from the right one. On a hard case only their objectives are alike.
NEARNESS = 0.05
GAP_FACTOR = 2
# A gap beyond this comes from steps that grow without bound, and its size means nothing.
DIVERGED = 1e6


class MistakeResult(NamedTuple):
    """What a mistake returns for one case, and how near to that a match must be."""

    value: Any
    parts: list[tuple[Array, Array]] | None
    family: Sequence[MistakeResult] = ()


def family_results(value: Any) -> list[Any]:
    """A family's results for one case, or a single mistake's one."""
    return value[ANY_OF] if isinstance(value, dict) and ANY_OF in value else [value]


def mistake_result(task: LoadedTask, case: LoadedCase, value: Any) -> MistakeResult:
    if (family := family_results(value))[0] is not value:
        return MistakeResult(value, None, [mistake_result(task, case, member) for member in family])
    if not case.is_numeric:
        return MistakeResult(value, None)
    parts = []
    for index, part in enumerate(split(value, len(task.parts)) or [None]):
        found = as_numbers(part)
        if found is None:
            return MistakeResult(value, None)
        expected = case.expected[index]
        shaped = in_shape(found, expected.shape, any_orientation=task.declared.any_orientation)
        slack = SLACK_OF_SIZE * np.abs(found[np.isfinite(found)]).max(initial=0)
        if shaped is not None:
            found = shaped
            distance = np.nan_to_num(np.abs(found - expected), nan=np.inf).max(initial=0)
            slack = min(slack, SLACK_OF_DISTANCE * distance) + case.allowed(index)
        parts.append((found, np.asarray(slack)))
    return MistakeResult(value, parts)


def _mistake_results(task: LoadedTask, cases: CaseSet, name: str) -> Iterator[MistakeResult]:
    """One by one, since the first case rules most mistakes out."""
    return (_mistake_result_at(task, cases, name, index) for index in range(len(cases.cases)))


@lru_cache(maxsize=8192)
def _mistake_result_at(task: LoadedTask, cases: CaseSet, name: str, index: int) -> MistakeResult:
    return mistake_result(task, cases.cases[index], thaw(cases.mistakes[name][index]))


def fits(task: LoadedTask, cases: CaseSet, name: str, verdicts: Sequence[Verdict]) -> bool:
    pairs = zip(verdicts, _mistake_results(task, cases, name), strict=True)
    return all(_agrees(task, verdict, known) for verdict, known in pairs)


def vagueness(task: LoadedTask, name: str, public: Sequence[Verdict]) -> int:
    """How loose a fit is: a family's size, and where the mistake raises but the student did not."""
    return sum(
        len(known.family)
        + (_marker(known) == RAISED["opaque"] and not isinstance(verdict.value, Raised))
        for verdict, known in zip(public, _mistake_results(task, task.public, name), strict=True)
    )


def _marker(known: MistakeResult) -> str | None:
    return known.value.description if isinstance(known.value, Opaque) else None


def is_ruled_out(task: LoadedTask, name: str, public: Sequence[Verdict], within: float) -> bool:
    """Whether a case that the mistake fails was solved `within` this share of the allowed gap."""
    return any(
        verdict.gap
        and verdict.gap.reached <= within * verdict.gap.allowed
        and not _agrees(task, verdict, known)
        for verdict, known in zip(public, _mistake_results(task, task.public, name), strict=True)
    )


def _agrees(task: LoadedTask, verdict: Verdict, known: MistakeResult) -> bool:
    if resembles(task, verdict, known):
        return True
    point = _point(verdict.case, known)
    if verdict.gap is None or point is None:
        return False
    found, wanted = verdict.gap.reached, verdict.gap.at(point)
    if wanted > DIVERGED:
        return verdict.mismatch is not None
    return max(found, wanted) <= GAP_FACTOR * min(found, wanted) + verdict.gap.allowed


def _point(case: LoadedCase, known: MistakeResult) -> list[Array] | None:
    """The mistake's result, if it has the expected shapes."""
    if known.parts is None:
        return None
    parts = [part for part, _ in known.parts]
    return parts if [p.shape for p in parts] == [e.shape for e in case.expected] else None


def reproduces(task: LoadedTask, case: LoadedCase, value: Any, frozen: Any) -> bool:
    """Whether a mistake's result from another run is the frozen one, but for rounding."""
    if isinstance(value, Opaque):
        is_marked = isinstance(frozen, Opaque)
        return is_marked and frozen.description in (value.description, UNSTABLE["opaque"])
    with np.errstate(all="ignore"):
        known = mistake_result(task, case, frozen)
        return all(resembles(task, Verdict(case, each), known) for each in family_results(value))


def resembles(task: LoadedTask, verdict: Verdict, known: MistakeResult) -> bool:
    marker = _marker(known)
    if marker == UNSTABLE["opaque"]:
        return True
    if marker == RAISED["opaque"]:  # in other code the same slip gives None, or noise
        return verdict.mismatch is not None
    if isinstance(verdict.value, Raised):
        return False
    if known.family:
        return any(resembles(task, verdict, member) for member in known.family)
    if not verdict.case.is_numeric and (parts := split(known.value, len(task.parts))):
        return _same_tree(task, verdict, list(map(comparable, parts)))
    if known.parts is None:
        return _same_structure(verdict.value, known.value)
    found = split(verdict.value, len(task.parts))
    return found is not None and all(
        _is_near(task, as_numbers(part), right, *expected)
        for part, right, expected in zip(found, verdict.case.expected, known.parts, strict=True)
    )


def _is_near(
    task: LoadedTask, found: Array | None, right: Array, known: Array, slack: Array
) -> bool:
    if found is not None:
        found = in_shape(found, known.shape, any_orientation=task.declared.any_orientation)
    if found is None:
        return False
    if is_close(found, known, slack):
        return True
    finite = np.isfinite(known)
    if not finite.all():
        same_places = np.array_equal(finite, np.isfinite(found))
        return same_places and is_close(np.where(finite, found - known, 0), np.zeros(()), slack)
    if task.declared.objective is None or known.shape != right.shape:
        return False
    return bool(np.linalg.norm(found - known) <= NEARNESS * np.linalg.norm(right - known))


def _same_tree(task: LoadedTask, verdict: Verdict, known: list[Any]) -> bool:
    """For a result that is more than real numbers: within the case's own tolerance."""
    fitted = fit(verdict.value, known, task.parts, Leniency(False, task.declared.any_orientation))
    return not isinstance(fitted, Mismatch) and not compare(fitted.leaves, verdict.case, task.parts)


def _same_structure(found: Any, known: Any) -> bool:
    """For a mistake that does not return the right number of numeric parts."""
    if isinstance(known, tuple):
        is_same_length = isinstance(found, list | tuple) and len(found) == len(known)
        return is_same_length and all(map(_same_structure, found, known, strict=True))
    wanted, numbers = as_numbers(known), as_numbers(found)
    if wanted is None or numbers is None:
        return found is None and known is None
    shaped = in_shape(numbers, wanted.shape)
    slack = SLACK_OF_SIZE * np.abs(wanted).max(initial=0) + 1e-12
    return shaped is not None and is_close(shaped, wanted, slack)


def shares_a_wrong_value(task: LoadedTask, name: str, public: Sequence[Verdict]) -> bool:
    """Many different faults raise or give noise, so a match needs a wrong value that it shares."""
    return any(
        verdict.mismatch and not isinstance(known.value, Opaque) and resembles(task, verdict, known)
        for verdict, known in zip(public, _mistake_results(task, task.public, name), strict=True)
    )
