"""Mistakes that look alike in every lab. Each guess is tested against every case."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grader.judge.comparing import is_close
from grader.judge.shapes import Path, as_numbers, in_shape, place, split
from grader.judge.verdicts import Verdict
from grader.judge.wording import joined, number
from grader.lab.loaded import Array, LoadedCase, LoadedTask, is_real_array


class Part(NamedTuple):
    """One part of one case's result."""

    found: Array
    expected: Array
    allowed: Array
    case: LoadedCase

    def is_right(self, repaired: Array, slack: Array | float = 0) -> bool:
        shaped = in_shape(np.asarray(repaired), self.expected.shape)
        return shaped is not None and is_close(shaped, self.expected, self.allowed + slack)

    def equals(self, distorted: Array) -> bool:
        shaped = in_shape(self.found, distorted.shape)
        return shaped is not None and is_close(shaped, distorted, self.allowed.max(initial=0))


class Distortion(NamedTuple):
    name: str
    hint: str
    """Follows the part's name."""
    explains: Callable[[Part], Any]
    """May raise where it makes no sense for the part's shape."""


def undone_by(repair: Callable[[Array], Any], name: str, hint: str) -> Distortion:
    return Distortion(
        name, hint, lambda part: part.found.size and part.is_right(repair(part.found))
    )


UNTOUCHED = Distortion(
    "stays_zero",
    "is exactly 0.",
    lambda part: part.found.size and not part.found.any(),
)
SIZES: dict[str, Callable[[int], float]] = {
    "N": lambda n: n,
    "1/N": lambda n: 1 / n,
    "2N": lambda n: 2 * n,
    "N/2": lambda n: n / 2,
    "N/(N − 1)": lambda n: n / (n - 1) if n > 1 else np.nan,
    "N/(N + 1)": lambda n: n / (n + 1),
}


def of_shape() -> Iterator[Distortion]:
    yield Distortion(
        "transposed",
        "has the right values, but as a row of shape (1, N) where a flat array is due.",
        lambda part: part.expected.ndim == 1 and part.is_right(part.found.T),
    )
    yield undone_by(np.transpose, "transposed", "is transposed: its rows should be its columns.")
    for axis, line in enumerate(("row or element", "column")):
        yield from _one_line_off(axis, line, "first", slice(1, None))
        yield from _one_line_off(axis, line, "last", slice(None, -1))
    yield undone_by(
        np.diagonal,
        "broadcast",
        "is a whole N×N table where a vector is due: a flat (N,) array met an (N, 1) column, and "
        "every element was paired with every other. Give both the same shape.",
    )
    terms = "is an array of the right terms, but the single number due is their"
    yield undone_by(np.sum, "missing_sum_of_terms", f"{terms} sum.")
    yield undone_by(np.mean, "missing_mean_of_terms", f"{terms} mean.")
    yield Distortion(
        "flattened",
        "has the right values, but flattened into one dimension.",
        lambda part: part.found.ndim == 1 and part.equals(part.expected.ravel()),
    )


def _one_line_off(axis: int, line: str, end: str, rest: slice) -> Iterator[Distortion]:
    cut = (slice(None), rest) if axis else (rest,)
    name = f"{end}_{line.split()[0]}"
    hint = f"{end} {line}; the rest is right."
    yield Distortion(f"missing_{name}", f"lacks its {hint}", lambda p: p.equals(p.expected[cut]))
    yield undone_by(lambda found: found[cut], f"extra_{name}", f"has an extra {hint}")


