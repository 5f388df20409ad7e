"""Whether each case passed."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from grader.judge.comparing import compare, errors, non_finite
from grader.judge.notation import PYTHON, Notation
from grader.judge.runs import Raised
from grader.judge.shapes import Leaf, Leniency, Mismatch, fit
from grader.judge.wording import number
from grader.lab.declaration import Objective
from grader.lab.loaded import CaseSet, LoadedCase, LoadedTask
from grader.values.kinds import Table, call


class Gap(NamedTuple):
    """How far the objective is above its minimum, as a share of that minimum."""

    reached: float
    allowed: float
    at: Callable[[Sequence[Any]], float]
    """The same measure for another result of the case."""


class Verdict(Struct, frozen=True):
    case: LoadedCase
    value: Any
    """As returned, or `Raised`."""
    mismatch: Mismatch | None = None
    parts: list[Any] | None = None
    """Its parts in the expected types and shapes, if it has those."""
    leaves: Sequence[Leaf] = ()
    gap: Gap | None = None
    """For a task with an objective, if the result has the expected shapes."""

    def arrays(self) -> Iterator[Leaf]:
        """The leaves whose numbers can be set beside the expected ones."""
        for leaf in () if self.case.frozen.is_form_only else self.leaves:
            if isinstance(leaf.expected, np.ndarray) and leaf.found.shape == leaf.expected.shape:
                yield leaf

    def relative_error(self) -> float:
        """The largest error of an array, as a share of that array's size."""
        if self.parts is None:
            return np.inf
        with np.errstate(all="ignore"):
            shares = [
                errors(found, right).max(initial=0)
                / (abs(right[np.isfinite(right)]).max(initial=0) or 1)
                for _, found, right, *_ in self.arrays()
            ]
        return float(max(shares, default=0))


def judge(
    task: LoadedTask,
    cases: CaseSet,
    values: Sequence[Any],
    solution: Any,
    notation: Notation = PYTHON,
) -> list[Verdict]:
    """A verdict for each case. `solution` has the functions that the task's objective uses."""
    with np.errstate(all="ignore"):
        pairs = zip(cases.cases, values, strict=True)
        return [_verdict(task, case, value, solution, notation) for case, value in pairs]


def judge_case(task: LoadedTask, case: LoadedCase, value: Any, solution: Any) -> Verdict:
    with np.errstate(all="ignore"):
        return _verdict(task, case, value, solution, PYTHON)


def leniency_of(task: LoadedTask, case: LoadedCase) -> Leniency:
    declared = task.declared
    return Leniency(declared.any_length, declared.any_orientation, case.frozen.is_form_only)


def _verdict(
    task: LoadedTask, case: LoadedCase, value: Any, solution: Any, notation: Notation
) -> Verdict:
    if isinstance(value, Raised):
        return Verdict(case, value, Mismatch("raised", (0,), value.message))
    fitted = fit(value, case.expected, task.parts, leniency_of(task, case), notation)
    if isinstance(fitted, Mismatch):
        return Verdict(case, value, fitted)
    declared, (parts, leaves) = task.declared, fitted
    if case.frozen.is_form_only:
        return Verdict(case, value, None, parts, leaves)
    if declared.objective is None and declared.check is None:
        return Verdict(case, value, compare(leaves, case, task.parts, notation), parts, leaves)
    mismatch = non_finite(leaves, task.parts, notation)
    gap = _gap(declared.objective, solution, parts, case) if declared.objective else None
    if mismatch is None and gap and not gap.reached <= gap.allowed:
        mismatch = Mismatch("gap", (0,), _shortfall(gap, case.optimum))
    if mismatch is None and declared.check:
        problem = call(declared.check, [whole(parts), whole(case.expected), *case.arguments])
        mismatch = None if problem is None else Mismatch("check", (0,), problem)
    return Verdict(case, value, mismatch, parts, leaves, gap)


def whole(parts: Sequence[Any]) -> Any:
    """Parts put together again, as an author's function expects them."""
    return _with_pandas(tuple(parts) if len(parts) > 1 else parts[0])


def _with_pandas(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_pandas(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_with_pandas, value))
    return value.as_pandas() if isinstance(value, Table) else value


def objective_at(
    objective: Objective, solution: Any, point: Any, arguments: Sequence[Any]
) -> float:
    return float(np.asarray(call(objective.value, [solution, point, *arguments]), float).item())


def _gap(objective: Objective, solution: Any, parts: Sequence[Any], case: LoadedCase) -> Gap:
    def at(point: Sequence[Any]) -> float:
        if not all(np.isfinite(part).all() for part in point):
            return np.inf
        reached = objective_at(objective, solution, whole(point), case.arguments)
        # An overflow gives NaN or either infinity, and none of them may pass.
        return (reached - case.optimum) / abs(case.optimum) if np.isfinite(reached) else np.inf

    return Gap(at(parts), objective.gap, at)


def _shortfall(gap: Gap, optimum: float) -> str:
    if gap.reached == np.inf:
        return f"the objective at your result is not finite, but its minimum is {number(optimum)}"
    share = f"{number(100 * gap.reached, 3)}% above, " if gap.reached < 9.9 else ""
    return (
        f"the objective at your result is {number(optimum + gap.reached * abs(optimum))}, but its "
        f"minimum is {number(optimum)} ({share}allowed {number(100 * gap.allowed)}%)"
    )
