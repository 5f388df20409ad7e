"""What came of calling a task, in any language: the evidence that is judged."""

from typing import Any

from msgspec import Struct

from grader.results import Frame, HoldReason, Status


class Raised(Struct, frozen=True):
    """In place of a returned value."""

    status: Status
    message: str
    frames: tuple[Frame, ...] = ()
    name: str | None = None
    """A name for the cause, where the back end knows this error. `advice` then explains it."""
    advice: str | None = None
    hold_reason: HoldReason | None = None
    """Set where the grader's side may be to blame, not the student."""
    is_in_loop: bool = False
    """For a timeout: whether the last frame is a loop that was still running."""


class Run(Struct, frozen=True):
    """One task's calls."""

    results: list[Any]
    """For each call, a thawed value or `Raised`."""
    outputs: dict[int, str] = {}
    changed_arguments: list[int] = []
    """The positions of the arrays and lists that the first call was given, and overwrote."""
    stopped_at: int | None = None
    """The call that ended the worker, or 0 if that is not known. The calls sent with it have
    its error too."""
    stand_in_fits: bool = True
    """False if the student's code uses a replaced function in a way that its stand-in lacks."""