def of_values(parameters: Sequence[str], samples: Sequence[Part]) -> Iterator[Distortion]:
    """`samples` are failing parts, which a factor or an offset is fitted to."""
    yield UNTOUCHED
    yield undone_by(np.negative, "wrong_sign", "has the wrong sign.")
    yield undone_by(np.flipud, "reversed", "has the right values in reverse order.")
    yield undone_by(np.fliplr, "reversed_columns", "has the right columns in reverse order.")
    root = "is the square root of the right value: a root is too many, or a square is missing."
    yield undone_by(np.square, "square_root", root)
    square = "is the square of the right value: a square is too many, or a root is missing."
    yield undone_by(np.sqrt, "squared", square)
    yield from _fitted(samples)
    for position, name in enumerate(parameters):
        for text, size in SIZES.items():
            hint = f"is {text} times the right value, where N is the length of {name}: "
            explains = partial(_is_scaled_by_length, position, size)
            yield Distortion("factor_of_n", hint + "check what you divide by.", explains)
    cut = "is cut to whole numbers: an integer array, int() or // drops the fractions."
    # Just under 1, or any wrong count or class would pass for a cut one.
    yield Distortion("cut_to_integers", cut, partial(_is_rounded, 0, 1 - 1e-6))
    for digits in range(1, 9):
        hint = f"is rounded to {digits} decimal places. Return it in full precision."
        yield Distortion("rounded", hint, partial(_is_rounded, digits, 0.5 * 10.0**-digits))
    single = "has only about 7 right digits: it was computed in float32. Keep float64 throughout."
    yield Distortion("single_precision", single, _is_single_precision)
    for position, name in enumerate(parameters):
        hint = f"is just the argument {name}, unchanged."
        yield Distortion("argument_returned", hint, partial(_is_argument, position))


def _fitted(samples: Sequence[Part]) -> Iterator[Distortion]:
    largest = max(samples, key=lambda part: abs(part.expected).max(initial=0))
    shaped, expected = in_shape(largest.found, largest.expected.shape), largest.expected
    if shaped is None or not shaped.size or len(samples) < 2:
        return
    ratio = np.sum(shaped * expected) / np.sum(expected**2)
    hint = f"is always {number(ratio, 4)} times the right value: look for a constant factor that "
    yield undone_by(
        lambda found: found / ratio, "constant_factor", hint + "is missing or too many."
    )
    offset = np.mean(shaped - expected)
    hint = f"is always off by {number(offset, 4)}: look for a term that is missing or too many."
    yield undone_by(lambda found: found - offset, "constant_offset", hint)


def _is_scaled_by_length(position: int, size: Callable[[int], float], part: Part) -> bool:
    return part.is_right(part.found / size(len(part.case.arguments[position]) or 1))


def _is_rounded(digits: int, slack: float, part: Part) -> bool:
    is_round = is_close(part.found, part.found.round(digits), 1e-15 * abs(part.found))
    return is_round and part.is_right(part.found, slack)


def _is_single_precision(part: Part) -> bool:
    fits_float32 = np.array_equal(part.found, part.found.astype(np.float32))
    return fits_float32 and part.is_right(part.found, 1e-5 * abs(part.expected))


def _is_argument(position: int, part: Part) -> bool:
    return np.array_equal(part.found, part.case.arguments[position])


MAX_ORDERS = 24


class Guess(NamedTuple):
    name: str
    hint: str
    fits: Callable[[Verdict], bool]


def guesses(
    task: LoadedTask, parameters: Sequence[str], public: Sequence[Verdict]
) -> Iterator[Guess]:
    """In the order in which they should be believed. Only public cases shape a guess."""
    if any(verdict.case.frozen.is_form_only for verdict in public):
        return
    if task.is_plain_function:
        nothing = "The function returns None: it has no return statement, or never reaches it."
        yield Guess("missing_return", nothing, lambda verdict: verdict.value is None)
        yield from _about_the_tuple(task.parts)
    yield from _about_the_first_wrong_place(task, parameters, public)


def _about_the_tuple(names: Sequence[str]) -> Iterator[Guess]:
    count = len(names)
    due = f"Return ({', '.join(names)})." if count > 1 else "Return it alone."
    for order in itertools.islice(itertools.permutations(range(count)), 1, MAX_ORDERS):
        yours = ", ".join(names[index] for index in order)
        hint = f"The values are right, but in the order ({yours}). {due}"
        yield Guess("swapped_results", hint, partial(_holds, order, count))
    for fewer in range(1, count):
        hint = f"What you return is right, but lacks {joined(names[fewer:])}. {due}"
        yield Guess("result_incomplete", hint, partial(_holds, range(fewer), fewer))
    hint = f"The result is right, but one more value is returned after it. {due}"
    yield Guess("result_too_long", hint, partial(_holds, range(count), count + 1))


