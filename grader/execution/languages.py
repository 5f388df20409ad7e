"""Choosing a back end: the submission's files decide."""

from collections.abc import Callable

from msgspec.structs import replace

from grader.execution.python.session import PythonSession
from grader.execution.runner import Runner
from grader.execution.session import CannotGradeError, Session
from grader.intake.submission import Submission
from grader.lab.loaded import LoadedLab
from grader.results import Hold


def _octave_session(submission: Submission, lab: LoadedLab, runner: Runner) -> Session:
    from grader.execution.octave.session import OctaveSession  # Python courses never load it

    return OctaveSession(submission, lab, runner)


BACK_ENDS: dict[str, Callable[[Submission, LoadedLab, Runner], Session]] = {
    "python": PythonSession,
    "matlab": _octave_session,
}


def open_session(
    submission: Submission, lab: LoadedLab, runner: Runner
) -> tuple[str, Submission, Session]:
    """The submission's language, its files in that language, and a session for them."""
    if not submission.sources:
        raise CannotGradeError(
            Hold.FILES, "; ".join(submission.unreadable[:3]) or "it has no code files"
        )
    languages = {source.language for source in submission.sources.values()}
    if len(languages) > 1:
        languages = submission.languages(task.name for task in lab.tasks) or {"python"}
    if len(languages) > 1:
        raise CannotGradeError(
            Hold.FILES, f"it has solutions in {' and '.join(sorted(languages))}: keep one"
        )
    language = languages.pop()
    if language not in lab.interfaces:
        raise CannotGradeError(
            Hold.FILES, f"it is written in {language}, which this lab does not take"
        )
    sources = {path: each for path, each in submission.sources.items() if each.language == language}
    submission = replace(submission, sources=sources)
    return language, submission, BACK_ENDS[language](submission, lab, runner)
