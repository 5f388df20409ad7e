"""`grader pack`: the zip to hand in, and the verdict on that very zip."""

import tempfile
import zipfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from click import style

from grader import api
from grader.errors import GraderError
from grader.files import write_atomically, zipped
from grader.lab.course import Course, zip_name
from grader.lab.reading import read_declaration
from grader.reports.terminal import summary
from grader.reports.wording import inert
from grader.results import Result
from grader.student.written import pictures_shown_in, unanswered_warning
from grader.submission.answers import TEXTS
from grader.submission.members import (
    MAX_ARCHIVE_BYTES,
    MB,
    Member,
    clean_name,
    is_kit_file,
    kit_folders,
    members_at,
    suffix_of,
)
from grader.submission.upload import ATTACHMENTS, MAX_DOCUMENT_BYTES, PACK_MARK, gather

FIGURES = "figures/"
"""Where a lab's `main.py` saves what it draws. Those that an answer shows are handed in."""
MAX_LISTED = 30


class Packed(NamedTuple):
    path: Path
    files: list[str]
    result: Result
    warnings: list[str]
    left_out: list[str]
    """The student's files that are not in the zip. A folder with nothing packed is one entry."""

    def summary(self) -> str:
        """The verdict, what was packed, and last of all the warnings."""
        lines = [
            f"Packed {inert(listing(self.files))}",
            *[style(inert(f"Left out {listing(self.left_out)}"), fg="yellow")]
            * bool(self.left_out),
            style(inert(f"Wrote {self.path}"), bold=True),
            *(style(inert(f"Warning: {each}"), fg="red", bold=True) for each in self.warnings),
        ]
        return "\n".join([summary(self.result), "", *lines])


def pack(
    path: Path,
    *,
    lab: str | None = None,
    course: Path | None = None,
    python: Path | None = None,
    elsewhere: Sequence[Member] = (),
) -> Packed:
    """Writes the zip whatever the verdict: near a deadline, any work is better than none.

    Files from `elsewhere` count as if they lay at `path`, in place of any with the same names.
    """
    if not path.exists():
        raise GraderError(f"{path} does not exist")
    members = list({each.path: each for each in (*members_at(path), *elsewhere)}.values())
    # A live script is handed in whole, with its text, in place of the code that it holds.
    scripts = {member.path for member in members if suffix_of(member.path) == ".mlx"}
    name = clean_name(path.resolve().name)
    upload = gather(name, [member for member in members if member.path not in scripts])
    if not upload.files and not scripts:
        raise GraderError("; ".join(upload.unreadable[:3]) or f"{path} holds no code to pack")
    kits = kit_folders(members)
    others = {each for each in (*upload.others, *scripts) if not is_kit_file(each, kits)}
    attachments = [each for each in members if each.path in others and _is_attachment(each.path)]
    pictures = pictures_shown_in(_with_attachments(upload.files, filter(_is_text, attachments)))
    attachments += [each for each in members if each.path in pictures and each not in attachments]
    files = _with_attachments(upload.files, attachments)
    root = Course.for_check(path, course).root
    content = zipped(files, PACK_MARK)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, path.resolve().name)  # the verdict is headed with this name
        write_atomically(draft / "draft.zip", content)
        result = api.check(draft, lab=lab, course=root, python=python)
    # Only in a kit does the next check know to pass over it. Elsewhere it goes beside the code.
    path = path.resolve()
    is_kit = bool(Course(path).lab_names())
    target = (path if is_kit else path.parent) / zip_name(result.lab)
    if target.exists() and not _was_packed(target):
        raise GraderError(f"{target} was not written by `grader pack`: move it away first")
    write_atomically(target, content)
    warnings = [f"Left out: {problem}." for problem in upload.unreadable]
    if missing := [each.path for each in attachments if each.path not in files]:
        limit = f"{MAX_ARCHIVE_BYTES // MB} MB"
        warnings.append(f"Left out as unreadable, or too large for {limit}: {listing(missing)}.")
    if lost := sorted(pictures - files.keys() - set(missing)):
        warnings.append(f"These pictures are shown, but are not in the folder: {listing(lost)}.")
    questions = read_declaration(Course(root).lab(result.lab)).questions
    warnings += unanswered_warning(files, questions)
    left_out = _by_folder(others - set(files), files)
    return Packed(target, sorted(files), result, [*warnings, *_warnings(result)], left_out)


def listing(paths: Sequence[str]) -> str:
    """The paths in one line, cut short if they are many."""
    rest = f" and {len(paths) - MAX_LISTED:,} more" if len(paths) > MAX_LISTED else ""
    return ", ".join(paths[:MAX_LISTED]) + rest


def _is_attachment(path: str) -> bool:
    return suffix_of(path) in (*ATTACHMENTS, ".mlx") and not path.startswith(FIGURES)


def _is_text(member: Member) -> bool:
    return suffix_of(member.path) in TEXTS and member.size <= MAX_DOCUMENT_BYTES


def _with_attachments(code: dict[str, bytes], attachments: Iterable[Member]) -> dict[str, bytes]:
    """The code, and as many attachments as a zip has room for, the smallest first."""
    files = dict(code)
    room = MAX_ARCHIVE_BYTES - MB - sum(map(len, code.values()))
    for member in sorted(attachments, key=lambda member: (member.size, member.path)):
        room -= member.size + 1024  # the zip adds two headers
        if room >= 0:
            with suppress(OSError):
                files[member.path] = member.read()
    return files


def _by_folder(left_out: Iterable[str], packed: Collection[str]) -> list[str]:
    """Each path, or in its place the highest folder above it from which nothing was packed."""
    used = {folder for path in packed for folder in PurePosixPath(path).parents}
    entries = set()
    for path in left_out:
        unused = [folder for folder in PurePosixPath(path).parents[:-1] if folder not in used]
        entries.add(f"{unused[-1]}/" if unused else path)
    return sorted(entries)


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
