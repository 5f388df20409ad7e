"""The instructor's own gradebook: who is in it, and the copy with the grades filled in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from msgspec import Struct

from grader.classroom.platforms.entries import Entry, Timing
from grader.classroom.platforms.sheets import Sheet, csv_text, folded
from grader.classroom.rows import Row
from grader.errors import GraderError
from grader.reports.wording import points


class Person(Struct, kw_only=True):
    line: int
    number: str
    name: str
    maximum: Fraction
    aliases: tuple[str, ...] = ()
    team: str = ""
    timing: Timing | None = None
    flags: tuple[str, ...] = ()
    is_excused: bool = False
    entry: Entry | None = None


class Gradebook(Struct):
    platform: str
    sheet: Sheet
    column: int
    people: list[Person]

    def __post_init__(self) -> None:
        lines: dict[str, int] = {}
        for person in self.people:
            if (first := lines.setdefault(person.number, person.line)) != person.line:
                raise self.sheet.error(person.line, f"it repeats the student of line {first}")

    def filled(self, rows: Mapping[str, Row]) -> str:
        """Only the cells of students who have a grade change."""
        cells = {line: row.copy() for line, row in self.sheet.rows.items()}
        for person in self.people:
            row = rows[person.entry.id] if person.entry else None
            if row and row.score is not None and not person.is_excused:
                grade = exact(row.score) / exact(row.max_score) * person.maximum
                cells[person.line][self.column] = points(float(grade))
        return csv_text([self.sheet.header, *cells.values()], self.sheet.delimiter)

    def account(self) -> str:
        """What to know when uploading."""
        title = self.sheet.header[self.column].strip()
        mark = {";": "semicolons", "\t": "tabs", "|": "bars"}.get(self.sheet.delimiter)
        separator = f" Like the original, the copy is separated by {mark}." if mark else ""
        return f"The grades are in the column {title!r}, scaled to its maximum.{separator}"


def exact(value: float) -> Fraction:
    """The fraction that a record's points stand for: a third stays a third."""
    return Fraction(value).limit_denominator(10**7)


def join(gradebook: Gradebook, entries: Sequence[Entry]) -> None:
    """Finds each person's entry, and gives the entry what the gradebook knows."""
    people = gradebook.people
    teams = _teams(people, [entry for entry in entries if entry.platform == gradebook.platform])
    team_ids = {entry.id for entry in teams.values()}
    by_number = {
        entry.number: entry
        for entry in entries
        if entry.platform == gradebook.platform and entry.id not in team_ids
    }
    by_alias = _unique_aliases([entry for entry in entries if entry.platform != gradebook.platform])
    uses = Counter(alias for each in people for alias in _names(each))
    for person in people:
        own = by_number.get(person.number)
        # A team's number could be anyone's. Older Moodles repeat the team for each member.
        if own and person.team and not folded(own.name).startswith(f"{person.team}-"):
            own = None
        named = (by_alias.get(alias) for alias in sorted(_names(person)) if uses[alias] == 1)
        person.entry = own or teams.get(person.team) or next(filter(None, named), None)
        if person.entry:
            _inform(person.entry, person, is_team=person.entry.id in team_ids)
    joined = {person.entry.id for person in people if person.entry}
    if not joined:
        raise GraderError(
            f"nobody in {gradebook.sheet.path} matches a submission: "
            f"download the {gradebook.platform} gradebook of this very assignment"
        )
    for entry in entries:
        if entry.id not in joined:
            entry.flags += ("it matches nobody in the gradebook, so its grade is not filled in",)


def _names(person: Person) -> set[str]:
    return {folded(alias) for alias in (person.name, *person.aliases)} - {""}


def _teams(people: Sequence[Person], entries: Sequence[Entry]) -> dict[str, Entry]:
    names = {person.team for person in people} - {""}
    uses = Counter(folded(entry.name) for entry in entries)
    return {name: e for e in entries if (name := folded(e.name)) in names and uses[name] == 1}


def _unique_aliases(entries: Sequence[Entry]) -> dict[str, Entry]:
    found: dict[str, list[Entry]] = {}
    for entry in entries:
        for alias in {folded(alias) for alias in (entry.name, *entry.aliases)}:
            found.setdefault(alias, []).append(entry)
    return {alias: each[0] for alias, each in found.items() if len(each) == 1}


def _inform(entry: Entry, person: Person, *, is_team: bool) -> None:
    if entry.platform and person.timing and not entry.timing.submitted:
        entry.timing = person.timing
    if not is_team:
        entry.aliases += (entry.name, person.number, person.name, *person.aliases)
    if not is_team and not entry.is_named:
        entry.name = person.name or entry.name
    entry.flags = tuple(dict.fromkeys((*entry.flags, *person.flags)))
