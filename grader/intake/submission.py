"""A submission as text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.files import decode
from grader.intake.gathering import MB, Upload, gather_path
from grader.intake.notebooks import code_cells, python_in

MAX_CODE_LETTERS = 4 * MB
MAX_LINES = 50_000
LANGUAGES = {"py": "python", "ipynb": "python", "m": "matlab"}
DEFINITION = re.compile(r"^[ \t]*(?:def|function(?:[^%=(\n]{0,200}=)?)[ \t]*(\w+)", re.MULTILINE)
IMPORT_LINE = re.compile(r"^[ \t]*(?:import|from)[ \t]+[^\n#]+", re.MULTILINE)
# What browsers, file managers and platforms add to a name.
COPY_SUFFIX = re.compile(r"( ?\(\d+\)|[-_ ]\d+|-[0-9a-f-]{36}|( -|[-_ ]) ?(copy|kopia)){1,4}$")
STUB_BODY = re.compile(r"raise NotImplementedError|lab:notWritten")
LINE_END = re.compile(r"\r\r?\n?")
# Copying from a web page or a chat brings these along, and they cannot be seen.
INVISIBLE = {0xFEFF: None, 0x200B: None, 0xA0: " "}


class Source(Struct, frozen=True):
    path: str
    text: str
    cells: tuple[tuple[int, int], ...] = ()
    """For a notebook: the line of `text` at which each code cell starts, and the cell's number."""

    @property
    def language(self) -> str:
        return LANGUAGES[self.path.rpartition(".")[2].lower()]

    def defined_names(self) -> set[str]:
        """A glance, for choosing the lab and the language. Only a worker parses."""
        return set(DEFINITION.findall(self.text))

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

    def reachable(self, is_root: Callable[[Source], object]) -> list[str]:
        """The texts of these files, and of those that they may import, however indirectly."""
        others = {path: source for path, source in self.sources.items() if not is_root(source)}
        texts = [source.text for path, source in self.sources.items() if path not in others]
        for text in texts:  # grows on the way
            words = set(re.findall(r"\w+", " ".join(IMPORT_LINE.findall(text)))) if others else ()
            for path in [path for path in others if plain_stem(path) in words]:
                texts.append(others.pop(path).text)
        return texts

    def languages(self, tasks: Iterable[str]) -> set[str]:
        """The languages of the files that seem to define one of the tasks, and not as a stub."""
        names = set(tasks)
        return {
            each.language
            for each in self.sources.values()
            if len(names & each.defined_names()) > len(STUB_BODY.findall(each.text))
        }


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
    letters = lines = 0
    for path, data in upload.files.items():
        is_notebook = path.lower().endswith(".ipynb")
        try:
            cells = code_cells(decode(data)) if is_notebook else {0: decode(data)}
        except (msgspec.DecodeError, RecursionError) as error:
            unreadable.append(f"{path} is not a whole notebook: {error}")
            continue
        letters += sum(map(len, cells.values()))
        lines += sum(cell.count("\n") + 1 for cell in cells.values())
        if letters > MAX_CODE_LETTERS or lines > MAX_LINES:
            limits = f"{MAX_CODE_LETTERS // MB} MB or {MAX_LINES:,} lines"
            return Submission(upload.name, {}, (f"its code exceeds {limits}",))
        sources[path] = _notebook(path, cells) if is_notebook else Source(path, _tidy(cells[0]))
    return Submission(upload.name, sources, tuple(unreadable))


def _notebook(path: str, code_by_cell: dict[int, str]) -> Source:
    texts, cells, line = [], [], 1
    for number, cell in code_by_cell.items():
        code = python_in(_tidy(cell))
        texts.append(code)
        cells.append((line, number))
        line += code.count("\n") + 1
    return Source(path, "\n".join(texts), tuple(cells))


def _tidy(text: str) -> str:
    text = LINE_END.sub("\n", text).rstrip("\x1a\0")
    return text if text.isascii() else text.translate(INVISIBLE)
