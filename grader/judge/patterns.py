"""Mistakes that look alike in every lab. Each guess is tested against every case."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from grader.judge import distortions
from grader.judge.comparing import as_numbers, split
from grader.judge.distortions import Distortion, Part
from grader.judge.verdicts import Verdict
from grader.judge.wording import joined

MAX_ORDERS = 24


class Guess(NamedTuple):
    name: str
    hint: str
    fits: Callable[[Verdict], bool]


def guesses(
    names: Sequence[str], parameters: Sequence[str], public: Sequence[Verdict]
) -> Iterator[Guess]:
    """In the order in which they should be believed. Only public cases shape a guess."""
    nothing = "The function returns None: it has no return statement, or never reaches it."
    yield Guess("missing_return", nothing, lambda verdict: verdict.value is None)
    yield from _about_the_tuple(names)
    yield from _about_the_first_wrong_part(names, parameters, public)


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
    parts = (_part(verdict, place, count, index) for place, index in enumerate(order))
    return all(part and part.is_right(part.found) for part in parts)


def _about_the_first_wrong_part(
    names: Sequence[str], parameters: Sequence[str], public: Sequence[Verdict]
) -> Iterator[Guess]:
    count = len(names)
    index = min(verdict.mismatch.part for verdict in public if verdict.mismatch)
    samples = [p for each in public if each.mismatch and (p := _part(each, index, count, index))]
    always = names[index] if count > 1 else "The result"
    sometimes = f"In the failing cases, {names[index] if count > 1 else 'the result'}"

    def explains(distortion: Distortion, verdict: Verdict) -> bool:
        part = _part(verdict, index, count, index)
        try:
            return part is not None and bool(distortion.explains(part))
        except (ValueError, IndexError, TypeError):
            return False

    def is_none(verdict: Verdict) -> bool:
        return (split(verdict.value, count) or [verdict.value] * count)[index] is None

    if samples:
        for each in (*distortions.of_shape(), *distortions.of_values(parameters, samples)):
            yield Guess(each.name, f"{always} {each.hint}", partial(explains, each))
        # A shape that fits is no coincidence even in a few cases, as a factor or a rounding can be.
        for each in (*distortions.of_shape(), distortions.UNTOUCHED):
            fits = partial(_passes_or, partial(explains, each))
            yield Guess(each.name, f"{sometimes} {each.hint}", fits)
    yield Guess(
        "never_assigned",
        f"{sometimes} is None: a starting value is never replaced, or no return is reached. "
        "Check the condition under which that happens.",
        partial(_passes_or, is_none),
    )


def _passes_or(fits: Callable[[Verdict], bool], verdict: Verdict) -> bool:
    return not verdict.mismatch or fits(verdict)


def _part(verdict: Verdict, place: int, count: int, index: int) -> Part | None:
    """The value at `place` among `count` returned ones, beside the expected part at `index`."""
    parts = split(verdict.value, count)
    found = None if parts is None else as_numbers(parts[place])
    case = verdict.case
    return None if found is None else Part(found, case.expected[index], case.allowed[index], case)


def right_parts(names: Sequence[str], verdicts: Sequence[Verdict]) -> str | None:
    """Says which members of a tuple are always right, if some are and some are not."""
    right = [
        name
        for i, name in enumerate(names)
        if all((p := _part(each, i, len(names), i)) and p.is_right(p.found) for each in verdicts)
    ]
    if not 0 < len(right) < len(names):
        return None
    wrong = [name for name in names if name not in right]
    return f"{joined(right)} {'are' if len(right) > 1 else 'is'} always right; {joined(wrong)} not."
