"""The private half of a lab, as its `cases.py` and `mistakes.py` write it."""

import math
import sys
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from msgspec import Struct

from grader.lab.author_code import AuthorError
from grader.values.kinds import Keywords

MAX_CONDITION = 1e12
# Real solutions by the normal equations err by under 0.6·cond·eps; the rest is for other BLAS.
CONDITION_MARGIN = 50


class Tolerance(Struct, frozen=True, kw_only=True):
    """A value may be off by relative·|value| + overall·(largest |value| beside it) + absolute."""

    relative: float = 0.0
    overall: float = 0.0
    absolute: float = 0.0

    def __post_init__(self) -> None:
        amounts: list[Any] = [self.relative, self.overall, self.absolute]
        if not all(isinstance(each, Real) and 0 <= float(each) < math.inf for each in amounts):
            raise AuthorError("give a Tolerance single finite numbers that are not negative")

    @classmethod
    def for_condition(cls, condition: float, *, absolute: float = 0.0) -> Tolerance:
        """Room for any backward-stable solve of a linear system with this condition number."""
        if not condition <= MAX_CONDITION:
            raise AuthorError(
                f"a condition number of {condition:.1e} is above {MAX_CONDITION:.0e}, so right "
                "solutions would disagree: draw better conditioned inputs"
            )
        rounding = CONDITION_MARGIN * condition * sys.float_info.epsilon
        return cls(overall=max(rounding, 1e-9), absolute=absolute)


class Case:
    """The arguments of one call, by position or by name.

    `group` defaults to the task's first. `tolerance` is one for the whole result, or one for each
    member of a tuple. A task with an `Objective` needs `lower_bound(point)`: given the reference's
    point, it returns a value that the optimum provably is not below.
    """

    def __init__(
        self,
        *arguments: object,
        group: str | None = None,
        tolerance: Tolerance | Sequence[Tolerance] | None = None,
        lower_bound: Callable[[Any], float] | None = None,
        **keywords: object,
    ) -> None:
        for argument in (*arguments, *keywords.values()):
            if isinstance(argument, list | tuple) and any(map(_is_function, argument)):
                raise AuthorError("a list holds a function: make it an argument of its own")
        each = tolerance if isinstance(tolerance, list | tuple) else [tolerance]
        if tolerance is not None and not all(isinstance(one, Tolerance) for one in each):
            raise AuthorError("write the tolerance as Tolerance(relative=...), or a list of those")
        if lower_bound is not None and not callable(lower_bound):
            raise AuthorError("`lower_bound` is a function: write `lambda point: ...`")
        self.arguments = (*arguments, Keywords(keywords)) if keywords else arguments
        self.group = group
        self.tolerance = tolerance
        self.lower_bound = lower_bound


class Function:
    """An argument that is a function: students get `lambda *x: function(*x, *bound)`.

    `function` is a top-level function of `cases.py`, whose source goes into the fixtures. `matlab`
    is the same function for MATLAB code, as the text of a handle. Either may stand alone.
    """

    def __init__(
        self, function: Callable[..., object] | None = None, *bound: object, matlab: str = ""
    ) -> None:
        if not (callable(function) or (function is None and matlab)):
            raise AuthorError("give Function the function itself, as in Function(f), not f(x)")
        if matlab and not (matlab.startswith("@") and matlab.isascii()):
            raise AuthorError('write `matlab` as the text of a handle, such as "@(x) x.^2"')
        self.function, self.bound, self.matlab = function, bound, matlab


def _is_function(value: object) -> bool:
    return callable(value) or isinstance(value, Function)


class Mistake(Struct, frozen=True):
    task: str
    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def hint(self) -> str:
        return " ".join((self.function.__doc__ or "").split())


def mistake(task: str) -> Callable[[Callable[..., Any]], Mistake]:
    """Marks a known wrong solution of `task`. Its name and its docstring are what students read.

    It has the task's own kind: a function, a method or a class. For a variable it is a function
    without arguments. A function that yields several results is a family: any of them,
    case by case, matches it.
    """
    if not isinstance(task, str):
        raise AuthorError('name the task, as in @mistake("function_name")')
    return lambda function: Mistake(task, function)
