"""A result on one screen."""

import shutil
import textwrap
from collections.abc import Iterator

from click import style

from grader.reports.wording import (
    OUTCOME_WORDS,
    STATUS_WORDS,
    advice,
    points,
    sentence,
    to_fix,
    zero_rule_line,
)
from grader.results import Failure, Result, TaskResult

COLORS = {"passed": "green", "blocked": "yellow", "missing": "yellow"}
MAX_NOTES = 3


def inert(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def summary(result: Result) -> str:
    return "\n".join(_lines(result))


def _width() -> int:
    return max(60, min(shutil.get_terminal_size((100, 24)).columns, 120)) - 1


def _wrapped(text: str, indent: str = "", lines: int = 4) -> str:
    return textwrap.fill(
        inert(text), _width(), initial_indent=indent, subsequent_indent=indent, max_lines=lines
    )


def _lines(result: Result) -> Iterator[str]:
    yield _headline(result)
    if result.reason:
        yield style(_wrapped(sentence(result.reason)), fg="yellow")
    if result.violations:
        yield style(zero_rule_line(result), fg="red")
        for violation in result.violations[:MAX_NOTES]:
            yield _wrapped(violation.message, "  ", 2)
    failing = to_fix(result)
    if failing:
        yield _wrapped(f"{failing[0].name}: {advice(failing[0])}")
    if result.tasks:
        yield ""
        name_width = max(len(task.name) for task in result.tasks)
        yield from (_row(task, name_width, is_first=[task] == failing[:1]) for task in result.tasks)
    if failing:
        yield from _details(failing[0])
    if len([task for task in failing if task.status not in ("missing", "blocked")]) > 1:
        yield style(
            "The next task is explained once this one passes. --html FILE shows all.", dim=True
        )
    for note in (*result.notes[:MAX_NOTES], *(each.text for each in result.adjustments)):
        yield style(_wrapped(f"Note: {note}", lines=2), dim=True)


def _headline(result: Result) -> str:
    if result.score is None:
        grade = OUTCOME_WORDS[result.outcome]
    else:
        grade = f"{points(result.score)} / {points(result.max_score)}"
    scope = " on the public cases" if result.cases == "public" and result.score is not None else ""
    color = "green" if result.full_marks else None
    title = inert(f"{result.title or result.lab}, {result.submission}")
    title = title[: _width() - len(grade + scope) - 2]
    return f"{title}: {style(grade, bold=True, fg=color)}{scope}"


def _row(task: TaskResult, name_width: int, *, is_first: bool) -> str:
    word = f"{STATUS_WORDS[task.status]:8}"
    rest = f" {inert(task.name):{name_width}} {points(task.score):>4} / {points(task.max_score)}"
    room = _width() - len(word + rest) - 4
    remark = "" if is_first else inert(advice(task))
    remark = textwrap.shorten(remark, room, placeholder="...") if room > 12 else ""
    return f"  {style(word, fg=COLORS.get(task.status, 'red'))}{rest}  {remark}".rstrip()


def _details(task: TaskResult) -> Iterator[str]:
    failure = task.first_failure
    if failure and failure.call:
        yield ""
        lines = [line for line in failure_lines(failure, frames=2) if line != advice(task)]
        yield from (_wrapped(line, "  ", 2) for line in lines)
    for remark in (task.pattern, task.hint and task.note):
        if remark:
            yield _wrapped(remark, "  ", 2)


def failure_lines(failure: Failure, *, frames: int = 8) -> Iterator[str]:
    if failure.call:
        yield failure.call
    yield from (f"{frame.place}: {frame.code}" for frame in failure.traceback[-frames:])
    yield sentence(failure.problem)
