"""The pipeline as front ends hold it: labs and a sandbox that stay loaded between submissions."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from grader.backends.python.program import python_program
from grader.files import PACKAGE
from grader.lab.course import Course
from grader.results import Result
from grader.sandbox.confinement import Level
from grader.sandbox.launcher import Sandbox
from grader.submission.sources import Submission

if TYPE_CHECKING:
    from grader.lab.loaded import LoadedLab
    from grader.pipeline.reuse import EarlierRuns


class Settings(Struct, frozen=True, kw_only=True):
    course: Course
    lab: str | None = None
    hidden: bool = True
    """Whether hidden cases run. If not, code runs unconfined where it cannot be confined."""
    level: Level = "full"
    python: Path | None = None
    secret: tuple[Path, ...] = ()
    """Kept from workers like the course is, even where it lies among the libraries."""


class Pipeline:
    """Grades one submission after another."""

    def __init__(self, settings: Settings, labs: dict[str, LoadedLab] | None = None) -> None:
        """Several pipelines may share their `labs`."""
        self.settings = settings
        self.labs = {} if labs is None else labs
        courses = [*settings.course.folders(), *Course.bundled().folders()]
        self.sandbox = Sandbox(
            settings.level,
            python=settings.python,
            secret=(PACKAGE, *courses, *settings.secret),
            may_be_unconfined=not settings.hidden,
        )

    def grade(
        self,
        submission: Submission,
        *,
        only: Collection[str] = (),
        earlier: EarlierRuns | None = None,
    ) -> Result:
        """Grades a submission, or `only` some of its tasks, and returns the unredacted result."""
        if not self.labs:
            self.sandbox.preload(python_program(submission.texts()))
        # Imported only now, so that the fork server and this process load numpy side by side.
        from grader.pipeline.grading import grade_submission

        lab = self.lab_for([submission])
        return grade_submission(submission, lab, self.sandbox, only=only, earlier=earlier)

    def lab_for(self, submissions: Iterable[Submission] = ()) -> LoadedLab:
        """The lab of the settings, or else the one that these submissions seem to solve."""
        from grader.lab.loaded import LoadedLab, likeliest_lab  # as in `grade`

        course = self.settings.course
        texts = map(Submission.names_and_code, submissions)
        name = self.settings.lab or course.lab(likeliest_lab(course, texts)).name
        if name not in self.labs:
            self.labs[name] = LoadedLab(course.lab(name), hidden=self.settings.hidden)
        return self.labs[name]

    def close(self) -> None:
        self.sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
