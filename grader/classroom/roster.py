"""Who is in the class: the download, matched with the gradebook and the adjustments."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from grader.classroom.adjustments.applying import StudentAdjustments, adjustments_for
from grader.classroom.adjustments.lateness import Policy
from grader.classroom.adjustments.reading import StudentSection, read_adjustments
from grader.classroom.folder import ADJUSTMENTS, OWN_NAMES, feedback_zip
from grader.classroom.grades_file import grades_table, identities
from grader.classroom.options import Options
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.platforms.entries import Entry, give_safe_ids
from grader.classroom.platforms.gradebooks import Gradebook, Person, join
from grader.classroom.platforms.sheets import folded, read_sheet
from grader.classroom.rows import Row
from grader.errors import GraderError
from grader.lab.loaded import LoadedLab
from grader.reports.wording import exact

NOT_DOWNLOADED = (
    "the gradebook says that it was handed in, but the download lacks it: download the "
    "submissions again"
)
FEWEST_TO_DOUBT, DAYS_TO_DOUBT = 3, 14


class Roster(Struct, frozen=True):
    entries: list[Entry]
    """With those who are not in the download, but were given points or did hand in."""
    adjustments: dict[str, StudentAdjustments]
    gradebook: Gradebook | None
    absent: list[str]
    notes: list[str]
    adjustment_files: list[Path]
    without_entry: dict[str, Person]
    """The rest of the gradebook, by the ids that they would have."""

    def grades_table(self, rows: Sequence[Row], lab: LoadedLab) -> str:
        students = identities(self.entries, self.gradebook.people if self.gradebook else ())
        return grades_table(rows, [task.name for task in lab.tasks], students, self.without_entry)


def read_roster(options: Options, out: Path, lab: LoadedLab, entries: list[Entry]) -> Roster:
    gradebook = None
    if options.gradebook:
        _check_name(options.gradebook, out)
        titles = (lab.declared.title, lab.name.replace("_", " "))
        gradebook = read_gradebook(options.gradebook, options.column, titles)
        join(gradebook, entries)
    files = _adjustment_files(options, out)
    adjustments = read_adjustments(files, exact(lab.max_score))
    people = gradebook.people if gradebook else []
    absentees = [(person, _absentee(person)) for person in people if person.entry is None]
    everyone = [*entries, *(entry for _, entry in absentees)]
    if absentees:
        give_safe_ids([entry for _, entry in absentees], taken=[entry.id for entry in entries])
    sections = adjustments.assigned(everyone)
    for person, entry in absentees:
        own = sections.get(entry.id)
        if person.has_handed_in or (own and (own.sets_points() or own.decision == "zero")):
            person.entry = entry
            entries = [*entries, entry]
    if adjustments.late:
        _check_dates(adjustments.late, everyone, sections)
    timed = any(entry.timing.submitted for entry in entries)
    nothing = StudentSection()
    by_id = {
        entry.id: adjustments_for(entry, sections.get(entry.id, nothing), adjustments, timed=timed)
        for entry in entries
    }
    notes = []
    if adjustments.late and not timed:
        notes.append(
            "The late policy found no times of handing in: only Gradescope's export and "
            "Moodle's worksheet (--gradebook) have them."
        )
    absent = [each.name or each.number for each in people if not (each.entry or each.is_excused)]
    rest = {entry.id: person for person, entry in absentees if not person.entry}
    return Roster(entries, by_id, gradebook, absent, notes, files or [out / ADJUSTMENTS], rest)


def read_gradebook(path: Path, column: str | None, titles: tuple[str, ...]) -> Gradebook:
    platforms = WITH_UPLOADS.values()
    sheet = read_sheet(path, lambda cells: any(each.is_header(cells) for each in platforms))
    if sheet is None:
        raise GraderError(
            f"{path} is neither a Moodle grading worksheet (English or Polish, with an Identifier "
            "column) nor a Canvas gradebook (with Student and ID columns): download it again"
        )
    platform = next(each for each in platforms if each.is_header(list(map(folded, sheet.header))))
    gradebook: Gradebook = platform.read_gradebook(sheet, column, titles)
    return gradebook


def _check_name(gradebook: Path, out: Path) -> None:
    """The filled copy has the same name, in the output folder."""
    if gradebook.parent == out.resolve():
        raise GraderError(f"the filled copy would overwrite {gradebook}: move it out of {out}")
    if gradebook.name.lower() in (*OWN_NAMES, *map(feedback_zip, WITH_UPLOADS)):
        raise GraderError(f"the batch writes a {gradebook.name.lower()} itself: rename {gradebook}")


def _check_dates(policy: Policy, entries: list[Entry], sections: dict[str, StudentSection]) -> None:
    """A slip in a year or a month would otherwise take everyone's points."""
    deadline = policy.local(policy.deadline)
    delays = []
    for entry in entries:
        own = sections.get(entry.id, StudentSection())
        if isinstance(own.extension, datetime) and policy.local(own.extension) < deadline:
            raise GraderError(
                f"the extension of {entry.name}, {own.extension:%Y-%m-%d}, is before the deadline, "
                f"{deadline:%Y-%m-%d}: correct it in the adjustments"
            )
        if entry.timing.submitted and own.extension is None and own.late_days is None:
            delays.append(policy.days_late(entry.timing.submitted, deadline))
    if len(delays) >= FEWEST_TO_DOUBT and min(delays) > DAYS_TO_DOUBT:
        raise GraderError(
            f"everyone handed in {min(delays)} or more days after the deadline, {deadline:%Y-%m-%d}"
            ": correct it in the adjustments, or if it is right, give them late_days"
        )


def _adjustment_files(options: Options, out: Path) -> list[Path]:
    """The output folder's own file always counts."""
    for path in options.adjustments:
        if not path.exists():
            raise GraderError(f"{path} does not exist: give its place with --adjustments")
    own = [out / ADJUSTMENTS] if (out / ADJUSTMENTS).exists() else []
    return list({path.resolve(): path for path in (*own, *options.adjustments)}.values())


def _absentee(person: Person) -> Entry:
    return Entry(
        id=f"{person.name}_{person.number}",
        name=person.name or person.number,
        items=[],
        why_empty=NOT_DOWNLOADED if person.has_handed_in else "",
        aliases=(person.number, *person.aliases),
    )
