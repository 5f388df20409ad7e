"""From the marks on a student's answers to the points for the written questions."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from msgspec import Struct

from grader.classroom.marks.agreeing import Agreed, Choice, agreed
from grader.classroom.marks.decisions import CHOICE_OF_MARK, Decision
from grader.classroom.marks.reading import Mark
from grader.classroom.written import Written
from grader.lab.declaration import Question
from grader.reports.wording import exact, points
from grader.results import MarkState, QuestionResult


class StudentMarks(Struct, frozen=True):
    """Each of these is by question."""

    maxima: dict[str, float]
    marks: dict[str, list[Mark]]
    choices: dict[str, Choice] = {}

    def agreed(self, question: str, written: Written) -> Agreed:
        if question not in self.marks:
            return Agreed(MarkState.UNMARKED)
        return agreed(self.marks[question], written.digest(question), self.choices.get(question))


def student_marks(
    questions: Sequence[Question],
    marks: dict[str, dict[str, list[Mark]]],
    decisions: Iterable[Decision],
) -> dict[str, StudentMarks]:
    """For each student who has any."""
    maxima = {question.name: question.points for question in questions}
    found = {id: StudentMarks(maxima, own) for id, own in marks.items()}
    for each in decisions:
        if each.key != CHOICE_OF_MARK:
            continue
        if each.subject not in maxima and not each.line.row.seen:
            raise each.line.error(f"the lab has no question {each.subject[:40]!r}")
        if each.id in found:
            found[each.id].choices[each.subject] = Choice(each.value, each.line.row.seen)
    return found


class ReviewPoints(NamedTuple):
    points: Fraction
    text: str
    """How they came about."""


def question_results(marks: StudentMarks, written: Written) -> tuple[QuestionResult, ...]:
    return tuple(
        QuestionResult(name, state, None if given is None else float(given), maximum, comments)
        for name, maximum in marks.maxima.items()
        for state, given, comments in [marks.agreed(name, written)]
    )


def review_points(
    questions: tuple[QuestionResult, ...],
    review_max: Fraction,
    own: Fraction | None,
    default: Fraction | None,
) -> ReviewPoints | None:
    """`own` is the student's `review`. An unmarked answer takes its share of the `default`."""
    if own is not None or not questions:
        given = default if own is None else own
        how = ", set by the instructor in place of the marks" if questions else ""
        return None if given is None else ReviewPoints(given, _share(given, review_max) + how)
    unmarked = sum(exact(each.max_score) for each in questions if each.score is None)
    if any(each.state is MarkState.DISPUTED for each in questions) or (
        unmarked and default is None
    ):
        return None
    whole = sum((exact(each.max_score) for each in questions), Fraction())
    marked = sum((exact(each.score or 0) for each in questions), Fraction())
    rest = (default or 0) * unmarked / whole
    given = marked / whole * review_max + rest
    text = _share(given, review_max)
    if whole != review_max:
        text += f", scaled from marks of {_share(marked, whole)}"
    if rest:
        text += f", with {points(float(rest))} for the answers that were not marked"
    return ReviewPoints(given, text)


def _share(given: Fraction, maximum: Fraction) -> str:
    return f"{points(float(given))} / {points(float(maximum))}"
