"""What stays warm from one submission to the next: the course's labs and the workers' servers."""

import re
from collections import Counter
from collections.abc import Iterable
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from grader.execution.confinement import Level
from grader.execution.runner import Profile, Runner, profile_for
from grader.intake.submission import Submission
from grader.lab.course import PACKAGE, Course
from grader.results import Result

if TYPE_CHECKING:
    from grader.lab.loaded import LoadedLab


OURS = re.compile(r"^[ \t]*(import|from) grader\b", re.MULTILINE)


class Settings(Struct, frozen=True, kw_only=True):
    course: Course
    lab: str | None = None
    hidden: bool = True
    level: Level = "full"
    may_be_unconfined: bool = False
    """Where the system cannot confine: as for `check`, which has no hidden cases to guard."""
    python: Path | None = None
    secret: tuple[Path, ...] = ()
    """Kept from workers like the course is, even where it lies among the libraries."""

    def runner(self) -> Runner:
        course = [*self.course.folders(), *Course.bundled().folders()]
        secret = (PACKAGE, *course, *self.secret)
        return Runner(
            self.level, python=self.python, secret=secret, may_be_unconfined=self.may_be_unconfined
        )


class Desk:
    """Grades one submission after another."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.runner = settings.runner()
        self._labs: dict[str, LoadedLab] = {}

    def grade(self, submission: Submission) -> Result:
        """The staff's record."""
        if not self._labs:
            # The server loads numpy on another core while this process does the same.
            self.runner.warm(likely_profile(submission))
        from grader.grading import grade_submission

        return grade_submission(submission, self.lab_for([submission]), self.runner)

    def beside(self, runner: Runner) -> "Desk":
        """A desk with the labs that this one has loaded, and workers of its own."""
        desk = copy(self)
        desk.runner = runner
        runner.follow()
        return desk

    def lab_for(self, submissions: Iterable[Submission]) -> "LoadedLab":
        from grader.lab.loaded import LoadedLab

        course = self.settings.course
        name = self.settings.lab or course.lab(likeliest_lab(course, submissions)).name
        if name not in self._labs:
            self._labs[name] = LoadedLab(course.lab(name), hidden=self.settings.hidden)
        return self._labs[name]

    def close(self) -> None:
        self.runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def likely_profile(submission: Submission) -> Profile:
    """A guess from before the tasks are known. Files that import the grader are the lab's own."""
    texts = submission.reachable(lambda each: each.defined_names() and not OURS.search(each.text))
    return profile_for(texts)


def likeliest_lab(course: Course, submissions: Iterable[Submission]) -> str | None:
    """The lab whose task names the submissions define most, if one stands out."""
    from grader.lab.reading import read_declaration

    labs = course.labs()
    if len(labs) == 1:
        return labs[0].name
    tasks = {lab.name: {task.name for task in read_declaration(lab).tasks} for lab in labs}
    votes = Counter(dict.fromkeys(tasks, 0))
    for submission in submissions:
        names = {word for path in submission.sources for word in re.findall(r"\w+", path.lower())}
        names |= {name for source in submission.sources.values() for name in source.defined_names()}
        votes.update({lab: len(names & tasks[lab]) for lab in tasks})
    ranked = votes.most_common(2)
    return ranked[0][0] if ranked and ranked[0][1] > ranked[1][1] else None
