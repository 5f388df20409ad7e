"""What the pipeline asks of a language's back end, and the plain records that it gets back."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from grader.execution.channel import StoppedError
from grader.execution.watchdog import Stop, memory_breach
from grader.intake.layout import Layout
from grader.lab.loaded import Calls, LoadedLab
from grader.results import Doubt, Frame, Hold, Status
from grader.worker.protocol import Outline


class Raised(Struct, frozen=True):
    """In place of a returned value."""

    status: Status
    message: str
    frames: tuple[Frame, ...] = ()
    name: str | None = None
    """A name for the cause, where the back end knows this error. `advice` then explains it."""
    advice: str | None = None
    doubt: Doubt | None = None
    """Set where the grader's side may be to blame, not the student."""


class Run(Struct, frozen=True):
    """One task's calls."""

    results: list[Any]
    """For each call, a thawed value or `Raised`."""
    outputs: dict[int, str] = {}
    changes_arguments: bool = False
    """Whether the first call overwrote an array that it was given."""
    stopped_at: int | None = None
    """The call that ended the worker, or 0 if that is not known. All calls then have its error."""
    stand_in_fits: bool = True
    """False if the student's code uses a replaced function in a way that its stand-in lacks."""


class CannotGradeError(Exception):
    """Nothing can be said about the code until a person has looked."""

    def __init__(self, hold: Hold, reason: str) -> None:
        super().__init__(reason)
        self.doubt = Doubt(hold, reason)


class Session(Protocol):
    """One submission in one worker, which is replaced after a hang or a crash."""

    notes: list[str]
    """What went wrong while loading, from before any hidden input was sent."""

    def survey(self, paths: Mapping[str, list[str]]) -> dict[str, Outline]:
        """Outlines the files without running them. Each path has its given versions, if any."""

    def use(self, layout: Layout) -> dict[str, list[str]]:
        """Later runs use this layout. Returns the other tasks that each task may call."""

    def with_stand_ins(self, tasks: Sequence[str]) -> Iterator[None]:
        """Puts in right versions of these tasks and of no other, once in each form that may fit."""

    def run(self, task: str, calls: Calls, seconds: float) -> Run: ...

    def versions(self) -> dict[str, str]: ...

    def close(self) -> None: ...


class KnownError(NamedTuple):
    name: str
    pattern: str
    advice: str
    """May use the pattern's groups, as \\1."""


def explained(message: str, frames: tuple[Frame, ...], table: Iterable[KnownError]) -> Raised:
    """An error with the advice of the first entry that matches its message."""
    for known in table:
        if match := re.search(known.pattern, message):
            return Raised("error", message, frames, known.name, match.expand(known.advice))
    return Raised("error", message, frames)


def out_of_memory(lab: LoadedLab, frames: tuple[Frame, ...] = ()) -> Raised:
    reason = (
        f"it needed more than the {lab.memory_mb} MB that this machine can give, and the lab "
        f"allows {lab.declared.memory_mb} MB: staff can grade it with more memory"
    )
    doubt = Doubt(Hold.MEMORY, reason) if lab.memory_mb < lab.declared.memory_mb else None
    return Raised("error", memory_breach(lab.memory_mb << 20).message, frames, doubt=doubt)


def stopped(error: StoppedError, lab: LoadedLab, frames: tuple[Frame, ...] = ()) -> Raised:
    """What every call of a task gets when one of them ended the worker."""
    if error.cause is Stop.MEMORY:
        return out_of_memory(lab, frames)
    reason = "the grading machine was too busy to run it: grade it again"
    doubt = Doubt(Hold.BUSY_MACHINE, reason) if error.cause is Stop.BUSY_MACHINE else None
    return Raised(
        "timeout" if error.cause is Stop.TIME else "error", str(error), frames, doubt=doubt
    )
