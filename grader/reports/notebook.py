"""A result under a notebook's cell: compact, and in the notebook's own fonts and colours."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from grader.reports.evidence import Line
from grader.reports.feedback import TaskFeedback, feedback_for
from grader.reports.html import render
from grader.results import Result


class ZipFacts(NamedTuple):
    link: str
    """The zip's path from the notebook's folder."""
    files: str
    left_out: str
    warnings: Sequence[str]


def compact_report(result: Result, packed: ZipFacts | None = None) -> str:
    feedback = feedback_for(result)
    return render("notebook.html", feedback=feedback, zip=packed, paragraphs=_paragraphs)


def _paragraphs(task: TaskFeedback) -> list[tuple[str, list[Line]]]:
    """The runs of prose, of code and of values. The advice to run a command is for a terminal."""
    lines = task._replace(rerun=None).details(is_brief=True)
    runs = groupby(lines, lambda line: "code" if line.kind == "marked" else line.kind)
    return [(kind, list(run)) for kind, run in runs]


def figures_frame(result: Result) -> str:
    """In a frame, since the page's styles would change the notebook around it."""
    page = render("figures.html", feedback=feedback_for(result))
    return render("frame.html", page=page, figures=len(result.plots))
