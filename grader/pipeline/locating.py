"""The line to look at in a task that fails a public case. It never changes a score."""

import contextlib
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from grader.backends.session import CannotGradeError, MadeEdit
from grader.judge.runs import Raised
from grader.judge.scoring import Attempt
from grader.pipeline.repairing import BRIEF, LIKELY_ONLY, THOROUGH, Effort, Repair, find_repair
from grader.pipeline.tasks import TaskRunner
from grader.results import Location, LocationKind, StaffNotes, Status, TaskResult
from grader.sandbox.worker import StoppedError
from grader.submission.sources import Source, Submission

LINES_AROUND = 3


class Finding(NamedTuple):
    kind: LocationKind
    file: str
    line: int


def located(result: TaskResult, runner: TaskRunner, submission: Submission) -> TaskResult:
    """The result with its location. Call it only once every score is settled."""
    attempt = runner.attempts[result.name]
    is_written = result.status in ("wrong", "error", "timeout")
    # With a failing dependency, the fault that shows may be that one's.
    if not (is_written and result.failure) or runner.failing_dependencies(attempt):
        return result
    stop = _stop(attempt, runner.dependencies(attempt))
    effort = _effort(result, attempt, stop)
    found, repair = _search(attempt, runner, effort) if effort else (None, None)
    found = stop or found
    edits = repair.edits if repair else []
    if found is None or not submission.sources.keys() >= {found.file, *(e.file for e in edits)}:
        return result
    source = submission.sources[found.file]
    marked = {found.line, *(edit.line for edit in edits if edit.file == found.file)}
    code = _lines_around(source, marked, found.line)
    others = (edit for edit in edits if (edit.file, edit.line) != (found.file, found.line))
    location = Location(
        found.file,
        found.line,
        source.place(found.line),
        found.kind,
        _advice(edits, found, submission),
        code=tuple(code.values()),
        marked=tuple(code[each][0] for each in sorted(marked) if each in code),
        other_place=next((submission.sources[e.file].place(e.line) for e in others), ""),
    )
    staff = replace(result.staff or StaffNotes(), edit=repair.difference if repair else None)
    return replace(result, location=location, staff=staff) if code else result


def _stop(attempt: Attempt, passing: Sequence[str]) -> Finding | None:
    """Where the call that the report shows crashed, hung or broke a rule.

    Within one of the `passing` tasks, it is the call of that task that is at fault.
    """
    raised = attempt.phases[0].shown.value
    if not (isinstance(raised, Raised) and raised.frames):
        return None
    if raised.status == "timeout" and not raised.is_in_loop:
        return None
    kinds: dict[Status, LocationKind] = {"timeout": "loop", "wrong": "rule"}
    kind = kinds.get(raised.status, "crash")
    others = {name.rpartition(".")[2] for name in passing if kind == "crash"}
    own = [*takewhile(lambda frame: frame.function not in others, raised.frames)] or raised.frames
    return Finding(kind, own[-1].file, own[-1].line)


def _effort(result: TaskResult, attempt: Attempt, stop: Finding | None) -> Effort | None:
    task = attempt.task
    has_no_values = any(case.frozen.is_form_only for case in task.public.cases)
    if task.is_variable or has_no_values or (stop and stop.kind == "rule"):
        return None
    if attempt.hold_reason():  # the code may be right
        return None
    # A known mistake has its hint, and a crash its line. More is worth a wait only while the
    # student can still mend it.
    is_grading = task.hidden is not None
    if result.mistake in task.hints:
        return None if is_grading else BRIEF
    return LIKELY_ONLY if is_grading and stop and stop.kind == "crash" else THOROUGH


def _search(
    attempt: Attempt, runner: TaskRunner, effort: Effort
) -> tuple[Finding | None, Repair | None]:
    task = attempt.task
    with contextlib.suppress(StoppedError, CannotGradeError):
        if editor := runner.session.editor(task.name):
            functions = runner.objective_functions() if task.objective_uses else None
            repair = find_repair(task, attempt.phases[0], editor, functions, effort)
            if repair and repair.edits:
                return Finding("repair", repair.edits[0].file, repair.edits[0].line), repair
            if editor.end_without_result and task.is_plain_function:
                return Finding("no_result", *editor.end_without_result), None
    return None, None


def _advice(edits: Sequence[MadeEdit], shown: Finding, submission: Submission) -> str:
    topics: dict[str, None] = {}
    for file, line, topic in edits:
        is_shown = (file, line) == (shown.file, shown.line)
        place = "" if is_shown else f" in {submission.sources[file].place(line)}"
        topics[f"{topic.value}{place}"] = None
    proof = "" if shown.kind == "repair" else "A small change makes every public case pass. "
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
