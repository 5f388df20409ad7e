"""Jupyter notebooks, with the marks that nbgrader and Otter put on solutions and tests."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

SOLUTION_TAG = "solution"
SOLUTION_TAGS = (SOLUTION_TAG, "otter_answer_cell", "otter_assign_solution_cell")
SOLUTION_MARK = re.compile(r"BEGIN SOLUTION|# ?SOLUTION( NO PROMPT)?[ \t]*$", re.MULTILINE)
OTTER_BLOCK = re.compile(r"\s*(?:```otter\s*)?#\s*(BEGIN|END|ASSIGNMENT) (\w+)", re.IGNORECASE)
SET_UP_CELL = Path(__file__).parent / "authoring" / "kit_templates" / "set_up.py.jinja"
"""The first code in a notebook kit. It is Python already, since only its strings are filled in."""
LINE_END = re.compile(r"\r\r?\n?")


class _StoredCell(Struct):
    cell_type: str
    source: str | list[str] = ""
    metadata: Any = None
    attachments: Any = None


class _Stored(Struct):
    cells: list[_StoredCell]


class Cell(Struct, frozen=True):
    number: int
    kind: str
    text: str
    """With empty lines in place of hidden tests."""
    metadata: dict[str, Any]
    attachments: Any
    is_solution: bool


class Code(Struct, frozen=True):
    """A file's code as one text."""

    text: str
    cells: tuple[tuple[int, int], ...] = ()
    """For a notebook: the line at which each code cell starts, and the cell's number."""
    marked: tuple[int, ...] = ()
    """The lines at which the cells start that are marked as solutions."""

    def cell_at(self, line: int) -> tuple[int, int]:
        return self.cells[max(bisect_right(self.cells, (line + 1,)) - 1, 0)]

    def place_in(self, path: str, line: int) -> str:
        if not self.cells:
            return f"{path}, line {line}"
        start, number = self.cell_at(line)
        return f"{path}, cell {number}, line {line - start + 1}"


def read_cells(text: str) -> Iterator[Cell]:
    """Leaves out Otter's settings and tests. Raises `msgspec.DecodeError` for no notebook."""
    blocks: set[str] = set()
    for number, cell in enumerate(msgspec.json.decode(text, type=_Stored).cells, 1):
        content = tidied("".join(cell.source))
        is_setting = cell.cell_type == "raw" or content.startswith("```otter")
        if is_setting and (block := OTTER_BLOCK.match(content)):
            name = block[2].upper()
            blocks = blocks | {name} if block[1].upper() == "BEGIN" else blocks - {name}
        elif "TESTS" not in blocks:
            metadata = cell.metadata if isinstance(cell.metadata, dict) else {}
            is_solution = "SOLUTION" in blocks or _is_marked(metadata, content)
            content = _without_hidden_tests(content)
            yield Cell(number, cell.cell_type, content, metadata, cell.attachments, is_solution)


def _is_marked(metadata: dict[str, Any], text: str) -> bool:
    nbgrader, tags = metadata.get("nbgrader"), metadata.get("tags")
    return bool(
        (isinstance(nbgrader, dict) and nbgrader.get("solution"))
        or (isinstance(tags, list) and any(tag in SOLUTION_TAGS for tag in tags))
        or SOLUTION_MARK.search(text)
    )


def _without_hidden_tests(text: str) -> str:
    lines, is_hidden = [], False
    for line in text.split("\n"):
        is_hidden |= "BEGIN HIDDEN TESTS" in line
        lines.append("" if is_hidden else line)
        is_hidden &= "END HIDDEN TESTS" not in line
    return "\n".join(lines)


def code_of(cells: Sequence[Cell]) -> Code:
    code = [cell for cell in cells if cell.kind == "code" and cell.text]
    starts, line = [], 1
    for cell in code:
        starts.append((line, cell.number))
        line += cell.text.count("\n") + 1
    marked = (start for (start, _), cell in zip(starts, code, strict=True) if cell.is_solution)
    return Code("\n".join(cell.text for cell in code), tuple(starts), tuple(marked))


def tidied(text: str) -> str:
    """With Unix line ends, and without the marks that editors put at a text's start and end."""
    return LINE_END.sub("\n", text).removeprefix("\ufeff").rstrip("\x1a\0")
