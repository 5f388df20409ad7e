"""What the staff's pages need of a lab. It is stored, so that marking needs no course."""

from msgspec import Struct

from grader.lab.declaration import Question
from grader.lab.loaded import LoadedLab
from grader.files import decode
from grader.submission.answers import answers_in_text


class LabFacts(Struct, frozen=True):
    name: str
    title: str
    points: dict[str, float]
    """By task."""
    hints: dict[str, dict[str, str]] = {}
    """By task, and then by mistake."""
    questions: tuple[Question, ...] = ()
    model_answers: dict[str, str] = {}


def facts_of(lab: LoadedLab) -> LabFacts:
    questions, file = tuple(lab.declared.questions), lab.folders.fixtures / "answers.md"
    text = decode(file.read_bytes()) if questions and file.is_file() else ""
    return LabFacts(
        lab.name,
        lab.declared.title,
        points={task.name: float(task.declared.points) for task in lab.tasks},
        hints={task.name: dict(task.hints) for task in lab.tasks},
        questions=questions,
        model_answers=answers_in_text(text, questions, by_number=True),
    )
