"""A submission as text."""

import re
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.files import decode
from grader.notebooks import Code, code_of, read_cells, tidied
from grader.submission.members import MB
from grader.submission.upload import Upload, gather_path
from grader.syntax import INVISIBLE

MAX_CODE_LETTERS = 4 * MB
MAX_LINES = 50_000
LANGUAGE_OF_SUFFIX = {"py": "python", "ipynb": "python", "m": "matlab"}
# What browsers, file managers and platforms add to a name.
COPY_SUFFIX = re.compile(r"( ?\(\d+\)|[-_ ]\d+|-[0-9a-f-]{36}|( -|[-_ ]) ?(copy|kopia)){1,4}$")


class Source(Struct, frozen=True):
    path: str
    text: str
    cells: tuple[tuple[int, int], ...] = ()
    marked: tuple[int, ...] = ()
    """These two are as in `Code`."""

    @property
    def language(self) -> str:
        return LANGUAGE_OF_SUFFIX[self.path.rpartition(".")[2].lower()]

    def place(self, line: int) -> str:
        return Code(self.text, self.cells).place_in(self.path, line)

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
    source = Source(path, tidied(text))
    # Python's are mended only where its parser refuses them.
    is_plain = source.language == "python" or source.text.isascii()
    return source if is_plain else Source(path, source.text.translate(INVISIBLE))


def _notebook(path: str, text: str) -> tuple[Source, str]:
    """The code cells as the student sees them, and the text of the cells that may not be run."""
    cells = list(read_cells(text))
    # A cell magic that we do not know may keep its cell from being run.
    prose = [c.text for c in cells if c.kind != "code" or c.text.lstrip().startswith("%%")]
    code = code_of(cells)
    return Source(path, code.text, code.cells, code.marked), "\n".join(prose)
