"""The options that an output folder remembers, so that leaving one out moves no grade."""

import shutil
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
    compare_with: tuple[Path, ...] = ()


def with_remembered(given: Options, last: Options, graded: Path) -> tuple[Options, list[str]]:
    """The options of this run, with absolute paths and a course, and notes on remembered ones."""
    notes = []

    def remembered(option: str, path: Path | None) -> Path | None:
        if path and str(path) != BUNDLED and not path.exists():
            raise GraderError(f"{path}, the last run's --{option}, is gone: give --{option}")
        notes.extend([f"As in the last run, --{option} is {path}"] if path else [])
        return path

    course = Course.find(given.course or remembered("course", last.course), graded=graded)
    is_bundled = course == Course.bundled()
    python = given.python and Path(shutil.which(given.python) or given.python)
    files = [*map(_absolute, given.adjustments)] or [
        remembered("adjustments", path) for path in last.adjustments
    ]
    # An earlier class moves no grade, so one that is gone does not stop the run.
    earlier = [*map(_absolute, given.compare_with)]
    for path in () if earlier else last.compare_with:
        if path.exists():
            earlier.append(remembered("compare-with", path))
        else:
            notes.append(f"{path} is gone, and is no longer compared with")
    options = Options(
        lab=given.lab,
        course=Path(BUNDLED) if is_bundled else course.root,
        is_course_named=bool(given.course) or last.is_course_named or not is_bundled,
        python=_absolute(python) or remembered("python", last.python),
        gradebook=_absolute(given.gradebook) or remembered("gradebook", last.gradebook),
        column=given.column or last.column,
        adjustments=tuple(dict.fromkeys(filter(None, files))),
        compare_with=tuple(dict.fromkeys(filter(None, earlier))),
    )
    return options, notes


def _absolute(path: Path | None) -> Path | None:
    """A link keeps its name: that is how a virtual environment's Python is recognised."""
    return path and path.parent.resolve() / path.name
