"""Words and numbers that every report shares."""

from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from grader.results import Result, TaskResult

STATUS_WORDS = {
    "passed": "passed",
    "wrong": "wrong",
    "error": "error",
    "timeout": "too slow",
    "missing": "missing",
    "blocked": "blocked",
}
OUTCOME_WORDS = {"needs_review": "Not graded yet", "grader_error": "Not graded"}


@lru_cache(maxsize=1024)  # a class has few different scores
def points(value: float) -> str:
    """The one place where points are rounded."""
    rounded = Decimal(repr(value)).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return f"{rounded:f}".rstrip("0").rstrip(".")


def sentence(text: str) -> str:
    """A clause as a sentence. Names from code keep their case."""
    opens_with_word = text.startswith(("it ", "its ", "the ", "no ", "none ", "a "))
    text = text[0].upper() + text[1:] if opens_with_word else text
    return text if text.endswith((".", "?", "!")) else f"{text}."


def advice(task: TaskResult) -> str:
    """The one thing that is most worth reading about a task."""
    problem = sentence(task.failure.problem) if task.failure else ""
    return task.hint or task.note or problem


def to_fix(result: Result) -> list[TaskResult]:
    """The failing tasks: first those with a fault to look at, last those not begun."""
    failing = [task for task in result.tasks if task.status != "passed"]
    return sorted(failing, key=lambda task: (task.status == "blocked", task.status == "missing"))


def zero_rule_line(result: Result) -> str:
    earned = f"{points(result.earned)} / {points(result.max_score)}"
    return f"The zero-point rule applies. Without it the work earns {earned}."


def environment_line(result: Result) -> str:
    versions = [f"{name} {version}" for name, version in result.environment.versions.items()]
    grader = f"labgrader {result.environment.grader}"
    return ", ".join([grader, *versions, f"confinement: {result.environment.confinement}"])
