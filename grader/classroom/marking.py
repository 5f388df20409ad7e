"""One student's share of a batch: grade or restore, adjust, and write their files."""

import hashlib
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.adjustments.applying import Terms, Unadjusted, adjusted, open_questions
from grader.classroom.folder import feedback_path, staff_path
from grader.classroom.keys import Key
from grader.classroom.ledger import Record
from grader.classroom.platforms.entries import Entry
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
        from grader.grading import own_failure

        failure = own_failure(upload.name, desk.lab_for([]), desk.runner, error)
        return _write(out, job, failure, Submission(upload.name, {}))


def _write(out: Path, job: Job, unadjusted: Result, submission: Submission) -> Record:
    # Imported late, so that the server is already starting while numpy and jinja2 load.
    from grader.classroom.pages.code import student_pages
    from grader.reports.html import report_page

    id, terms = job.entry.id, job.terms
    result = adjusted(unadjusted, terms)
    write_atomically(feedback_path(out, id), report_page(redacted(result)))
    write_atomically(staff_path(out, id), to_json(result))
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


def _restored(out: Path, job: Job) -> Result | None:
    if job.earlier is None or job.earlier.key != job.key:
        return None
    try:
        return job.earlier.unadjusted.restore(read_result(staff_path(out, job.entry.id)))
    except (GraderError, OSError):
        return None


def _task_row(task: TaskResult) -> TaskRow:
    failure = task.first_failure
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
