"""What the arguments of the failing cases have, and those of the passing ones lack."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grader.judge.notation import Notation
from grader.judge.verdicts import Verdict
from grader.judge.wording import counted, named_arguments

MIN_CASES = 2
"""On each side. One case alone can be told from the others by almost anything."""
MORE_CASES = 3
"""For what random arrays often have by chance."""


class Trait(NamedTuple):
    condition: str
    """Follows the argument's name."""
    holds: Callable[[Any], Any]
    min_cases: int = MIN_CASES


def shared_trait(
    parameters: Sequence[str],
    public: Sequence[Verdict],
    hidden: Sequence[Verdict],
    notation: Notation,
) -> str | None:
    """A condition that exactly the failing cases meet, unless one on another argument does too.

    Hidden cases can only rule it out.
    """
    failing = sum(verdict.mismatch is not None for verdict in public)
    passing = len(public) - failing
    if not passing:
        return None
    cases, hidden_cases = (
        [(named_arguments(parameters, each.case.arguments), bool(each.mismatch)) for each in phase]
        for phase in (public, hidden)
    )
    names = [name for name in cases[0][0] if all(name in arguments for arguments, _ in cases)]
    for traits_of in _special_values, _other_traits:
        fitting = [
            (name, trait)
            for name in names
            for trait in traits_of([arguments[name] for arguments, _ in cases], notation)
            if min(failing, passing) >= trait.min_cases and _separates(name, trait, cases)
        ]
        if fitting:
            name, trait = fitting[0]
            if fitting[-1][0] != name or not _separates(name, trait, hidden_cases):
                return None
            return (
                f"It fails the {counted(failing, 'public case').removeprefix('1 ')} where {name} "
                f"{trait.condition}, and passes the other{f' {passing}' * (passing > 1)}."
            )
    return None


def _separates(name: str, trait: Trait, cases: Sequence[tuple[dict[str, Any], bool]]) -> bool:
    try:
        return all(bool(trait.holds(arguments[name])) == fails for arguments, fails in cases)
    except TypeError, ValueError, LookupError, AttributeError:  # another kind of argument
        return False


def _special_values(values: Sequence[Any], notation: Notation) -> Iterator[Trait]:
    """Those that switch a term or a branch off, so that a single case says something."""
    if all(isinstance(value, bool | str) for value in values):
        special = list(dict.fromkeys(values))
        special = special if len(special) <= len(values) / MIN_CASES else []
    else:
        special = [0, 1, None] if all(isinstance(v, int | float | None) for v in values) else []
    for value in special:
        yield Trait(f"is {notation.brief(value)}", partial(_is, True, value), 1)
    for value in special:
        yield Trait(f"is not {notation.brief(value)}", partial(_is, False, value), 1)


def _is(wanted: bool, special: Any, value: Any) -> bool:
    return bool(value == special) == wanted


def _other_traits(values: Sequence[Any], notation: Notation) -> Iterator[Trait]:
    if all(isinstance(value, int | float) for value in values):
        yield Trait("is negative", lambda value: value < 0)
        for value in sorted(set(values))[1:-2]:
            yield Trait(f"is above {notation.brief(value)}", partial(np.less, value))
    elif all(isinstance(value, list | tuple) for value in values):
        yield Trait("is empty", lambda items: not items, 1)
        yield Trait("has one item", lambda items: len(items) == 1)
        yield Trait("is not in ascending order", lambda items: list(items) != sorted(items))
        yield Trait("is not 0, 1, 2, …", lambda items: list(items) != list(range(len(items))))
        yield Trait("has an item twice", lambda items: len(set(items)) < len(items))
    elif all(isinstance(value, np.ndarray) for value in values):
        yield Trait("is empty", lambda array: not array.size, 1)
        yield Trait("has one element", lambda array: array.size == 1)
        yield Trait("holds integers", lambda array: array.dtype.kind in "iu")
        yield Trait("has negative values", lambda array: (array < 0).any(), MORE_CASES)
        yield Trait("has a zero", lambda array: (array == 0).any(), MORE_CASES)
        yield Trait("is not square", lambda array: array.shape[0] != array.shape[1])
