"""What the failing cases share that the passing ones lack."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from grader.judge.verdicts import Verdict
from grader.judge.wording import number
from grader.lab.loaded import CaseSet, LoadedTask

BY_HAND = "Follow your code by hand for that case."
FIXED_NUMBER = "Look for a fixed threshold, starting value or rounding that assumes a scale."
MIN_PASSING = 2
# Luck can let a wrong solution through some cases with these traits. With any other trait, a case
# that passes suggests a coincidence.
FORGIVING = {
    "fails_out_of_order",
    "fails_unless_counting",
    "fails_on_large_values",
    "fails_on_small_values",
}
OF_VALUES = {"fails_on_negatives", "fails_on_zeros", "fails_on_other_values", "fails_above_a_limit"}


class Trait(NamedTuple):
    name: str
    condition: str
    advice: str
    holds: Callable[[Sequence[Any]], Any]
    """Of a case's arguments."""


class Shared(NamedTuple):
    trait: Trait
    is_exact: bool
    """Whether every case with the trait fails. No case without it does."""

    def __str__(self) -> str:
        when = "exactly when" if self.is_exact else "only when"
        return f"It goes wrong {when} {self.trait.condition}; every other case is right."


def shared_trait(
    task: LoadedTask,
    parameters: Sequence[str],
    public: Sequence[Verdict],
    hidden: Sequence[Verdict],
) -> Shared | None:
    """The narrowest trait of all failing public cases. Hidden cases can only rule it out."""
    failing = _failing(public)
    traits = _traits(task, tuple(parameters))
    fitting = [
        (len(having - failing), position)
        for position, having in enumerate(_having(traits, task.public))
        if _explains(traits[position], having, failing) and len(public) - len(having) >= MIN_PASSING
    ]
    if not fitting:
        return None
    spared, position = min(fitting)
    if hidden and task.hidden:
        having = _having(traits, task.hidden)[position]
        if not _explains(traits[position], having, _failing(hidden)):
            return None
        spared = max(spared, len(having - _failing(hidden)))
    return Shared(traits[position], not spared)


def _explains(trait: Trait, having: set[int], failing: set[int]) -> bool:
    return failing <= having if trait.name in FORGIVING else failing == having


def _failing(verdicts: Sequence[Verdict]) -> set[int]:
    return {index for index, verdict in enumerate(verdicts) if verdict.mismatch}


@lru_cache(maxsize=256)
def _having(traits: tuple[Trait, ...], cases: CaseSet) -> list[set[int]]:
    def holds(trait: Trait, arguments: Sequence[Any]) -> bool:
        try:
            return bool(trait.holds(arguments))
        except (TypeError, ValueError, IndexError, AttributeError):  # another kind of argument
            return False

    return [{i for i, case in enumerate(cases.cases) if holds(t, case.arguments)} for t in traits]


@lru_cache(maxsize=128)
def _traits(task: LoadedTask, parameters: tuple[str, ...]) -> tuple[Trait, ...]:
    """Those that a student can best act on come first."""
    shared = parameters[: min(len(case.arguments) for case in task.public.cases)]
    first = list(enumerate(zip(shared, task.public.cases[0].arguments, strict=False)))
    lists, arrays, numbers = (
        [
            (index, name)
            for index, (name, value) in first
            if isinstance(value, kind) and type(value) is not bool
        ]
        for kind in (list, np.ndarray, int | float)
    )
    traits = [trait for index, name in numbers for trait in _of(index, _number_traits(name))]
    traits += [trait for index, name in lists for trait in _of(index, _list_traits(name))]
    traits += [trait for index, name in arrays for trait in _of(index, _size_traits(name))]
    counts = [(index, name) for index, name in numbers if _is_count(task, index)]
    traits += [trait for array in arrays[:1] for n in counts for trait in _relations(array, n)]
    traits += _scale_traits([index for index, _ in arrays])
    traits += [trait for index, name in arrays for trait in _of(index, _value_traits(name))]
    for index, name in numbers:
        values = [case.arguments[index] for case in task.public.cases]
        traits += _of(index, _range_traits(name, [v for v in values if isinstance(v, int | float)]))
    return tuple(traits)


