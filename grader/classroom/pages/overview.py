"""The class page, and the statistics that it shows."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from grader.classroom.decisions import Topic
from grader.classroom.folder import CLASS_PAGE
from grader.classroom.intake import LabFacts
from grader.classroom.pages.similar import write_similar_page
from grader.classroom.platforms.sheets import unaccented
from grader.classroom.rows import Row, TaskRow, by_cause
from grader.classroom.summary import Summary
from grader.lab.loaded import LoadedLab
from grader.reports.html import TEMPLATES, render_in_pieces
from grader.reports.wording import STATUS_WORDS, points
from grader.results import Status
from grader.submission.sources import Submission

REMARKED = (
    *(Topic.UNMATCHED, Topic.DRAFT, Topic.LATENESS, Topic.PLATFORM),
    *(Topic.DISPUTED_MARK, Topic.CHANGED_ANSWER),
)
"""The decisions that the table's remarks repeat."""


def write_class_pages(
    summary: Summary, lab: LoadedLab, facts: LabFacts, code_of: Callable[[str], Submission]
) -> None:
    rows = _with_distinct_names(summary.rows)
    write_similar_page(summary, lab, rows, code_of)
    summary.out.write_pieces(CLASS_PAGE, class_page(summary, facts))


def class_page(
    summary: Summary, lab: LabFacts, template: str = "class.html", **more: object
) -> Iterator[str]:
    """The review page's template extends the static one."""
    rows = _with_distinct_names(summary.rows)
    script = (TEMPLATES / "class.js").read_text("utf-8")
    return render_in_pieces(
        template,
        **more,
        title=lab.title,
        tasks=[name for name in lab.points if name not in summary.dropped],
        hints=lab.hints,
        has_questions=bool(lab.questions),
        rows=sorted(rows, key=lambda row: (unaccented(row.name), row.name)),
        remarks=_remarks,
        summary=summary,
        causes=by_cause(rows),
        distribution=distribution(rows),
        pass_rates=pass_rates(rows),
        mistakes=common_mistakes(rows),
        unexplained=unexplained_answers(rows),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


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
    remarks += row.adjustments
    remarks += [each.text for each in row.decisions if each.topic in REMARKED]
    for task in row.tasks:
        if task.mistake:
            remarks.append(task.mistake.replace("_", " "))
        elif task.status == "timeout":
            remarks.append(STATUS_WORDS["timeout"])
    return dict.fromkeys(remarks)


class Bin(NamedTuple):
    low: float
    high: float
    students: int


class Distribution(NamedTuple):
    graded: int
    mean: float
    median: float
    bins: list[Bin]
    """Each holds its lower end. The last is full marks alone."""


class PassRate(NamedTuple):
    task: str
    statuses: Counter[Status]

    @property
    def share(self) -> float:
        return self.statuses["passed"] / self.statuses.total()


class Group(NamedTuple):
    """Students whose answers to a task have the same fault. `example` is the first one's."""

    example: TaskRow
    rows: list[Row]


def distribution(rows: Sequence[Row]) -> Distribution | None:
    """Of those who have a grade: a result that waits for review is not a zero."""
    scores = sorted(row.score for row in rows if row.score is not None)
    if not scores:
        return None
    top = max(row.max_score for row in rows)
    steps = int(top) if top in range(5, 13) else 10
    counts = Counter(max(0, min(int(round(score * steps / top, 9)), steps)) for score in scores)
    bins = [
        Bin(top * n / steps, top * min(n + 1, steps) / steps, counts[n]) for n in range(steps + 1)
    ]
    middle = len(scores) // 2
    median = (scores[middle] + scores[~middle]) / 2
    return Distribution(len(scores), sum(scores) / len(scores), median, bins)


def pass_rates(rows: Sequence[Row]) -> list[PassRate]:
    """Among those whose code was run."""
    statuses: dict[str, Counter[Status]] = defaultdict(Counter)
    for (name, status), n in Counter((t.name, t.status) for row in rows for t in row.tasks).items():
        statuses[name][status] = n
    return [PassRate(*each) for each in statuses.items()]


def common_mistakes(rows: Sequence[Row]) -> list[Group]:
    return _groups(rows, lambda task: task.mistake)


def unexplained_answers(rows: Sequence[Row]) -> list[Group]:
    """Wrong answers that several students give, and that no hint explains."""
    groups = _groups(rows, lambda task: None if task.mistake else task.fingerprint)
    return [group for group in groups if len(group.rows) > 1]


def _groups(rows: Sequence[Row], fault: Callable[[TaskRow], str | None]) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for row in rows:
        for task in row.tasks:
            if task.status != "passed" and (kind := fault(task)):
                groups.setdefault((task.name, kind), Group(task, [])).rows.append(row)
    return sorted(groups.values(), key=lambda group: -len(group.rows))
