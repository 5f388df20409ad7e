"""`grades.csv`: a row for each submission, and for each person who handed in nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from grader.classroom.platforms.entries import Entry, Identity
from grader.classroom.platforms.gradebooks import Person
from grader.classroom.platforms.sheets import as_text, csv_text
from grader.classroom.rows import Row
from grader.reports.wording import points

FIRST_COLUMNS = ("id", "name", "score", "max_score", "outcome")
LAST_COLUMNS = ("reason", "email", "student_number", "members")
"""The tasks stand between the two. New columns go last, so that the others keep their places."""
LIST_MARK = ";"


class Absence(StrEnum):
    """The outcome of someone in the gradebook who has no submission."""

    NOT_SUBMITTED = "not_submitted"
    EXCUSED = "excused"


def identities(entries: Iterable[Entry], people: Iterable[Person]) -> dict[str, list[Identity]]:
    """Who gets each entry's grade. The gradebook knows best, unless it lacks some of a team."""
    found = defaultdict(list)
    for person in people:
        if person.entry:
            found[person.entry.id].append(person.identity())
    return {entry.id: max(found[entry.id], list(entry.submitters), key=len) for entry in entries}


def grades_table(
    rows: Sequence[Row],
    tasks: Sequence[str],
    students: Mapping[str, Sequence[Identity]],
    absent: Mapping[str, Person],
) -> str:
    table = [[*FIRST_COLUMNS, *tasks, *LAST_COLUMNS]]
    for row in rows:
        scores = {task.name: task.score for task in row.tasks}
        grade = (_cell(row.score), _cell(row.max_score), row.outcome)
        parts = (_cell(scores.get(task)) for task in tasks)
        reason = as_text("; ".join(decision.text for decision in row.decisions))
        who = _identity_cells(row.name, students[row.id])
        table.append([as_text(row.id), as_text(row.name), *grade, *parts, reason, *who])
    maximum = _cell(max((row.max_score for row in rows), default=None))
    for id, person in sorted(absent.items()):
        outcome = Absence.EXCUSED if person.is_excused else Absence.NOT_SUBMITTED
        blanks = [""] * (len(tasks) + 1)
        who = _identity_cells(person.name, [person.identity()])
        table.append([as_text(id), as_text(person.name), "", maximum, outcome, *blanks, *who])
    return csv_text(table)


def _cell(value: float | None) -> str:
    return "" if value is None else points(value)


def _identity_cells(name: str, students: Sequence[Identity]) -> list[str]:
    """A team's cells list its members, each in the same order."""
    names = [each.name for each in students]
    return [
        _listed([each.email for each in students]),
        _listed([each.student_number for each in students]),
        "" if names == [name] else _listed(names),
    ]


def _listed(texts: Sequence[str]) -> str:
    cell = f"{LIST_MARK} ".join(text.replace(LIST_MARK, ",") for text in texts)
    return as_text(cell) if any(texts) else ""
