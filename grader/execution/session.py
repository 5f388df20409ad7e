"""What the pipeline asks of a language's back end, and the plain records that it gets back."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from grader.intake.layout import Layout, Outline
from grader.lab.loaded import Calls
from grader.results import Frame, Status


class Raised(Struct, frozen=True):
    """In place of a returned value."""

    status: Status
    message: str
    frames: tuple[Frame, ...] = ()
    name: str | None = None
    """A name for the cause, where the back end knows this error. `advice` then explains it."""
    advice: str | None = None
    review: str | None = None
    """Set where the runtime may be to blame, not the student. It holds no text of theirs."""


class Run(Struct, frozen=True):
    """One task's calls."""

    results: list[Any]
    """For each call, a thawed value or `Raised`."""
    outputs: dict[int, str] = {}
    called: frozenset[str] = frozenset()
    """The tasks that were called on the way."""
    changes_arguments: bool = False
    """Whether the first call overwrote an array that it was given."""
    stopped_at: int | None = None
    """The call that ended the worker, or 0 if that is not known. All calls then have its error."""


class CannotGradeError(Exception):
    """Nothing can be said about the code until a person has looked."""


class Session(Protocol):
    """One submission in one worker, which is replaced after a hang or a crash."""

    notes: list[str]
    """What went wrong while loading, from before any hidden input was sent."""

    def survey(self, paths: Mapping[str, list[str]]) -> dict[str, Outline]:
        """Outlines the files without running them. Each path has its given versions, if any."""

    def use(self, layout: Layout, stand_ins: Sequence[str] = ()) -> None:
        """Later runs use this layout, and right versions of these tasks and of no other."""

    def run(self, task: str, calls: Calls, seconds: float, stop_at: Collection[str] = ()) -> Run:
        """`stop_at` are tasks known to hang: calling one should fail at once."""

    def versions(self) -> dict[str, str]: ...

    def close(self) -> None: ...
