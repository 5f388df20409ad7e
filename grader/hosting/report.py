"""A result as Gradescope's results.json."""

from collections.abc import Iterator
from typing import Any

import msgspec

from grader.reports.terminal import failure_lines, inert
from grader.reports.wording import STATUS_WORDS, environment_line, points, sentence, zero_rule_line
from grader.results import Result, TaskResult, redacted

# Gradescope reads the top `output` as HTML unless it is told otherwise.
SETTINGS = {
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "visibility": "visible",
    "stdout_visibility": "hidden",
}
NO_GRADE = "The score shown is not a grade. If you cannot mend it yourself, tell the course staff."


def results_json(record: Result) -> bytes:
    result = redacted(record)
    if result.score is None:
        return ungraded_json(result.outcome, result.reason or "", result.earned)
    return _encoded(
        score=result.score,
        output="\n".join(map(inert, _overview(result))),
        tests=[_test(number, task) for number, task in enumerate(result.tasks, 1)],
        extra_data={"outcome": result.outcome, "confinement": result.environment.confinement},
    )


def ungraded_json(outcome: str, reason: str, earned: float = 0.0) -> bytes:
    """Gradescope refuses a result without a score, so this has what the work is sure to earn."""
    why = sentence(inert(reason))
    return _encoded(
        score=earned,
        output=f"Not graded yet. {why}\n{NO_GRADE}",
        tests=[{"name": "Not graded yet", "status": "failed", "output": why}],
        extra_data={"outcome": outcome},
    )


def _encoded(**fields: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(fields | SETTINGS), indent=1) + b"\n"


def _overview(result: Result) -> Iterator[str]:
    if result.violations:
        yield zero_rule_line(result)
        yield from (violation.message for violation in result.violations)
    yield from (f"Note: {note}" for note in result.notes)
    yield environment_line(result)


def _test(number: int, task: TaskResult) -> dict[str, Any]:
    return {
        "number": str(number),
        "name": f"{task.name}: {STATUS_WORDS[task.status]}",
        "score": task.score,
        "max_score": task.max_score,
        "status": "passed" if task.status == "passed" else "failed",
        "output": "\n".join(map(inert, _feedback(task))),
    }


def _feedback(task: TaskResult) -> Iterator[str]:
    yield from filter(None, (task.hint, task.note, task.pattern))
    if task.failure:
        yield from failure_lines(task.failure)
        if task.failure.output:
            yield "It printed:"
            yield from (f"  {line}" for line in task.failure.output.splitlines())
    for group in task.groups:
        yield f"{group.name}: {points(group.score)} / {points(group.max_score)}"
