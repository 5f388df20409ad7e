"""The class page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence

from markupsafe import Markup
from msgspec.structs import replace

from grader.classroom.decisions import by_cause
from grader.classroom.folder import CLASS_PAGE, SIMILAR_PAGE
from grader.classroom.pages import statistics
from grader.classroom.pages.similar import similarity_page
from grader.classroom.pages.table import Table
from grader.classroom.rows import Row
from grader.classroom.summary import Summary
from grader.intake.submission import Submission
from grader.lab.loaded import LoadedLab
from grader.reports.html import TEMPLATES, render


def write_class_pages(
    summary: Summary, lab: LoadedLab, code_of: Callable[[str], Submission]
) -> None:
    rows = _told_apart(summary.rows)
    summary.out.write(SIMILAR_PAGE, similarity_page(lab, rows, code_of))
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
        summary=summary,
        causes=by_cause(rows),
        distribution=statistics.distribution(rows),
        pass_rates=statistics.pass_rates(rows),
        mistakes=statistics.common_mistakes(rows),
        unexplained=statistics.unexplained_answers(rows),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    summary.out.write(CLASS_PAGE, page)


def _told_apart(rows: Sequence[Row]) -> list[Row]:
    """Namesakes get their ids added."""
    names = Counter(row.name for row in rows)
    return [
        replace(row, name=f"{row.name} ({row.id})") if names[row.name] > 1 else row for row in rows
    ]
