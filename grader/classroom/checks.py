"""What stops a batch before it grades or writes anything."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.classroom import folder
from grader.classroom.platforms.downloads import looks_like_one_submission, one_submission
from grader.classroom.platforms.entries import Entry
from grader.classroom.store import Score
from grader.errors import GraderError
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab, likeliest_lab
from grader.submission.sources import Submission, read_submission

SAMPLE = 20


def check_folders(path: Path, out: Path) -> None:
    inner, outer = path.resolve(), out.resolve()
    rewritten = (outer / folder.STUDENTS, outer / folder.FEEDBACK)
    if inner == outer or any(map(inner.is_relative_to, rewritten)):
        raise GraderError(f"reports would be written among the files of {path}: change --out")
    if out.exists() and not out.is_dir():
        raise GraderError(f"{out} is a file: --out takes a folder")


def lab_of_class(
    course: Course, named: str | None, last: str | None, changed: Sequence[Entry], out: Path
) -> str:
    """The named lab, else the one that the changed files suggest, else the last run's."""
    if last and last not in course.lab_names():
        raise GraderError(f"{out} holds the grades of {last}: give its course as --course")
    should_guess = not named and (not last or len(changed) > SAMPLE)
    texts = map(Submission.names_and_code, _sample(changed))
    suggested = likeliest_lab(course, texts) if should_guess else None
    name = course.lab(named or suggested or last).name
    if last not in (None, name):
        raise GraderError(f"{out} holds the grades of {last}, not {name}: change --out")
    return name


def check_is_class(path: Path, entries: Sequence[Entry], lab: LoadedLab) -> None:
    names = [n for each in lab.interfaces.values() for n in (*each.files.values(), *each.given)]
    if looks_like_one_submission(entries, {n.lower() for n in (*names, *lab.declared.aliases)}):
        raise one_submission(path)


def check_same_class(
    path: Path,
    entries: Sequence[Entry],
    changed: Sequence[Entry],
    earlier: Mapping[str, Score],
    lab: LoadedLab,
) -> None:
    """Before a download replaces most of the grades that the output folder holds."""
    remedy = "check the download, change --out, or give --fresh to replace those grades"
    lost = earlier.keys() - {entry.id for entry in entries}
    if 2 * len(lost) > len(earlier):
        raise GraderError(
            f"{path} lacks {len(lost)} of the {len(earlier)} students whose grades are in the "
            f"output folder: {remedy}"
        )
    graded = {id for id, each in earlier.items() if each.score is not None}
    replaced = [entry for entry in changed if entry.id in graded]
    if len(replaced) > 1 and 2 * len(replaced) > len(graded):
        found = [
            any(task.name in source.text for source in each.sources.values() for task in lab.tasks)
            for each in _sample(replaced)
        ]
        if 2 * sum(found) < len(found):
            raise GraderError(
                f"most of {path} has none of the functions of {lab.name}, whose grades are in the "
                f"output folder: {remedy}"
            )


def _sample(entries: Sequence[Entry]) -> Iterator[Submission]:
    return (read_submission(entry.upload()) for entry in entries[:: len(entries) // SAMPLE or 1])
