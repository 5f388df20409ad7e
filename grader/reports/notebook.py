"""A result under a notebook's cell: compact, and in the notebook's own fonts and colours."""

from collections.abc import Sequence

from grader.reports.feedback import feedback_for
from grader.reports.html import render
from grader.results import Result


def compact_report(result: Result) -> str:
    return render("notebook.html", feedback=feedback_for(result), zip=None)


def packed_report(
    result: Result, link: str, files: str, left_out: str, warnings: Sequence[str]
) -> str:
    """`link` is the zip's path from the notebook's folder."""
    packed = {"link": link, "files": files, "left_out": left_out, "warnings": warnings}
    return render("notebook.html", feedback=feedback_for(result), zip=packed)


def figures_frame(result: Result) -> str:
    """In a frame, since the figures' styles would change the notebook around them."""
    return render("notebook_figures.html", feedback=feedback_for(result))
