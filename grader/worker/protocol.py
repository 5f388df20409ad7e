"""Every message between the grader and a Python worker.

A message is two lengths, a head and a body. A request's head is a pickle of one of the classes
below. A reply's head is JSON, which the grader checks against the reply's class, and its body holds
the bytes of its arrays.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import IO, Any

LENGTHS = struct.Struct("<II")
MAX_HEAD = 8 << 20
MAX_BODY = 64 << 20

Place = tuple[str, int, str]
"""A file, a line and a function."""


def send(stream: IO[bytes], head: bytes, body: bytes = b"") -> None:
    stream.write(b"".join((LENGTHS.pack(len(head), len(body)), head, body)))
    stream.flush()


def receive(stream: IO[bytes]) -> tuple[bytes, bytes]:
    """Raises EOFError when the other side is gone, and ValueError for an oversized message."""
    head_size, body_size = LENGTHS.unpack(_read(stream, LENGTHS.size))
    if head_size > MAX_HEAD or body_size > MAX_BODY:
        raise ValueError("the message is too large")
    return _read(stream, head_size), _read(stream, body_size)


def _read(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


# What requests and replies are made of


@dataclass
class File:
    text: str
    cells: tuple[int, ...] = ()
    """For a notebook: the line at which each code cell starts."""


@dataclass
class Definition:
    """One statement that gives a name to a function."""

    line: int
    text: str
    """Equal for two copies of one function."""
    parameters: list[str] | None = None
    """None where they cannot be read, as after a syntax error."""
    optional: int = 0
    is_stub: bool = False
    is_assigned: bool = False
    """By an assignment or an import, so it may turn out not to be a function."""


@dataclass
class Outline:
    """What can be read from a file without running it."""

    functions: dict[str, list[Definition]]
    strays: list[int] = field(default_factory=list)
    """The lines of top-level statements that the zero-point rule forbids."""
    changed_line: int | None = None
    """For a given file: where it first differs from what was given."""
    unreachable: dict[str, int] = field(default_factory=dict)
    """The lines of functions that an import would not find, such as methods."""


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
class Survey:
    """Outline these files. The reply is an `Outline` for each path."""

    files: dict[str, File]
    paths: dict[str, list[str]]
    """Each with the versions of the given file of that name, if it is one."""


@dataclass
class Prepare:
    """Get ready to import the submission, but run none of it."""

    files: dict[str, File]
    """Those that no survey has brought."""
    tasks: list[str]
    homes: dict[str, tuple[str, str, int]]
    """For each task that was found: its module, its function's name, and the line."""
    modules: dict[str, str | None]
    """The file behind each name that can be imported. A mere package has none."""
    exports: dict[str, list[str]]
    """The tasks that each module offers, wherever they were really written."""
    stand_ins: dict[str, StandIn] = field(default_factory=dict)
    skips_experiments: bool = False
    """Run only the statements that the tasks need, as is always done in a notebook."""
    skipped: dict[tuple[str, int], str] = field(default_factory=dict)
    """The statements that ended an earlier worker, and how."""


@dataclass
class Prepared:
    calls: dict[str, list[str]]
    """For each task, the other tasks that its code mentions, however indirectly."""
    libraries: list[str]
    problem: str | None = None
    """Why a stand-in cannot be loaded."""


@dataclass
class Load:
    """Import the submission. Replies are `Loading`, until one has no `running`."""


@dataclass
class Loading:
    running: tuple[str, int] | None = None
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
    changes_arguments: bool = False
    form: Form | None = None
    bypassed_stand_in: bool = False
    """Whether a stand-in could not take some call, which went to the student's version."""


@dataclass
class Interrupted:
    """In place of any reply, from a worker that is about to be killed for passing a limit."""

    frames: list[Place] = field(default_factory=list)
    case: int = 0


@dataclass
class Describe:
    """The reply is an `Interpreter`."""


@dataclass
class Interpreter:
    pid: int
    versions: dict[str, str]
    path: list[str]
    prefixes: list[str]
    library_files: list[str]
    """A file of each library that a worker must be able to read."""


@dataclass
class Probe:
    """Try what must be refused and what must be allowed."""

    secrets: list[str]
    outside: str
    """A file that must not be changed, in a folder that must not be added to."""
    library_files: list[str]


@dataclass
class Probed:
    refused: list[str]
    obstacle: str | None = None
    """The first thing that honest code needs and that did not work."""
