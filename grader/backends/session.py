"""What the pipeline asks of a language's back end, and the errors that back ends share."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from grader.edits.variants import Topic
from grader.judge.notation import Notation
from grader.judge.runs import Raised, Run
from grader.lab.loaded import Calls, LabOutline
from grader.results import Frame, Hold, HoldReason
from grader.sandbox.watchdog import StopCause, memory_stop
from grader.sandbox.worker import StoppedError
from grader.submission.layout import Layout
from grader.submission.outline import Outline
from grader.submission.sources import Source


class CannotGradeError(Exception):
    """Nothing can be said about the code until a person has looked."""

    def __init__(self, hold: Hold, reason: str) -> None:
        super().__init__(reason)
        self.hold_reason = HoldReason(hold, reason)


class Failed(Enum):
    """In place of the value of a call of edited code."""

    RAISED = auto()
    UNFINISHED = auto()


class MadeEdit(NamedTuple):
    file: str
    line: int
    topic: Topic


class Editor(Protocol):
    """Tries small edits of one task's code. Raises `StoppedError` if they end its worker.

    An edit is its position in the last list, and `after` has the edits that were made before it.
    """

    steps: int
    """How many all calls have taken so far. Unlike time, that is the same on every machine."""
    end_without_result: tuple[str, int] | None
    """The file and line at which the unedited code ended, if it returned None to a listed call."""

    def list_edits(self, after: list[int], call: Calls, steps: int) -> tuple[int, int | None]:
        """The number of edits that may mend a failing call, and its steps if it finishes."""

    def try_edits(
        self, after: list[int], edits: Sequence[int | None], calls: Calls, steps: int, budget: int
    ) -> list[list[Any]]:
        """Each edit's results, until `budget` steps are used. Equal values are one object."""

    def describe(self, edits: list[int]) -> tuple[list[MadeEdit], str]:
        """Where the edits are, and the lines that they change."""


class Session(Protocol):
    """One submission in one worker, which is replaced after a hang or a crash."""

    notation: Notation
    notes: list[str]
    """What went wrong while loading, from before any hidden input was sent."""
    versions: dict[str, str]
    """Of the interpreter and its libraries."""

    def outline_files(self, paths: Mapping[str, list[str]]) -> dict[str, Outline]:
        """Outlines the files without running them. Each path has its given versions, if any."""

    def use(self, layout: Layout) -> dict[str, list[str]]:
        """Later runs use this layout. Returns the other tasks that each task may call."""

    def with_stand_ins(self, tasks: Sequence[str]) -> Iterator[None]:
        """Puts in right versions of these tasks only, and yields for each form that may fit."""

    def run(self, task: str, calls: Calls, seconds: float) -> Run: ...

    def restart(self) -> None:
        """Later runs are in a new worker, which has seen no hidden input and has no stand-in."""

    def editor(self, task: str) -> Editor | None:
        """Use it only after `restart`, and `restart` again before any other run."""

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


def frame_at(source: Source, line: int, function: str = "") -> Frame:
    return Frame(source.place(line), function[:80], source.code(line), source.path, line)


def out_of_memory(lab: LabOutline, frames: tuple[Frame, ...] = ()) -> Raised:
    reason = (
        f"it needed more than the {lab.memory_mb} MB that this machine can give, and the lab "
        f"allows {lab.declared.memory_mb} MB: staff can grade it with more memory"
    )
    hold_reason = (
        HoldReason(Hold.MEMORY, reason) if lab.memory_mb < lab.declared.memory_mb else None
    )
    return Raised(
        "error", memory_stop(lab.memory_mb << 20).message, frames, hold_reason=hold_reason
    )


def stopped(error: StoppedError, lab: LabOutline, frames: tuple[Frame, ...] = ()) -> Raised:
    """What every call of a task gets when one of them ended the worker."""
    if error.cause is StopCause.MEMORY:
        return out_of_memory(lab, frames)
    if error.cause is StopCause.SPACE:  # noticed some time later, at whichever line runs then
        frames = ()
    reason = "the grading machine was too busy to run it: grade it again"
    hold_reason = (
        HoldReason(Hold.BUSY_MACHINE, reason) if error.cause is StopCause.BUSY_MACHINE else None
    )
    return Raised(
        "timeout" if error.cause is StopCause.TIME else "error",
        str(error),
        frames,
        hold_reason=hold_reason,
    )
