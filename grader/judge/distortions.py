"""Ways in which wrong numbers relate to the right ones: a sign, a factor, a missing row."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grader.judge.comparing import is_close
from grader.judge.shapes import in_shape
from grader.judge.wording import counted, distinct_digits, named_arguments, number
from grader.lab.loaded import Array, LoadedCase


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


ZERO = Distortion(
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


def of_shape(sample: Part) -> Iterator[Distortion]:
    """`sample` is a failing part, which decides the words."""
    yield Distortion(
        "extra_axes",
        "has the right values, but with extra axes of length 1.",
        _has_extra_axes,
    )
    yield undone_by(np.transpose, "transposed", "is the transpose of the right one.")
    is_vector = sample.expected.ndim == 1
    for axis, line in enumerate(("row", "column")):
        word = "entry" if is_vector and not axis else line
        for end, rest in ("first", slice(1, None)), ("last", slice(None, -1)):
            cut = (slice(None), rest) if axis else (rest,)
            yield from _one_line_off(cut, f"{end}_{line}", f"{end} {word}; the rest is right.")
    square = "is a square matrix with the right values on its diagonal."
    yield Distortion("broadcast", square, _is_on_the_diagonal)
    terms = "is an array, and the single number that is due is its"
    yield undone_by(np.sum, "missing_sum_of_terms", f"{terms} sum.")
    yield undone_by(np.mean, "missing_mean_of_terms", f"{terms} mean.")
    yield Distortion(
        "flattened",
        "has the right values, but flattened into one dimension.",
        lambda part: part.found.ndim == 1 and part.equals(part.expected.ravel()),
    )


def _has_extra_axes(part: Part) -> bool:
    found, expected = part.found, part.expected
    is_alike = found.ndim > expected.ndim and found.squeeze().shape == expected.squeeze().shape
    return is_alike and part.is_right(found.reshape(expected.shape))


def _is_on_the_diagonal(part: Part) -> bool:
    return part.found.shape == (part.expected.size,) * 2 and part.is_right(part.found.diagonal())


def _one_line_off(cut: tuple[slice, ...], name: str, hint: str) -> Iterator[Distortion]:
    yield Distortion(f"missing_{name}", f"lacks its {hint}", lambda p: p.equals(p.expected[cut]))
    yield undone_by(lambda found: found[cut], f"extra_{name}", f"has an extra {hint}")


def of_values(parameters: Sequence[str], samples: Sequence[Part]) -> Iterator[Distortion]:
    """`samples` are failing parts, which a factor or an offset is fitted to."""
    yield ZERO
    yield undone_by(np.negative, "wrong_sign", "has the wrong sign.")
    yield undone_by(np.flipud, "reversed", "has the right values in reverse order.")
    yield undone_by(np.fliplr, "reversed_columns", "has the right columns in reverse order.")
    yield undone_by(np.square, "square_root", "is the square root of the right value.")
    yield undone_by(np.sqrt, "squared", "is the square of the right value.")
    yield from _fitted(samples)
    for name, value in named_arguments(parameters, samples[0].case.arguments).items():
        argument = partial(_argument, parameters, name)
        hint = f"is equal to the argument {name}."
        yield Distortion("argument_returned", hint, partial(_is_argument, argument))
        yield from _factors(name, value, argument)
    cut = "is the right value without its fraction."
    if any((abs(part.expected - part.expected.round()) > part.allowed).any() for part in samples):
        yield Distortion("cut_to_integers", cut, _is_cut)
    for digits in range(9):
        places = counted(digits, "decimal place") if digits else "a whole number"
        hint = f"is the right value rounded to {places}."
        yield Distortion("rounded", hint, partial(_is_rounded, digits))
    single = "is right only to the 7 digits or so of a 32-bit number."
    yield Distortion("single_precision", single, _is_single_precision)


def _fitted(samples: Sequence[Part]) -> Iterator[Distortion]:
    largest = max(samples, key=lambda part: abs(part.expected).max(initial=0))
    shaped, expected = in_shape(largest.found, largest.expected.shape), largest.expected
    if shaped is None or not shaped.size or len(samples) < 2:
        return
    ratio = np.sum(shaped * expected) / np.sum(expected**2)
    hint = f"is {number(ratio, distinct_digits(ratio, 1))} times the right value."
    yield undone_by(lambda found: found / ratio, "constant_factor", hint)
    offset = np.mean(shaped - expected)
    hint = f"is {number(abs(offset), 4)} {'more' if offset > 0 else 'less'} than the right value."
    yield undone_by(lambda found: found - offset, "constant_offset", hint)


def _argument(parameters: Sequence[str], name: str, part: Part) -> Any:
    return named_arguments(parameters, part.case.arguments)[name]


def _factors(name: str, sample: Any, argument: Callable[[Part], Any]) -> Iterator[Distortion]:
    """Those that follow a number among the arguments, or an array's length."""

    def scaled_by(factor: Callable[[Any], float]) -> Callable[[Part], bool]:
        return lambda part: part.is_right(part.found / factor(argument(part)))

    if isinstance(sample, int | float):
        hint = f"is the right value times {name}."
        yield Distortion("factor_of_argument", hint, scaled_by(float))
        hint = f"is the right value divided by {name}."
        yield Distortion("factor_of_argument", hint, scaled_by(lambda x: 1 / x))
        return
    length = "number of rows" if getattr(sample, "ndim", 1) > 1 else "length"
    for text, size in SIZES.items():
        hint = f"is {text} times the right value, where N is the {length} of {name}."
        yield Distortion("factor_of_n", hint, scaled_by(partial(_of_length, size)))


def _of_length(size: Callable[[int], float], argument: Any) -> float:
    return size(len(argument) or 1)


def _is_cut(part: Part) -> bool:
    """Rounding may leave a whole number just below itself, so either side of that counts."""
    found = in_shape(part.found, part.expected.shape)
    low, high = (np.trunc(part.expected + side * part.allowed) for side in (-1, 1))
    return found is not None and bool(((low <= found) & (found <= high) & (found % 1 == 0)).all())


def _is_rounded(digits: int, part: Part) -> bool:
    is_round = is_close(part.found, part.found.round(digits), 1e-15 * abs(part.found))
    return is_round and part.is_right(part.found, 0.5 * 10.0**-digits)


def _is_single_precision(part: Part) -> bool:
    fits_float32 = np.array_equal(part.found, part.found.astype(np.float32))
    return fits_float32 and part.is_right(part.found, 1e-5 * abs(part.expected))


def _is_argument(argument: Callable[[Part], Any], part: Part) -> bool:
    given = np.asarray(argument(part))
    shaped = in_shape(given, part.found.shape)
    return shaped is not None and np.array_equal(shaped, part.found)
