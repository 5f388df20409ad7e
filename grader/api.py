"""The Python API. The command and the pytest plug-in are thin layers over it."""

# Or `inspect.signature` would look for names that only type checkers import.
from __future__ import annotations

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.errors import GraderError
from grader.lab.course import Course
from grader.pipeline.pipeline import Pipeline, Settings
from grader.results import Result, redacted
from grader.submission.sources import Submission, submission_at

if TYPE_CHECKING:
    from grader.classroom.summary import ClassResults
    from grader.classroom.term.table import Term

Location = str | PathLike[str]


class Grader:
    """Grades many submissions without starting up again for each. Use it in a `with` block.

    With `hidden=False` it is `check`: public cases only, and confined only where the system can.
    """

    def __init__(
        self,
        *,
        lab: str | None = None,
        course: Location | None = None,
        hidden: bool = True,
        unconfined: bool = False,
        python: Location | None = None,
    ) -> None:
        self._is_course_named = course is not None
        self._pipeline = Pipeline(
            _settings(None, lab, course, python, hidden=hidden, unconfined=unconfined)
        )

    def grade(self, path: Location, *, staff: bool = False) -> Result:
        course = self._pipeline.settings.course
        if not self._is_course_named and course != Course.bundled():
            course.refuse_unnamed(Path(path))
        return _grade_at(self._pipeline, Path(path), staff=staff)

    def close(self) -> None:
        self._pipeline.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def check(
    path: Location = ".",
    *,
    lab: str | None = None,
    course: Location | None = None,
    python: Location | None = None,
    unconfined: bool = False,
) -> Result:
    """Runs a solution on the public cases, confined where the system can confine it."""
    settings = check_settings(path, lab=lab, course=course, python=python, unconfined=unconfined)
    with Pipeline(settings) as pipeline:
        return _grade_at(pipeline, Path(path), staff=False)


def check_settings(
    path: Location,
    *,
    lab: str | None = None,
    course: Location | None = None,
    python: Location | None = None,
    unconfined: bool = False,
) -> Settings:
    course = Course.for_check(Path(path), Path(course) if course else None).root
    return _settings(None, lab, course, python, hidden=False, unconfined=unconfined)


def grade(
    path: Location,
    *,
    lab: str | None = None,
    course: Location | None = None,
    python: Location | None = None,
    unconfined: bool = False,
    staff: bool = False,
) -> Result:
    """Grades one submission on all cases. The result is safe to show its author unless `staff`."""
    with Pipeline(_settings(Path(path), lab, course, python, unconfined=unconfined)) as pipeline:
        return _grade_at(pipeline, Path(path), staff=staff)


def batch(
    path: Location,
    out: Location,
    *,
    gradebook: Location | None = None,
    column: str | None = None,
    adjustments: Location | Sequence[Location] | None = None,
    compare_with: Location | Sequence[Location] | None = None,
    fresh: bool = False,
    replace_grades: bool = False,
    lab: str | None = None,
    course: Location | None = None,
    python: Location | None = None,
    unconfined: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ClassResults:
    """Grades a class and writes its reports into `out`, reusing what still holds there.

    Returns a sequence of the staff's records, each read from `out` when it is asked for.
    """
    from grader.classroom.batch import grade_class
    from grader.classroom.options import Options

    options = Options(
        lab=lab,
        course=Path(course) if course else None,
        python=Path(python) if python else None,
        gradebook=Path(gradebook) if gradebook else None,
        column=column,
        adjustments=_paths(adjustments),
        compare_with=_paths(compare_with),
    )
    return grade_class(
        Path(path),
        Path(out),
        options,
        unconfined=unconfined,
        fresh=fresh,
        replace_grades=replace_grades,
        jobs=jobs,
        progress=progress,
    )


def term(folders: Sequence[Location], out: Location, *, policy: Location | None = None) -> Term:
    """Totals the grades of several output folders, and writes them to the CSV file `out`."""
    from grader.classroom.term.table import total_term

    return total_term(_paths(folders), Path(out), Path(policy) if policy else None)


def render_html(result: Result, *, staff: bool = False) -> str:
    """The self-contained report page."""
    from grader.reports.html import report_page

    return report_page(result if staff else redacted(result))


def _paths(given: Location | Sequence[Location] | None) -> tuple[Path, ...]:
    return tuple(map(Path, [given] if isinstance(given, str | PathLike) else given or ()))


def _settings(
    graded: Path | None,
    lab: str | None,
    course: Location | None,
    python: Location | None,
    *,
    hidden: bool = True,
    unconfined: bool,
) -> Settings:
    return Settings(
        course=Course.find(Path(course) if course else None, graded=graded),
        lab=lab,
        hidden=hidden,
        level="none" if unconfined else "full",
        python=Path(python) if python else None,
        secret=(graded,) if graded else (),
    )


def _grade_at(pipeline: Pipeline, path: Path, *, staff: bool) -> Result:
    result = pipeline.grade(code_at(path, pipeline))
    return result if staff else redacted(result)


def code_at(path: Path, pipeline: Pipeline) -> Submission:
    """The submission at a path. Raises if there is nothing in it that the pipeline could grade."""
    submission = submission_at(path)
    if not submission.sources and not submission.unreadable:
        raise GraderError(f"{path} holds no code: no .py, .ipynb or .m file was found")
    if (
        not submission.sources
        and not pipeline.settings.lab
        and len(pipeline.settings.course.labs()) > 1
    ):
        raise GraderError("; ".join(submission.unreadable[:3]))
    return submission
