"""One marker's file, `marks/<marker>.csv`, as rows of text."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from grader.classroom.folder import MARKS
from grader.classroom.platforms.entries import DEVICE
from grader.classroom.platforms.sheets import Sheet, as_text, csv_text, from_text, read_sheet
from grader.errors import GraderError
from grader.files import replacing, stamp_of

MARKER = re.compile(r"[^\W_]([\w .-]{0,38}[^\W_])?")
REQUIRED = ("id", "question", "points")
REMEDY = "correct it in a spreadsheet or an editor"


class Entered(Struct, frozen=True, gc=False):
    """One row: a mark, a reusable comment or a decision. Its fields are the file's columns."""

    id: str = ""
    question: str = ""
    points: str = ""
    comment: str = ""
    reusable: str = ""
    """A reusable comment's label, or the labels of those that a mark has."""
    decision: str = ""
    value: str = ""
    seen: str = ""
    """A digest of what the marker was shown."""
    replaces: str = ""
    """The digests of other markers' rows that this one overrules."""


COLUMNS = Entered.__struct_fields__


class Line(Struct, frozen=True, gc=False):
    """A row, and where it stands."""

    path: Path
    marker: str
    number: int
    row: Entered

    def error(self, problem: str) -> GraderError:
        return GraderError(f"{self.path}, line {self.number}: {problem}")


class MarksFile:
    """Keeps what a person added to the file: other columns, a title and the separator."""

    def __init__(self, path: Path) -> None:
        self.path, self.marker = path, path.stem
        self.stamp = stamp_of(path)
        self._sheet = _read(path)
        self._columns = [self._sheet.column(title) for title in COLUMNS]
        self.lines = [self._line(number, cells) for number, cells in self._sheet.rows.items()]

    def _line(self, number: int, cells: list[str]) -> Line:
        texts = ("" if at is None else from_text(cells[at].strip()) for at in self._columns)
        return Line(self.path, self.marker, number, Entered(*texts))

    def save(self, rows: Iterable[Entered], is_replaced: Callable[[Entered], bool]) -> None:
        """Writes these rows in place of some others. They are on the disk when this returns."""
        sheet, self.stamp = self._sheet, None  # if writing fails, the file is read again
        for index, title in enumerate(COLUMNS):
            if self._columns[index] is None:
                self._columns[index] = len(sheet.header)
                sheet.header.append(title)
                for cells in sheet.rows.values():
                    cells.append("")
        freed = [line.number for line in self.lines if is_replaced(line.row)]
        lines = {line.number: line for line in self.lines}
        last = max(sheet.rows, default=len(sheet.above) + 1)
        for row in rows:
            number = freed.pop(0) if freed else (last := last + 1)
            cells = sheet.rows.setdefault(number, [""] * len(sheet.header))
            for title, at, text in zip(COLUMNS, self._columns, astuple(row), strict=True):
                cells[at or 0] = text if title == "points" else as_text(text)
            lines[number] = self._line(number, cells)
        for number in freed:
            del sheet.rows[number], lines[number]
        table = csv_text([sheet.header, *sheet.rows.values()], sheet.delimiter)
        with replacing(self.path) as file:
            file.write((table[0] + "".join(sheet.above) + table[1:]).encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        self.lines, self.stamp = list(lines.values()), stamp_of(self.path)


def _read(path: Path) -> Sheet:
    if not path.exists() or not path.stat().st_size:
        return Sheet(path, ",", [], {})
    sheet = read_sheet(path, lambda cells: set(REQUIRED) <= set(cells), REMEDY)
    if sheet is None:
        raise GraderError(f"{path} has no header: start it with the row id,question,points,comment")
    return sheet


class MarksFolder:
    """Reads a file again only when it has changed."""

    def __init__(self, out: Path) -> None:
        self.path = out / MARKS
        self._files: dict[Path, MarksFile] = {}

    def paths(self) -> list[Path]:
        """Without the hidden files that spreadsheets keep beside an open one."""
        paths = sorted(self.path.glob("[!.~]*"))
        for path in paths:
            if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers") and not any(
                each.stem == path.stem and each.suffix.lower() == ".csv" for each in paths
            ):
                raise GraderError(f"{path} is a workbook, which is not read: save it as CSV UTF-8")
        return [path for path in paths if path.suffix.lower() == ".csv"]

    def lines(self) -> list[Line]:
        return [line for path in self.paths() for line in self.file(path).lines]

    def file(self, path: Path) -> MarksFile:
        known = self._files.get(path)
        if known is None or known.stamp is None or known.stamp != stamp_of(path):
            known = self._files[path] = MarksFile(path)
        return known

    def path_of(self, marker: str) -> Path:
        """Ala and ala are one marker, as they must be where file names ignore case."""
        if not MARKER.fullmatch(marker) or DEVICE.match(marker):
            raise GraderError(
                "a marker's name has up to 40 letters and digits, and between them spaces, dots "
                "or dashes"
            )
        same = (path for path in self.paths() if path.stem.casefold() == marker.casefold())
        return next(same, self.path / f"{marker}.csv")
