"""The rows of the class page's table. A template is too slow for thousands of them."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from urllib.parse import quote

from markupsafe import Markup

from grader.classroom.decisions import Topic
from grader.classroom.rows import Row
from grader.reports.wording import STATUS_WORDS, points
from grader.results import Status


class Table:
    def __init__(self, rows: Sequence[Row], tasks: int) -> None:
        self._rows = rows
        self._no_tasks = '<td class="task">' * tasks
        self._links = {
            row.id: f'<a href="feedback/{quote(row.id)}.html">{escape(row.name)}</a>'
            for row in rows
        }

    def links(self, rows: Iterable[Row]) -> Markup:
        """To these students' reports. A name may hold a comma, so dots part them."""
        return Markup(" · ".join([self._links[row.id] for row in rows]))

    def body(self) -> Markup:
        return Markup("\n".join(map(self._line, self._rows)))

    def _line(self, row: Row) -> str:
        tasks = "".join([_task_cell(task.status, task.score) for task in row.tasks])
        return (
            f'<tr data-id="{escape(row.id)}"><td>{self._links[row.id]}'
            f'<td class="number">{"–" if row.score is None else points(row.score)}'
            f"{tasks or self._no_tasks}"
            f'<td><a href="students/{quote(row.id)}/code.html">code</a>'
            f"<td>{escape(', '.join(_remarks(row)))}"
        )


@cache
def _task_cell(status: Status, score: float) -> str:
    return f'<td class="number task {status}" title="{STATUS_WORDS[status]}">{points(score)}'


def _remarks(row: Row) -> Iterable[str]:
    remarks = ["not graded"] if row.score is None else []
    if any(decision.topic is Topic.ZERO_RULE for decision in row.decisions):
        remarks.append(f"zero-point rule (earned {points(row.earned)})")
    if row.is_adjusted:
        remarks.append("adjusted")
    remarks += [each.text for each in row.decisions if each.topic is Topic.PLATFORM]
    for task in row.tasks:
        if task.mistake:
            remarks.append(task.mistake.replace("_", " "))
        elif task.status == "timeout":
            remarks.append(STATUS_WORDS["timeout"])
    return dict.fromkeys(remarks)