def _holds(order: Sequence[int], count: int, verdict: Verdict) -> bool:
    """Whether `count` values came back, which begin with the right parts in this order."""
    parts = (_part(verdict, position, count, index) for position, index in enumerate(order))
    return all(part and part.is_right(part.found) for part in parts)


def _about_the_first_wrong_place(
    task: LoadedTask, parameters: Sequence[str], public: Sequence[Verdict]
) -> Iterator[Guess]:
    count = len(task.parts)
    path = min((each.mismatch.path for each in public if each.mismatch), key=lambda path: path[0])
    samples = [part for each in public if each.mismatch and (part := _part_at(each, path, count))]
    name = place(task.parts, path) if count > 1 or path[1:] or task.is_variable else None
    always, sometimes = name or "The result", f"In the failing cases, {name or 'the result'}"

    def explains(distortion: Distortion, verdict: Verdict) -> bool:
        part = _part_at(verdict, path, count)
        try:
            return part is not None and bool(distortion.explains(part))
        except (ValueError, IndexError, TypeError):
            return False

    def is_none(verdict: Verdict) -> bool:
        return (split(verdict.value, count) or [verdict.value] * count)[path[0]] is None

    # One number can equal another by many accidents.
    samples = samples if len(public) > 1 or any(part.found.size > 2 for part in samples) else []
    if samples:
        for each in (*of_shape(), *of_values(parameters, samples)):
            yield Guess(each.name, f"{always} {each.hint}", partial(explains, each))
        # A shape that fits is no coincidence even in a few cases, as a factor or a rounding can be.
        for each in (*of_shape(), UNTOUCHED):
            fits = partial(_passes_or, partial(explains, each))
            yield Guess(each.name, f"{sometimes} {each.hint}", fits)
    if task.is_plain_function:
        hint = (
            f"{sometimes} is None: a starting value is never replaced, or no return is reached. "
            "Check the condition under which that happens."
        )
        yield Guess("never_assigned", hint, partial(_passes_or, is_none))


def _passes_or(fits: Callable[[Verdict], bool], verdict: Verdict) -> bool:
    return not verdict.mismatch or fits(verdict)


def _part(verdict: Verdict, position: int, count: int, index: int) -> Part | None:
    """The value at `position` among `count` returned ones, beside the expected part at `index`."""
    parts = split(verdict.value, count)
    found = None if parts is None else as_numbers(parts[position])
    case = verdict.case
    if found is None or not is_real_array(case.expected[index]):
        return None
    return Part(found, case.expected[index], case.allowed(index), case)


def _part_at(verdict: Verdict, path: Path, count: int) -> Part | None:
    """The real numbers at one place in the result."""
    for leaf in verdict.arrays():
        if leaf.path == path and is_real_array(leaf.expected):
            allowed = verdict.case.allowed(path[0], leaf.expected)
            return Part(leaf.found, leaf.expected, allowed, verdict.case)
    return None if path[1:] else _part(verdict, path[0], count, path[0])


def right_parts(names: Sequence[str], verdicts: Sequence[Verdict]) -> str | None:
    """Says which members of a tuple are always right, if some are and some are not."""
    if not all(verdict.case.is_numeric for verdict in verdicts):
        return None
    right = [
        name
        for i, name in enumerate(names)
        if all((p := _part(each, i, len(names), i)) and p.is_right(p.found) for each in verdicts)
    ]
    if not 0 < len(right) < len(names):
        return None
    wrong = [name for name in names if name not in right]
    return f"{joined(right)} {'are' if len(right) > 1 else 'is'} always right; {joined(wrong)} not."
