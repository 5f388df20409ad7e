"""From one submission to its record: outline the files, run the tasks, apply the rule, or hold."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing

from msgspec.structs import replace

from grader import __version__
from grader.backends.languages import open_session
from grader.backends.session import CannotGradeError
from grader.errors import GraderError
from grader.judge.figures import plots_of
from grader.judge.scoring import Attempt
from grader.lab.loaded import LoadedLab, LoadedTask
from grader.pipeline.kit import KitTaskRunner
from grader.pipeline.locating import located
from grader.pipeline.probes import probed
from grader.pipeline.reuse import EarlierRuns
from grader.pipeline.stand_ins import CourseTaskRunner
from grader.pipeline.tasks import TaskRunner
from grader.results import Environment, Hold, HoldReason, Result, TaskResult, Version
from grader.sandbox.launcher import Sandbox
from grader.submission.layout import Layout, Layouts, files_to_outline, find_layouts, overlooked
from grader.submission.outline import Outline
from grader.submission.rules import find_violations
from grader.submission.sources import Submission


def grade_submission(
    submission: Submission,
    lab: LoadedLab,
    sandbox: Sandbox,
    *,
    only: Collection[str] = (),
    explains: bool = True,
    observe: Callable[[Attempt], None] = lambda attempt: None,
    earlier: EarlierRuns | None = None,
) -> Result:
    """The staff's record of a submission. Our own failure is never a zero.

    Authors' tools can grade `only` some tasks and `observe` the evidence for each. Without
    `explains`, no code runs again to locate a fault. A student's repeated check has `earlier` runs.
    """
    ungraded = Result(
        lab=lab.name,
        title=lab.declared.title,
        submission=submission.name,
        score=None,
        max_score=lab.max_score,
        cases="all" if lab.has_hidden else "public",
        environment=Environment(__version__, confinement=sandbox.level),
    )
    tasks = [task for task in lab.tasks if not only or task.name in only]
    try:
        return _grade(
            ungraded, submission, lab, tasks, sandbox, observe, earlier, explains=explains
        )
    except CannotGradeError as error:
        return _held(ungraded, error.hold_reason)
    except GraderError:
        raise
    except Exception as error:
        # The error's text goes to the log alone: it could quote a hidden value.
        logging.getLogger("grader").error("%s: the grader failed: %r", submission.name, error)
        reason = f"the grader itself failed ({type(error).__name__}); the work is not at fault"
        return replace(ungraded, outcome="grader_error", reason=reason)


def _grade(
    ungraded: Result,
    submission: Submission,
    lab: LoadedLab,
    tasks: Sequence[LoadedTask],
    sandbox: Sandbox,
    observe: Callable[[Attempt], None],
    earlier: EarlierRuns | None,
    *,
    explains: bool,
) -> Result:
    language, submission, session = open_session(submission, lab, sandbox)
    if earlier and language == "python":
        session = earlier.reusing(session, submission, lab)
    interface = lab.interfaces[language]
    make_runner = KitTaskRunner if lab.folders.is_kit else CourseTaskRunner

    def graded(runner: TaskRunner) -> Result:
        results, layout = runner.run(tasks), runner.layout
        has_rule = lab.declared.zero_rule
        violations = find_violations(submission, outlines, layout, interface) if has_rule else ()
        earned = float(sum(attempt.points() for attempt in runner.counted.values()))
        return replace(
            ungraded,
            score=0.0 if violations else earned,
            earned=earned,
            violations=violations,
            tasks=tuple(results),
            notes=(*_file_notes(layout, submission, outlines), *runner.notes()),
        )

    with closing(session):
        outlines = session.outline_files(files_to_outline(submission, interface))
        layouts = find_layouts(outlines, interface)
        if not layouts.likeliest.definitions:
            found = overlooked([task.name for task in tasks], submission, outlines)
            reason = found or "none of the lab's functions was found in its files"
            raise CannotGradeError(Hold.FILES, reason)
        runner = make_runner(lab, interface, layouts.likeliest, session)
        result = graded(runner)
        others = [] if layouts.is_clear and result.full_marks else layouts.others
        other_results = [graded(make_runner(lab, interface, each, session)) for each in others]
        if explains:
            if others:
                session.use(runner.layout)
            explained = (_explained(each, runner, submission) for each in result.tasks)
            result = replace(result, tasks=tuple(explained))
    for attempt in runner.counted.values():
        observe(attempt)
    result = replace(
        result,
        environment=Environment(
            __version__, language, session.versions, sandbox.level, sandbox.proven
        ),
        plots=tuple(plots_of(runner.attempts, result.tasks)),
    )
    if versions := _versions_in_doubt([result, *other_results], layouts, submission):
        doubt = HoldReason(Hold.FILES, layouts.differences)
        return _held(replace(result, versions=versions), doubt)
    missing = [task.name for task in result.tasks if task.status == "missing"]
    if found := overlooked(missing, submission, outlines):
        return _held(result, HoldReason(Hold.FILES, found))
    # A check is only advice, so it shows the error and holds nothing.
    for attempt in runner.counted.values() if lab.has_hidden else ():
        if hold_reason := attempt.hold_reason():
            return _held(result, hold_reason)
    return result


def _explained(task: TaskResult, runner: TaskRunner, submission: Submission) -> TaskResult:
    """The points are settled, and stand whatever goes wrong here."""
    try:
        runner.session.restart()
        return located(probed(runner, task), runner, submission)
    except Exception as error:
        logging.getLogger("grader").error(
            "%s: the grader failed to explain %s: %r", submission.name, task.name, error
        )
        return task


def _versions_in_doubt(
    results: Sequence[Result], layouts: Layouts, submission: Submission
) -> tuple[Version, ...]:
    """An older copy that earns less changes nothing. Between equals, any difference counts."""
    likeliest, *others = (each.score or 0 for each in results)
    is_better = any(score > likeliest for score in others)
    if not is_better and (layouts.is_clear or set(others) == {likeliest}):
        return ()
    pairs = zip(layouts.places(submission), results, strict=True)
    return tuple(Version(places, each.tasks, each.violations) for places, each in pairs)


def _held(result: Result, why: HoldReason) -> Result:
    return replace(result, outcome="needs_review", score=None, hold=why.hold, reason=why.reason)


def _file_notes(
    layout: Layout, submission: Submission, outlines: Mapping[str, Outline]
) -> Iterator[str]:
    yield from layout.notes
    yield from (f"Left out: {problem}." for problem in submission.unreadable)
    for task, chosen in layout.definitions.items():
        last = outlines[chosen.path].functions[chosen.function][-1].line
        if last > chosen.definition.line:
            place = submission.sources[chosen.path].place
            graded = place(chosen.definition.line)
            kind = "function" if chosen.definition.parameters is not None else "definition"
            yield f"{place(last)} reuses the name {task}. The {kind} of {graded} was graded."
