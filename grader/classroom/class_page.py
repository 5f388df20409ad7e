"""The staff's pages: the class page, each student's code, and similar submissions."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup, escape
from msgspec.structs import replace

from grader.classroom import statistics
from grader.classroom.class_page_table import Table
from grader.classroom.rows import Row
from grader.classroom.similarity_page import parts_of, store_code, write_similarity_page
from grader.classroom.similarity_sketch import sketch
from grader.files import write_atomically
from grader.intake.submission import Submission
from grader.lab.loaded import LoadedLab
from grader.reports.html import TEMPLATES, render
from grader.results import Result

MAX_NUMBERED_LINES = 5000
"""Of one file. A browser takes long to number more, so the rest is plain text."""


def student_pages(out: Path, id: str, name: str, result: Result, submission: Submission) -> bytes:
    """Write the staff's page of one student's code, and return the code's sketch."""
    sources = list(submission.sources.values())
    page = render(
        "code.html",
        id=id,
        name=name,
        result=result,
        hidden=[task for task in result.tasks if task.staff and task.staff.hidden_failure],
        listings=[(part.path, *_listing(part.text)) for part in parts_of(sources)],
        unreadable=submission.unreadable,
    )
    write_atomically(out / "students" / id / "code.html", page)
    store_code(out, id, sources)
    return sketch(sources).tobytes()


def _listing(text: str) -> tuple[Markup, str]:
    """List items for the numbered lines, and the text after them."""
    lines = text.rstrip("\n").split("\n", MAX_NUMBERED_LINES)
    numbered = str(escape("\n".join(lines[:MAX_NUMBERED_LINES])))
    return Markup("<li>" + numbered.replace("\n", "<li>")), "".join(lines[MAX_NUMBERED_LINES:])


def write_class_page(
    out: Path,
    lab: LoadedLab,
    rows: Sequence[Row],
    *,
    absent: Sequence[str] = (),
    changes: Sequence[str] = (),
) -> None:
    """`absent` handed in nothing; `changes` are sentences on whose score moved."""
    rows = _told_apart(rows)
    write_similarity_page(out, lab, rows)
    script = (TEMPLATES / "class.js").read_text("utf-8")
    table = Table(rows, len(lab.tasks))
    page = render(
        "class.html",
        title=lab.declared.title,
        tasks=[task.name for task in lab.tasks],
        hints={task.name: task.hints for task in lab.tasks},
        rows=rows,
        table=table.body(),
        links=table.links,
        absent=absent,
        changes=changes,
        decisions=statistics.decisions(rows),
        distribution=statistics.distribution(rows),
        pass_rates=statistics.pass_rates(rows),
        mistakes=statistics.common_mistakes(rows),
        unexplained=statistics.unexplained_answers(rows),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_atomically(out / "index.html", page)


def _told_apart(rows: Sequence[Row]) -> list[Row]:
    """Namesakes get their ids added."""
    names = Counter(row.name for row in rows)
    return [
        replace(row, name=f"{row.name} ({row.id})") if names[row.name] > 1 else row for row in rows
    ]
