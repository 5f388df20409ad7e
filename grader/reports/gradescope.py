"""A result as Gradescope's results.json."""

from itertools import count
from typing import Any

import msgspec

from grader.reports.feedback import TaskFeedback, feedback_for
from grader.reports.wording import inert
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
    """Gradescope refuses a result without a score, so a held one has what it is sure to earn."""
    result = redacted(record)
    feedback = feedback_for(result)
    overview = [
        *filter(None, [feedback.zero_rule]),
        *(message for message, _ in feedback.violations),
        *(f"Note: {note}" for note in feedback.notes),
        feedback.environment,
    ]
    tests = list(map(_test, count(1), result.tasks, feedback.tasks))
    if result.score is None:
        why = feedback.why_ungraded[0]
        overview[:0] = [f"Not graded yet. {why}", NO_GRADE]
        tests[:0] = [{"name": "Not graded yet", "status": "failed", "output": inert(why)}]
    fields = {
        "score": result.earned if result.score is None else result.score,
        "output": "\n".join(map(inert, overview)),
        "tests": tests,
        "extra_data": {"outcome": result.outcome, "confinement": result.environment.confinement},
    }
    return msgspec.json.format(msgspec.json.encode(fields | SETTINGS), indent=1) + b"\n"


def _test(number: int, task: TaskResult, feedback: TaskFeedback) -> dict[str, Any]:
    groups = [f"{group.name}: {group.points}" for group in feedback.groups]
    return {
        "number": str(number),
        "name": f"{feedback.name}: {feedback.status_word}",
        "score": task.score,
        "max_score": task.max_score,
        "status": "passed" if task.status == "passed" else "failed",
        "output": "\n".join(map(inert, [*feedback.lines(), *groups])),
    }
