"""One student's share of a batch: grade or restore, adjust, and write their files."""

import hashlib
import os
import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.adjusting import Terms, Unadjusted, adjusted, open_questions
from grader.classroom.entries import Entry
from grader.classroom.keys import Key
from grader.classroom.ledger import Record
from grader.classroom.rows import Row, TaskRow
from grader.errors import GraderError
from grader.files import write_atomically
from grader.graders import Desk
from grader.intake.submission import Submission, read_submission
from grader.results import Result, TaskResult, read_result, redacted, to_json


class Job(Struct, frozen=True):
    entry: Entry
    stamp: bytes
    key: Key
    """The submission's part is filled in from the bytes that are graded."""
    terms: Terms
    earlier: Record | None
    """Where only the terms changed."""


def terms_digest(terms: Terms) -> bytes:
    return hashlib.sha256(repr(terms).encode()).digest()[:12]


def result_path(out: Path, id: str) -> Path:
    return out / "students" / id / "result.json"


def has_files(out: Path, id: str) -> bool:
    # Paths as text: pathlib would take a tenth of a regrade's time.
    paths = (f"{out}/feedback/{id}.html", f"{out}/students/{id}/result.json")
    try:
        return all(os.stat(path).st_size for path in paths)  # noqa: PTH116
    except OSError:
        return False


def remove_files(out: Path, id: str) -> None:
    (out / "feedback" / f"{id}.html").unlink(missing_ok=True)
    if (out / "students" / id).exists():
        shutil.rmtree(out / "students" / id)


def mark(out: Path, desk: Desk, job: Job) -> Record:
    """Our own failure on one student stops nobody else's grading."""
    upload = job.entry.upload()
    # A file that could not be read may be readable next time, with the same stamp.
    job = replace(
        job,
        key=replace(job.key, submission=upload.digest()[:32]),
        stamp=b"" if upload.unreadable else job.stamp,
    )
    try:
        submission = read_submission(upload)
        result = _restored(out, job) or _graded(desk, job.entry, submission)
        return _write(out, job, result, submission)
    except (GraderError, OSError):
        raise
    except Exception as error:
        return _write(out, job, _failed(desk, upload.name, error), Submission(upload.name, {}))


def _write(out: Path, job: Job, unadjusted: Result, submission: Submission) -> Record:
    # Imported late, so that the server is already starting while numpy and jinja2 load.
    from grader.classroom.class_page import student_pages
    from grader.reports.html import report_page

    id, terms = job.entry.id, job.terms
    result = adjusted(unadjusted, terms)
    write_atomically(out / "feedback" / f"{id}.html", report_page(redacted(result)))
    write_atomically(result_path(out, id), to_json(result))
    is_decided = terms.personal.sets_points()
    row = Row(
        id,
        terms.name,
        result.outcome,
        result.score,
        result.max_score,
        result.earned,
        result.reason,
        tasks=tuple(map(_task_row, result.tasks)),
        violations=() if is_decided else tuple(each.message for each in result.violations),
        flags=open_questions(result, terms),
        is_adjusted=bool(result.adjustments),
        sketch=student_pages(out, id, terms.name, result, submission),
    )
    return Record(job.key, job.stamp, terms_digest(terms), Unadjusted.of(unadjusted), row)


def _graded(desk: Desk, entry: Entry, submission: Submission) -> Result:
    result = desk.grade(submission)
    return result if entry.items else replace(result, reason="no files were handed in")


def _failed(desk: Desk, id: str, error: Exception) -> Result:
    import logging

    logging.getLogger("grader").error("%s: the grader failed: %r", id, error)
    lab = desk.lab_for([])
    return Result(
        lab=lab.name,
        title=lab.declared.title,
        submission=id,
        score=None,
        max_score=lab.max_score,
        outcome="grader_error",
        reason=f"the grader itself failed ({type(error).__name__})",
    )


def _restored(out: Path, job: Job) -> Result | None:
    if job.earlier is None or job.earlier.key != job.key:
        return None
    try:
        return job.earlier.unadjusted.restore(read_result(result_path(out, job.entry.id)))
    except (GraderError, OSError):
        return None


def _task_row(task: TaskResult) -> TaskRow:
    failure = task.failure or (task.staff.hidden_failure if task.staff else None)
    return TaskRow(
        task.name,
        task.status,
        task.score,
        task.max_score,
        task.mistake,
        fingerprint=task.staff.fingerprint if task.staff else None,
        problem=failure.problem[:300] if failure and not task.mistake else None,
        hint=task.hint if task.mistake else None,
    )
