"""The Python inside a Jupyter notebook."""

import re
import textwrap
from collections.abc import Iterator

import msgspec
from msgspec import Struct

PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "writefile", "file", "python", "python3"}
WRAPS_PYTHON = re.compile(r"%(time|prun)\s+")
SHELL_WORDS = r"(pip|conda|ls|cd|pwd)(\s+[^=\s]|$)"
MAGIC_LINE = re.compile(rf"%%?[a-zA-Z]|!(?!=)|\?|[\w.]+\?{{1,2}}$|{SHELL_WORDS}")
MAGIC_VALUE = re.compile(r"([\w, ]+=\s*)(!|%[a-zA-Z]).*")
STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|#.*""")


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(Struct):
    cells: list[_Cell]


def code_cells(notebook: str) -> dict[int, str]:
    """By their numbers among all cells."""
    cells = enumerate(msgspec.json.decode(notebook, type=_Notebook).cells, 1)
    return {
        n: "".join(cell.source) for n, cell in cells if cell.cell_type == "code" and cell.source
    }


def python_in(cell: str) -> str:
    """Line for line as the student sees it."""
    magic = re.match(r"\s*%%(\w+)", cell)
    if magic and magic[1] not in PYTHON_CELL_MAGICS:
        return ""
    return "\n".join(_without_magics(textwrap.dedent(cell).split("\n")))


def _without_magics(lines: list[str]) -> Iterator[str]:
    open_brackets, is_continued = 0, False
    for line in lines:
        code = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        if open_brackets <= 0 and not is_continued:  # elsewhere a leading % is a remainder
            if wrapper := WRAPS_PYTHON.match(code):
                line = indent + code[wrapper.end() :]
            elif code.startswith("%pylab"):
                line = indent + "from pylab import *; import numpy"
            elif MAGIC_LINE.match(code):
                line = indent + "pass"
            elif assignment := MAGIC_VALUE.match(code):
                line = indent + assignment[1] + "None"
        bare = STRING_OR_COMMENT.sub("", line)
        open_brackets += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        is_continued = line.endswith("\\")
        yield line
