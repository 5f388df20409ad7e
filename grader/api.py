"""The Python API. The command and the pytest plug-in are thin layers over it."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.errors import GraderError
from grader.graders import Desk, Settings
from grader.intake.submission import submission_at
from grader.lab.course import Course
from grader.lab.pins import version_notes
from grader.results import Result, redacted

if TYPE_CHECKING:
    from grader.classroom.summary import ClassResults

Location = str | PathLike[str]


class Grader:
    """Grades many submissions without starting up again for each. Use it in a `with` block.

    With `hidden=False` it is `check`: public cases only, and not confined.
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
        self._desk = Desk(
            _settings(None, lab, course, python, hidden=hidden, unconfined=unconfined)
        )

    def grade(self, path: Location, *, staff: bool = False) -> Result:
        return _grade_at(self._desk, Path(path), staff=staff)

    def close(self) -> None:
        self._desk.close()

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
) -> Result:
    """Runs your own code on the public cases. It is limited, but not confined."""
    course = Course.for_student(Path(path), Path(course) if course else None).root
    with Desk(_settings(None, lab, course, python, hidden=False, unconfined=True)) as desk:
        return _grade_at(desk, Path(path), staff=False)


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
    with Desk(_settings(Path(path), lab, course, python, unconfined=unconfined)) as desk:
        return _grade_at(desk, Path(path), staff=staff)


def batch(
    path: Location,
    out: Location,
    *,
    gradebook: Location | None = None,
    column: str | None = None,
    adjustments: Location | None = None,
    fresh: bool = False,
    lab: str | None = None,
    course: Location | None = None,
    python: Location | None = None,
    unconfined: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> "ClassResults":
    """Grades a class and writes its reports into `out`, reusing what still holds there.

    Returns a sequence of the staff's records, each read from `out` when it is asked for.
    """
    from grader.classroom.batch import grade_class

    return grade_class(
        Path(path),
        Path(out),
        _settings(Path(path), lab, course, python, unconfined=unconfined),
        gradebook=Path(gradebook) if gradebook else None,
        column=column,
        adjustments=Path(adjustments) if adjustments else None,
        fresh=fresh,
        jobs=jobs,
        progress=progress,
    )


def render_html(result: Result, *, staff: bool = False) -> str:
    """The self-contained report page."""
    from grader.reports.html import report_page

    return report_page(result if staff else redacted(result))


def _settings(
    untrusted: Path | None,
    lab: str | None,
    course: Location | None,
    python: Location | None,
    *,
    hidden: bool = True,
    unconfined: bool,
) -> Settings:
    return Settings(
        course=Course.find(Path(course) if course else None, untrusted=untrusted),
        lab=lab,
        hidden=hidden,
        level="none" if unconfined or not hidden else "full",
        python=Path(python) if python else None,
        secret=(untrusted,) if untrusted else (),
    )


def _grade_at(desk: Desk, path: Path, *, staff: bool) -> Result:
    submission = submission_at(path)
    if not submission.sources and not submission.unreadable:
        raise GraderError(f"{path} holds no code: no .py, .ipynb or .m file was found")
    if not submission.sources and not desk.settings.lab and len(desk.settings.course.labs()) > 1:
        raise GraderError("; ".join(submission.unreadable[:3]))
    result = desk.grade(submission)
    if desk.settings.course.lab(result.lab).is_kit:
        notes = version_notes(desk.settings.course.root, result.environment.versions)
        result = replace(result, notes=(*notes, *result.notes))
    return result if staff else redacted(result)
