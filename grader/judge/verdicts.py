"""Whether each case passed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from grader.judge.comparing import Mismatch, compare, conform, non_finite
from grader.judge.runs import Raised
from grader.judge.wording import number
from grader.lab.declaration import Objective
from grader.lab.loaded import Array, CaseSet, LoadedCase, LoadedTask


class Gap(NamedTuple):
    """How far the objective is above its minimum, as a share of that minimum."""

    reached: float
    allowed: float
    at: Callable[[Sequence[Array]], float]
    """The same measure for another result of the case."""


class Verdict(Struct, frozen=True):
    case: LoadedCase
    value: Any
    """As returned, or `Raised`."""
    arrays: list[Array] | None
    """Its parts in the expected shapes, if it has those."""
    mismatch: Mismatch | None
    gap: Gap | None = None
    """For a task with an objective, if the result has the expected shapes."""

    def relative_error(self) -> float:
        """The largest error of a part, as a share of that part's size."""
        if self.arrays is None:
            return np.inf
        with np.errstate(all="ignore"):
            pairs = zip(self.arrays, self.case.expected, strict=True)
            shares = [
                abs(found - right).max(initial=0) / (abs(right).max(initial=0) or 1)
                for found, right in pairs
            ]
        return max(float(share) if share <= np.inf else np.inf for share in shares)  # NaN too


def judge(task: LoadedTask, cases: CaseSet, values: Sequence[Any], solution: Any) -> list[Verdict]:
    """A verdict for each case. `solution` has the functions that the task's objective uses."""
    with np.errstate(all="ignore"):
        pairs = zip(cases.cases, values, strict=True)
        return [_verdict(task, case, value, solution) for case, value in pairs]


def _verdict(task: LoadedTask, case: LoadedCase, value: Any, solution: Any) -> Verdict:
    if isinstance(value, Raised):
        return Verdict(case, value, None, Mismatch("raised", 0, value.message))
    declared, arrays = task.declared, conform(value, case, task.parts)
    if isinstance(arrays, Mismatch):
        return Verdict(case, value, None, arrays)
    if declared.objective is None and declared.check is None:
        return Verdict(case, value, arrays, compare(arrays, case, task.parts))
    mismatch = non_finite(arrays, task.parts)
    gap = _gap(declared.objective, solution, arrays, case) if declared.objective else None
    if mismatch is None and gap and not gap.reached <= gap.allowed:
        mismatch = Mismatch("gap", 0, _shortfall(gap, case.optimum))
    if mismatch is None and declared.check:
        problem = declared.check(whole(arrays), whole(case.expected), *case.arguments)
        mismatch = None if problem is None else Mismatch("check", 0, problem)
    return Verdict(case, value, arrays, mismatch, gap)


def whole(arrays: Sequence[Array]) -> Any:
    """Parts put together again, as an author's function expects them."""
    return tuple(arrays) if len(arrays) > 1 else arrays[0]


def objective_at(
    objective: Objective, solution: Any, point: Any, arguments: Sequence[Any]
) -> float:
    return float(np.asarray(objective.value(solution, point, *arguments), float).item())


def _gap(objective: Objective, solution: Any, arrays: Sequence[Array], case: LoadedCase) -> Gap:
    def at(parts: Sequence[Array]) -> float:
        if not all(np.isfinite(part).all() for part in parts):
            return np.inf
        reached = objective_at(objective, solution, whole(parts), case.arguments)
        # An overflow gives NaN or either infinity, and none of them may pass.
        return (reached - case.optimum) / abs(case.optimum) if np.isfinite(reached) else np.inf

    return Gap(at(arrays), objective.gap, at)


def _shortfall(gap: Gap, optimum: float) -> str:
    if gap.reached == np.inf:
        return f"the objective at your result is not finite, but its minimum is {number(optimum)}"
    share = f"{number(100 * gap.reached, 3)}% above, " if gap.reached < 9.9 else ""
    return (
        f"the objective at your result is {number(optimum + gap.reached * abs(optimum))}, but its "
        f"minimum is {number(optimum)} ({share}allowed {number(100 * gap.allowed)}%)"
    )
