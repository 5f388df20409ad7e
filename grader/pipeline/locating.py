"""The line to look at in a task that fails a public case. It never changes a score."""

import contextlib
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from grader.backends.session import CannotGradeError, MadeEdit
from grader.judge.runs import Raised
from grader.judge.scoring import Attempt
from grader.pipeline.repairing import Repair, find_repair
from grader.pipeline.tasks import TaskRunner
from grader.results import Location, StaffNotes, TaskResult
from grader.sandbox.worker import StoppedError
from grader.submission.sources import Source, Submission

LINES_AROUND = 3
Kind = Literal["repair", "crash", "loop", "rule"]


def located(result: TaskResult, runner: TaskRunner, submission: Submission) -> TaskResult:
    """The result with its location. Call it only once every score is settled."""
    attempt = runner.attempts[result.name]
    is_written = result.status in ("wrong", "error", "timeout")
    # With a failing dependency, the fault that shows may be that one's.
    if not (is_written and result.failure) or runner.failing_dependencies(attempt):
        return result
    kind = _kind_of_stop(attempt)
    is_explained = result.mistake in attempt.task.hints or kind == "rule"
    repair = None if is_explained or attempt.task.is_variable else _repair(attempt, runner)
    edits = [edit for edit in repair.edits if edit.file in submission.sources] if repair else []
    if kind and result.failure.traceback:
        file, line = result.failure.traceback[-1].file, result.failure.traceback[-1].line
    elif edits:
        kind, (file, line, _) = "repair", edits[0]
    else:
        return result
    source = submission.sources[file]
    marked = {line, *(edit.line for edit in edits if edit.file == file)}
    code = _lines_around(source, marked, line)
    location = Location(
        file,
        line,
        source.place(line),
        kind,
        _advice(edits, (file, line), kind, submission),
        code=tuple(code.values()),
        marked=tuple(code[each][0] for each in sorted(marked) if each in code),
    )
    staff = replace(result.staff or StaffNotes(), edit=repair.difference if repair else None)
    return replace(result, location=location, staff=staff) if code else result


def _kind_of_stop(attempt: Attempt) -> Kind | None:
    """Of the failure that the report shows, if its last frame is where to look."""
    raised = attempt.phases[0].shown.value
    if not isinstance(raised, Raised):
        return None
    if raised.status == "timeout":
        return "loop" if raised.is_in_loop else None
    return "rule" if raised.status == "wrong" else "crash"


def _repair(attempt: Attempt, runner: TaskRunner) -> Repair | None:
    task = attempt.task
    if any(case.frozen.is_form_only for case in task.public.cases):
        return None
    with contextlib.suppress(StoppedError, CannotGradeError):
        if editor := runner.session.editor(task.name):
            functions = runner.objective_functions() if task.objective_uses else None
            return find_repair(task, attempt.phases[0], editor, functions)
    return None


def _advice(
    edits: Sequence[MadeEdit], shown: tuple[str, int], kind: Kind, submission: Submission
) -> str:
    topics: dict[str, None] = {}
    for file, line, topic in edits:
        place = "" if (file, line) == shown else f" in {submission.sources[file].place(line)}"
        topics[f"{topic.value}{place}"] = None
    proof = "" if kind == "repair" else "A small change makes every public case pass. "
    return f"{proof}Look at {', and at '.join(topics)}." if topics else ""


def _lines_around(source: Source, marked: set[int], main: int) -> dict[int, tuple[int, str]]:
    """Each line's number to show and its text. In a notebook they are those of one cell."""
    lines = source.text.split("\n")
    starts = [1, *(start for start, _ in source.cells), len(lines) + 1]
    first = max((start for start in starts if start <= main), default=1)
    end = min((start for start in starts if start > main), default=0)
    near = {each + step for each in marked for step in range(-LINES_AROUND, LINES_AROUND + 1)}
    return {
        line: (line - first + 1, lines[line - 1].rstrip()[:200])
        for line in sorted(near)
        if first <= line < end
    }
