"""Decisions on a result's tasks: another version of the code, a dropped task, points on appeal."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from msgspec.structs import replace

from grader.reports.wording import exact, points
from grader.results import Adjustment, Result, TaskResult


def with_version(result: Result, number: int | None, notes: list[Adjustment]) -> Result:
    """For a submission with several versions of a function: the result of the chosen one."""
    if number is None or number > len(result.versions):
        return result
    chosen = result.versions[number - 1]
    notes.append(Adjustment("version", f"Of several versions, {chosen.places} was graded."))
    result = replace(result, outcome="graded", hold=None, reason=None, violations=chosen.violations)
    if number > 1:  # these are of the first version
        result = replace(result, plots=(), notes=())
    return _with_tasks(result, chosen.tasks)


def without_tasks(result: Result, dropped: Mapping[str, float], notes: list[Adjustment]) -> Result:
    if not dropped:
        return result
    for name in dropped:
        text = f"{name} was dropped for the whole class, so it is left out of the maximum too."
        notes.append(Adjustment("drop", text))
    return replace(
        _with_tasks(result, [task for task in result.tasks if task.name not in dropped]),
        max_score=float(exact(result.max_score) - sum(map(exact, dropped.values()))),
        plots=tuple(plot for plot in result.plots if plot.task not in dropped),
    )


def with_task_points(
    result: Result, given: Mapping[str, Fraction], notes: list[Adjustment]
) -> Result:
    if not given:
        return result
    tasks = []
    for task in result.tasks:
        if task.name in given:
            earned, task = task.score, replace(task, score=float(given[task.name]))
            share = f"{points(task.score)} / {points(task.max_score)}"
            text = f"The instructor set {task.name} to {share}, where it earned {points(earned)}."
            notes.append(Adjustment("task", text))
        tasks.append(task)
    return _with_tasks(result, tasks)


def _with_tasks(result: Result, tasks: Sequence[TaskResult]) -> Result:
    earned = sum(exact(task.score) for task in tasks)
    return replace(result, tasks=tuple(tasks), earned=float(earned))
