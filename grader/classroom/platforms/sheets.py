"""Tables as platforms and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct

from grader.errors import GraderError
from grader.files import decode
from grader.submission.members import MB

DELIMITERS = ",;\t|"
MAX_BYTES = 50 * MB
MAX_ROWS, MAX_CELLS = 500_000, 10_000_000
"""Empty rows do not count. Each other row counts as long as the header."""
MAX_TITLE_ROWS = 20
HEADER_START = 10_000
"""Letters in which a header's telling titles are looked for."""
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ACCENTS = re.compile("[\u0300-\u036f]")
STROKED_LETTERS = str.maketrans("łøđı", "lodi")
NUMBER = re.compile(r"[0-9]{1,9}([.,][0-9]{0,17})?|[.,][0-9]{1,17}")


class Sheet(Struct):
    path: Path
    delimiter: str
    header: list[str]
    rows: dict[int, list[str]]
    """By line number. Each is as long as the header."""
    above: list[str] = []
    """The lines before the header."""

    def column(self, *titles: str) -> int | None:
        wanted = set(map(_letters, titles))
        found = [index for index, cell in enumerate(self.header) if _letters(cell) in wanted]
        if len(found) > 1:
            raise GraderError(f"{self.path} has two columns {self.header[found[0]]}: remove one")
        return found[0] if found else None

    def error(self, line: int, problem: str) -> GraderError:
        return GraderError(f"{self.path}, line {line}: {problem}")

    def maximum(self, line: int, column: int) -> Fraction:
        cell = self.rows[line][column].strip()
        maximum = number(cell)
        # "1,000" is one or a thousand, by the language.
        if not maximum or re.fullmatch(r"[1-9]\d*[.,]\d{3}", cell):
            raise self.error(line, f"cannot scale to the maximum {cell!r}: write it as 10 or 7.5")
        return maximum


def folded(text: str) -> str:
    """For comparing titles and names."""
    return " ".join(normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def unaccented(text: str) -> str:
    """Folded, with ż as z. Unicode does not take ł and its like apart, so they are listed."""
    return ACCENTS.sub("", normalize("NFKD", folded(text))).translate(STROKED_LETTERS)


def _letters(title: str) -> str:
    return re.sub(r"[\W_]", "", folded(title))


def number(text: str) -> Fraction | None:
    """A number that is not negative, with a decimal point or comma."""
    return Fraction(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GraderError(f"{path} cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise GraderError(f"{path} is larger than {MAX_BYTES // MB} MB: is it the right file?")
    if data.startswith(WORKBOOK_MARKS):
        raise GraderError(f"{path} is a workbook or a zip: save it as text (a table as CSV UTF-8)")
    return decode(data).rstrip("\x1a\0")


def read_sheet(
    path: Path, is_header: Callable[[Sequence[str]], bool], remedy: str = "download it again"
) -> Sheet | None:
    """The table under the first row that `is_header` knows, given its folded cells."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    for start, line in enumerate(lines[:MAX_TITLE_ROWS]):
        for delimiter in DELIMITERS:
            cells = line[:HEADER_START].split(delimiter)
            if is_header([folded(cell).strip('" ') for cell in cells]):
                return _parsed(path, lines, start, delimiter, remedy)
    return None


def _parsed(path: Path, lines: list[str], start: int, delimiter: str, remedy: str) -> Sheet:
    # Moodle puts a student's whole online text in one cell.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(lines[start:], delimiter=delimiter, strict=True)
    sheet = Sheet(path, delimiter, [], {}, lines[:start])
    line = start + 1
    try:
        sheet.header = next(reader)
        while sheet.header and not sheet.header[-1].strip():
            sheet.header.pop()
        width, line = len(sheet.header), start + reader.line_num + 1
        for cells in reader:
            if "".join(cells[width:]).strip():
                raise sheet.error(line, f"it has more cells than the header: {remedy}")
            if "".join(cells).strip():
                sheet.rows[line] = cells[:width] + [""] * (width - len(cells))
            if len(sheet.rows) > MAX_ROWS or len(sheet.rows) * width > MAX_CELLS:
                raise GraderError(
                    f"{path} has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells: "
                    "is it the right file?"
                )
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise sheet.error(line, f"its quotes are damaged ({error}): {remedy}") from None
    return sheet


def csv_text(rows: Iterable[Iterable[str]], delimiter: str = ",") -> str:
    """With the mark that makes Excel read it as UTF-8. Moodle and Canvas accept it too."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return "\ufeff" + text.getvalue()


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running it, also where Excel splits the row at semicolons."""
    return re.sub(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@])', r"\1'", cell)


def from_text(cell: str) -> str:
    """Undoes `as_text`."""
    return re.sub(r"""(^|[;\t\r\n])'(?=[\s"]*[=+\-@])""", r"\1", cell) if "'" in cell else cell
