"""A batch's output folder: where things lie, and which files are ours to replace."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO

from grader.errors import GraderError
from grader.files import replacing

DATABASE, WRITTEN = ".labgrader.sqlite", ".labgrader-written"
FEEDBACK, STUDENTS, MARKS = "feedback", "students", "marks"
ATTACHMENTS = ".labgrader-files"
GRADES, CLASS_PAGE, SIMILAR_PAGE = "grades.csv", "index.html", "similar.html"
ADJUSTMENTS = "adjustments.yaml"
CLASS_FILES = (GRADES, CLASS_PAGE, SIMILAR_PAGE)
OWN_NAMES = (FEEDBACK, STUDENTS, MARKS, ADJUSTMENTS, *CLASS_FILES)


def feedback_zip(platform: str) -> str:
    return f"{platform.lower()}-feedback.zip"


def report_file(id: str) -> str:
    return f"{FEEDBACK}/{id}.html"


def result_file(id: str) -> str:
    return f"{STUDENTS}/{id}/result.json"


def code_file(id: str) -> str:
    return f"{STUDENTS}/{id}/code.html"


def attachment_file(digest: str) -> str:
    return f"{ATTACHMENTS}/{digest}"


def files_about(id: str) -> tuple[str, ...]:
    return report_file(id), result_file(id), code_file(id)


class OutputFolder:
    """Replaces or deletes a file only while it holds exactly what a run wrote.

    The digest of each file is listed before the file takes its place, so a kill loses none.
    """

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _written(self) -> set[bytes]:
        listed = self.root / WRITTEN
        return set(listed.read_bytes().split()) if listed.exists() else set()

    def path(self, name: str) -> Path:
        return Path(self._location(name))

    def _location(self, name: str) -> str:
        # Names are UTF-8 on disk, also where the locale is not.
        if sys.platform != "win32":
            name = os.fsdecode(name.encode(errors="surrogateescape"))
        return f"{self.root}/{name}"

    def has(self, names: Iterable[str]) -> bool:
        return all(os.path.lexists(self._location(name)) for name in names)

    def is_ours(self, name: str) -> bool:
        path = self.path(name)
        return path.is_file() and not path.is_symlink() and _digest(path) in self._written

    def require_ours(self, names: Iterable[str]) -> None:
        """Raises if writing these would replace something that a person wrote or edited."""
        theirs = [name for name in names if self.has([name]) and not self.is_ours(name)]
        if theirs:
            more = f" and {len(theirs) - 3} more" if len(theirs) > 3 else ""
            raise GraderError(
                f"{self.root} holds {', '.join(theirs[:3])}{more}, which the grader did not write, "
                "or which someone has edited: move that away, or change --out"
            )

    def write(self, name: str, content: str | bytes) -> None:
        with self.writing(name) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)

    def write_pieces(self, name: str, pieces: Iterable[str]) -> None:
        with self.writing(name) as file:
            file.writelines(piece.encode(errors="replace") for piece in pieces)

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        with replacing(self.path(name)) as file:
            yield file
            file.flush()
            self.mark_as_ours(Path(file.name))

    def mark_as_ours(self, path: Path) -> None:
        """Lists this file's content as ours."""
        if (digest := _digest(path)) not in self._written:
            self._written.add(digest)
            with (self.root / WRITTEN).open("ab") as listed:
                listed.write(b"\n" + digest)

    def remove(self, names: Iterable[str]) -> None:
        """Removes those that are ours, and a student's folder once it is empty."""
        for name in filter(self.is_ours, names):
            self.path(name).unlink()
            if name.startswith(f"{STUDENTS}/"):
                with contextlib.suppress(OSError):
                    self.path(name).parent.rmdir()

    def remove_partial_files(self) -> None:
        """Those that a killed run was writing."""
        for folder in (".", FEEDBACK, ATTACHMENTS, f"{STUDENTS}/*"):
            for file in list(self.root.glob(f"{folder}/.[0-9]*-[0-9]*.partial")):
                file.unlink()


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16].encode()
