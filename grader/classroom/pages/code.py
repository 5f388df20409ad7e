"""The staff's page of one student's code."""

from markupsafe import Markup, escape

from grader.classroom.pages.similar import parts_of
from grader.intake.submission import Submission
from grader.reports.html import render
from grader.results import Result

MAX_NUMBERED_LINES = 5000
"""Of one file. A browser takes long to number more, so the rest is plain text."""


def code_page(id: str, name: str, result: Result, submission: Submission) -> str:
    sources = list(submission.sources.values())
    return render(
        "code.html",
        id=id,
        name=name,
        result=result,
        hidden=[task for task in result.tasks if task.staff and task.staff.hidden_failure],
        listings=[(part.path, *_listing(part.text)) for part in parts_of(sources)],
        unreadable=submission.unreadable,
    )


def _listing(text: str) -> tuple[Markup, str]:
    """List items for the numbered lines, and the text after them."""
    lines = text.rstrip("\n").split("\n", MAX_NUMBERED_LINES)
    numbered = str(escape("\n".join(lines[:MAX_NUMBERED_LINES])))
    return Markup("<li>" + numbered.replace("\n", "<li>")), "".join(lines[MAX_NUMBERED_LINES:])
