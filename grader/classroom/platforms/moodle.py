"""Moodle: "Download all submissions", the offline grading worksheet, and the feedback zip."""

import re
from collections.abc import Sequence
from datetime import datetime

from grader.classroom.platforms.entries import Entry, Flag, Item, Timing
from grader.classroom.platforms.gradebooks import Gradebook, Person
from grader.classroom.platforms.sheets import Sheet, folded
from grader.errors import GraderError

NAME = "Moodle"
ITEM = re.compile(r"(.*?)(?:_([0-9]+))?_assignsubmission_[a-z0-9]+_?(.*)")
LOST_IN_NAMES = re.compile(r'[&<>"`|\':\\/*?]')

IDENTIFIER = ("identifier", "identyfikator")
GRADE = ("grade", "ocena")
FULL_NAME = ("full name", "imię i nazwisko", "pełna nazwa", "nazwisko i imię")
EMAIL = ("email address", "e-mail", "adres e-mail")
ID_NUMBER = ("id number", "numer id", "numer indeksu")
USERNAME = ("username", "nazwa użytkownika")
MAXIMUM = ("maximum grade", "maksymalna ocena")
SUBMITTED = ("last modified (submission)", "ostatnia modyfikacja (przesłane rozwiązanie)")
LATE = re.compile(r"\blate\b|po terminie|opóźni|spóźni")
EXTENDED = re.compile(r"extension|przedłuż")
HANDED_IN = re.compile(r"submitted|przesłane")
DRAFT = re.compile(r"draft|wersja robocza")
TICK_OVERRIDE = (
    'When you upload, tick "Allow updating records that have been modified more recently in Moodle '
    'than in the spreadsheet", or Moodle {} students who have a grade or feedback already.'
)
MONTHS = {
    name: number
    for names in (
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "sty lut mar kwi maj cze lip sie wrz paź lis gru",
    )
    for number, name in enumerate(names.split(), 1)
}
LONG_DATE = re.compile(
    r"(?:[^\d,]+, )?(?:(\d\d?) ([^\W\d]+)|([^\W\d]+) (\d\d?),) (\d{4}),? (\d\d?):(\d\d) ?([ap]m)?"
)


def read_entries(items: Sequence[Item]) -> tuple[list[Entry], list[Item]]:
    """The entries that Moodle named, and the items that it did not."""
    entries: dict[str, Entry] = {}
    others = []
    for item in items:
        if not (match := ITEM.fullmatch(item.name)):
            others.append(item)
            continue
        label, number, file = match.groups(default="")
        id = f"{label}_{number}" if number else label
        entry = Entry(id=id, name=label, items=[], platform=NAME, number=number, aliases=(number,))
        entries.setdefault(id, entry).items.append(item.renamed(file))
    return list(entries.values()), others


def is_header(cells: Sequence[str]) -> bool:
    return any(cell in IDENTIFIER for cell in cells)


def read_gradebook(sheet: Sheet, wanted: str | None, titles: Sequence[str]) -> Gradebook:
    """A grading worksheet, which is of one assignment only."""
    identifier, grade, maximum = (sheet.column(*each) for each in (IDENTIFIER, GRADE, MAXIMUM))
    if maximum is None and sheet.column("scale", "skala") is not None:
        raise GraderError(f"{sheet.path} grades on a scale: set the grade type to Point in Moodle")
    if identifier is None or grade is None or maximum is None:
        missing = "Identifier" if identifier is None else "Maximum Grade" if grade else "Grade"
        raise GraderError(
            f"{sheet.path} has no {missing} column: download the worksheet in English or Polish"
        )
    details = (
        FULL_NAME,
        ("status",),
        ("group", "grupa"),
        SUBMITTED,
        ("due date", "termin oddania"),
    )
    columns = [sheet.column(*names) for names in (*details, EMAIL, ID_NUMBER, USERNAME)]
    people = []
    for line, row in sheet.rows.items():
        cells = ("" if column is None else row[column].strip() for column in columns)
        name, status, team, submitted, due, email, id_number, username = cells
        if not (match := re.fullmatch(r"\D*([0-9]+)\s*", row[identifier])):
            raise sheet.error(line, f"{row[identifier][:40]!r} is no identifier: remove the row")
        status = folded(status)
        person = Person(
            line=line,
            number=match[1],
            name=name,
            maximum=sheet.maximum(line, maximum),
            aliases=(email, id_number, username),
            email=email,
            student_number=id_number,
            team=folded(LOST_IN_NAMES.sub("", team).replace("_", " ")),
            timing=Timing(
                read_time(submitted),
                read_time(due),
                is_marked_late=bool(LATE.search(status)),
                is_extended=bool(EXTENDED.search(status)),
            ),
            flags=(Flag.DRAFT,) if DRAFT.search(status) else (),
            has_handed_in=bool(HANDED_IN.match(status)),
        )
        people.append(person)
    is_english = folded(sheet.header[identifier]) == IDENTIFIER[0]
    notes = (
        TICK_OVERRIDE.format("may skip" if is_english else "cannot read Polish dates, and skips"),
    )
    return Gradebook(NAME, sheet, grade, people, ",;\t", notes, skips_zeros=True)


def read_time(cell: str) -> datetime | None:
    """`Monday, 5 October 2026, 2:30 PM`, or the same in American English or Polish."""
    if not (match := LONG_DATE.fullmatch(folded(cell))):
        return None
    day, month = match[1] or match[4], match[2] or match[3]
    hour = int(match[6])
    if match[8] and hour <= 12:
        hour = hour % 12 + 12 * (match[8] == "pm")
    try:
        return datetime(int(match[5]), MONTHS[month[:3]], int(day), hour, int(match[7]))
    except KeyError, ValueError:
        return None


def feedback_name(entry: Entry) -> str | None:
    """Moodle reads the number from the second field, and skips hidden names."""
    label = LOST_IN_NAMES.sub("", entry.name).replace("_", " ").lstrip(".~ ") or "Student"
    return f"{label}_{entry.number}_assignsubmission_file_/feedback.html" if entry.number else None
