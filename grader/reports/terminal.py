"""A result on one screen."""

import shutil
import textwrap
from collections.abc import Iterator

from click import style

from grader.reports.feedback import Feedback, TaskFeedback, feedback_for
from grader.reports.wording import inert
from grader.results import Result

COLORS = {"passed": "green", "blocked": "yellow", "missing": "yellow"}
MAX_NOTES = 3


def summary(result: Result) -> str:
    return "\n".join(_lines(feedback_for(result)))


def _width() -> int:
    return max(60, min(shutil.get_terminal_size((100, 24)).columns, 120)) - 1


def _wrapped(text: str, indent: str = "", lines: int = 4) -> str:
    return textwrap.fill(
        inert(text), _width(), initial_indent=indent, subsequent_indent=indent, max_lines=lines
    )


def _lines(feedback: Feedback) -> Iterator[str]:
    yield _headline(feedback)
    yield from (style(_wrapped(line), fg="yellow") for line in feedback.why_ungraded)
    if feedback.zero_rule:
        yield style(_wrapped(feedback.zero_rule), fg="red")
    yield from (_wrapped(message, "  ", 2) for message, _ in feedback.violations[:MAX_NOTES])
    first = next(iter(feedback.to_fix), None)
    if first:
        yield _wrapped(f"{first.name}: {first.advice}")
        yield from map(_wrapped, filter(None, [first.waiting]))
    yield from (style(_wrapped(line, lines=2), dim=True) for line in feedback.adjustments)
    if feedback.tasks:
        yield ""
        name_width = max(len(task.name) for task in feedback.tasks)
        yield from (_row(task, name_width, has_advice=task is not first) for task in feedback.tasks)
    if first and (details := list(_details(first, feedback.language))):
        yield ""
        yield from details
    if sum(task.status not in ("missing", "blocked") for task in feedback.to_fix) > 1:
        more = "The next task is explained once this one passes. --html FILE shows all."
        yield style(more, dim=True)
    for note in feedback.notes[:MAX_NOTES]:
        yield style(_wrapped(f"Note: {note}", lines=2), dim=True)


def _details(task: TaskFeedback, language: str) -> Iterator[str]:
    for line in task.details(is_brief=True):
        if line.kind == "values":
            code = _pasteable(inert(line.text), " ..." if language == "matlab" else "")
            yield style(code, fg="cyan")
        elif line.kind != "prose":
            yield style(f"  {inert(line.text)}"[: _width()], bold=line.kind == "marked" or None)
        elif line.text not in (task.advice, task.waiting):
            yield _wrapped(line.text, lines=3)


def _pasteable(code: str, continuation: str) -> str:
    """A line with text in it is left to the terminal, since a break would change the text."""
    if "'" in code or '"' in code:
        return code
    room = _width() - len(continuation)
    pieces = textwrap.wrap(
        code, room, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return f"{continuation}\n".join(pieces)


def _headline(feedback: Feedback) -> str:
    grade = " / ".join(filter(None, (feedback.grade, feedback.maximum)))
    scope = " on the public cases" if feedback.is_public_only and feedback.maximum else ""
    title = inert(f"{feedback.title}, {feedback.submission}")[: _width() - len(grade + scope) - 2]
    return f"{title}: {style(grade, bold=True, fg='green' if feedback.praise else None)}{scope}"


def _row(task: TaskFeedback, name_width: int, *, has_advice: bool) -> str:
    word = f"{task.status_word:8}"
    rest = f" {inert(task.name):{name_width}} {task.points:>8}"
    room = _width() - len(word + rest) - 4
    has_room = has_advice and room > 12
    advice = textwrap.shorten(inert(task.advice), room, placeholder="...") if has_room else ""
    return f"  {style(word, fg=COLORS.get(task.status, 'red'))}{rest}  {advice}".rstrip()
