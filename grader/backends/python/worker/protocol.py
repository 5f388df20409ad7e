"""Every message between the grader and a Python worker. Bodies hold the bytes of arrays."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from grader.submission.outline import Outline

Place = tuple[str, int, str]
"""A file, a line and a function."""


# What requests and replies are made of


@dataclass
class File:
    text: str
    cells: tuple[int, ...] = ()
    """For a notebook: the line at which each code cell starts."""
    marked: tuple[int, ...] = ()
    """Those of the cells that are marked as solutions."""

    def cell_at(self, line: int) -> int:
        """The line at which this line's cell starts, or 0 in a file without cells."""
        return max((start for start in self.cells if start <= line), default=0)


@dataclass
class TaskPlan:
    kind: str = "function"
    driver: tuple[str, str] | None = None
    """Its name and its source."""
    forbid: list[str] = field(default_factory=list)
    require: list[str] = field(default_factory=list)


@dataclass
class Breach:
    """A rule that a task's code broke."""

    name: str
    """What was forbidden and used, or required and not used."""
    frames: list[Place] = field(default_factory=list)


class Location(NamedTuple):
    """Where a task is defined."""

    module: str
    function: str
    """Its name, which for a method is `Class.method`."""
    line: int


@dataclass
class Form:
    """Which of the allowed types a function's result has. Its callers may rely on that choice."""

    container: str
    """`tuple` or `list` for several results, and empty for one."""
    parts: list[tuple[str, int]]
    """Each result's type and number of dimensions."""
    fields: list[str] = field(default_factory=list)
    """Of a named tuple."""


@dataclass
class StandIn:
    """A right version of a task, to take the place of the student's."""

    modules: dict[str, str]
    """The source of each module that it needs, its own first."""
    parameters: int
    form: Form | None = None


@dataclass
class Error:
    """An exception, with only the student's own lines."""

    kind: str
    message: str
    frames: list[Place] = field(default_factory=list)
    lines: tuple[int, int] | None = None
    """For a syntax error: the first and last line of the statement."""
    is_confinement: bool = False
    """Whether confinement refused something that an honest program might do."""


# Requests, each followed by its reply


@dataclass
class OutlineFiles:
    """Outline these files."""

    files: dict[str, File]
    paths: dict[str, list[str]]
    """Each with the versions of the given file of that name, if it is one."""
    kinds: dict[str, str] = field(default_factory=dict)
    """Of the tasks that are not functions."""


@dataclass
class Outlined:
    outlines: dict[str, Outline]
    versions: dict[str, str]
    """Of Python and its numerical libraries."""


@dataclass
class Prepare:
    """Get ready to import the submission, but run none of it."""

    files: dict[str, File]
    """Those that were not sent to be outlined."""
    tasks: dict[str, TaskPlan]
    locations: dict[str, Location]
    """Of each task that was found."""
    modules: dict[str, str | None]
    """The file behind each name that can be imported. A mere package has none."""
    exports: dict[str, list[str]]
    """The tasks that each module offers, wherever they were really written."""
    libraries: list[str] = field(default_factory=list)
    """Those that the arguments and the drivers need."""
    stand_ins: dict[str, StandIn] = field(default_factory=dict)
    runs_needed_only: bool = False
    """Run only the statements that the tasks need, as is always done in a notebook."""
    skipped: dict[tuple[str, int], str] = field(default_factory=dict)
    """The statements that ended an earlier worker, and how."""


@dataclass
class Prepared:
    calls: dict[str, list[str]]
    """For each task, the other tasks that its code mentions, however indirectly."""
    libraries: list[str]
    problem: str | None = None
    """Why a stand-in or a library of the lab cannot be loaded."""


@dataclass
class Load:
    """Import the submission. Replies are `Loading`, until one has no `running`."""


@dataclass
class Loading:
    running: tuple[str, int] | None
    """It has no default, or any message would pass for the end of loading."""
    errors: list[Error] = field(default_factory=list)


@dataclass
class Call:
    """Call a task with each list of arguments that the body holds."""

    task: str
    parts: int


@dataclass
class Called:
    values: list[Any]
    errors: dict[int, Error] = field(default_factory=dict)
    outputs: dict[int, str] = field(default_factory=dict)
    changed_arguments: list[int] = field(default_factory=list)
    form: Form | None = None
    breach: Breach | None = None
    bypassed_stand_in: bool = False
    """Whether a stand-in could not take some call, which went to the student's version."""


@dataclass
class ListEdits:
    """List the edits to a task's code, likeliest first. The body holds a call that fails."""

    task: str
    after: list[int]
    """The edits to make first. Each is a position in the list that followed those before it."""
    steps: int
    seconds: float
    """These two limit each call."""


@dataclass
class Listed:
    count: int
    steps: int | None
    """What the call took, if it finished."""
    end: tuple[str, int] | None = None
    """The last line that ran, if the call returned None."""


@dataclass
class TryEdits:
    """Make each of these edits in turn, and make the calls that the body holds."""

    edits: list[int | None]
    """None is the code as it stands."""
    after: list[int]
    steps: int
    seconds: float
    budget: int
    """Once it has taken this many steps in all, the worker replies with what it has."""
    checks_rules: bool
    """That is slow, so it is left to the edits that come as far as the whole set of cases."""


FAILED, UNFINISHED = -1, -2


@dataclass
class Tried:
    outcomes: list[list[int]]
    """For each edit and call: a position in `values`, `FAILED` or `UNFINISHED`."""
    values: list[Any] = field(default_factory=list)
    steps: int = 0


@dataclass
class DescribeEdits:
    edits: list[int]


class MadeEdit(NamedTuple):
    path: str
    line: int
    topic: str


@dataclass
class Described:
    edits: list[MadeEdit]
    difference: str


@dataclass
class Interrupted:
    """In place of any reply, from a worker that is about to be killed for passing a limit."""

    frames: list[Place] = field(default_factory=list)
    case: int = 0
    is_in_loop: bool = False
    """Whether the last frame's line is that of a loop which was still running."""


# Only for the worker in debugging.py


@dataclass
class Debug:
    """As `Call`, under a debugger. Replies are `Debugging`, and after the last one `Called`."""

    task: str
    parts: int


@dataclass
class Debugging:
    state: Literal["running", "waiting", "finished", "quit"]
    """While it is waiting, a `Command` is due."""
    output: str = ""


@dataclass
class Command:
    text: str
