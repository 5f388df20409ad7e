"""Reading the grades of one output folder, a record for each person."""

import os
from collections.abc import Iterator
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import get_args
from unicodedata import normalize

from msgspec import Struct

from grader.classroom.folder import ADJUSTMENTS, GRADES
from grader.classroom.grades_file import FIRST_COLUMNS, LAST_COLUMNS, LIST_MARK, Absence
from grader.classroom.platforms.entries import Identity
from grader.classroom.platforms.sheets import Sheet, folded, from_text, number, read_sheet
from grader.errors import GraderError
from grader.results import Outcome

OUTCOMES = (*get_args(Outcome), *Absence)


class Record(Struct, frozen=True, gc=False):
    """One person's result in one output folder. A team's row gives one to each member."""

    folder: str
    id: str
    who: Identity
    is_team: bool
    score: Fraction | None
    maximum: Fraction
    absence: Absence | None
    reason: str
    """What needs a decision."""


class Folder(Struct, frozen=True):
    name: str
    path: Path
    records: list[Record]

    @property
    def maximum(self) -> Fraction:
        return self.records[0].maximum

    def newer_decisions(self) -> list[Path]:
        """The staff's files that changed after the grades were written."""
        written = (self.path / GRADES).stat().st_mtime
        files = [*self.path.glob(ADJUSTMENTS), *self.path.glob("marks/*.csv")]
        return [file for file in files if file.stat().st_mtime > written]


def read_folder(path: Path) -> Folder:
    if not (path / GRADES).is_file():
        raise GraderError(f"{path} has no {GRADES}: give the folders that `grader batch` wrote")
    sheet = read_sheet(path / GRADES, lambda cells: tuple(cells[:2]) == FIRST_COLUMNS[:2])
    titles = [folded(title).replace(" ", "_") for title in sheet.header] if sheet else []
    if not sheet or tuple(titles[: len(FIRST_COLUMNS)]) != FIRST_COLUMNS or "reason" not in titles:
        raise GraderError(
            f"{path / GRADES} must start with the columns {', '.join(FIRST_COLUMNS)}, and have a "
            "reason column: move it away, and run `grader batch` again"
        )
    # A task may have any name, so the columns are found from the two ends.
    places = {title: place for place, title in enumerate(titles)}
    last = {
        title: places[title] for title in LAST_COLUMNS if places.get(title, 0) >= places["reason"]
    }
    columns = {title: place for place, title in enumerate(FIRST_COLUMNS)} | last
    name = normalize("NFC", Path(os.path.abspath(path)).name)  # noqa: PTH100
    records: list[Record] = []
    lines: dict[str, int] = {}
    for line, row in sheet.rows.items():
        cells = {title: from_text(row[at]).strip() for title, at in columns.items()}
        if (first := lines.setdefault(cells["id"], line)) != line:
            raise sheet.error(line, f"it repeats the id of line {first}: remove one")
        records += _records(name, cells, sheet, line)
        if records[-1].maximum != records[0].maximum:
            raise sheet.error(line, "its max_score differs from the first row's: correct it")
    if not records:
        raise GraderError(f"{sheet.path} has no students")
    return Folder(name, path, records)


def _records(folder: str, cells: dict[str, str], sheet: Sheet, line: int) -> Iterator[Record]:
    outcome, score = folded(cells["outcome"]), number(cells["score"])
    maximum = number(cells["max_score"])
    if outcome not in OUTCOMES:
        raise sheet.error(line, f"its outcome must be one of {', '.join(OUTCOMES)}")
    if not maximum:
        raise sheet.error(line, "its max_score must be a number above 0")
    if outcome == "graded" and (score is None or score > maximum):
        raise sheet.error(line, f"its score must be a number from 0 to {cells['max_score']}")
    if outcome != "graded" and cells["score"]:
        raise sheet.error(line, f"it is {outcome}, but has a score: set that in the adjustments")
    absence = Absence(outcome) if outcome in tuple(Absence) else None
    lists = (cells.get(title, "").split(LIST_MARK) for title in ("members", *LAST_COLUMNS[1:3]))
    members = list(zip_longest(*lists, fillvalue=""))
    for name, email, student_number in members:
        who = Identity(name.strip() or cells["name"], email.strip(), student_number.strip())
        is_team = len(members) > 1 or bool(name)
        yield Record(folder, cells["id"], who, is_team, score, maximum, absence, cells["reason"])
