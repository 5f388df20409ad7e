"""The record of one graded submission. Every report is made from it alone."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.errors import GraderError
from grader.files import decode

FORMAT = 1

Status = Literal["passed", "wrong", "error", "timeout", "missing", "blocked"]
LocationKind = Literal["repair", "crash", "loop", "rule", "no_result"]
Outcome = Literal["graded", "needs_review", "grader_error"]


class Hold(StrEnum):
    """Why a result has no grade yet."""

    FILES = "files"
    LIBRARY_VERSION = "library_version"
    PYTHON_VERSION = "python_version"
    MISSING_LIBRARY = "missing_library"
    OCTAVE = "octave"
    """It is not installed, or lacks something that MATLAB has."""
    CONFINEMENT = "confinement"
    MEMORY = "memory"
    TIME_TO_LOAD = "time_to_load"
    BUSY_MACHINE = "busy_machine"
    STAND_IN = "stand_in"
    REVIEW_POINTS = "review_points"


class HoldReason(Struct, frozen=True):
    """A reason to hold a result: what cost points may not be the student's fault."""

    hold: Hold
    reason: str
    """The cause and the remedy, with no text that came from a worker."""
    detailed: str | None = None
    """The same with such text. It is used only where no hidden input can be in it."""


class Frame(Struct, frozen=True):
    """One of the student's own lines in a traceback."""

    place: str
    function: str
    code: str
    file: str = ""
    line: int = 0


class Comparison(Struct, frozen=True):
    """A part of the result beside what was expected, both in the student's language."""

    name: str
    yours: str
    expected: str


class Failure(Struct, frozen=True):
    """The first thing that is wrong with the smallest failing case, and its call."""

    problem: str
    call: str = ""
    arguments: dict[str, str] = {}
    """The code that makes each one."""
    traceback: tuple[Frame, ...] = ()
    output: str = ""
    case: int | None = None
    """Its position among the task's public cases, or for a hidden failure the hidden ones."""
    is_shortened: bool = False
    """Whether an argument was too large to be written whole."""
    lab_code: str = ""
    """The driver and the functions that the call names."""
    comparison: Comparison | None = None


class Location(Struct, frozen=True):
    """Where in the student's code a task's fault is."""

    file: str
    line: int
    place: str = ""
    """The file and line in words, with the cell for a notebook."""
    kind: LocationKind = "repair"
    """For "repair", a small change on the marked lines makes every public case pass."""
    advice: str = ""
    """The kind of thing to look at, never the fix."""
    code: tuple[tuple[int, str], ...] = ()
    """The student's own lines around it, each with the number to show."""
    marked: tuple[int, ...] = ()
    """Which of those numbers are marked. A repair of two edits can have two."""
    other_place: str = ""
    """Where a repair also changes another line, which may lie in another file or cell."""


class GroupResult(Struct, frozen=True):
    name: str
    passed: bool
    score: float
    max_score: float


class LostGroup(Struct, frozen=True):
    """A group that cost points, with one of its failing cases."""

    name: str
    is_hidden: bool
    failure: Failure


class StaffNotes(Struct, frozen=True):
    """What students must not see."""

    hidden_failure: Failure | None = None
    fingerprint: str | None = None
    """Equal for two submissions whose wrong answers to the task are the same."""
    edit: str | None = None
    """The change at the task's `location` that makes every public case pass."""
    lost_groups: tuple[LostGroup, ...] = ()


class TaskResult(Struct, frozen=True):
    name: str
    status: Status
    score: float
    max_score: float
    mistake: str | None = None
    hint: str | None = None
    pattern: str | None = None
    """What else was seen: what the failing cases share, and which entries are wrong."""
    note: str | None = None
    groups: tuple[GroupResult, ...] = ()
    failure: Failure | None = None
    """From a public case. A task that fails on hidden cases only has none."""
    blocked_by: tuple[str, ...] = ()
    regraded_with: tuple[str, ...] = ()
    """The dependencies that were replaced by right versions."""
    staff: StaffNotes | None = None
    location: Location | None = None
    is_form_only: bool = False
    """Whether it passed on its type and shape alone, since a check has no values to compare."""

    @property
    def first_failure(self) -> Failure | None:
        """A public one, or in the staff's record a hidden one."""
        return self.failure or (self.staff.hidden_failure if self.staff else None)


class Violation(Struct, frozen=True):
    """A breach of the lab's zero-point rule."""

    file: str
    line: int
    message: str
    code: str = ""


class Mark(Struct, frozen=True):
    """`data` is "x,y x,y ...", or for an image a PNG in base64."""

    kind: Literal["points", "line", "image"]
    color: str
    label: str
    data: str


