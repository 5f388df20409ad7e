"""Comparing the values of a result that has the expected shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.judge.shapes import Leaf, Mismatch, place
from grader.judge.wording import brief, joined, number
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


def compare(leaves: Sequence[Leaf], case: LoadedCase, names: Sequence[str]) -> Mismatch | None:
    for leaf in leaves:
        if isinstance(leaf.expected, np.ndarray):
            allowed = case.allowed(leaf.path[0], leaf.expected)
            if is_close(leaf.found, leaf.expected, allowed):
                continue
            error = errors(leaf.found, leaf.expected)
            if (error > allowed).any():
                return non_finite(leaves, names) or _off(leaf, names, error, allowed)
        elif type(leaf.found) is not type(leaf.expected) or leaf.found != leaf.expected:
            return Mismatch("values", leaf.path, f"{place(names, leaf.path)} {_unequal(leaf)}")
    return None


def non_finite(leaves: Sequence[Leaf], names: Sequence[str]) -> Mismatch | None:
    """The first NaN or infinity in an array whose expected values are all finite."""
    for leaf in leaves:
        if not isinstance(leaf.expected, np.ndarray):
            continue
        is_finite = np.isfinite(leaf.found)
        if not is_finite.all() and np.isfinite(leaf.expected).all():
            first = np.unravel_index(np.argmin(is_finite), is_finite.shape)
            what = "NaN (not a number)" if np.isnan(leaf.found[first]) else "infinite"
            causes = "look for an overflow, a division by 0 or the log of 0"
            advice = "" if leaf.labels else f": {causes}"  # in a table it is a missing value
            return Mismatch(
                "finiteness", leaf.path, f"{_element(leaf, names, first)} is {what}{advice}"
            )
    return None


def _off(leaf: Leaf, names: Sequence[str], error: Array, allowed: Array) -> Mismatch:
    found, expected, wrong = leaf.found, leaf.expected, error > allowed
    worst = np.unravel_index(np.argmax(np.where(wrong, error, -1)), error.shape)
    digits = 12 if error[worst] <= 1e-4 * abs(expected[worst]) else 6
    distance = f" (off by {number(error[worst], 3)}, allowed {number(allowed[worst], 2)})"
    share = f"; {wrong.sum()} of {wrong.size} values are off" if wrong.size > 1 else ""
    problem = (
        f"{_element(leaf, names, worst)} is {number(found[worst], digits)}, but should be "
        f"{number(expected[worst], digits)}{distance if np.isfinite(error[worst]) else ''}{share}"
    )
    return Mismatch("values", leaf.path, problem)


def _unequal(leaf: Leaf) -> str:
    if not isinstance(leaf.expected, set):
        return f"is {brief(leaf.found)}, but should be {brief(leaf.expected)}"
    lacking, extra = leaf.expected - leaf.found, leaf.found - leaf.expected
    shown = joined(sorted(map(brief, lacking or extra))[:3])
    return f"lacks {shown}" if lacking else f"should not hold {shown}"


def _element(leaf: Leaf, names: Sequence[str], position: tuple[Any, ...]) -> str:
    """Counted from 1 and in words, which reads the same in every language."""
    name, array = place(names, leaf.path), leaf.found
    if len(leaf.labels) == array.size and array.ndim == 1:
        return f"{name} at {brief(leaf.labels[position[0]])}"
    if array.size == 1:
        return name
    axes = ("row", "column") if array.ndim == 2 and array.shape[1] > 1 else ("entry",)
    words = [f"{axis} {index + 1}" for axis, index in zip(axes, position, strict=False)]
    return f"{name} ({', '.join(words)})" if array.ndim <= 2 else f"an entry of {name}"
