"""From all the marks on one answer to the one that counts."""

from collections.abc import Sequence
from enum import StrEnum
from fractions import Fraction

from msgspec import Struct

from grader.classroom.marks.reading import Mark
from grader.classroom.written import short_digest


class State(StrEnum):
    UNMARKED = "unmarked"
    MARKED = "marked"
    CHANGED = "changed"
    """The mark counts, but the answer has changed since."""
    DISPUTED = "disputed"
    """Markers gave different points, or changed one of its comments in different ways."""


class Agreed(Struct, frozen=True, gc=False):
    state: State
    points: Fraction | None = None
    comments: tuple[str, ...] = ()


def agreed(marks: Sequence[Mark], answer: str, chosen: str | None = None) -> Agreed:
    """`answer` is the digest of the answer now, and `chosen` a marker whose mark is to count."""
    given = [mark for mark in marks if mark.points is not None]
    picked = [mark for mark in given if chosen and mark.marker.casefold() == chosen.casefold()]
    current = picked or [mark for mark in given if mark.seen in (answer, "")]
    counted = current or given
    remarks = [mark for mark in marks if mark.points is None]
    is_disputed = any(comment.is_disputed for mark in counted for comment in mark.reused)
    if is_disputed or any(mark.points != counted[0].points for mark in counted[1:]):
        return Agreed(State.DISPUTED)
    comments = tuple(dict.fromkeys(text for m in (*counted, *remarks) for text in m.comments()))
    if not counted:
        return Agreed(State.UNMARKED, None, comments)
    return Agreed(State.MARKED if current else State.CHANGED, counted[0].points, comments)


def digest_of_marks(marks: Sequence[Mark], answer: str) -> str:
    """A choice between marks lapses when this changes."""
    return short_digest(answer, sorted((mark.marker, str(mark.points)) for mark in marks))
