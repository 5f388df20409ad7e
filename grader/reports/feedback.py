"""What a student is told about a result, and in which order. Every report only formats this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.reports.evidence import Evidence, Excerpt, Line, evidence_of, excerpt_of, how_to_rerun
from grader.reports.figures import FigureFeedback, figure_of
from grader.reports.wording import OUTCOME_WORDS, STATUS_WORDS, points, sentence
from grader.results import QuestionResult, Result, Status, Step, TaskResult
from grader.syntax import reachable

NOT_A_ZERO = "This is not a zero: the instructor decides."


class GroupFeedback(NamedTuple):
    name: str
    passed: bool
    points: str


class TaskFeedback(NamedTuple):
    name: str
    status: Status
    points: str
    advice: str
    """The one thing that is most worth reading. It is also among the lines."""
    remarks: list[str]
    waiting: str | None
    """Says how many points of other tasks cannot be checked until this one passes."""
    excerpt: Excerpt | None
    evidence: Evidence | None
    rerun: str | None
    hidden_evidence: Evidence | None
    edit: str | None
    """These two only for a record that was not redacted."""
    groups: list[GroupFeedback]
    figures: list[FigureFeedback]

    @property
    def status_word(self) -> str:
        return STATUS_WORDS[self.status]

    def details(self, *, is_brief: bool = False) -> Iterator[Line]:
        """For reports that are plain text."""
        yield from map(Line, self.remarks)
        yield from self.excerpt.lines(is_brief=is_brief) if self.excerpt else ()
        if self.edit:
            yield Line("For staff only, the change that makes every public case pass:")
            yield from (Line(line, "code") for line in self.edit.splitlines())
        if evidence := self.evidence or self.hidden_evidence:
            yield from evidence.lines(is_brief=is_brief)
        yield from map(Line, filter(None, (self.waiting, self.rerun)))

    def lines(self, *, is_brief: bool = False) -> Iterator[str]:
        details = self.details(is_brief=is_brief)
        return (line.text if line.kind == "prose" else f"  {line.text}" for line in details)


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
    steps: Sequence[Step]
    questions: Sequence[QuestionResult]
    tasks: list[TaskFeedback]
    notes: list[str]
    environment: str
    language: str


def feedback_for(result: Result) -> Feedback:
    """The text of a result's report. It shows all that the record holds, so redact that first."""
    tasks = [task_feedback(task, result) for task in result.tasks]
    failing = [task for task in tasks if task.status != "passed"]
    is_public_only = result.cases == "public"
    praise = "Every task passes."
    if is_public_only:
        praise = "Every task passes its public cases. Grading adds hidden cases of the same kinds."
        if any(task.is_form_only for task in result.tasks):
            praise = "Every task passes what can be checked here. Grading checks more."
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
        steps=result.steps,
        questions=result.questions,
        tasks=tasks,
        notes=list(result.notes),
        environment=", ".join(
            [
                f"labgrader {environment.grader}",
                *versions,
                f"confinement: {environment.confinement}",
            ]
        ),
        language=environment.language,
    )


def task_feedback(task: TaskResult, result: Result) -> TaskFeedback:
    evidence = evidence_of(task.failure, task.location) if task.failure else None
    excerpt = excerpt_of(task.location) if task.location else None
    hidden = task.staff.hidden_failure if task.staff else None
    is_repairable = task.location is not None and task.location.kind == "repair"
    repair = next(excerpt.lines()).text if excerpt and is_repairable else None
    problem = evidence.problem if evidence else ""
    return TaskFeedback(
        name=task.name,
        status=task.status,
        points=_share(task.score, task.max_score),
        advice=task.hint or repair or task.note or task.pattern or problem,
        remarks=[remark for remark in (task.hint, task.pattern, task.note) if remark],
        waiting=_waiting(task, result.tasks),
        excerpt=excerpt,
        evidence=evidence,
        rerun=how_to_rerun(task, evidence, result.environment.language) if evidence else None,
        hidden_evidence=evidence_of(hidden) if hidden else None,
        edit=task.staff.edit if task.staff else None,
        groups=[
            GroupFeedback(group.name, group.passed, _share(group.score, group.max_score))
            for group in task.groups
        ],
        figures=[figure_of(plot) for plot in result.plots if plot.task == task.name],
    )


def _waiting(task: TaskResult, tasks: Sequence[TaskResult]) -> str | None:
    if task.status == "blocked":
        return None
    blocked = {each.name: each for each in tasks if each.blocked_by}
    waiting = reachable(
        [task.name], lambda name: [each for each in blocked if name in blocked[each].blocked_by]
    )
    lost = sum(each.max_score - each.score for name, each in blocked.items() if name in waiting)
    if not lost:
        return None
    amount = "1 more point waits" if points(lost) == "1" else f"{points(lost)} more points wait"
    return f"{amount} on this fix. In grading, the tasks that need it get a right version."


def _share(score: float, maximum: float) -> str:
    return f"{points(score)} / {points(maximum)}"
