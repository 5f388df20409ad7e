"""What the main process keeps of each student: small, so that memory stays flat in a big class."""

from msgspec import Struct

from grader.results import Outcome, Status


class TaskRow(Struct, frozen=True, gc=False):
    name: str
    status: Status
    score: float
    max_score: float
    mistake: str | None = None
    fingerprint: str | None = None
    """Equal for equal wrong answers."""
    problem: str | None = None
    """The first thing that is wrong, where no mistake was named."""
    hint: str | None = None
    """What the student is told about the mistake."""


class Row(Struct, frozen=True):
    id: str
    """Names the student's files: `feedback/<id>.html` and `students/<id>/`."""
    name: str
    outcome: Outcome
    score: float | None
    """After rules and adjustments."""
    max_score: float
    earned: float
    reason: str | None = None
    tasks: tuple[TaskRow, ...] = ()
    violations: tuple[str, ...] = ()
    """Those that still stand: a waiver removes them."""
    flags: tuple[str, ...] = ()
    """Other things for staff to decide, such as a late mark with no time."""
    is_adjusted: bool = False
    sketch: bytes = b""
    """The code's fingerprints, for finding similar submissions."""
