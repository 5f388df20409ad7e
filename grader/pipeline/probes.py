"""A few more calls of a wrong function, which show what its cases alone cannot.

They run in a fresh worker, on public inputs, after the points are settled. So they change no
score, and what they show holds nothing of a hidden case.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.backends.session import CannotGradeError
from grader.judge.runs import Raised
from grader.judge.scoring import Attempt
from grader.judge.wording import joined, named_arguments, split_keywords
from grader.lab.loaded import Calls, CaseSet, LoadedCase, LoadedTask
from grader.pipeline.tasks import TaskRunner
from grader.results import TaskResult
from grader.values.freezing import freeze
from grader.values.kinds import Keywords

MAX_SECONDS = 2
AFTER_OTHER_CALLS = "depends_on_earlier_calls"
AFTER_OTHER_CALLS_HINT = (
    "This call is right when it is the first one, but wrong after other calls. Something is kept "
    "from one call to the next."
)


def probed(runner: TaskRunner, result: TaskResult) -> TaskResult:
    """The session must have been restarted. Only an unexplained wrong result is worth a worker."""
    attempt = runner.attempts[result.name]
    task, public = attempt.task, attempt.phases[0]
    if (
        result.failure is None
        or result.failure.case is None
        or result.mistake
        or result.regraded_with
        or result.status != "wrong"
        or task.is_variable
    ):
        return result
    with contextlib.suppress(CannotGradeError):
        if _is_right_alone(runner, task, public.shown.case):
            hint = AFTER_OTHER_CALLS_HINT
            return replace(result, mistake=AFTER_OTHER_CALLS, hint=hint, pattern=None)
        has_values = public.shown.parts is not None
        if has_values and (unused := _without_effect(runner, task, public.shown.case)):
            names = joined(unused, "or")
            seen = f"Changing {names} did not change the result in any public case."
            return replace(result, pattern=" ".join(filter(None, [seen, result.pattern])))
    return result


def _is_right_alone(runner: TaskRunner, task: LoadedTask, case: LoadedCase) -> bool:
    alone = Attempt(task, [])
    frozen = replace(task.public.frozen, cases=[case.frozen])
    runner.add_phase(alone, CaseSet(frozen, task.public.calls.data))
    return not alone.failed_groups()


def _without_effect(runner: TaskRunner, task: LoadedTask, shown: LoadedCase) -> list[str]:
    """The arguments that can be changed without any change in the result."""
    parameters = task.parameters(runner.interface)

    def has_no_effect(name: str, cases: Sequence[LoadedCase]) -> bool:
        groups = [list(_with_other_values(parameters, case, name)) for case in cases]
        calls = [freeze(arguments) for group in groups for arguments in group]
        if len(calls) == len(cases):
            return False
        seconds = min(task.declared.seconds, MAX_SECONDS)
        run = runner.session.run(task.name, Calls(calls, len(task.parts), data), seconds)
        if run.stopped_at is not None:
            raise TimeoutError
        results = (each if isinstance(each, Raised) else freeze(each) for each in run.results)
        outcomes = [[next(results) for _ in group] for group in groups]
        return all(other == first for first, *others in outcomes for other in others)

    data, unused = task.public.calls.data, []
    with contextlib.suppress(TimeoutError):  # one time limit is spent, not one an argument
        for name, value in named_arguments(parameters, shown.arguments).items():
            # A driver's arrays often just set the scene, and rightly have no effect.
            if not (task.is_plain_function or isinstance(value, int | float)):
                continue
            if has_no_effect(name, [shown]) and has_no_effect(name, task.public.cases):
                unused.append(name)
    return unused


def _with_other_values(
    parameters: Sequence[str], case: LoadedCase, name: str
) -> Iterator[list[Any]]:
    """The case's own arguments, and then the same with other values for one of them."""
    yield case.arguments
    positional, keywords = split_keywords(case.arguments)
    for other in _other_values(named_arguments(parameters, case.arguments).get(name)):
        changed = [
            other if each == name else v for each, v in zip(parameters, positional, strict=False)
        ]
        named = {key: other if key == name else value for key, value in keywords.items()}
        yield [*changed, Keywords(named)] if keywords else changed


def _other_values(value: Any) -> list[Any]:
    """Of the same kind, and far enough off to reach a limit, a tolerance or a sign."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value // 2, 1]
    if isinstance(value, float):
        return [3 * value + 0.5, value / 2, 1000 * value]
    if isinstance(value, np.ndarray) and value.size and value.dtype.kind in "fc":
        ramp = np.linspace(0.1, 1, value.size).reshape(value.shape) * (abs(value).max() or 1)
        return [each.astype(value.dtype) for each in (value + ramp, -value)]
    if isinstance(value, np.ndarray) and value.size:  # labels and positions keep their range
        return [np.roll(value, 1), np.flip(value), np.zeros_like(value)]
    if isinstance(value, list) and value:
        return [value[::-1], value[:1], value[1:] + value[-1:] * 2]
    return []
