"""From all the marks on one answer to the one that counts."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from grader.classroom.marks.reading import Mark
from grader.classroom.written import short_digest
from grader.results import MarkState


class Choice(NamedTuple):
    """Says whose mark counts, for as long as the answer and its marks stay as they were."""

    marker: str
    seen: str


class Agreed(NamedTuple):
    state: MarkState
    points: Fraction | None = None
    comments: tuple[str, ...] = ()


def agreed(marks: Sequence[Mark], answer: str, choice: Choice | None = None) -> Agreed:
    """`answer` is the digest of the answer as it is now."""
    given = [mark for mark in marks if mark.points is not None]
    chosen = []
    if choice and choice.seen in ("", digest_of_marks(marks, answer)):
        chosen = [mark for mark in given if mark.marker.casefold() == choice.marker.casefold()]
    current = chosen or [mark for mark in given if mark.seen in ("", answer)]
    counted = current or given
    is_disputed = any(comment.is_disputed for mark in counted for comment in mark.reused)
    if is_disputed or any(mark.points != counted[0].points for mark in counted[1:]):
        return Agreed(MarkState.DISPUTED)
    remarks = [mark for mark in marks if mark.points is None]
    comments = tuple(dict.fromkeys(text for m in (*counted, *remarks) for text in m.comments()))
    if not counted:
        return Agreed(MarkState.UNMARKED, None, comments)
    return Agreed(MarkState.MARKED if current else MarkState.CHANGED, counted[0].points, comments)


def digest_of_marks(marks: Sequence[Mark], answer: str) -> str:
    """A changed reusable comment moves the points of many marks, so that does not count."""
    given = [(m.marker, str(m.typed), [each.label for each in m.reused]) for m in marks]
    return short_digest(answer, sorted(given))
