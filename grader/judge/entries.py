"""Which entries of a wrong array differ from the right ones, and by what factor."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.judge.comparing import errors, index_in, is_close
from grader.judge.notation import Notation, place
from grader.judge.shapes import Leaf
from grader.judge.verdicts import Verdict
from grader.judge.wording import distinct_digits, joined, number

MAX_LISTED = 4
MIN_DIFFERENT_VALUES = 3
"""Fewer have a common factor by accident."""


def wrong_entries(
    names: Sequence[str], public: Sequence[Verdict], shown: Verdict, notation: Notation
) -> str | None:
    """What all failing cases have in common, or else what the `shown` one has."""
    path = shown.mismatch.path if shown.mismatch else ()
    leaf = _leaf_at(shown, path)
    if leaf is None or leaf.labels or not (wrong := _wrong(shown, leaf)).any():
        return None
    name = place(names, path, notation)
    failing = [(each, _leaf_at(each, path)) for each in public if each.mismatch]
    masks = [_wrong(each, other) for each, other in failing if other]
    if len(masks) == len(failing) and sum(mask.any() for mask in masks) > 1:
        for words in _regions_that_are(max(masks, key=np.count_nonzero)):
            if all(_is_within(mask, words) for mask in masks):
                return f"In every public case that fails, {name} is right except for {words}."
    if wrong.sum() == 1:  # the problem's own sentence names it
        return None
    if factor := _common_factor(shown, leaf):
        return f"In this call, {name} is {factor} times the right value."
    if region := next(_regions_that_are(wrong), None):
        return f"In this call, {name} is right except for {region}."
    if start := _wrong_from(wrong):
        first = index_in(leaf, np.unravel_index(start, wrong.shape), notation)
        return f"In this call, {name} is wrong from {first} on, and right before that."
    if wrong.sum() <= min(MAX_LISTED, wrong.size / 2):
        places = [index_in(leaf, position, notation) for position in np.argwhere(wrong).tolist()]
        return f"In this call, {name} is right except at {joined(places)}."
    return None


def _leaf_at(verdict: Verdict, path: tuple[Any, ...]) -> Leaf | None:
    return next((leaf for leaf in verdict.arrays() if leaf.path == path), None)


def _wrong(verdict: Verdict, leaf: Leaf) -> NDArray[np.bool_]:
    return errors(leaf.found, leaf.expected) > verdict.case.allowed(leaf.path[0], leaf.expected)


def _regions(shape: tuple[int, ...]) -> dict[str, NDArray[np.bool_]]:
    """Parts of an array that have a name."""
    lines = []
    if math.prod(shape) == max(shape, default=0):
        lines.append(("entry", np.arange(max(shape)).reshape(shape), max(shape)))
    if len(shape) == 2:
        lines += zip(("row", "column"), np.indices(shape), shape, strict=True)
    regions = {}
    for word, positions, length in lines:
        regions[f"its first {word}"] = positions == 0
        regions[f"its last {word}"] = positions == length - 1
        regions[f"its first and last {word}"] = (positions == 0) | (positions == length - 1)
    if len(shape) == 2:
        rows, columns = np.indices(shape)
        regions["its diagonal"] = rows == columns
        regions["the entries off its diagonal"] = rows != columns
        regions["the entries above its diagonal"] = rows < columns
        regions["the entries below its diagonal"] = rows > columns
    return regions


def _regions_that_are(wrong: NDArray[np.bool_]) -> Iterator[str]:
    """Those that hold all wrong entries and mostly such, the smallest first."""
    regions = sorted(_regions(wrong.shape).items(), key=lambda item: int(item[1].sum()))
    for words, region in regions:
        if not region.all() and _is_within(wrong, words) and 2 * wrong.sum() > region.sum():
            yield words


def _is_within(wrong: NDArray[np.bool_], words: str) -> bool:
    region = _regions(wrong.shape).get(words)
    return region is not None and not (wrong & ~region).any()


def _wrong_from(wrong: NDArray[np.bool_]) -> int | None:
    """The position in a vector at which right entries end, as where an iteration goes astray."""
    start = int(wrong.argmax())
    return start if wrong.size == max(wrong.shape) and wrong.ravel()[start:].all() else None


def _common_factor(verdict: Verdict, leaf: Leaf) -> str | None:
    found, expected = leaf.found, leaf.expected
    allowed = verdict.case.allowed(leaf.path[0], expected)
    clear = expected[abs(expected) > 1000 * allowed]
    if np.iscomplexobj(expected) or len(np.unique(clear)) < MIN_DIFFERENT_VALUES:
        return None
    ratio = np.sum(found * expected) / np.sum(expected**2)
    fits = is_close(found / ratio, expected, allowed)
    return number(ratio, distinct_digits(ratio, 1)) if fits else None
