"""Comparing the values of a result that has the expected shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.judge.notation import PYTHON, Notation, place
from grader.judge.shapes import Kind, Leaf, Mismatch, as_numbers
from grader.judge.wording import joined, number
from grader.lab.loaded import Array, LoadedCase


def is_close(found: Array, expected: Array, allowed: Array | float) -> bool:
    """Asks whether the error is small enough, so that NaN fails."""
    within = abs(found - expected) <= allowed
    return np.count_nonzero(within) == within.size if within.ndim else bool(within)


def errors(found: Array, expected: Array) -> Array:
    """0 where both have the same NaN or infinity, and infinite where only one has."""
    is_same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    error = abs(found - expected)
    return np.where(is_same, 0, np.where(np.isnan(error), np.inf, error))


def compare(
    leaves: Sequence[Leaf], case: LoadedCase, names: Sequence[str], notation: Notation = PYTHON
) -> Mismatch | None:
    for leaf in leaves:
        if isinstance(leaf.expected, np.ndarray):
            allowed = case.allowed(leaf.path[0], leaf.expected)
            if is_close(leaf.found, leaf.expected, allowed):
                continue
            error = errors(leaf.found, leaf.expected)
            if (error > allowed).any():
                return non_finite(leaves, names, notation) or _mismatch(
                    "values", leaf, _off(leaf, names, notation, error, allowed)
                )
        elif type(leaf.found) is not type(leaf.expected) or leaf.found != leaf.expected:
            problem = f"{place(names, leaf.path, notation)} {_unequal(leaf, notation)}"
            return _mismatch("values", leaf, problem)
    return None


def non_finite(leaves: Sequence[Leaf], names: Sequence[str], notation: Notation) -> Mismatch | None:
    """The first NaN or infinity in an array whose expected values are all finite."""
    for leaf in leaves:
        if not isinstance(leaf.expected, np.ndarray):
            continue
        is_finite = np.isfinite(leaf.found)
        if not is_finite.all() and np.isfinite(leaf.expected).all():
            first = np.unravel_index(np.argmin(is_finite), is_finite.shape)
            what = "NaN (not a number)" if np.isnan(leaf.found[first]) else "infinite"
            problem = f"{element(leaf, names, first, notation)} is {what}"
            return _mismatch("finiteness", leaf, problem)
    return None


def _mismatch(kind: Kind, leaf: Leaf, problem: str) -> Mismatch:
    sides = None if leaf.returned is None else (leaf.returned, leaf.expected)
    return Mismatch(kind, leaf.path, problem, sides)


def _off(leaf: Leaf, names: Sequence[str], notation: Notation, error: Array, allowed: Array) -> str:
    wrong = error > allowed
    worst = np.unravel_index(np.argmax(np.where(wrong, error, -1)), error.shape)
    pair = [leaf.found[worst].item(), leaf.expected[worst].item()]
    distance = f" (off by {number(error[worst], 3)}, allowed {number(allowed[worst], 2)})"
    if are_truth_values(leaf.returned, leaf.expected):
        pair, distance = list(map(bool, pair)), ""
    digits = 12 if error[worst] <= 1e-4 * abs(pair[1]) else 6
    found, expected = (notation.number(each, digits) for each in pair)
    verb = "is" if wrong.sum() == 1 else "are"
    share = f"; {wrong.sum()} of {wrong.size} values {verb} off" if wrong.size > 1 else ""
    return (
        f"{element(leaf, names, worst, notation)} is {found}, but should be "
        f"{expected}{distance if np.isfinite(error[worst]) else ''}{share}"
    )


def are_truth_values(returned: Any, expected: Array) -> bool:
    """Fixtures keep an array of them as numbers, so the student's own type decides."""
    is_plain = isinstance(returned, np.ndarray | list | tuple | bool)
    return is_plain and np.asarray(returned).dtype == bool and bool(np.isin(expected, (0, 1)).all())


def _unequal(leaf: Leaf, notation: Notation) -> str:
    brief = notation.brief
    if not isinstance(leaf.expected, set):
        return f"is {brief(leaf.found)}, but should be {brief(leaf.expected)}"
    lacking, extra = leaf.expected - leaf.found, leaf.found - leaf.expected
    shown = joined(sorted(map(brief, lacking or extra))[:3])
    return f"lacks {shown}" if lacking else f"should not hold {shown}"


def element(leaf: Leaf, names: Sequence[str], position: Sequence[Any], notation: Notation) -> str:
    """One entry, as the student would take it from what they returned."""
    name, array = place(names, leaf.path, notation), leaf.found
    if len(leaf.labels) == array.size and array.ndim == 1:
        return f"{name} at {notation.brief(leaf.labels[position[0]])}"
    if array.size == 1:
        return name
    is_phrase = " " in name and not leaf.path[1:]
    return f"{name}{' at ' * is_phrase}{index_in(leaf, position, notation)}"


def index_in(leaf: Leaf, position: Sequence[Any], notation: Notation) -> str:
    """A vector may have come flat where a column is expected, or the other way round."""
    returned = as_numbers(leaf.returned, may_be_complex=True)
    shape = leaf.found.shape if returned is None else returned.shape
    own = np.unravel_index(np.ravel_multi_index(tuple(position), leaf.found.shape), shape)
    return notation.index(list(map(int, own)), shape)
