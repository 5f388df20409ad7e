"""The failing case that a report shows, written so that the student can run it again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.judge.comparing import are_truth_values, errors
from grader.judge.notation import MAX_WHOLE, Notation, place, size_of
from grader.judge.runs import Raised, Run
from grader.judge.shapes import Mismatch, as_numbers, in_shape
from grader.judge.verdicts import Verdict
from grader.judge.wording import named_arguments, split_keywords
from grader.lab.loaded import LoadedCase, LoadedTask
from grader.results import Comparison, Failure
from grader.values.kinds import SourceFunction, shortened
from grader.values.thawing import thaw

MAX_SIDE_LETTERS = 4000


def case_to_show(run: Run, verdicts: Sequence[Verdict]) -> int:
    """The smallest of the cases that fail as the first failing one does."""
    if run.stopped_at is not None:
        return run.stopped_at

    def manner(verdict: Verdict) -> object:
        is_raised = isinstance(verdict.value, Raised)
        return verdict.value.frames if is_raised else verdict.mismatch and verdict.mismatch.kind

    first = manner(next(verdict for verdict in verdicts if verdict.mismatch))
    alike = [
        index for index, each in enumerate(verdicts) if each.mismatch and manner(each) == first
    ]
    return min(alike, key=lambda index: size_of(verdicts[index].case.arguments))


def plain_arguments(parameters: Sequence[str], case: LoadedCase) -> dict[str, Any]:
    """By name, with tables, sparse matrices and tensors as the plain values that describe them."""
    plain = named_arguments(parameters, thaw(case.frozen.arguments))
    given = named_arguments(parameters, case.arguments)
    return {
        name: given[name] if isinstance(given[name], np.ndarray) else value
        for name, value in plain.items()
    }


def call_of(
    task: LoadedTask, parameters: Sequence[str], case: LoadedCase, notation: Notation
) -> str:
    positional, keywords = split_keywords(case.arguments)
    names = parameters[: len(positional)]
    if driver := task.declared.run:
        return notation.call(driver.__name__, ["code", *names], keywords, task.parts)
    return "" if task.is_variable else notation.call(task.name, names, keywords, task.parts)


def failure_of(
    task: LoadedTask,
    parameters: Sequence[str],
    run: Run,
    verdicts: Sequence[Verdict],
    notation: Notation,
    index: int | None = None,
) -> Failure:
    index = case_to_show(run, verdicts) if index is None else index
    case, value, mismatch = verdicts[index].case, verdicts[index].value, verdicts[index].mismatch
    assert mismatch is not None
    arguments = plain_arguments(parameters, case)
    functions = [each.source for each in arguments.values() if isinstance(each, SourceFunction)]
    sources = [task.public.frozen.driver, *functions] if notation.runs_lab_code else []
    is_compared = not (case.frozen.is_form_only or task.declared.check or task.declared.objective)
    return Failure(
        problem=mismatch.problem,
        call=call_of(task, parameters, case, notation),
        arguments={
            name: notation.literal(each) + notation.statement_end
            for name, each in arguments.items()
        },
        traceback=value.frames if isinstance(value, Raised) else (),
        output=shortened(run.outputs.get(index, "")),
        case=index,
        is_shortened=any(size_of(each) > MAX_WHOLE for each in arguments.values()),
        lab_code="\n\n".join(filter(None, dict.fromkeys(sources))),
        comparison=_comparison(task, mismatch, notation) if is_compared else None,
    )


def _comparison(task: LoadedTask, mismatch: Mismatch, notation: Notation) -> Comparison | None:
    if mismatch.sides is None:
        return None
    returned, expected = mismatch.sides
    if mismatch.kind == "values" and max(size_of(returned), size_of(expected)) == 1:
        return None  # the problem's sentence has both
    digits = 12 if _is_near(returned, expected) else 6
    yours, right = (
        notation.literal(each, digits)[:MAX_SIDE_LETTERS]
        for each in (returned, _in_the_form_of(returned, expected))
    )
    return Comparison(place(task.parts, mismatch.path, notation), yours, right)


def _is_near(returned: Any, expected: Any) -> bool:
    """Whether six digits could hide the difference."""
    found = as_numbers(returned, may_be_complex=True)
    if found is None or not isinstance(expected, np.ndarray) or found.size != expected.size:
        return False
    with np.errstate(all="ignore"):
        error = errors(found.reshape(expected.shape), expected).max(initial=0)
    return bool(0 < error <= 1e-4 * np.abs(expected).max(initial=0))


def _in_the_form_of(returned: Any, expected: Any) -> Any:
    """A fixture has an array where the reference had numbers in any container. Each is accepted."""
    found = as_numbers(returned, may_be_complex=True)
    if found is None or not isinstance(expected, np.ndarray):
        return expected
    if are_truth_values(returned, expected):
        expected = expected.astype(bool)
    if (alike := in_shape(expected, found.shape)) is not None:
        expected = alike
    return _in_containers_of(returned, expected)


def _in_containers_of(returned: Any, expected: Any) -> Any:
    if not isinstance(returned, list | tuple) or not expected.ndim:
        return expected
    model = returned[0] if returned else []
    kind = tuple if isinstance(returned, tuple) else list
    return kind(_in_containers_of(model, row) for row in expected)
