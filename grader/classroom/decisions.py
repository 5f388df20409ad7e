"""Why a student needs a decision, for the terminal, the class page and grades.csv alike."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from grader.classroom.adjustments.applying import StudentAdjustments
from grader.classroom.adjustments.reading import StudentSection
from grader.classroom.platforms.entries import Flag
from grader.results import Hold, MarkState, Result


class Topic(StrEnum):
    """Decisions that have the same remedy, the most urgent first."""

    GRADER_ERROR = "grader_error"
    VERSIONS = "versions"
    FILES = "files"
    GRADING_MACHINE = "grading_machine"
    ZERO_RULE = "zero_rule"
    TIMEOUT = "timeout"
    UNMATCHED = "unmatched"
    DRAFT = "draft"
    LATENESS = "lateness"
    PLATFORM = "platform"
    DISPUTED_DECISION = "disputed_decision"
    DISPUTED_MARK = "disputed_mark"
    CHANGED_ANSWER = "changed_answer"
    REVIEW = "review"


TOPIC_OF_HOLD = {
    Hold.FILES: Topic.FILES,
    Hold.LIBRARY_VERSION: Topic.VERSIONS,
    Hold.PYTHON_VERSION: Topic.VERSIONS,
}
TOPIC_OF_FLAG = {
    Flag.DRAFT: Topic.DRAFT,
    Flag.UNMATCHED: Topic.UNMATCHED,
    Flag.LATE_BUT_EXTENDED: Topic.LATENESS,
    Flag.MARKED_LATE: Topic.LATENESS,
    Flag.NO_TIME: Topic.LATENESS,
}


class PendingDecision(Struct, frozen=True, order=True):
    topic: Topic
    text: str
    subject: str = ""
    """The task, question or setting that it is about, where a topic has several."""


def pending_decisions(result: Result, adjustments: StudentAdjustments) -> Iterator[PendingDecision]:
    """For a result with the staff's adjustments applied. Points set by hand settle most."""
    section = adjustments.section
    found = [*_about_code(result, section), *_about_answers(result, section)]
    found += [
        PendingDecision(
            Topic.DISPUTED_DECISION, f"the markers decided `{matter}` differently", matter
        )
        for matter in adjustments.disputes
    ]
    found += [
        PendingDecision(TOPIC_OF_FLAG.get(f, Topic.PLATFORM), str(f)) for f in adjustments.flags
    ]
    return (decision for decision in found if not section.uphold.get(decision.topic))


def _about_code(result: Result, section: StudentSection) -> Iterator[PendingDecision]:
    if result.outcome == "grader_error":
        yield PendingDecision(Topic.GRADER_ERROR, result.reason or "")
    elif result.hold and result.hold is not Hold.REVIEW_POINTS:
        yield PendingDecision(
            TOPIC_OF_HOLD.get(result.hold, Topic.GRADING_MACHINE), result.reason or ""
        )
        if section.decision == "accept" and not result.tasks:
            yield PendingDecision(
                Topic.FILES, "none of its code ran, so there is nothing to accept: set code"
            )
    if section.sets_points():
        return
    if result.violations:
        breaches = "; ".join(violation.message for violation in result.violations)
        yield PendingDecision(Topic.ZERO_RULE, f"0 by the zero-point rule: {breaches}")
    for task in result.tasks:
        if task.status == "timeout" and task.name not in section.tasks:
            yield PendingDecision(Topic.TIMEOUT, f"{task.name} ran out of time", task.name)


def _about_answers(result: Result, section: StudentSection) -> Iterator[PendingDecision]:
    states = {question.name: question.state for question in result.questions}
    if result.hold is Hold.REVIEW_POINTS and (not states or MarkState.UNMARKED in states.values()):
        yield PendingDecision(Topic.REVIEW, result.reason or "")
    for name, state in states.items() if section.score is section.review is None else ():
        if state is MarkState.DISPUTED:
            yield PendingDecision(
                Topic.DISPUTED_MARK, f"the markers differ on question {name}", name
            )
        elif state is MarkState.CHANGED:
            text = f"the answer to question {name} has changed since it was marked"
            yield PendingDecision(Topic.CHANGED_ANSWER, text, name)
