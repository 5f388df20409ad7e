"""What the main process keeps of each student: small, so that memory stays flat in a big class."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import force_setattr

from grader.classroom.adjustments.applying import StudentAdjustments
from grader.classroom.decisions import PendingDecision, Topic, pending_decisions
from grader.results import Outcome, Result, Status, TaskResult

ADJUSTMENT_NAMES = {
    "waiver": "rule waived",
    "extension": "extension",
    "attempt": "earlier attempt",
    "version": "version chosen",
    "task": "task set by hand",
    "code": "code set by hand",
    "score": "score set by hand",
}


class TaskRow(Struct, frozen=True, gc=False):
    name: str
    status: Status
    score: float
    max_score: float
    mistake: str | None = None
    fingerprint: str | None = None
    """Equal for equal wrong answers."""
    problem: str | None = None
    """The first thing that is wrong, where no mistake was named."""
    hint: str | None = None
    """What the student is told about the mistake."""


class Row(Struct, frozen=True):
    id: str
    """Names the student's files: `feedback/<id>.html` and `students/<id>/`."""
    name: str
    outcome: Outcome
    score: float | None
    """After rules and adjustments."""
    max_score: float
    earned: float
    tasks: tuple[TaskRow, ...] = ()
    decisions: tuple[PendingDecision, ...] = ()
    adjustments: tuple[str, ...] = ()
    """Each in a word or two."""
    aliases: tuple[str, ...] = ()
    sketch: bytes = b""
    """Hashes of the code's runs of tokens, for finding similar submissions."""

    def __post_init__(self) -> None:
        """Most students' rows for a task are equal, and one copy serves them all."""
        force_setattr(self, "tasks", tuple(map(_shared, self.tasks)))


def row_of(id: str, result: Result, adjustments: StudentAdjustments, sketch: bytes) -> Row:
    """`result` has the staff's adjustments applied."""
    return Row(
        id,
        adjustments.name,
        result.outcome,
        result.score,
        result.max_score,
        result.earned,
        tasks=tuple(map(_task_row, result.tasks)),
        decisions=tuple(pending_decisions(result, adjustments)),
        adjustments=tuple(dict.fromkeys(_named(result, adjustments))),
        aliases=adjustments.aliases,
        sketch=sketch,
    )


def _named(result: Result, adjustments: StudentAdjustments) -> Iterator[str]:
    section, kinds = adjustments.section, [each.kind for each in result.adjustments]
    if days := adjustments.late_days:
        yield f"{days} day{'s' * (days != 1)} late"
    elif section.late_days == 0:
        yield "counted as on time"
    yield from (ADJUSTMENT_NAMES[kind] for kind in kinds if kind in ADJUSTMENT_NAMES)
    if "decision" in kinds:
        yield "accepted" if section.decision == "accept" else "given 0"
    yield from (f"{topic.replace('_', ' ')} upheld" for topic, yes in section.uphold.items() if yes)
    if section.review is not None:
        yield "review set by hand"
    elif marked := sum(each.score is not None for each in result.questions):
        yield f"{marked} of {len(result.questions)} marked"
    yield from ["matched by hand"] if section.gradebook_row else []
    yield from ["with a partner"] if any(section.partners.values()) else []
    yield from ["comment"] if section.comment else []


@lru_cache(maxsize=1024)
def _shared(task: TaskRow) -> TaskRow:
    return task


def _task_row(task: TaskResult) -> TaskRow:
    failure = task.first_failure
    return TaskRow(
        task.name,
        task.status,
        task.score,
        task.max_score,
        task.mistake,
        fingerprint=task.staff.fingerprint if task.staff else None,
        problem=failure.problem[:300] if failure and not task.mistake else None,
        hint=task.hint if task.mistake else None,
    )


def by_cause(rows: Iterable[Row]) -> list[tuple[PendingDecision, list[Row]]]:
    """Each cause once, with everyone whom it concerns: by topic, and the commonest first."""
    students = defaultdict(list)
    for row in rows:
        for decision in row.decisions:
            students[decision].append(row)
    order = list(Topic)
    return sorted(students.items(), key=lambda item: (order.index(item[0].topic), -len(item[1])))
