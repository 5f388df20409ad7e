"""Why a student needs a decision, for the terminal, the class page and grades.csv alike."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from grader.classroom.adjustments.applying import StudentAdjustments
from grader.results import Hold, Result


class Topic(StrEnum):
    """Decisions that have the same remedy, the most urgent first."""

    GRADER_ERROR = "grader_error"
    VERSIONS = "versions"
    FILES = "files"
    GRADING_MACHINE = "grading_machine"
    ZERO_RULE = "zero_rule"
    TIMEOUT = "timeout"
    REVIEW = "review"
    PLATFORM = "platform"


TOPIC_OF_HOLD = {
    Hold.FILES: Topic.FILES,
    Hold.LIBRARY_VERSION: Topic.VERSIONS,
    Hold.PYTHON_VERSION: Topic.VERSIONS,
    Hold.REVIEW_POINTS: Topic.REVIEW,
}


class PendingDecision(Struct, frozen=True, order=True):
    topic: Topic
    text: str


def pending_decisions(result: Result, adjustments: StudentAdjustments) -> Iterator[PendingDecision]:
    """For a result with the staff's adjustments applied. Points set by hand settle most."""
    if result.outcome == "grader_error":
        yield PendingDecision(Topic.GRADER_ERROR, result.reason or "")
    elif result.hold:
        yield PendingDecision(
            TOPIC_OF_HOLD.get(result.hold, Topic.GRADING_MACHINE), result.reason or ""
        )
        if adjustments.section.decision == "accept" and not result.tasks:
            yield PendingDecision(
                Topic.FILES, "none of its code ran, so there is nothing to accept: set code"
            )
    if not adjustments.section.sets_points():
        for violation in result.violations[:1]:
            yield PendingDecision(Topic.ZERO_RULE, f"0 by the zero-point rule: {violation.message}")
        for task in result.tasks:
            if task.status == "timeout":
                yield PendingDecision(Topic.TIMEOUT, f"{task.name} ran out of time")
    yield from (PendingDecision(Topic.PLATFORM, flag) for flag in adjustments.flags)
