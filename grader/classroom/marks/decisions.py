"""The decisions in markers' files. They are read as if they stood in the adjustments file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from grader.classroom.marks.files import Line
from grader.classroom.marks.reading import standing
from grader.classroom.platforms.entries import Names

CHOICE_OF_MARK = "mark"
"""`mark 3` names the marker whose mark for question 3 counts."""
ABOUT_THE_WORK = ("decision", "version", "waive", "uphold")
"""These lapse when the student hands in other work."""


class Decision(Struct, frozen=True):
    id: str
    """Empty for the whole class."""
    line: Line

    @property
    def setting(self) -> str:
        """The adjustment's key, and for some keys what it is about: `tasks least_squares`."""
        key, _, subject = self.line.row.decision.partition(" ")
        return f"{key.lower()} {subject.strip()}".strip()

    @property
    def key(self) -> str:
        return self.setting.partition(" ")[0]

    @property
    def subject(self) -> str:
        return self.setting.partition(" ")[2]

    @property
    def value(self) -> str:
        return self.line.row.value


class Decisions(Struct, frozen=True):
    made: list[Decision]
    disputed: list[list[Decision]]
    """Where markers decided one thing in different ways, none of which counts."""
    strays: list[Line]
    """Rows that the review page wrote about students who are gone."""


def matter_of(setting: str) -> str:
    """Decisions on one matter replace each other. Both of these set the code's points."""
    return "decision" if setting == "code" else setting


def by_matter(lines: Iterable[Line], names: Names) -> dict[tuple[str, str], list[Decision]]:
    """By the student's id and the matter. The id of a student who is gone stays as it is."""
    found = defaultdict(list)
    for line in lines:
        if line.row.decision:
            if not (line.row.value or line.row.replaces):
                raise line.error(f"{line.row.decision[:40]} has no value: fill it in")
            id = line.row.id
            if id and (names.matching(id) or not line.row.seen):
                id = names.id_of(id, line.error)
            decision = Decision(id, line)
            found[id, matter_of(decision.setting)].append(decision)
    return found


def read_decisions(
    lines: Sequence[Line], names: Names, digest_of_work: Callable[[str], str]
) -> Decisions:
    decisions = Decisions([], [], [])
    for (id, _), found in by_matter(lines, names).items():
        if id and not names.matching(id):
            decisions.strays.extend(each.line for each in found)
            continue
        live = standing([each.line for each in found])
        found = [each for each in found if each.line in live and each.value]
        found = [each for each in found if not _has_lapsed(each, digest_of_work)]
        if len({(each.setting, each.value) for each in found}) > 1:
            decisions.disputed.append(found)
        else:
            decisions.made.extend(found[:1])
    return decisions


def _has_lapsed(decision: Decision, digest_of_work: Callable[[str], str]) -> bool:
    seen = decision.line.row.seen
    if not (seen and decision.id and decision.key in ABOUT_THE_WORK):
        return False
    return seen != digest_of_work(decision.id)
