"""`grader pack`: the zip to hand in, and the verdict on that very zip."""

import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from grader import api
from grader.errors import GraderError
from grader.files import write_atomically
from grader.intake.gathering import PACK_MARK, gather_path
from grader.intake.packing import zip_name, zipped
from grader.lab.course import Course
from grader.results import Result


class Packed(NamedTuple):
    path: Path
    files: list[str]
    result: Result
    warnings: list[str]


def pack(
    path: Path, *, lab: str | None = None, course: Path | None = None, python: Path | None = None
) -> Packed:
    """Writes the zip whatever the verdict: near a deadline, any work is better than none."""
    upload = gather_path(path)
    if not upload.files:
        raise GraderError("; ".join(upload.unreadable[:3]) or f"{path} holds no code to pack")
    root = Course.for_student(path, course).root
    content = zipped(upload.files, PACK_MARK)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, upload.name)  # the verdict is headed with this name
        write_atomically(draft / "draft.zip", content)
        result = api.check(draft, lab=lab, course=root, python=python)
    # Only in a kit does the next check know to pass over it. Elsewhere it goes beside the code.
    path = path.resolve()
    is_kit = bool(Course(path).lab_names())
    target = (path if is_kit else path.parent) / zip_name(result.lab)
    if target.exists() and not _was_packed(target):
        raise GraderError(f"{target} was not written by `grader pack`: move it away first")
    write_atomically(target, content)
    left_out = [f"Left out: {problem}." for problem in upload.unreadable]
    return Packed(target, list(upload.files), result, [*left_out, *_warnings(result)])


def _was_packed(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == PACK_MARK


def _warnings(result: Result) -> list[str]:
    again = "and pack again before you hand in."
    if result.violations:
        return [f"This zip gets 0 points, by the zero-point rule. Mend the lines above {again}"]
    if result.outcome == "needs_review":
        return [f"This zip cannot be graded as it is. Mend what is named above {again}"]
    return ["This zip gets 0 points: no group of cases passes yet."] if result.score == 0 else []
