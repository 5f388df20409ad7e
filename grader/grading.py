"""The one pipeline behind every front end: intake, execution, judging, result."""

from collections.abc import Callable, Collection
from contextlib import closing

from msgspec.structs import replace

from grader import __version__
from grader.errors import GraderError
from grader.examining import Examination
from grader.execution.languages import open_session
from grader.execution.runner import Runner
from grader.execution.session import CannotGradeError
from grader.intake.layout import find_layout, worth_surveying
from grader.intake.rules import find_violations
from grader.intake.submission import Submission
from grader.judging.plotting import plot
from grader.judging.scoring import Attempt
from grader.lab.loaded import LoadedLab
from grader.results import Environment, Result


def grade_submission(
    submission: Submission,
    lab: LoadedLab,
    runner: Runner,
    *,
    only: Collection[str] = (),
    observe: Callable[[Attempt], None] = lambda attempt: None,
) -> Result:
    """The staff's record of a submission. Our own failure is never a zero.

    Authors' tools can grade `only` some tasks, and `observe` the evidence for each.
    """
    ungraded = _ungraded(submission.name, lab, runner)
    try:
        return _grade(ungraded, submission, lab, runner, only, observe)
    except CannotGradeError as doubt:
        return replace(ungraded, outcome="needs_review", reason=str(doubt))
    except GraderError:
        raise
    except Exception as error:
        return own_failure(submission.name, lab, runner, error)


def own_failure(name: str, lab: LoadedLab, runner: Runner, error: Exception) -> Result:
    """The error's text goes to the log alone: it could quote a hidden value."""
    import logging

    logging.getLogger("grader").error("%s: the grader failed: %r", name, error)
    reason = f"the grader itself failed ({type(error).__name__}); the work is not at fault"
    return replace(_ungraded(name, lab, runner), outcome="grader_error", reason=reason)


def _ungraded(name: str, lab: LoadedLab, runner: Runner) -> Result:
    return Result(
        lab=lab.name,
        title=lab.declared.title,
        submission=name,
        score=None,
        max_score=lab.max_score,
        cases="all" if lab.has_hidden else "public",
        environment=Environment(__version__, confinement=runner.level),
    )


def _grade(
    result: Result,
    submission: Submission,
    lab: LoadedLab,
    runner: Runner,
    only: Collection[str],
    observe: Callable[[Attempt], None],
) -> Result:
    language, submission, session = open_session(submission, lab, runner)
    interface = lab.interfaces[language]
    with closing(session):
        outlines = session.survey(worth_surveying(submission, interface))
        layout = find_layout(submission, outlines, interface)
        if layout.doubt:
            raise CannotGradeError(layout.doubt)
        examination = Examination(lab, interface, layout, session)
        tasks = examination.run([task for task in lab.tasks if not only or task.name in only])
    for attempt in examination.final.values():
        observe(attempt)
    has_rule = lab.declared.zero_rule
    violations = find_violations(submission, outlines, layout, interface) if has_rule else ()
    earned = float(sum(attempt.points() for attempt in examination.final.values()))
    reviews = (attempt.review() for attempt in examination.final.values())
    reason = next(filter(None, reviews), None) if lab.has_hidden else None
    return replace(
        result,
        outcome="needs_review" if reason else "graded",
        reason=reason,
        score=None if reason else 0.0 if violations else earned,
        earned=earned,
        violations=violations,
        tasks=tuple(tasks),
        notes=(*layout.notes, *session.notes),
        environment=Environment(
            __version__, language, session.versions(), runner.level, runner.proven
        ),
        plots=tuple(
            plot(attempt.task, figure, attempt.phases[0].verdicts[0])
            for attempt in examination.attempts.values()
            if (figure := attempt.task.declared.figure)
        ),
    )
