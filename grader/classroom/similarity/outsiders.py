"""Code from outside the class that students could have copied. It is read, and never run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec import Struct

from grader.classroom.folder import DATABASE
from grader.classroom.platforms.downloads import read_download
from grader.classroom.platforms.entries import Entry
from grader.classroom.similarity.sketching import sketch
from grader.errors import GraderError
from grader.lab.loaded import LoadedLab
from grader.submission.members import clean_name
from grader.submission.sources import Submission, read_submission, submission_at


class Outsider(Struct, frozen=True):
    """A solution of the course, or a student of an earlier class."""

    name: str
    sketch: bytes
    read: Callable[[], Submission]
    """Only the few that are shown are read again."""


def course_solutions(lab: LoadedLab) -> list[Outsider]:
    folders = lab.folders
    paths = {f"the {each} reference": folders.reference(each) for each in lab.interfaces}
    paths |= {f"the course's right/{path.name}": path for path in folders.right_solutions()}
    return [
        _outsider(name, partial(submission_at, path))
        for name, path in paths.items()
        if path.exists()
    ]


def earlier_classes(paths: Sequence[Path], graded: Path, files: ExitStack) -> Iterator[Outsider]:
    """Everyone in these downloads. `files` keeps their archives open."""
    for path in paths:
        if (path / DATABASE).exists():
            raise GraderError(
                f"{path} is an output folder: --compare-with takes a class's download"
            )
        one, other = path.resolve(), graded.resolve()
        if one.is_relative_to(other) or other.is_relative_to(one):
            raise GraderError(
                f"{path} overlaps the class {graded}: --compare-with takes a separate class"
            )
        found = [
            _outsider(f"{entry.name} ({clean_name(path.name)})", partial(_submission, entry))
            for entry in read_download(path, (), files)
        ]
        if not any(each.sketch for each in found):
            raise GraderError(f"{path} holds no code to compare with: check --compare-with")
        yield from found


def _submission(entry: Entry) -> Submission:
    return read_submission(entry.upload())


def _outsider(name: str, read: Callable[[], Submission]) -> Outsider:
    return Outsider(name, sketch(read().sources.values()).tobytes(), read)
