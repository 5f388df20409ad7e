"""Whether each case passed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.execution.session import Raised
from grader.judging.comparing import Mismatch, compare, conform, non_finite
from grader.judging.wording import number
from grader.lab.declaration import Objective
from grader.lab.loaded import Array, CaseSet, LoadedCase, LoadedTask


class Verdict(NamedTuple):
    case: LoadedCase
    value: Any
    """As returned, or `Raised`."""
    arrays: list[Array] | None
    """Its parts in the expected shapes, if it has those."""
    mismatch: Mismatch | None


def judge(task: LoadedTask, cases: CaseSet, values: Sequence[Any], solution: Any) -> list[Verdict]:
    """`solution` has the functions that the task's objective uses."""
    with np.errstate(all="ignore"):
        return [
            _verdict(task, case, value, solution)
            for case, value in zip(cases.cases, values, strict=True)
        ]


def _verdict(task: LoadedTask, case: LoadedCase, value: Any, solution: Any) -> Verdict:
    if isinstance(value, Raised):
        return Verdict(case, value, None, Mismatch("raised", 0, lambda: value.message))
    arrays = conform(value, case, task.parts)
    if isinstance(arrays, Mismatch):
        return Verdict(case, value, None, arrays)
    declared = task.declared
    if declared.objective is None and declared.check is None:
        return Verdict(case, value, arrays, compare(arrays, case, task.parts))
    mismatch = non_finite(arrays, task.parts)
    if mismatch is None and declared.objective:
        mismatch = _gap(declared.objective, solution, whole(arrays), case)
    if mismatch is None and declared.check:
        problem = declared.check(whole(arrays), whole(case.expected), *case.arguments)
        mismatch = None if problem is None else Mismatch("check", 0, lambda: str(problem))
    return Verdict(case, value, arrays, mismatch)


def whole(arrays: Sequence[Array]) -> Any:
    """Parts put together again, as an author's function expects them."""
    return tuple(arrays) if len(arrays) > 1 else arrays[0]


def objective_at(
    objective: Objective, solution: Any, point: Any, arguments: Sequence[Any]
) -> float:
    return float(np.asarray(objective.value(solution, point, *arguments), float).item())


def _gap(objective: Objective, solution: Any, point: Any, case: LoadedCase) -> Mismatch | None:
    optimum = case.frozen.optimum
    assert optimum is not None
    reached = objective_at(objective, solution, point, case.arguments)
    gap = (reached - optimum) / abs(optimum)
    if gap <= objective.gap:
        return None
    return Mismatch(
        "gap",
        0,
        lambda: (
            f"the objective at your result is {number(reached)}, but its minimum is "
            f"{number(optimum)} ({number(100 * gap, 3)}% above, "
            f"allowed {number(100 * objective.gap)}%)"
        ),
    )
