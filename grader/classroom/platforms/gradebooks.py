"""The instructor's own gradebook: who is in it, and the copy with the grades filled in."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from msgspec import Struct

from grader.classroom.platforms.entries import Entry, Flag, Identity, Timing
from grader.classroom.platforms.sheets import Sheet, csv_text, folded, number
from grader.errors import GraderError
from grader.reports.wording import exact, points


class Person(Struct, kw_only=True):
    line: int
    number: str
    name: str
    maximum: Fraction
    aliases: tuple[str, ...] = ()
    email: str = ""
    student_number: str = ""
    """The university's number, where `number` is the platform's."""
    team: str = ""
    timing: Timing | None = None
    flags: tuple[Flag, ...] = ()
    is_excused: bool = False
    has_handed_in: bool = False
    entry: Entry | None = None

    def identity(self) -> Identity:
        return Identity(self.name, self.email, self.student_number)


Grade = tuple[float | None, float]
"""A score and its maximum."""


class Filled(Struct):
    text: str
    kept: list[str]
    """A sentence on each grade that a person set, and that stays."""
    notes: list[str]
    """What to know when uploading."""
    replaceable: dict[str, list[str]]
    """For each student's cell in this column: the values that a later run may replace."""


class Gradebook(Struct):
    platform: str
    sheet: Sheet
    column: int
    people: list[Person]
    separators: str
    """Those that the platform imports, the usual one first."""
    notes: tuple[str, ...] = ()
    skips_zeros: bool = False

    def __post_init__(self) -> None:
        lines: dict[str, int] = {}
        for person in self.people:
            if (first := lines.setdefault(person.number, person.line)) != person.line:
                raise self.sheet.error(person.line, f"it repeats the student of line {first}")

    def filled(
        self,
        grades: Mapping[str, Grade],
        last_grades: Mapping[str, Grade],
        replaceable: Mapping[str, list[str]],
        *,
        replace_all: bool = False,
    ) -> Filled:
        """A cell changes if the student has a grade, and the cell is empty or holds one of ours."""
        cells = {line: row.copy() for line, row in self.sheet.rows.items()}
        filled, zeros = Filled("", [], [], {}), []
        for person in self.people:
            id = person.entry.id if person.entry and not person.is_excused else ""
            if (new := _scaled(grades.get(id), person)) is None:
                continue
            old = _plain(cells[person.line][self.column])
            cell = f"{person.number} in {self.sheet.header[self.column]}"
            ours = {
                new,
                _scaled(last_grades.get(id), person) or new,
                *replaceable.get(cell, ()),
            }
            if old and old not in ours and not replace_all:
                filled.kept.append(
                    f"{person.name or person.number}: {old[:20]} stays, and not {new}"
                )
                continue
            cells[person.line][self.column] = new
            filled.replaceable[cell] = sorted({*ours, old} - {""})
            zeros += [person.name or person.number] * (new == "0" and old != "0")
        own = self.sheet.delimiter
        separator = own if own in self.separators else self.separators[0]
        filled.text = csv_text([self.sheet.header, *cells.values()], separator)
        filled.notes = [
            *self._upload_notes(separator, zeros, has_kept=bool(filled.kept)),
            *self.notes,
        ]
        return filled

    def _upload_notes(
        self, separator: str, zeros: Sequence[str], *, has_kept: bool
    ) -> Iterator[str]:
        title = self.sheet.header[self.column].strip()
        yield f"The grades are in the column {title!r}, scaled to its maximum."
        if mark := {";": "semicolons", "\t": "tabs"}.get(separator):
            yield f"Like the original, the copy is separated by {mark}."
        if has_kept:
            yield "--replace-grades fills in the grades that were set by hand too."
        if zeros and self.skips_zeros:
            names = ", ".join(zeros)
            yield f"The newest {self.platform} skips grades of 0. Check, or enter by hand: {names}."


def _scaled(grade: Grade | None, person: Person) -> str | None:
    if grade is None or grade[0] is None:
        return None
    return points(float(exact(grade[0]) / exact(grade[1]) * person.maximum))


def _plain(cell: str) -> str:
    """A grade as we would write it. Moodle shows a missing one as a dash."""
    value = number(cell.strip())
    return cell.strip().strip("-") if value is None else points(float(value))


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
            copy_details(person.entry, person, is_team=person.entry.id in team_ids)
    joined = {person.entry.id for person in people if person.entry}
    if not joined:
        raise GraderError(
            f"nobody in {gradebook.sheet.path} matches a submission: "
            f"download the {gradebook.platform} gradebook of this very assignment"
        )
    for entry in entries:
        if entry.id not in joined:
            entry.flags += (Flag.UNMATCHED,)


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


def copy_details(entry: Entry, person: Person, *, is_team: bool) -> None:
    if entry.platform and person.timing and not entry.timing.submitted:
        entry.timing = person.timing
    if not is_team:
        entry.aliases += (entry.name, person.number, person.name, *person.aliases)
    if not is_team and not entry.has_better_name:
        entry.name = person.name or entry.name
    entry.flags = tuple(dict.fromkeys((*entry.flags, *person.flags)))
