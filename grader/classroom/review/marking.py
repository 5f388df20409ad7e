"""Marking one question across the class."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.classroom.adjustments.questions import student_marks
from grader.classroom.marks.agreeing import Agreed, agreed
from grader.classroom.marks.files import Entered, Line
from grader.classroom.marks.reading import (
    Comment,
    Mark,
    Marks,
    overruling,
    question_named,
    read_marks,
)
from grader.classroom.review.state import Review
from grader.classroom.seen import with_seen
from grader.classroom.written import short_digest
from grader.errors import GraderError
from grader.lab.declaration import Question
from grader.results import MarkState

MAX_COMMENT_LETTERS = 10_000


class Share(NamedTuple):
    """One of several equal parts of the class, counted from 1."""

    number: int = 1
    of: int = 1

    def among(self, ids: Sequence[str]) -> Sequence[str]:
        return ids[len(ids) * (self.number - 1) // self.of : len(ids) * self.number // self.of]


class Marking:
    """One question's marks as they are now. It reads no others, so that a big class stays quick."""

    def __init__(self, review: Review, question: Question, share: Share) -> None:
        self._review, self.now, self.question = review, review.last, question
        marks = self._read(review.lines())
        self.comments: list[Comment] = [marks.comments[label] for label in sorted(marks.comments)]
        seen = with_seen(marks, self.now.graded.store)
        roster = self.now.roster
        self._marks = student_marks(roster.lab.questions, seen, roster.decisions.made)
        self.ids = share.among(self.now.ids_to_mark())

    def _read(self, lines: Sequence[Line]) -> Marks:
        roster = self.now.roster
        return read_marks(lines, roster.lab.questions, roster.names, only=self.question)

    def marks(self, id: str) -> list[Mark]:
        return self._marks[id].marks[self.question.name] if id in self._marks else []

    def digest(self, id: str) -> str:
        return self.now.graded.digest_of_answer(id, self.question.name)

    def agreed(self, id: str) -> Agreed:
        if id not in self._marks:
            return Agreed(MarkState.UNMARKED)
        return agreed(
            self.marks(id), self.digest(id), self._marks[id].choices.get(self.question.name)
        )

    def counts(self) -> Counter[MarkState]:
        return Counter(self.agreed(id).state for id in self.ids)

    def uses(self) -> Counter[str]:
        """How many marks have each reusable comment."""
        return Counter(
            c.label for id in self._marks for mark in self.marks(id) for c in mark.reused
        )

    def next_to_mark(self, after: str | None = None) -> str | None:
        start = self.ids.index(after) + 1 if after in self.ids else 0
        wanted = (MarkState.UNMARKED, MarkState.CHANGED)
        ids = (id for id in (*self.ids[start:], *self.ids[:start]) if id != after)
        return next((id for id in ids if self.agreed(id).state in wanted), None)

    def neighbour(self, id: str, step: int) -> str:
        return self.ids[(self.ids.index(id) + step) % len(self.ids)] if id in self.ids else id

    def blank_ids(self) -> list[str]:
        """Those with no mark and no answer, who handed in nothing that could hold one."""
        graded = self.now.graded
        return [
            id
            for id in self.ids
            if id not in self._marks and graded.written(id).is_surely_blank(self.question.name)
        ]

    def save_marks(self, marker: str, rows: dict[str, Entered | None]) -> None:
        """By id. None takes this marker's mark away."""
        roster = self.now.roster
        spellings = {line.row.question for line in self._review.lines()}
        own = {s for s in spellings if question_named(s, roster.lab.questions) is self.question}

        def is_replaced(row: Entered) -> bool:
            is_mark = row.question in own and not row.decision
            return is_mark and not rows.keys().isdisjoint(roster.names.matching(row.id))

        self._save(marker, [row for row in rows.values() if row], is_replaced)

    def save_comment(self, marker: str, label: str, text: str, points: str) -> str:
        """Changes the comment with this label, or adds one. Returns its label."""
        if not text:
            raise GraderError("a comment needs some text")
        # Sorted by label, comments keep the order in which they were made, and so their keys.
        label = label or f"c{time.time_ns() // 10**6}"

        def is_replaced(row: Entered) -> bool:
            return not row.id and not row.decision and row.reusable == label

        others = [e for e in self._review.lines() if e.marker != marker and is_replaced(e.row)]
        row = Entered(
            question=self.question.name,
            points=points,
            comment=text,
            reusable=label,
            seen=short_digest(self.question.text),
            replaces=overruling(others),
        )
        self._save(marker, [row], is_replaced)
        return label

    def _save(
        self, marker: str, rows: list[Entered], is_replaced: Callable[[Entered], bool]
    ) -> None:
        if any(len(row.comment) > MAX_COMMENT_LETTERS for row in rows):
            raise GraderError(f"a comment may have {MAX_COMMENT_LETTERS:,} letters at most")
        self._review.save(marker, rows, is_replaced, check=self._read)