class Plot(Struct, frozen=True, kw_only=True):
    """A figure for the expected result and for the student's, on the same axes."""

    task: str
    title: str
    expected: tuple[Mark, ...]
    yours: tuple[Mark, ...] = ()
    x_range: tuple[float, float] = (0.0, 600.0)
    y_range: tuple[float, float] = (400.0, 0.0)
    """From left to right and from the bottom up. Stored results that lack them had these."""
    x_ticks: tuple[tuple[float, str], ...] = ()
    y_ticks: tuple[tuple[float, str], ...] = ()
    """Each is a value and its label. Only results that lack the ranges have them."""
    x_label: str = ""
    y_label: str = ""
    failing_group: str | None = None
    """That of the case which is drawn, if the case fails."""
    difference: tuple[Mark, ...] = ()
    """Yours minus the expected, for each line or image that differs and has the same grid."""
    difference_range: tuple[float, float] = (-1.0, 1.0)


class Environment(Struct, frozen=True):
    grader: str = ""
    language: str = ""
    versions: dict[str, str] = {}
    confinement: str = "none"
    proven: tuple[str, ...] = ()
    """What a probe in a confined worker tried at start-up and was refused."""


class Adjustment(Struct, frozen=True):
    """A change that staff or the late policy made to the grade, as the student reads it."""

    kind: str
    text: str


class Step(Struct, frozen=True):
    """One line of the sum that leads from what the code earned to the grade."""

    text: str
    points: float
    is_total: bool = False


class MarkState(StrEnum):
    UNMARKED = "unmarked"
    MARKED = "marked"
    CHANGED = "changed"
    """The mark counts, but the answer has changed since."""
    DISPUTED = "disputed"
    """Markers gave different points, or changed one of its comments in different ways."""


class QuestionResult(Struct, frozen=True):
    """The staff's mark for a written answer."""

    name: str
    state: MarkState
    score: float | None
    max_score: float
    comments: tuple[str, ...] = ()


class Version(Struct, frozen=True):
    """How one version does, where a submission has several and staff must choose."""

    places: str
    tasks: tuple[TaskResult, ...]
    violations: tuple[Violation, ...]


class Result(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    lab: str
    submission: str
    score: float | None
    """The grade after rules. None unless the outcome is "graded"."""
    max_score: float
    outcome: Outcome = "graded"
    reason: str | None = None
    hold: Hold | None = None
    """The kind of reason, where the outcome is "needs_review"."""
    violations: tuple[Violation, ...] = ()
    tasks: tuple[TaskResult, ...] = ()
    earned: float = 0.0
    """What the code earned before rules."""
    title: str = ""
    cases: Literal["public", "all"] = "all"
    notes: tuple[str, ...] = ()
    adjustments: tuple[Adjustment, ...] = ()
    questions: tuple[QuestionResult, ...] = ()
    steps: tuple[Step, ...] = ()
    versions: tuple[Version, ...] = ()
    """For staff only."""
    environment: Environment = Environment()
    plots: tuple[Plot, ...] = ()

    @property
    def full_marks(self) -> bool:
        return self.score == self.max_score

    def __repr__(self) -> str:
        """Short, since the whole record would fill a screen. `to_json` gives all of it."""
        grade = self.outcome if self.score is None else f"{self.score:g} / {self.max_score:g}"
        failing = ", ".join(task.name for task in self.tasks if task.status != "passed")
        return f"<Result of {self.lab}: {grade}{f'; not passed: {failing}' if failing else ''}>"


def redacted(result: Result) -> Result:
    """The record as a student may see it: of hidden cases, only each group's pass or fail."""
    return replace(result, tasks=tuple(map(_redacted_task, result.tasks)), versions=())


def _redacted_task(task: TaskResult) -> TaskResult:
    if task.staff is None:
        return task
    is_hidden_only = task.failure is None and task.staff.hidden_failure is not None
    tells_how = is_hidden_only and task.status in ("error", "timeout")
    return replace(task, staff=None, status="wrong" if tells_how else task.status)


def to_json(result: Result) -> bytes:
    return msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n"


class _Envelope(Struct):
    format: int = 0
    labgrader: msgspec.Raw = msgspec.Raw()


def read_result(path: Path) -> Result:
    """A stored result, or the one inside a pytest JSON report."""
    try:
        data = decode(path.read_bytes()).encode()
        data = bytes(msgspec.json.decode(data, type=_Envelope).labgrader) or data
        if msgspec.json.decode(data, type=_Envelope).format > FORMAT:
            raise GraderError(f"{path} was written by a newer labgrader: upgrade to read it")
        result = msgspec.json.decode(data, type=Result)
        if result.outcome == "graded" and result.score is None:
            raise msgspec.DecodeError("it is graded, but has no score")
        return result
    except (msgspec.DecodeError, RecursionError) as error:
        raise GraderError(
            f"{path} is neither a result nor a report of pytest --submission: {error}"
        ) from None
