"""The staff's pages: the class page, each student's code, and similar submissions."""

from collections.abc import Sequence
from pathlib import Path

from grader.classroom.rows import Row
from grader.files import write_atomically
from grader.intake.submission import Submission
from grader.lab.loaded import LoadedLab
from grader.reports.html import render
from grader.results import Result


def student_pages(out: Path, id: str, name: str, result: Result, submission: Submission) -> bytes:
    """Write the staff's page of one student's code, and return the code's sketch."""
    page = render("code.html", name=name, sources=submission.sources.values())
    write_atomically(out / "students" / id / "code.html", page)
    return b""


def write_class_page(
    out: Path,
    lab: LoadedLab,
    rows: Sequence[Row],
    *,
    absent: Sequence[str] = (),
    changes: Sequence[str] = (),
) -> None:
    """`absent` handed in nothing; `changes` are sentences on whose score moved."""
    write_atomically(out / "index.html", render("class.html", rows=rows))
