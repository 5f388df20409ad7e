"""Who is in the class: the download, matched with the gradebook, the adjustments and the marks."""

from collections.abc import Collection, Sequence
from copy import copy
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.adjustments.applying import StudentAdjustments, adjustments_for
from grader.classroom.adjustments.decided import as_trees
from grader.classroom.adjustments.lateness import Policy
from grader.classroom.adjustments.questions import student_marks
from grader.classroom.adjustments.reading import Adjustments, StudentSection, read_adjustments
from grader.classroom.folder import ADJUSTMENTS
from grader.classroom.grades_file import grades_table, identities
from grader.classroom.intake import Intake, LabFacts
from grader.classroom.marks.decisions import Decisions, matter_of, read_decisions
from grader.classroom.marks.files import Line
from grader.classroom.marks.reading import read_marks
from grader.classroom.matching import Rematch, rematch
from grader.classroom.options import Options
from grader.classroom.platforms.checkouts import add_commit_times
from grader.classroom.platforms.entries import Entry, Names, give_safe_ids
from grader.classroom.platforms.gradebooks import Gradebook, Person, join
from grader.classroom.rows import Row
from grader.classroom.seen import digest_of_work, with_seen
from grader.classroom.store import Store
from grader.errors import GraderError

NOT_DOWNLOADED = (
    "the gradebook says that it was handed in, but the download lacks it: download the "
    "submissions again"
)
FEWEST_TO_DOUBT, DAYS_TO_DOUBT = 3, 14


class Roster(Struct, frozen=True, kw_only=True):
    lab: LabFacts
    entries: list[Entry]
    """With those who are not in the download, but were given points or did hand in."""
    adjustments: dict[str, StudentAdjustments]
    gradebook: Gradebook | None
    absent: list[str]
    notes: list[str]
    adjustment_files: list[Path]
    without_entry: dict[str, Person]
    """The rest of the gradebook, by the ids that they would have."""
    policy: Adjustments
    decisions: Decisions
    names: Names
    rematch: Rematch

    def grades_table(self, rows: Sequence[Row]) -> str:
        students = identities(self.entries, self.gradebook.people if self.gradebook else ())
        return grades_table(rows, list(self.lab.points), students, self.without_entry)


def read_roster(
    intake: Intake,
    files: list[Path],
    lines: Sequence[Line],
    store: Store,
    changed: Collection[str] = (),
) -> Roster:
    """`files` hold adjustments, and `lines` are the markers'. `changed` ids have new work."""
    lab, entries, gradebook = intake.lab, list(map(copy, intake.entries)), intake.gradebook
    if gradebook:
        gradebook = replace(gradebook, people=list(map(copy, gradebook.people)))
        join(gradebook, entries)
    people = gradebook.people if gradebook else []

    def read_class() -> _Reading:
        absentees = [(person, _absentee(person)) for person in people if person.entry is None]
        give_safe_ids([entry for _, entry in absentees], taken=[entry.id for entry in entries])
        everyone = {entry.id: entry for entry in (*entries, *(entry for _, entry in absentees))}
        names = Names(list(everyone.values()))
        work = partial(digest_of_work, store, everyone, changed)
        decisions = read_decisions(lines, names, work)
        adjustments = read_adjustments(files, lab.points, as_trees(decisions.made), lab.renamed)
        sections = adjustments.assigned(list(everyone.values()))
        return _Reading(absentees, names, decisions, adjustments, sections)

    absentees, names, decisions, adjustments, sections = read_class()
    rematched = rematch(gradebook, entries, sections, adjustments)
    if rematched.recipients:  # fewer are absent now, and their names belong to entries
        absentees, names, decisions, adjustments, sections = read_class()
    if adjustments.late:
        add_commit_times(entries)
        for taken_in, entry in zip(intake.entries, entries, strict=True):
            if not entry.platform:  # stored with the intake, since a review has no checkouts
                taken_in.timing = entry.timing
        _check_dates(adjustments.late, [*entries, *(entry for _, entry in absentees)], sections)
    for person, entry in absentees:
        own = sections.get(entry.id)
        if person.has_handed_in or (own and (own.sets_points() or own.decision == "zero")):
            person.entry = entry
            entries.append(entry)
    marks = read_marks(lines, lab.questions, names)
    marks_by_id = student_marks(lab.questions, with_seen(marks, store), decisions.made)
    timed = any(entry.timing.submitted for entry in entries)
    nothing, dropped = StudentSection(), {name: lab.points[name] for name in adjustments.drop}
    by_id = {
        entry.id: replace(
            adjustments_for(entry, sections.get(entry.id, nothing), adjustments, timed=timed),
            marks=marks_by_id.get(entry.id),
            dropped=dropped,
            disputes=tuple(
                matter_of(first.setting)
                for first, *_ in decisions.disputed
                if first.id in (entry.id, "")
            ),
        )
        for entry in entries
    }
    notes = []
    if adjustments.late and not timed:
        notes.append(
            "The late policy found no times of handing in: only Gradescope's export, Moodle's "
            "worksheet (--gradebook) and unpacked git checkouts (if git is installed) have them."
        )
    if strays := [*marks.strays, *decisions.strays]:
        notes.append(
            f"Marks and decisions on students or questions that are gone: {len(strays)}. They are "
            f"kept, but do not count. The first is {strays[0].path}, line {strays[0].number}."
        )
    return Roster(
        lab=lab,
        entries=entries,
        adjustments=by_id,
        gradebook=gradebook,
        absent=[each.name or each.number for each in people if not (each.entry or each.is_excused)],
        notes=notes,
        adjustment_files=files,
        without_entry={entry.id: person for person, entry in absentees if not person.entry},
        policy=adjustments,
        decisions=decisions,
        names=names,
        rematch=rematched,
    )


class _Reading(NamedTuple):
    absentees: list[tuple[Person, Entry]]
    names: Names
    decisions: Decisions
    adjustments: Adjustments
    sections: dict[str, StudentSection]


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


def adjustment_files(options: Options, out: Path) -> list[Path]:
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
