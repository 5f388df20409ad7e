"""Choosing a back end: the submission's files decide."""

from collections.abc import Callable
from contextlib import closing

from msgspec.structs import replace

from grader.backends.octave.session import OctaveSession
from grader.backends.python.session import PythonSession
from grader.backends.session import CannotGradeError, Session
from grader.lab.loaded import LoadedLab
from grader.results import Hold
from grader.sandbox.launcher import Sandbox
from grader.submission.layout import files_to_outline, find_layouts
from grader.submission.sources import Submission

BACK_ENDS: dict[str, Callable[[Submission, LoadedLab, Sandbox], Session]] = {
    "python": PythonSession,
    "matlab": OctaveSession,
}


def open_session(
    submission: Submission, lab: LoadedLab, sandbox: Sandbox
) -> tuple[str, Submission, Session]:
    """The submission's language, its files in that language, and a session for them."""
    found = sorted({source.language for source in submission.sources.values()})
    if not found:
        reason = "; ".join(submission.unreadable[:3]) or "it has no code files"
        raise CannotGradeError(Hold.FILES, reason)
    languages = [language for language in found if language in lab.interfaces]
    if not languages:
        reason = f"it is written in {found[0]}, which this lab does not take"
        raise CannotGradeError(Hold.FILES, reason)
    if len(languages) > 1:
        languages = [each for each in languages if _has_solution(submission, each, lab, sandbox)]
    if len(languages) > 1:
        reason = f"it has solutions in {' and '.join(languages)}: keep one"
        raise CannotGradeError(Hold.FILES, reason)
    language = next(iter(languages), lab.language)
    submission = _in_language(submission, language)
    return language, submission, BACK_ENDS[language](submission, lab, sandbox)


def _in_language(submission: Submission, language: str) -> Submission:
    sources = {path: each for path, each in submission.sources.items() if each.language == language}
    return replace(submission, sources=sources)


def _has_solution(submission: Submission, language: str, lab: LoadedLab, sandbox: Sandbox) -> bool:
    """Whether the files in this language define a task, and not just as a stub."""
    submission, interface = _in_language(submission, language), lab.interfaces[language]
    with closing(BACK_ENDS[language](submission, lab, sandbox)) as session:
        outlines = session.outline_files(files_to_outline(submission, interface))
    tasks = find_layouts(outlines, interface).likeliest.definitions.values()
    return not all(task.definition.is_stub for task in tasks)
