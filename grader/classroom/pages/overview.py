"""The class page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from markupsafe import Markup
from msgspec.structs import replace

from grader.classroom.decisions import Topic
from grader.classroom.folder import CLASS_PAGE, SIMILAR_PAGE
from grader.classroom.pages import statistics
from grader.classroom.pages.students import similarity_page
from grader.classroom.rows import Row, by_cause
from grader.classroom.summary import Summary
from grader.lab.loaded import LoadedLab
from grader.reports.html import TEMPLATES, render
from grader.reports.wording import STATUS_WORDS, points
from grader.submission.sources import Submission


def write_class_pages(
    summary: Summary, lab: LoadedLab, code_of: Callable[[str], Submission]
) -> None:
    rows = _with_distinct_names(summary.rows)
    summary.out.write(SIMILAR_PAGE, similarity_page(lab, rows, code_of))
    script = (TEMPLATES / "class.js").read_text("utf-8")
    page = render(
        "class.html",
        title=lab.declared.title,
        tasks=[task.name for task in lab.tasks],
        hints={task.name: task.hints for task in lab.tasks},
        rows=rows,
        remarks=_remarks,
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


def _with_distinct_names(rows: Sequence[Row]) -> list[Row]:
    """Namesakes get their ids added."""
    names = Counter(row.name for row in rows)
    return [
        replace(row, name=f"{row.name} ({row.id})") if names[row.name] > 1 else row for row in rows
    ]


def _remarks(row: Row) -> Iterable[str]:
    """For the last column of the table, which the search box also reads."""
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
