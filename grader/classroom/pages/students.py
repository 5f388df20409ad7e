"""The staff's page of one student's code."""

from collections.abc import Sequence

from grader.reports.evidence import evidence_of
from grader.reports.feedback import feedback_for
from grader.reports.html import render
from grader.results import Result
from grader.submission.sources import Source, Submission


def parts_of(sources: Sequence[Source]) -> list[Source]:
    """Files, and for a notebook its cells: lines are numbered within these, as in reports."""
    parts = []
    for source in sources:
        lines = source.text.split("\n") if source.cells else []
        stops = [start - 1 for start, _ in source.cells[1:]] + [len(lines)]
        parts += [
            Source(f"{source.path}, cell {number}", "\n".join(lines[start - 1 : stop]))
            for (start, number), stop in zip(source.cells, stops, strict=False)
        ] or [source]
    return parts


MAX_NUMBERED_LINES = 5000
"""Of one file. A browser takes long to number more, so the rest is plain text."""


def code_page(
    id: str,
    name: str,
    result: Result,
    submission: Submission,
    template: str = "code.html",
    /,
    **more: object,
) -> str:
    """The review page's template extends the static one."""
    return render(
        template,
        **more,
        id=id,
        name=name,
        feedback=feedback_for(result),
        lost_groups={
            task.name: [(each, evidence_of(each.failure)) for each in task.staff.lost_groups]
            for task in result.tasks
            if task.staff and task.score < task.max_score
        },
        parts=parts_of(list(submission.sources.values())),
        numbered=MAX_NUMBERED_LINES,
        unreadable=submission.unreadable,
    )
