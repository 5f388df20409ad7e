"""The one pipeline behind every front end: intake, execution, judging, result."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing

from msgspec.structs import replace

from grader import __version__
from grader.errors import GraderError
from grader.examining import Examination
from grader.execution.languages import open_session
from grader.execution.runner import Runner
from grader.execution.session import CannotGradeError
from grader.intake.layout import Layout, files_to_survey, find_readings, overlooked
from grader.intake.rules import find_violations
from grader.intake.submission import Submission
from grader.judging.plotting import plot
from grader.judging.scoring import Attempt
from grader.lab.loaded import LoadedLab
from grader.results import Doubt, Environment, Hold, Result
from grader.worker.protocol import Outline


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
    except CannotGradeError as error:
        return _held(ungraded, error.doubt)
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
    tasks = [task for task in lab.tasks if not only or task.name in only]

    def graded(layout: Layout) -> tuple[Result, Examination]:
        examination = Examination(lab, interface, layout, session)
        results = examination.run(tasks)
        has_rule = lab.declared.zero_rule
        violations = find_violations(submission, outlines, layout, interface) if has_rule else ()
        earned = float(sum(attempt.points() for attempt in examination.final.values()))
        left_out = [f"Left out: {problem}." for problem in submission.unreadable]
        return replace(
            result,
            score=0.0 if violations else earned,
            earned=earned,
            violations=violations,
            tasks=tuple(results),
            notes=(
                *layout.notes,
                *left_out,
                *_reuses(layout, submission, outlines),
                *session.notes,
            ),
        ), examination

    with closing(session):
        outlines = session.survey(files_to_survey(submission, interface))
        readings = find_readings(outlines, interface)
        if not readings.likeliest.homes:
            doubts = (
                each for task in tasks for each in overlooked(task.name, submission, outlines)
            )
            reason = next(doubts, "none of the lab's functions was found in its files")
            raise CannotGradeError(Hold.FILES, reason)
        result, examination = graded(readings.likeliest)
        is_settled = readings.is_clear and result.full_marks
        scores = [] if is_settled else [graded(layout)[0].score for layout in readings.others]
    for attempt in examination.final.values():
        observe(attempt)
    result = replace(
        result,
        environment=Environment(
            __version__, language, session.versions(), runner.level, runner.proven
        ),
        plots=tuple(
            plot(attempt.task, figure, attempt.phases[0].verdicts[0])
            for attempt in examination.attempts.values()
            if (figure := attempt.task.declared.figure)
        ),
    )
    # An older copy that earns less changes nothing. Between equals, any difference is a doubt.
    is_better = any((score or 0) > (result.score or 0) for score in scores)
    if is_better or (not readings.is_clear and set(scores) != {result.score}):
        return _held(result, Doubt(Hold.FILES, readings.differences))
    for task in result.tasks:
        if task.status == "missing" and (
            found := next(overlooked(task.name, submission, outlines), None)
        ):
            return _held(result, Doubt(Hold.FILES, found))
    pending = (examination.final[task.name].doubt() for task in tasks)
    doubt = next(filter(None, pending), None) if lab.has_hidden else None
    return _held(result, doubt) if doubt else result


def _held(result: Result, doubt: Doubt) -> Result:
    return replace(result, outcome="needs_review", score=None, hold=doubt.hold, reason=doubt.reason)


def _reuses(
    layout: Layout, submission: Submission, outlines: Mapping[str, Outline]
) -> Iterator[str]:
    """A note for each task whose name is used for something else further down."""
    for task, home in layout.homes.items():
        line = outlines[home.path].functions[home.function][-1].line
        if line > home.definition.line:
            place = submission.sources[home.path].place
            graded = place(home.definition.line)
            yield f"{place(line)} reuses the name {task}. The function of {graded} was graded."
