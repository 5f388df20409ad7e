"""Making and undoing decisions, and what helps to make them."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial

from msgspec.structs import replace

from grader.classroom.marks.decisions import Decision, by_matter, matter_of
from grader.classroom.marks.files import Entered
from grader.classroom.marks.reading import overruling
from grader.classroom.platforms.entries import Entry
from grader.classroom.platforms.gradebooks import Person
from grader.classroom.platforms.sheets import folded
from grader.classroom.review.state import Review, Snapshot
from grader.classroom.seen import digest_of_work

LIKELY_ROWS = 3
WORDS = {
    "decision accept": "Accepted what the code earned",
    "decision zero": "Gave the code 0",
    "waive yes": "Waived the zero-point rule",
    "uphold zero_rule yes": "Upheld the zero-point rule",
    "uphold timeout yes": "Upheld the points lost to the time limit",
    "uphold draft yes": "Accepted the draft",
    "uphold unmatched yes": "Kept the grade outside the gradebook",
    "uphold platform yes": "Left it as the platform has it",
    "set_aside yes": "Set the upload aside",
    "late_days 0": "Counted it as on time",
    "late_days": "Set the days late to {value}",
    "extension": "Extended the deadline: {value}",
    "code": "Set the code's points to {value}",
    "review": "Set the questions' points to {value}",
    "score": "Set the grade to {value}",
    "tasks": "Set the points of {subject} to {value}",
    "version": "Chose version {value} of the code",
    "gradebook_row": "Matched the upload to {person}",
    "partners": "Named {person} as a partner",
    "mark": "Kept the mark of {value} for question {subject}",
    "comment": "Commented: {value}",
    "review_max": "Set the points for the written questions to {value}",
    "drop": "Dropped {subject}",
}
"""For a whole decision, or else for its key."""


def decide(
    review: Review, now: Snapshot, marker: str, ids: Sequence[str], decision: Entered
) -> None:
    """Takes one decision for each id, or for the class if that is empty. No value undoes it."""
    earlier = by_matter(review.lines(), now.roster.names)
    rows, own = [], set()
    for id in ids:
        found = [each.line for each in earlier.get((id, matter_of(decision.decision)), ())]
        others = [line for line in found if line.marker != marker]
        own |= {line.row for line in found if line.marker == marker}
        if decision.value or others:
            seen = decision.seen or _seen(now, id)
            rows.append(replace(decision, id=id, seen=seen, replaces=overruling(others)))
    review.save(marker, rows, own.__contains__, check=partial(review.roster_with, now.graded))


def _seen(now: Snapshot, id: str) -> str:
    if not id:
        return ""
    entries = now.entries if id in now.entries else {id: Entry(id=id, name=id, items=[])}
    return digest_of_work(now.graded.store, entries, (), id)


def likely_rows(entry: Entry, people: Sequence[Person]) -> list[Person]:
    """The rows of the gradebook whose names are most like an upload's."""

    def words(name: str) -> str:
        return " ".join(sorted(re.findall(r"[^\W_]+", folded(name))))

    names = get_close_matches(words(entry.name), {words(p.name) for p in people}, LIKELY_ROWS, 0.5)
    return [person for name in names for person in people if words(person.name) == name]


def described(decision: Decision, now: Snapshot) -> str:
    """A decision in words."""
    people = now.roster.gradebook.people if now.roster.gradebook else []
    number = decision.subject if decision.key == "partners" else decision.value
    person = next((each.name for each in people if each.number == number), number)
    setting = f"{decision.setting} {decision.value}"
    words = WORDS.get(setting) or WORDS.get(decision.key, "{key} {subject}: {value}")
    return words.format(
        key=decision.key, subject=decision.subject, value=decision.value, person=person
    )
