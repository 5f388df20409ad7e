"""What a batch took in. It is stored, so that marking needs neither download nor course."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.folder import OWN_NAMES, feedback_zip
from grader.classroom.options import Options
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.platforms.entries import Entry, Item
from grader.classroom.platforms.gradebooks import Gradebook
from grader.classroom.platforms.sheets import folded, read_sheet
from grader.errors import GraderError
from grader.lab.declaration import Question
from grader.lab.loaded import LoadedLab
from grader.submission.answers import model_answers


class LabFacts(Struct, frozen=True):
    """What grades and the staff's pages need of a lab, once its code is graded."""

    name: str
    title: str
    points: dict[str, float]
    """By task."""
    hints: dict[str, dict[str, str]] = {}
    """By task, and then by mistake."""
    questions: tuple[Question, ...] = ()
    model_answers: dict[str, str] = {}
    given: tuple[str, ...] = ()
    renamed: dict[str, str] = {}
    """The task that each earlier name stands for."""


class Intake(Struct, frozen=True):
    lab: LabFacts
    entries: list[Entry]
    gradebook: Gradebook | None

    def without_files(self) -> Intake:
        entries = [
            replace(entry, items=[Item(item.name, item.is_folder, None) for item in entry.items])
            for entry in self.entries
        ]
        return replace(self, entries=entries)


def read_intake(options: Options, out: Path, lab: LoadedLab, entries: list[Entry]) -> Intake:
    gradebook = None
    if options.gradebook:
        _check_name(options.gradebook, out)
        titles = (lab.declared.title, lab.name.replace("_", " "))
        gradebook = read_gradebook(options.gradebook, options.column, titles)
    return Intake(facts_of(lab), entries, gradebook)


def facts_of(lab: LoadedLab) -> LabFacts:
    return LabFacts(
        lab.name,
        lab.declared.title,
        points={task.name: float(task.declared.points) for task in lab.tasks},
        hints={task.name: dict(task.hints) for task in lab.tasks},
        questions=tuple(lab.declared.questions),
        model_answers=model_answers(lab.folders, lab.declared.questions),
        given=(*lab.declared.given, *lab.declared.aliases),
        renamed={
            name: task
            for task, names in lab.interfaces[lab.language].earlier_names.items()
            for name in names
        },
    )


def read_gradebook(path: Path, column: str | None, titles: tuple[str, ...]) -> Gradebook:
    platforms = WITH_UPLOADS.values()
    sheet = read_sheet(path, lambda cells: any(each.is_header(cells) for each in platforms))
    if sheet is None:
        raise GraderError(
            f"{path} is neither a Moodle grading worksheet (English or Polish, with an Identifier "
            "column) nor a Canvas gradebook (with Student and ID columns): download it again"
        )
    platform = next(each for each in platforms if each.is_header(list(map(folded, sheet.header))))
    gradebook: Gradebook = platform.read_gradebook(sheet, column, titles)
    return gradebook


def _check_name(gradebook: Path, out: Path) -> None:
    """The filled copy has the same name, in the output folder."""
    if gradebook.parent == out.resolve():
        raise GraderError(f"the filled copy would overwrite {gradebook}: move it out of {out}")
    if gradebook.name.lower() in (*OWN_NAMES, *map(feedback_zip, WITH_UPLOADS)):
        raise GraderError(f"the batch writes a {gradebook.name.lower()} itself: rename {gradebook}")
