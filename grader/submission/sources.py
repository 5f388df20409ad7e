"""A submission as text."""

import re
from bisect import bisect_right
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.files import decode
from grader.submission.members import MB
from grader.submission.upload import Upload, gather_path
from grader.syntax import INVISIBLE

MAX_CODE_LETTERS = 4 * MB
MAX_LINES = 50_000
LANGUAGE_OF_SUFFIX = {"py": "python", "ipynb": "python", "m": "matlab"}
# What browsers, file managers and platforms add to a name.
COPY_SUFFIX = re.compile(r"( ?\(\d+\)|[-_ ]\d+|-[0-9a-f-]{36}|( -|[-_ ]) ?(copy|kopia)){1,4}$")
LINE_END = re.compile(r"\r\r?\n?")


class Source(Struct, frozen=True):
    path: str
    text: str
    cells: tuple[tuple[int, int], ...] = ()
    """For a notebook: the line of `text` at which each code cell starts, and the cell's number."""

    @property
    def language(self) -> str:
        return LANGUAGE_OF_SUFFIX[self.path.rpartition(".")[2].lower()]

    def place(self, line: int) -> str:
        if not self.cells:
            return f"{self.path}, line {line}"
        start, number = self.cells[max(bisect_right(self.cells, (line + 1,)) - 1, 0)]
        return f"{self.path}, cell {number}, line {line - start + 1}"

    def code(self, line: int) -> str:
        lines = _lines(self.text)
        return lines[line - 1].strip()[:200] if 0 < line <= len(lines) else ""


class Submission(Struct, frozen=True):
    name: str
    sources: dict[str, Source]
    unreadable: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """The paths of the files that are not code."""
    documents: dict[str, str] = {}
    """Text that is not run, but may hold pasted code: notes, reports and notebooks' text cells."""

    def texts(self) -> list[str]:
        return [source.text for source in self.sources.values()]

    def names_and_code(self) -> str:
        return " ".join([*self.sources, *self.texts()])


@lru_cache(maxsize=8)
def _lines(text: str) -> list[str]:
    return text.split("\n")


@lru_cache(maxsize=256)
def plain_stem(path: str) -> str:
    """`Lab/Design_Matrix (2).py` gives `design_matrix`."""
    stem = path.rpartition("/")[2].rpartition(".")[0].casefold()[:255]
    return COPY_SUFFIX.sub("", stem).replace(" ", "_").replace("-", "_")


def submission_at(path: Path) -> Submission:
    return read_submission(gather_path(path))


class _Cell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(Struct):
    cells: list[_Cell]


def read_submission(upload: Upload) -> Submission:
    sources = {}
    unreadable = list(upload.unreadable)
    documents = {path: data.decode(errors="ignore") for path, data in upload.documents.items()}
    letters = lines = 0
    for path, data in upload.files.items():
        try:
            if path.lower().endswith(".ipynb"):
                source, documents[f"a text or %% cell of {path}"] = _notebook(path, decode(data))
            else:
                source = _file(path, decode(data))
        except (msgspec.DecodeError, RecursionError) as error:
            unreadable.append(f"{path} is not a whole notebook: {error}")
            continue
        letters, lines = letters + len(source.text), lines + source.text.count("\n") + 1
        if letters > MAX_CODE_LETTERS or lines > MAX_LINES:
            limits = f"{MAX_CODE_LETTERS // MB} MB or {MAX_LINES:,} lines"
            return Submission(upload.name, {}, (f"its code exceeds {limits}",))
        sources[path] = source
    return Submission(upload.name, sources, tuple(unreadable), upload.others, documents)


def _file(path: str, text: str) -> Source:
    source = Source(path, _tidy(text))
    # Python's are mended only where its parser refuses them.
    is_plain = source.language == "python" or source.text.isascii()
    return source if is_plain else Source(path, source.text.translate(INVISIBLE))


def _notebook(path: str, text: str) -> tuple[Source, str]:
    """The code cells as the student sees them, and the text of the cells that may not be run."""
    code, prose, starts, line = [], [], [], 1
    for number, cell in enumerate(msgspec.json.decode(text, type=_Notebook).cells, 1):
        content = _tidy("".join(cell.source))
        # A cell magic that we do not know may keep its cell from being run.
        if cell.cell_type != "code" or content.lstrip().startswith("%%"):
            prose.append(content)
        if cell.cell_type == "code" and content:
            code.append(content)
            starts.append((line, number))
            line += content.count("\n") + 1
    return Source(path, "\n".join(code), tuple(starts)), "\n".join(prose)


def _tidy(text: str) -> str:
    return LINE_END.sub("\n", text).removeprefix("\ufeff").rstrip("\x1a\0")
