"""The options that an output folder remembers, so that leaving one out moves no grade."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from grader.errors import GraderError
from grader.lab.course import BUNDLED, Course


class Options(Struct, frozen=True, kw_only=True):
    """None, or empty, stands for an option that was left out."""

    lab: str | None = None
    course: Path | None = None
    is_course_named: bool = False
    """Whether a person chose it, now or in an earlier run."""
    python: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    adjustments: tuple[Path, ...] = ()


def with_remembered(given: Options, last: Options, graded: Path) -> tuple[Options, list[str]]:
    """The options of this run, with absolute paths and a course, and notes on remembered ones."""
    notes = []

    def chosen(
        option: str, now: Sequence[Path | None], before: Sequence[Path | None]
    ) -> list[Path]:
        if any(now):
            return [_absolute(path) for path in now if path]
        for path in filter(None, before):
            if str(path) != BUNDLED and not path.exists():
                raise GraderError(f"{path}, the last run's --{option}, is gone: give --{option}")
            notes.append(f"As in the last run, --{option} is {path}")
        return list(filter(None, before))

    remembered = [] if given.course else chosen("course", [], [last.course])
    course = Course.find(given.course or next(iter(remembered), None), graded=graded)
    is_bundled = course == Course.bundled()
    options = Options(
        lab=given.lab,
        course=Path(BUNDLED) if is_bundled else course.root,
        is_course_named=bool(given.course) or last.is_course_named or not is_bundled,
        python=next(iter(chosen("python", [_found(given.python)], [last.python])), None),
        gradebook=next(iter(chosen("gradebook", [given.gradebook], [last.gradebook])), None),
        column=given.column or last.column,
        adjustments=tuple(
            dict.fromkeys(chosen("adjustments", given.adjustments, last.adjustments))
        ),
    )
    return options, notes


def _absolute(path: Path) -> Path:
    """A link keeps its name: that is how a virtual environment's Python is recognised."""
    return path.parent.resolve() / path.name


def _found(program: Path | None) -> Path | None:
    return program and Path(shutil.which(program) or program)
