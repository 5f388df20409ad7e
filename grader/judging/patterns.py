"""Mistakes that look alike in every lab. Each guess is tested against every case."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.judging.comparing import as_numbers, in_shape, is_close, split
from grader.judging.verdicts import Verdict
from grader.judging.wording import joined, number
from grader.lab.loaded import Array, LoadedCase


class Guess(NamedTuple):
    name: str
    hint: str
    fits: Callable[[Verdict], bool]


class Part(NamedTuple):
    """One part of one case's result."""

    found: Array
    expected: Array
    allowed: Array
    case: LoadedCase

    def is_right(self, repaired: Array) -> bool:
        shaped = in_shape(np.asarray(repaired), self.expected.shape)
        return shaped is not None and is_close(shaped, self.expected, self.allowed)

    def equals(self, change: Callable[[Array], Array]) -> bool:
        """Whether the result is the expected one after a change that keeps its size."""
        wanted = change(self.expected)
        shaped = in_shape(self.found, wanted.shape)
        return shaped is not None and is_close(shaped, wanted, self.allowed.max(initial=0))


PartGuess = tuple[str, str, Callable[[Part], Any]]
UNTOUCHED: PartGuess = (
    "stays_zero",
    "is exactly 0, like a starting value that is never replaced.",
    lambda part: part.found.size and not part.found.any(),
)


def guesses(
    names: Sequence[str], parameters: Sequence[str], public: Sequence[Verdict]
) -> Iterator[Guess]:
    """In the order in which they should be believed. Only public cases shape a guess."""
    yield Guess(
        "missing_return",
        "The function returns None: it has no return statement, or never reaches it.",
        lambda verdict: verdict.value is None,
    )
    yield from _reorderings(names)
    yield from _wrong_counts(names)
    failing = [verdict for verdict in public if verdict.mismatch]
    index = min(verdict.mismatch.part for verdict in failing if verdict.mismatch)
    samples = [part for verdict in failing if (part := _part(verdict, index, len(names)))]
    subject = names[index] if len(names) > 1 else "the result"

    def about_part(name: str, hint: str, test: Callable[[Part], Any]) -> Guess:
        def fits(verdict: Verdict) -> bool:
            part = _part(verdict, index, len(names))
            try:
                return part is not None and bool(test(part))
            except (ValueError, IndexError, TypeError):  # the guess makes no sense for this shape
                return False

        return Guess(name, f"{subject if len(names) > 1 else 'The result'} {hint}", fits)

    if samples:
        yield from itertools.starmap(
            about_part, (*_about_shape(), *_about_values(parameters, samples))
        )
        # A shape that fits is no coincidence even in a few cases, as a factor or a rounding can be.
        yield from (_where_wrong(about_part(*each)) for each in (*_about_shape(), UNTOUCHED))
    yield _where_wrong(
        Guess(
            "never_assigned",
            f"{subject} is None: a starting value is never replaced, or no return is reached. "
            "Check the condition under which that happens.",
            lambda verdict: (
                (split(verdict.value, len(names)) or [verdict.value] * len(names))[index] is None
            ),
        )
    )


def _where_wrong(guess: Guess) -> Guess:
    hint = f"In the failing cases, {guess.hint.replace('The result', 'the result', 1)}"
    return Guess(guess.name, hint, lambda verdict: not verdict.mismatch or guess.fits(verdict))


def _part(verdict: Verdict, index: int, count: int) -> Part | None:
    parts = split(verdict.value, count)
    found = None if parts is None else as_numbers(parts[index])
    case = verdict.case
    return None if found is None else Part(found, case.expected[index], case.allowed[index], case)


def _reorderings(names: Sequence[str]) -> Iterator[Guess]:
    count = len(names)
    for order in itertools.islice(itertools.permutations(range(count)), 1, 24):

        def fits(verdict: Verdict, order: tuple[int, ...] = order) -> bool:
            case = verdict.case
            parts = [_part(verdict, place, count) for place in range(count)]
            return all(
                part
                and Part(part.found, case.expected[i], case.allowed[i], case).is_right(part.found)
                for part, i in zip(parts, order, strict=True)
            )

        yours = ", ".join(names[index] for index in order)
        hint = f"The values are right, but in the order ({yours}). Return ({', '.join(names)})."
        yield Guess("swapped_results", hint, fits)


def _wrong_counts(names: Sequence[str]) -> Iterator[Guess]:
    def leading(count: int) -> Callable[[Verdict], bool]:
        """Whether `count` values came back, of which those that are due are right."""

        def fits(verdict: Verdict) -> bool:
            parts = (_part(verdict, index, count) for index in range(min(count, len(names))))
            return all(part and part.is_right(part.found) for part in parts)

        return fits

    due = f"Return ({', '.join(names)})." if len(names) > 1 else "Return it alone."
    for count in range(1, len(names)):
        hint = f"What you return is right, but lacks {joined(names[count:])}. {due}"
        yield Guess("result_incomplete", hint, leading(count))
    hint = f"The result is right, but one more value is returned after it. {due}"
    yield Guess("result_too_long", hint, leading(len(names) + 1))