def _of(index: int, traits: Iterator[Trait]) -> Iterator[Trait]:
    """Traits of one value, as traits of the argument at `index`."""
    return (trait._replace(holds=partial(_at, index, trait.holds)) for trait in traits)


def _at(index: int, holds: Callable[[Any], Any], arguments: Sequence[Any]) -> Any:
    return holds(arguments[index])


def _is_count(task: LoadedTask, index: int) -> bool:
    return all(isinstance(case.arguments[index], int) for case in task.public.cases)


def _trait(name: str, condition: str, advice: str, holds: Callable[[Any], Any]) -> Trait:
    return Trait(f"fails_{name}", condition, advice, holds)


def _number_traits(name: str) -> Iterator[Trait]:
    yield _trait("at_zero", f"{name} is 0", BY_HAND, lambda value: value == 0)
    cut = "The fraction gets lost, as it does in an array of integers."
    yield _trait("on_fractions", f"{name} is not a whole number", cut, lambda value: value % 1)


def _list_traits(name: str) -> Iterator[Trait]:
    yield _trait("on_one_item", f"{name} has one item", BY_HAND, lambda items: len(items) == 1)
    order = "Something relies on the list being sorted."
    yield _trait("out_of_order", f"{name} is not in order", order, lambda a: a != sorted(a))
    yield _trait(
        "unless_counting",
        f"{name} is not 0, 1, 2, …",
        "Only in such a list are the values the same as their positions: keep the two apart.",
        lambda items: items != list(range(len(items))),
    )


def _size_traits(name: str) -> Iterator[Trait]:
    squeezed = "Check the shapes then: squeezing drops every axis of length 1."
    yield _trait("on_one_element", f"{name} has one element", squeezed, lambda a: a.size == 1)


def _relations(array: tuple[int, str], count: tuple[int, str]) -> Iterator[Trait]:
    (i, rows), (j, name) = array, count
    square = "That makes a matrix square, and leaves nothing over. " + BY_HAND
    yield _trait(
        "when_square", f"{rows} has {name} + 1 rows", square, lambda a: len(a[i]) == a[j] + 1
    )
    yield _trait(
        "on_few_rows", f"{rows} has at most {name} rows", BY_HAND, lambda a: len(a[i]) <= a[j]
    )


def _scale_traits(arrays: list[int]) -> Iterator[Trait]:
    def sizes(arguments: Sequence[Any]) -> list[float]:
        return [abs(arguments[index]).max() for index in arrays]

    yield _trait(
        "on_large_values", "the data hold large values", FIXED_NUMBER, lambda a: max(sizes(a)) > 100
    )
    yield _trait(
        "on_small_values",
        "the data are very small",
        FIXED_NUMBER,
        lambda a: 0 < min(sizes(a)) < 0.01,
    )


def _value_traits(name: str) -> Iterator[Trait]:
    sign = "Look for something that loses the sign, or needs a positive number."
    yield _trait("on_negatives", f"{name} has negative values", sign, lambda a: (a < 0).any())
    yield _trait("on_zeros", f"{name} has a zero", BY_HAND, lambda a: (a == 0).any())
    yield _trait(
        "unless_square",
        f"{name} is not square",
        "Rows and columns are mixed up somewhere.",
        lambda a: a.shape[0] != a.shape[1] > 1,
    )


def _range_traits(name: str, values: list[float]) -> Iterator[Trait]:
    """Each side needs two different values: one case alone can be told apart by anything."""
    distinct = sorted(set(values))
    for value in distinct:
        if values.count(value) > 1 and len(distinct) > 2:
            fixed = f"Is {number(value)} written into your code in place of {name}?"
            condition = f"{name} is not {number(value)}"
            yield _trait("on_other_values", condition, fixed, partial(np.not_equal, value))
    for value in distinct[1:-2]:
        limit = "Look for a fixed limit, or for something that loses accuracy as it grows."
        yield _trait(
            "above_a_limit", f"{name} is above {number(value)}", limit, partial(np.less, value)
        )
