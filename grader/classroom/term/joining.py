"""Finding which records of several output folders belong to one student.

An id is not enough: Moodle numbers a student anew in each assignment, and teams change.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import combinations

from msgspec import Struct

from grader.classroom.platforms.sheets import folded, unaccented
from grader.classroom.term.grades import Record
from grader.classroom.term.policy import StudentPolicy
from grader.submission.members import MAX_BYTES

FILE_ENDING = re.compile(rf"(\.tar)?({'|'.join(map(re.escape, MAX_BYTES))})$")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
MAX_NAMESAKES = 100
"""What more people share, such as "Participant", tells nothing about any of them."""


class Clue(IntEnum):
    """What can show that two records are one person's, the surest first."""

    STUDENT_NUMBER = 0
    EMAIL = 1
    ID = 2
    NAME = 3


class Student(Struct, eq=False):
    records: list[Record]
    clues: dict[Clue, set[str]]
    is_joined_by_name: bool = False
    is_confirmed: bool = False
    """Whether the instructor has said who it is."""
    excused: set[str] = set()
    lookalike: Student | None = None
    """Another who may be the same person."""

    def take(self, other: Student) -> None:
        """Leaves the other without records."""
        self.records += other.records
        for clue, values in other.clues.items():
            self.clues.setdefault(clue, set()).update(values)
        self.is_joined_by_name |= other.is_joined_by_name
        other.records, other.clues = [], {}


def join(records: Iterable[Record], policies: Sequence[StudentPolicy]) -> list[Student]:
    students = [Student([record], _clues(record)) for record in records]
    _merge(students)
    if policies:
        _confirm(students, policies)
        # With one of two namesakes confirmed, the other may be clear.
        _merge([student for student in students if not student.is_confirmed])
        names = _Names(students)
        for policy in policies:
            names.find(policy.node.key, policy).excused.update(policy.excused)
    students = [student for student in students if student.records]
    _find_lookalikes([student for student in students if not student.is_confirmed])
    return students


def _clues(record: Record) -> dict[Clue, set[str]]:
    name, email, number = map(folded, record.who)
    if record.who.name == record.id:  # a file or folder, which may be named by anything
        name = FILE_ENDING.sub("", name)
        for mark in "-_":
            name = name.removeprefix(folded(record.folder) + mark)
        email = email or (name if EMAIL.fullmatch(name) else "")
        number = number or (name if name.isdecimal() else "")
    # A spreadsheet drops the zeros in front.
    number = number.lstrip("0-")
    found = {Clue.STUDENT_NUMBER: number, Clue.EMAIL: email, Clue.NAME: _words(name)}
    found[Clue.ID] = "" if record.is_team else record.id
    return {clue: {value} for clue, value in found.items() if value}


@lru_cache(maxsize=1 << 16)
def _words(name: str) -> str:
    """The same for `Próbna, Ala` and `ala_probna`."""
    return " ".join(sorted(re.findall(r"[^\W_]+", unaccented(name))))


def _groups(students: Sequence[Student], clue: Clue) -> Iterator[list[Student]]:
    """Those who have one value in common, without any that were merged meanwhile."""
    groups = defaultdict(list)
    for student in students:
        for value in student.clues.get(clue, ()):
            groups[value].append(student)
    for group in groups.values():
        left = [student for student in group if student.records]
        if 1 < len(left) <= MAX_NAMESAKES:
            yield left


def _merge(students: Sequence[Student]) -> None:
    for clue in Clue:
        surer = [each for each in (Clue.STUDENT_NUMBER, Clue.EMAIL) if each < clue]
        for group in _groups(students, clue):
            if _can_be_one(group, surer):
                for other in group[1:]:
                    group[0].take(other)
                group[0].is_joined_by_name |= clue is Clue.NAME


def _can_be_one(group: Sequence[Student], clues: Iterable[Clue]) -> bool:
    """Nobody is in one folder twice, and those who have these clues agree on them."""
    folders = [record.folder for student in group for record in student.records]
    known = ([found for each in group if (found := each.clues.get(clue))] for clue in clues)
    return len(set(folders)) == len(folders) and all(
        not values or set.intersection(*values) for values in known
    )


def _find_lookalikes(students: Sequence[Student]) -> None:
    for clue in Clue:
        for group in _groups(students, clue):
            for one, other in combinations(group, 2):
                if clue <= Clue.EMAIL or _can_be_one([one, other], [Clue.STUDENT_NUMBER]):
                    one.lookalike, other.lookalike = one.lookalike or other, other.lookalike or one


def _confirm(students: Sequence[Student], policies: Sequence[StudentPolicy]) -> None:
    names = _Names(students)
    for policy in (each for each in policies if each.also is not None):
        texts = [policy.node.key, *(policy.also or ())]
        group = list(dict.fromkeys(names.find(text, policy) for text in texts))
        if any(each.is_confirmed or not each.records for each in group):
            raise policy.node.error("an earlier `also` names one of these too: merge the two")
        for other in group[1:]:
            group[0].take(other)
        group[0].is_confirmed, group[0].is_joined_by_name = True, False


class _Names:
    """Finds a student by what the instructor wrote."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._students: dict[str, set[Student]] = defaultdict(set)
        for student in students:
            for record in student.records:
                for text in filter(None, (record.id, label(record), *record.who)):
                    self._students[folded(text)].add(student)

    def find(self, text: str, policy: StudentPolicy) -> Student:
        found = self._students[folded(text)]
        if not found:
            raise policy.node.error(f"{text[:60]} matches nobody: use an id from a grades.csv")
        if len(found) > 1:
            labels = sorted(label(each.records[0]) for each in found if each.records)
            raise policy.node.error(f"{text[:60]} could be {' or '.join(labels[:4])}: write which")
        return next(iter(found))


def label(record: Record) -> str:
    """Names one record among those of all folders."""
    own = record.who.email or record.who.name if record.is_team else record.id
    return f"{record.folder}/{own}"
