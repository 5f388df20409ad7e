"""What the failing cases share that the passing ones lack."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from grader.judging.comparing import as_numbers
from grader.judging.verdicts import Verdict
from grader.judging.wording import number
from grader.lab.loaded import Array

Trait = tuple[str, str, Callable[[Array], Any]]

LIST_TRAITS: tuple[Trait, ...] = (
    ("is 0, 1, 2, …", "is any other list", lambda a: np.array_equal(a, np.arange(a.size))),
    ("is in increasing order", "is not in order", lambda a: (np.diff(a.ravel()) >= 0).all()),
)
ARRAY_TRAITS: tuple[Trait, ...] = (
    ("has one element", "has several elements", lambda a: a.size == 1),
    ("has negative values", "has no negative value", lambda a: (a < 0).any()),
    ("has a zero", "has no zero", lambda a: (a == 0).any()),
    ("is square", "is not square", lambda a: a.ndim == 2 and a.shape[0] == a.shape[1]),
    ("has values beyond ±30", "stays within ±30", lambda a: (abs(a) > 30).any()),
)


def shared_trait(
    parameters: Sequence[str], public: Sequence[Verdict], hidden: Sequence[Verdict]
) -> str | None:
    """A statement that is true of every case. Hidden cases can only rule one out."""
    passed = sum(verdict.mismatch is None for verdict in public)
    if not 0 < passed < len(public):
        return None
    verdicts = [*public, *hidden]
    outcomes = [verdict.mismatch is None for verdict in verdicts]
    for position, name in enumerate(parameters):
        values = [as_numbers(verdict.case.arguments[position]) for verdict in verdicts]
        arrays = [value for value in values if value is not None]
        if len(arrays) < len(values):
            continue
        is_list = isinstance(public[0].case.arguments[position], list)
        for holds, lacks, test in _traits(arrays[: len(public)], is_list=is_list):
            agreement = {
                bool(test(a)) == outcome for a, outcome in zip(arrays, outcomes, strict=True)
            }
            if len(agreement) == 1:
                right, wrong = (holds, lacks) if agreement.pop() else (lacks, holds)
                return f"Right whenever {name} {right}, and wrong whenever it {wrong}."
    return None


def _traits(public: Sequence[Array], *, is_list: bool) -> Iterator[Trait]:
    if any(array.ndim for array in public):
        yield from (*LIST_TRAITS, *ARRAY_TRAITS) if is_list else ARRAY_TRAITS
        return
    for limit in sorted({float(array) for array in public}):
        text = number(limit)
        yield f"is {text}", f"is not {text}", lambda a, limit=limit: a == limit  # type: ignore[misc]
        yield f"is at most {text}", f"is above {text}", lambda a, limit=limit: a <= limit  # type: ignore[misc]
