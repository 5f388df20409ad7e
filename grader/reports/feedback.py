"""What a student is told about a result, and in which order. Every report only formats this."""

from collections.abc import Iterator
from typing import NamedTuple

from grader.reports.wording import OUTCOME_WORDS, STATUS_WORDS, points, sentence
from grader.results import Failure, Plot, Result, Status, TaskResult

NOT_A_ZERO = "This is not a zero: the instructor decides."


class Evidence(NamedTuple):
    """A failing call."""

    call: str
    arguments: list[str]
    frames: list[tuple[str, str]]
    """The place and the code of each of the student's lines in the traceback."""
    problem: str
    output: str

    def lines(self, *, is_brief: bool = False) -> Iterator[str]:
        yield from filter(None, [self.call])
        yield from () if is_brief else (f"  {argument}" for argument in self.arguments)
        yield from (f"{place}: {code}" for place, code in self.frames[-2 if is_brief else 0 :])
        yield self.problem
        if self.output and not is_brief:
            yield "It printed:"
            yield from (f"  {line}" for line in self.output.splitlines())


class GroupFeedback(NamedTuple):
    name: str
    passed: bool
    points: str


class TaskFeedback(NamedTuple):
    name: str
    status: Status
    points: str
    advice: str
    """The one thing that is most worth reading. It is also among the remarks or the evidence."""
    remarks: list[str]
    evidence: Evidence | None
    hidden_evidence: Evidence | None
    """Only for a record that was not redacted."""
    groups: list[GroupFeedback]

    @property
    def status_word(self) -> str:
        return STATUS_WORDS[self.status]

    def lines(self, *, is_brief: bool = False) -> Iterator[str]:
        """The remarks and the evidence, for reports that are plain text."""
        yield from self.remarks
        if evidence := self.evidence or self.hidden_evidence:
            yield from evidence.lines(is_brief=is_brief)


class Feedback(NamedTuple):
    title: str
    submission: str
    grade: str
    """The points, or in words that there are none yet."""
    maximum: str | None
    is_public_only: bool
    why_ungraded: list[str]
    zero_rule: str | None
    violations: list[tuple[str, str]]
    """Each breach of the rule, and its line of code."""
    to_fix: list[TaskFeedback]
    """The failing tasks: first those with a fault to look at, last those not begun."""
    praise: str | None
    adjustments: list[str]
    tasks: list[TaskFeedback]
    notes: list[str]
    plots: list[Plot]
    environment: str


def feedback_for(result: Result) -> Feedback:
    """The text of a result's report. It shows all that the record holds, so redact that first."""
    tasks = list(map(task_feedback, result.tasks))
    failing = [task for task in tasks if task.status != "passed"]
    is_public_only = result.cases == "public"
    praise = "Every task passes."
    if is_public_only:
        praise = "Every task passes its public cases. Grading adds hidden cases of the same kinds."
    earned = _share(result.earned, sum(task.max_score for task in result.tasks))
    zero_rule = (
        "The zero-point rule applies: a changed name, or code outside the marked places, gets 0. "
        f"Without it the work earns {earned}."
    )
    environment = result.environment
    versions = [f"{name} {version}" for name, version in environment.versions.items()]
    return Feedback(
        title=result.title or result.lab,
        submission=result.submission,
        grade=OUTCOME_WORDS[result.outcome] if result.score is None else points(result.score),
        maximum=None if result.score is None else points(result.max_score),
        is_public_only=is_public_only,
        why_ungraded=[sentence(result.reason), NOT_A_ZERO] if result.reason else [],
        zero_rule=zero_rule if result.violations else None,
        violations=[(sentence(each.message), each.code) for each in result.violations],
        to_fix=sorted(failing, key=lambda t: (t.status == "blocked", t.status == "missing")),
        praise=praise if tasks and not failing and result.full_marks else None,
        adjustments=[adjustment.text for adjustment in result.adjustments],
        tasks=tasks,
        notes=list(result.notes),
        plots=list(result.plots),
        environment=", ".join(
            [
                f"labgrader {environment.grader}",
                *versions,
                f"confinement: {environment.confinement}",
            ]
        ),
    )


def task_feedback(task: TaskResult) -> TaskFeedback:
    evidence = _evidence(task.failure) if task.failure else None
    hidden = task.staff.hidden_failure if task.staff else None
    return TaskFeedback(
        name=task.name,
        status=task.status,
        points=_share(task.score, task.max_score),
        advice=task.hint or task.note or (evidence.problem if evidence else ""),
        remarks=[remark for remark in (task.hint, task.pattern, task.note) if remark],
        evidence=evidence,
        hidden_evidence=_evidence(hidden) if hidden else None,
        groups=[
            GroupFeedback(group.name, group.passed, _share(group.score, group.max_score))
            for group in task.groups
        ],
    )


def _evidence(failure: Failure) -> Evidence:
    return Evidence(
        failure.call,
        [f"{name} = {values}" for name, values in failure.arguments.items()],
        [
            (f"{frame.place}, in {frame.function}" if frame.function else frame.place, frame.code)
            for frame in failure.traceback
        ],
        sentence(failure.problem),
        failure.output,
    )


def _share(score: float, maximum: float) -> str:
    return f"{points(score)} / {points(maximum)}"
