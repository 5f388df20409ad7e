"""Finding a task that is allowed more error than the tasks which call it can bear."""

from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np

from grader.authoring.lab_source import LabSource
from grader.judge.verdicts import judge
from grader.lab.cases import Mistake
from grader.lab.loaded import LoadedLab, LoadedTask
from grader.values.thawing import thaw

SHARE_OF_ALLOWED = 0.1
"""Of its tolerance, a task's results are off by this much in the trial."""


def contradictions(source: LabSource, lab: LoadedLab) -> Iterator[str]:
    """Runs the reference with one task slightly off, and reports the callers that then fail."""
    solutions, functions = source.public, vars(source.public.reference)
    tasks = [task for task in lab.tasks if task.is_plain_function and task.name in functions]
    for callee in tasks:
        error = SHARE_OF_ALLOWED * _tightest(callee)
        for caller in tasks:
            if callee.name not in caller.needs or not _tightest(caller) < error < np.inf:
                continue
            function = functions[caller.name]
            inexact = _scaled(functions[callee.name], 1 + error)
            with mock.patch.dict(getattr(function, "__globals__", {}), {callee.name: inexact}):
                affected = Mistake(caller.name, function)
                results = [
                    solutions.wrong_result(caller.declared, arguments, affected)
                    for arguments in caller.public.calls.arguments
                ]
            if any(each.mismatch for each in judge(caller, caller.public, thaw(results), None)):
                yield (
                    f"the tolerances of {callee.name} and {caller.name} contradict each other: a "
                    f"{callee.name} that is off by {error:.0e} passes, and makes {caller.name} "
                    "fail; tighten the first or loosen the second in cases.py"
                )


def _tightest(task: LoadedTask) -> float:
    """The smallest error that a case allows, as a share of its result's size."""
    if task.declared.check or task.declared.objective:
        return np.inf
    shares = [
        case.allowed(index).max() / abs(part).max()
        for case in task.public.cases
        if case.is_numeric
        for index, part in enumerate(case.expected)
        if part.any() and (part % 1).any()  # whole numbers are counts, which nobody rounds
    ]
    return float(min(shares, default=np.inf))


def _scaled(function: Callable[..., Any], factor: float) -> Callable[..., Any]:
    def scale(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(scale, value))
        return (
            value * factor
            if np.asarray(value).dtype.kind == "f" and not isinstance(value, list)
            else value
        )

    return lambda *arguments, **keywords: scale(function(*arguments, **keywords))
