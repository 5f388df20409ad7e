"""A student's total. There is none while any grade that counts is unknown."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from fractions import Fraction

from msgspec import Struct

from grader.classroom.grades_file import Absence
from grader.classroom.term.grades import Record
from grader.classroom.term.joining import Student, label
from grader.classroom.term.policy import TermPolicy
from grader.reports.wording import points


class Status(StrEnum):
    FINAL = "final"
    PROVISIONAL = "provisional"
    """A grade that counts still needs a decision."""
    INCOMPLETE = "incomplete"
    """There is no total."""


class Lab(Struct, frozen=True):
    name: str
    maximum: Fraction
    weight: Fraction


class Total(Struct, frozen=True, kw_only=True):
    name: str
    email: str
    student_number: str
    scores: dict[str, float | None]
    """The points that count, by lab."""
    percent: float | None
    grade: str
    status: Status
    notes: tuple[str, ...]


class _Part(Struct, frozen=True):
    """What one lab gives to a total."""

    share: Fraction | None
    status: Status = Status.FINAL
    note: str = ""
    is_excused: bool = False


def total_of(student: Student, labs: Sequence[Lab], policy: TermPolicy) -> Total:
    parts = {lab: _part(student, lab.name, policy) for lab in labs}
    counted = {lab: part for lab, part in parts.items() if lab.weight and not part.is_excused}
    statuses = [part.status for part in counted.values()] or [Status.INCOMPLETE]
    notes = [f"{lab.name}: {part.note}" for lab, part in parts.items() if lab.weight and part.note]
    if student.lookalike:
        statuses.append(Status.INCOMPLETE)
        one, other = label(student.records[0]), label(student.lookalike.records[0])
        notes.insert(0, f"{one} may be the same person as {other}: say so with `also`")
    status = max(statuses, key=list(Status).index)
    # The scale is applied to the percentage as it is shown, so that the two always agree.
    percent = None if status is Status.INCOMPLETE else Fraction(points(_percent(counted)))
    # A platform's name for a person is better than the name of a file.
    records = sorted(student.records, key=lambda record: record.who.name == record.id)
    return Total(
        name=records[0].who.name or records[0].id,
        email=_first(record.who.email for record in records),
        student_number=_first(record.who.student_number for record in records),
        scores={
            lab.name: None if part.share is None else float(part.share * lab.maximum)
            for lab, part in parts.items()
        },
        percent=None if percent is None else float(percent),
        grade="" if percent is None else policy.grade(percent),
        status=status,
        notes=tuple(notes),
    )


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


def _percent(parts: Mapping[Lab, _Part]) -> float:
    earned = sum(lab.weight * (part.share or 0) for lab, part in parts.items())
    return float(100 * earned / sum(lab.weight for lab in parts))


def _part(student: Student, lab: str, policy: TermPolicy) -> _Part:
    records = [r for r in student.records if policy.retakes.get(r.folder, r.folder) == lab]
    attempts = [record for record in records if record.absence is None]
    is_excused = any(r.absence is Absence.EXCUSED and r.folder == lab for r in records)
    if lab in student.excused or (is_excused and not attempts):
        return _Part(None, note="excused", is_excused=True)
    if not attempts:
        cause = "handed in nothing" if records else "not found"
        if policy.is_missing_zero:
            return _Part(Fraction(), note=f"{cause}, counted as 0")
        return _Part(None, Status.INCOMPLETE, cause)
    if held := [record for record in attempts if record.score is None]:
        return _Part(None, Status.INCOMPLETE, f"no grade yet ({_reasons(held, lab)})")
    best = max((record.score or Fraction()) / record.maximum for record in attempts)
    if undecided := [record for record in attempts if record.reason]:
        return _Part(best, Status.PROVISIONAL, _reasons(undecided, lab))
    is_repeated = max(Counter(record.folder for record in attempts).values()) > 1
    return _Part(best, note="two submissions, and the better counts" if is_repeated else "")


def _reasons(records: Sequence[Record], lab: str) -> str:
    return "; ".join(r.reason if r.folder == lab else f"in {r.folder}, {r.reason}" for r in records)