def _about_shape() -> Iterator[PartGuess]:
    yield (
        "transposed",
        "is transposed: its rows should be its columns.",
        lambda part: part.is_right(part.found.T),
    )
    for axis, line in ((0, "row or element"), (1, "column")):
        for end, rest in (("first", slice(1, None)), ("last", slice(None, -1))):
            cut = (slice(None), rest) if axis else (rest,)
            advice = "Check where your range or slice starts and ends."
            yield (
                f"missing_{end}_{line.split()[0]}",
                f"lacks its {end} {line}; the rest is right. {advice}",
                lambda part, cut=cut: part.equals(lambda expected: expected[cut]),  # type: ignore[misc]
            )
            yield (
                f"extra_{end}_{line.split()[0]}",
                f"has an extra {end} {line}; the rest is right. {advice}",
                lambda part, cut=cut: part.is_right(part.found[cut]),  # type: ignore[misc]
            )
    yield (
        "broadcast",
        "is a whole N×N table where a vector is due: a flat (N,) array met an (N, 1) column, and "
        "numpy paired every element with every other. Give both the same shape.",
        lambda part: part.found.ndim == 2 and part.is_right(part.found.diagonal()),
    )
    for name, reduce in (("sum", np.sum), ("mean", np.mean)):
        yield (
            f"missing_{name}_of_terms",
            f"is an array of the right terms, but the single number due is their {name}.",
            lambda part, reduce=reduce: part.found.size and part.is_right(reduce(part.found)),  # type: ignore[misc]
        )
    yield (
        "flattened",
        "has the right values, but flattened into one dimension.",
        lambda part: part.found.ndim == 1 and part.equals(np.ravel),
    )


def _about_values(parameters: Sequence[str], samples: list[Part]) -> Iterator[PartGuess]:
    yield "wrong_sign", "has the wrong sign.", lambda part: part.is_right(-part.found)
    yield (
        "reversed",
        "has the right values in reverse order, from last to first.",
        lambda part: part.is_right(part.found[::-1]),
    )
    yield (
        "reversed_columns",
        "has the right columns in reverse order.",
        lambda part: part.is_right(part.found[:, ::-1]),
    )
    yield (
        "square_root",
        "is the square root of the right value: a root is too many, or a square is missing.",
        lambda part: part.is_right(part.found**2),
    )
    yield (
        "squared",
        "is the square of the right value: a square is too many, or a root is missing.",
        lambda part: part.is_right(np.sqrt(part.found)),
    )
    yield from _factors(parameters, samples)
    yield (
        "cut_to_integers",
        "is cut to whole numbers: an integer array, int() or // drops the fractions.",
        lambda part: _is_rounded(part, 0, step=1),
    )
    for digits in range(1, 9):
        yield (
            "rounded",
            f"is rounded to {digits} decimal places. Return it in full precision.",
            lambda part, digits=digits: _is_rounded(part, digits, step=0.5),  # type: ignore[misc]
        )
    yield (
        "single_precision",
        "has only about 7 right digits: it was computed in float32. Keep float64 throughout.",
        lambda part: (
            np.array_equal(part.found, part.found.astype(np.float32))
            and part._replace(allowed=part.allowed + 1e-5 * abs(part.expected)).is_right(part.found)
        ),
    )
    for position, name in enumerate(parameters):
        yield (
            "argument_returned",
            f"is just the argument {name}, unchanged.",
            lambda part, i=position: np.array_equal(part.found, part.case.arguments[i]),  # type: ignore[misc]
        )


def _factors(parameters: Sequence[str], samples: list[Part]) -> Iterator[PartGuess]:
    def scaled(factor: Callable[[Part], Any]) -> Callable[[Part], bool]:
        return lambda part: part.is_right(part.found / factor(part))

    first = max(samples, key=lambda part: abs(part.expected).max(initial=0))
    shaped = in_shape(first.found, first.expected.shape)
    if shaped is None or len(samples) < 2:
        return
    ratio = float(np.sum(shaped * first.expected) / np.sum(first.expected**2))
    if np.isfinite(ratio) and ratio:
        hint = f"is always {number(ratio, 4)} times the right value: look for a constant factor "
        yield "constant_factor", hint + "that is missing or too many.", scaled(lambda part: ratio)
    sizes: dict[str, Callable[[int], float]] = {
        "N": lambda n: n,
        "1/N": lambda n: 1 / n,
        "2N": lambda n: 2 * n,
        "N/2": lambda n: n / 2,
        "N/(N − 1)": lambda n: n / (n - 1) if n > 1 else np.nan,
        "N/(N + 1)": lambda n: n / (n + 1),
    }
    for position, name in enumerate(parameters):
        if np.ndim(first.case.arguments[position]):
            for text, size in sizes.items():
                yield (
                    "factor_of_n",
                    f"is {text} times the right value, where N is the length of {name}: check "
                    "what you divide by.",
                    scaled(lambda part, i=position, f=size: f(len(part.case.arguments[i]))),  # type: ignore[misc]
                )
    offset = float(np.mean(shaped - first.expected))
    yield (
        "constant_offset",
        f"is always off by {number(offset, 4)}: look for a term that is missing or too many.",
        lambda part: part.is_right(part.found - offset),
    )


def _is_rounded(part: Part, digits: int, *, step: float) -> bool:
    is_round = is_close(part.found, part.found.round(digits), 1e-15 * abs(part.found))
    return is_round and part._replace(allowed=part.allowed + step * 10.0**-digits).is_right(
        part.found
    )


def right_parts(names: Sequence[str], verdicts: Sequence[Verdict]) -> str | None:
    """Says which members of a tuple are always right, if some are and some are not."""
    right = [
        name
        for index, name in enumerate(names)
        if all((p := _part(each, index, len(names))) and p.is_right(p.found) for each in verdicts)
    ]
    if not 0 < len(right) < len(names):
        return None
    wrong = [name for name in names if name not in right]
    return f"{joined(right)} {'are' if len(right) > 1 else 'is'} always right; {joined(wrong)} not."
