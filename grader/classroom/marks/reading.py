"""All markers' rows, checked and sorted into marks, reusable comments and decisions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple

from grader.classroom.marks.files import Line
from grader.classroom.platforms.entries import Names
from grader.classroom.platforms.sheets import folded, number
from grader.classroom.written import short_digest
from grader.lab.declaration import Question
from grader.reports.wording import exact, points

QUESTION_WORD = re.compile(r"^(question|pytanie|q) ?|\.0*$")


class Comment(Struct, frozen=True):
    """One that can be reused."""

    label: str
    question: str
    text: str
    points: Fraction
    is_disputed: bool = False
    """Whether two markers changed it, neither having seen the other's change."""


class Mark(Struct, frozen=True, gc=False):
    marker: str
    points: Fraction | None
    """With those of its reusable comments. None for a comment alone."""
    typed: Fraction | None
    comment: str
    reused: tuple[Comment, ...]
    seen: str
    """The digest of the answer that was marked, where it is known."""

    def comments(self) -> list[str]:
        reused = [
            f"{each.text} ({signed(each.points)})" if each.points else each.text
            for each in self.reused
        ]
        return [text for text in (*reused, self.comment) if text]


class Marks(Struct, frozen=True):
    by_student: dict[str, dict[str, list[Mark]]]
    """And then by question."""
    comments: dict[str, Comment]
    strays: list[Line]
    """Rows that the review page wrote about students or questions that are gone."""


def signed(amount: Fraction) -> str:
    return f"{'-' if amount < 0 else '+'}{points(float(abs(amount)))}"


def digest_of(line: Line) -> str:
    """Stays the same when a spreadsheet saves the row with other spaces or spellings of numbers."""
    cells = (" ".join(cell.split()) for cell in astuple(line.row))
    return short_digest(*((c.startswith("-"), str(number(c.lstrip("+-")) or c)) for c in cells))


def standing(lines: Sequence[Line]) -> list[Line]:
    """Of the rows about one thing, those that no other overrules. No clock decides."""
    overruled = {digest for line in lines for digest in line.row.replaces.split()}
    return [line for line in lines if not overruled or digest_of(line) not in overruled]


def overruling(lines: Iterable[Line]) -> str:
    """The `replaces` of a row that overrules these."""
    return " ".join(map(digest_of, lines))


def question_named(name: str, questions: Sequence[Question]) -> Question | None:
    """`3`, `Question 3`, or `3.0` as a spreadsheet may write it."""
    by_name = {folded(question.name): question for question in questions}
    return by_name.get(folded(name)) or by_name.get(QUESTION_WORD.sub("", folded(name)))


def read_marks(
    lines: Iterable[Line], questions: Sequence[Question], names: Names, only: Question | None = None
) -> Marks:
    """Leaves out decisions, which are read with the adjustments."""
    definitions: dict[str, list[Line]] = defaultdict(list)
    rows, strays, asked = [], [], {}
    for line in lines:
        row = line.row
        if row.decision or not (row.points or row.comment or row.reusable):
            continue
        if row.question not in asked:
            asked[row.question] = question_named(row.question, questions)
        question = asked[row.question]
        if only and question is not only:
            continue
        if not question:
            if not row.seen:
                known = ", ".join(each.name for each in questions) or "it declares none"
                raise line.error(f"the lab has no question {row.question[:40]!r} ({known})")
            strays.append(line)
        elif row.id:
            rows.append((line, question))
        elif len(row.reusable.split()) == 1:
            definitions[row.reusable].append(line)
        else:
            raise line.error("it names no student: write an id from grades.csv")
    comments = {
        label: _comment(standing(found), asked[found[0].row.question])
        for label, found in definitions.items()
    }
    marks = Marks({}, comments, strays)
    first_lines: dict[tuple[str, str, str], Line] = {}
    for line, question in rows:
        if line.row.seen and not names.matching(line.row.id):
            strays.append(line)
            continue
        id = names.id_of(line.row.id, line.error)
        if (first := first_lines.setdefault((id, question.name, line.marker), line)) is not line:
            raise line.error(f"{id} has a mark for question {question.name} on line {first.number}")
        own = marks.by_student.setdefault(id, {}).setdefault(question.name, [])
        own.append(_mark(line, question, comments))
    return marks


def _comment(versions: Sequence[Line], question: Question | None) -> Comment:
    assert question
    found = {(line.row.comment, _comment_points(line, question)) for line in versions}
    text, amount = min(found)
    return Comment(versions[0].row.reusable, question.name, text, amount, len(found) > 1)


def _comment_points(line: Line, question: Question) -> Fraction:
    text = line.row.points.replace("−", "-") or "0"
    amount = number(text[1:] if text[0] in "+-" else text)
    if amount is None or amount > exact(question.points):
        most = points(question.points)
        raise line.error(f"points cannot be {text[:40]!r}: write a number from -{most} to {most}")
    return -amount if text[0] == "-" else amount


def _mark(line: Line, question: Question, comments: dict[str, Comment]) -> Mark:
    row = line.row
    typed, maximum = _typed(row.points, question.points)
    if row.points and typed is None:
        wanted = f"a number from 0 to {points(question.points)}"
        raise line.error(f"points cannot be {row.points[:40]!r}: write {wanted}")
    reused = []
    for label in dict.fromkeys(row.reusable.split()):
        if label not in comments or comments[label].question != question.name:
            raise line.error(
                f"question {question.name} has no reusable comment {label[:40]!r}: correct it, or "
                "wait for the file of the marker who wrote it"
            )
        reused.append(comments[label])
    total = typed
    if reused:
        start = maximum if typed is None else typed
        total = min(max(start + sum(each.points for each in reused), Fraction()), maximum)
    return Mark(line.marker, total, typed, row.comment, tuple(reused), row.seen)


@lru_cache(maxsize=1024)  # a class has few different marks
def _typed(text: str, most: float) -> tuple[Fraction | None, Fraction]:
    amount, maximum = number(text), exact(most)
    return None if amount is None or amount > maximum else amount, maximum
