"""The class page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from msgspec.structs import replace

from grader.classroom.folder import CLASS_PAGE
from grader.classroom.pages import statistics
from grader.classroom.pages.similar import write_similarity_page
from grader.classroom.pages.table import Table
from grader.classroom.rows import Row
from grader.files import write_atomically
from grader.lab.loaded import LoadedLab
from grader.reports.html import TEMPLATES, render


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
    write_atomically(out / CLASS_PAGE, page)


def _told_apart(rows: Sequence[Row]) -> list[Row]:
    """Namesakes get their ids added."""
    names = Counter(row.name for row in rows)
    return [
        replace(row, name=f"{row.name} ({row.id})") if names[row.name] > 1 else row for row in rows
    ]
