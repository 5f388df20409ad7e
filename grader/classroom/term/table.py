"""From output folders to the term's table, and an account of who needs a look."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from grader.classroom.folder import DATABASE, OutputFolder
from grader.classroom.platforms.sheets import as_text, csv_text, folded
from grader.classroom.summary import listed
from grader.classroom.term.grades import Folder, read_folder
from grader.classroom.term.joining import Student, join
from grader.classroom.term.policy import TermPolicy, read_policy
from grader.classroom.term.totals import Lab, Status, Total, total_of
from grader.errors import GraderError
from grader.reports.wording import points


class Term(Struct, frozen=True):
    labs: list[Lab]
    totals: list[Total]
    """In order of name."""
    notes: list[str]

    def lines(self) -> Iterator[str]:
        count = Counter(total.status for total in self.totals)
        students = f"{len(self.totals)} student{'s' * (len(self.totals) != 1)}"
        yield f"{students}: {', '.join(f'{count[status]} {status}' for status in Status)}."
        weight = sum(lab.weight for lab in self.labs)
        shares = (f"{lab.name} {points(float(100 * lab.weight / weight))}%" for lab in self.labs)
        yield f"Weights: {', '.join(shares)}."
        for status, title in (
            (Status.INCOMPLETE, "No total yet"),
            (Status.PROVISIONAL, "May change with a decision"),
            (Status.FINAL, "Final, with a note"),
        ):
            noted = (each for each in self.totals if each.status is status and each.notes)
            lines = [f"{each.name}: {'; '.join(each.notes)}" for each in noted]
            yield from listed(title, lines, rest="in the table")
        yield from ("", *self.notes)


def total_term(paths: Sequence[Path], out: Path, policy_file: Path | None) -> Term:
    target = _checked_target(out)
    folders = _read_folders(paths)
    names = [folder.name for folder in folders]
    policy = read_policy(policy_file, names) if policy_file else TermPolicy()
    labs = [
        Lab(folder.name, folder.maximum, policy.weights.get(folder.name, folder.maximum))
        for folder in folders
        if folder.name not in policy.retakes
    ]
    students = join((record for folder in folders for record in folder.records), policy.students)
    totals = [total_of(student, labs, policy) for student in students]
    totals.sort(key=lambda total: (folded(total.name), total.email, total.student_number))
    target.write(out.name, _table(labs, totals))
    return Term(labs, totals, list(_notes(folders, students, policy)))


def _checked_target(out: Path) -> OutputFolder:
    if out.suffix.lower() != ".csv":
        raise GraderError(f"{out} cannot be the table: give --out a file name that ends in .csv")
    if (out.parent / DATABASE).exists():
        raise GraderError(f"{out.parent} belongs to one lab: give --out a file outside it")
    target = OutputFolder(out.parent)
    if target.has([out.name]) and not target.is_ours(out.name):
        raise GraderError(
            f"{out} exists, and the grader did not write it, or someone has edited it: move it "
            "away, or change --out"
        )
    return target


def _read_folders(paths: Sequence[Path]) -> list[Folder]:
    folders: dict[str, Folder] = {}
    for folder in map(read_folder, paths):
        for other in folders.values():
            if other.path.samefile(folder.path):
                raise GraderError(f"{folder.path} is given twice: give each folder once")
        if folders.setdefault(folder.name, folder) is not folder:
            raise GraderError(f"two folders are named {folder.name}: rename one")
    if not folders:
        raise GraderError("a term needs at least one output folder")
    return list(folders.values())


def _table(labs: Sequence[Lab], totals: Sequence[Total]) -> str:
    titles = (f"{lab.name} (of {points(float(lab.maximum))})" for lab in labs)
    table = [["name", "email", "student_number", "percent", "grade", "status", *titles, "note"]]
    for total in totals:
        percent, *scores = (
            "" if value is None else points(value)
            for value in (total.percent, *total.scores.values())
        )
        who, note = (total.name, total.email, total.student_number), "; ".join(total.notes)
        table.append([*who, percent, total.grade, total.status, *scores, note])
    return csv_text(map(as_text, row) for row in table)


def _notes(
    folders: Sequence[Folder], students: Sequence[Student], policy: TermPolicy
) -> Iterator[str]:
    for folder in folders:
        for file in folder.newer_decisions()[:1]:
            yield f"{file} is newer than the grades of {folder.name}: run `grader batch` again."
    if count := sum(student.is_joined_by_name for student in students):
        yield (
            f"Students who were joined by name alone: {count}. Grade with --gradebook to join them "
            "by e-mail address or student number."
        )
    if not policy.scale:
        yield "There are no grades, since no scale was given in a --policy file."
