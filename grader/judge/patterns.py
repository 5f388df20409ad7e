"""How a wrong result relates to the right one. Each statement is tested on every case."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from grader.judge.distortions import ZERO, Distortion, Part, of_shape, of_values
from grader.judge.notation import Notation, place
from grader.judge.shapes import Path, as_numbers, split
from grader.judge.verdicts import Verdict
from grader.judge.wording import joined
from grader.lab.loaded import LoadedTask, is_real_array

MAX_ORDERS = 24


class Pattern(NamedTuple):
    name: str
    hint: str
    fits: Callable[[Verdict], bool]


def candidates(
    task: LoadedTask, parameters: Sequence[str], public: Sequence[Verdict], notation: Notation
) -> Iterator[Pattern]:
    """In the order in which they should be believed. Only public cases shape one."""
    if any(verdict.case.frozen.is_form_only for verdict in public):
        return
    if task.is_plain_function:
        nothing = "The function returns None in every public case."
        yield Pattern("no_result", nothing, lambda verdict: verdict.value is None)
        yield from _about_the_tuple(task.parts)
    yield from _about_the_first_wrong_place(task, parameters, public, notation)


def _about_the_tuple(names: Sequence[str]) -> Iterator[Pattern]:
    count = len(names)
    due = f"Return ({', '.join(names)})." if count > 1 else "Return it alone."
    for order in itertools.islice(itertools.permutations(range(count)), 1, MAX_ORDERS):
        yours = ", ".join(names[index] for index in order)
        hint = f"The values are right, but in the order ({yours}). {due}"
        yield Pattern("swapped_results", hint, partial(_holds, order, count))
    for fewer in range(1, count):
        hint = f"What you return is right, but lacks {joined(names[fewer:])}. {due}"
        yield Pattern("result_incomplete", hint, partial(_holds, range(fewer), fewer))
    hint = f"The result is right, but one more value is returned after it. {due}"
    yield Pattern("result_too_long", hint, partial(_holds, range(count), count + 1))


def _holds(order: Sequence[int], count: int, verdict: Verdict) -> bool:
    """Whether `count` values came back, which begin with the right parts in this order."""
    parts = (_part(verdict, position, count, index) for position, index in enumerate(order))
    return all(part and part.is_right(part.found) for part in parts)


def _about_the_first_wrong_place(
    task: LoadedTask, parameters: Sequence[str], public: Sequence[Verdict], notation: Notation
) -> Iterator[Pattern]:
    count = len(task.parts)
    path = min((each.mismatch.path for each in public if each.mismatch), key=lambda path: path[0])
    samples = [part for each in public if each.mismatch and (part := _part_at(each, path, count))]
    name = place(task.parts, path, notation) if count > 1 or path[1:] or task.is_variable else None
    always = f"In every public case, {name or 'the result'}"
    sometimes = f"In every public case that fails, {name or 'the result'}"

    def explains(distortion: Distortion, verdict: Verdict) -> bool:
        part = _part_at(verdict, path, count)
        try:
            return part is not None and bool(distortion.explains(part))
        except ValueError, LookupError, TypeError, ArithmeticError:
            return False

    def is_none(verdict: Verdict) -> bool:
        return (split(verdict.value, count) or [verdict.value] * count)[path[0]] is None

    # One number can equal another by many accidents.
    samples = samples if len(public) > 1 or any(part.found.size > 2 for part in samples) else []
    if samples:
        for each in (*of_shape(samples[0]), *of_values(parameters, samples)):
            yield Pattern(each.name, f"{always} {each.hint}", partial(explains, each))
        # A shape that fits is no coincidence even in a few cases, as a factor or a rounding can be.
        for each in (*of_shape(samples[0]), ZERO):
            fits = partial(_passes_or, partial(explains, each))
            yield Pattern(each.name, f"{sometimes} {each.hint}", fits)
    if task.is_plain_function and not path[1:]:
        yield Pattern("no_result", f"{sometimes} is None.", partial(_passes_or, is_none))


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
    return f"{joined(right)} {'are' if len(right) > 1 else 'is'} right in every public case."
