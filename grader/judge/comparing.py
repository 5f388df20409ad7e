"""Comparing a returned value with the expected one: type, shape, finiteness, then values."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from grader.judge.wording import kind_of, number, shape_of
from grader.lab.loaded import Array, LoadedCase

Kind = Literal["raised", "type", "shape", "finiteness", "values", "check", "gap"]
FLOAT = np.dtype(float)
SEQUENCES = (list, tuple)


class Mismatch(NamedTuple):
    kind: Kind
    part: int
    problem: str


def as_numbers(value: Any) -> Array | None:
    if type(value) is np.ndarray and value.dtype == FLOAT:
        return value
    if type(value) is float:
        return np.array(value)
    if isinstance(value, SEQUENCES):
        try:
            value = np.array(value)
        except ValueError:
            return None
    elif isinstance(value, int | float):
        return np.array(float(value)) if -1e308 < value < 1e308 else np.array(np.inf)
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.kind == "c" and not value.imag.any():
        value = value.real
    return value.astype(float, copy=False) if value.dtype.kind in "fiub" else None


def in_shape(found: Array, shape: tuple[int, ...]) -> Array | None:
    """A number may come wrapped, and a vector flat or as a column. Nothing else is reshaped."""
    if found.shape == shape:
        return found
    if found.size == 1 and found.ndim <= 2 and all(size == 1 for size in shape):
        return found.reshape(shape)
    is_vector = len(shape) == 1 or (len(shape) == 2 and shape[1] == 1)
    return found.reshape(shape) if is_vector and found.shape in (shape[:1], (shape[0], 1)) else None


def split(value: Any, count: int) -> Sequence[Any] | None:
    """The value's parts, if it has the right number of them."""
    if count == 1:
        return (value,)
    return value if isinstance(value, SEQUENCES) and len(value) == count else None


def is_close(found: Array, expected: Array, allowed: Array | float) -> bool:
    """Asks whether the error is small enough, so that NaN fails."""
    within = abs(found - expected) <= allowed
    return np.count_nonzero(within) == within.size if within.ndim else bool(within)


def conform(value: Any, case: LoadedCase, names: Sequence[str]) -> list[Array] | Mismatch:
    """The value's parts as arrays of the expected shapes."""
    parts = split(value, len(names))
    if parts is None:
        due = f"{len(names)} values are due: {', '.join(names)}"
        return Mismatch("type", 0, f"it returned {kind_of(value)}, but {due}")
    arrays = []
    for index, (part, expected) in enumerate(zip(parts, case.expected, strict=True)):
        found = as_numbers(part)
        shaped = None if found is None else in_shape(found, expected.shape)
        if shaped is None:
            return _misfit(index, names[index], part, found, expected)
        arrays.append(shaped)
    return arrays


def _misfit(index: int, name: str, part: Any, found: Array | None, expected: Array) -> Mismatch:
    due = f"but should be {shape_of(expected)}"
    if found is None:
        return Mismatch("type", index, f"{name} is {kind_of(part)}, {due}")
    return Mismatch("shape", index, f"{name} is {shape_of(found)}, {due}")


def non_finite(arrays: Sequence[Array], names: Sequence[str]) -> Mismatch | None:
    for index, array in enumerate(arrays):
        if not np.isfinite(array).all():
            first = np.unravel_index(np.argmin(np.isfinite(array)), array.shape)
            what = "NaN (not a number)" if np.isnan(array[first]) else "infinite"
            text = f"{_element(names[index], array, first)} is {what}: look for an overflow, "
            return Mismatch("finiteness", index, text + "a division by 0 or the log of 0")
    return None


def compare(arrays: Sequence[Array], case: LoadedCase, names: Sequence[str]) -> Mismatch | None:
    for index, found in enumerate(arrays):
        if not is_close(found, case.expected[index], case.allowed[index]):
            return non_finite(arrays, names) or _off(index, names[index], found, case)
    return None


def _off(index: int, name: str, found: Array, case: LoadedCase) -> Mismatch:
    expected, allowed = case.expected[index], case.allowed[index]
    error = abs(found - expected)
    wrong = error > allowed
    worst = np.unravel_index(np.argmax(np.where(wrong, error, -1)), error.shape)
    digits = 6 if error[worst] > 1e-4 * abs(expected[worst]) else 12
    share = f"; {wrong.sum()} of {wrong.size} values are off" if wrong.size > 1 else ""
    problem = (
        f"{_element(name, found, worst)} is {number(found[worst], digits)}, but should be "
        f"{number(expected[worst], digits)} (off by {number(error[worst], 3)}, "
        f"allowed {number(allowed[worst], 2)}){share}"
    )
    return Mismatch("values", index, problem)


def _element(name: str, array: Array, position: tuple[Any, ...]) -> str:
    """Counted from 1 and in words, which reads the same in every language."""
    if array.size == 1:
        return name
    axes = ("row", "column") if array.ndim == 2 and array.shape[1] > 1 else ("entry",)
    place = [f"{axis} {index + 1}" for axis, index in zip(axes, position, strict=False)]
    return f"{name} ({', '.join(place)})" if array.ndim <= 2 else f"an entry of {name}"
