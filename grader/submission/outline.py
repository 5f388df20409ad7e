"""What a back end reads from a file without running it. Python workers import this too."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Definition:
    """One statement that gives a name to a function, or sets a task of another kind."""

    line: int
    text: str
    """Equal for two copies of one function."""
    parameters: list[str] | None = None
    """None where they cannot be read, as after a syntax error."""
    optional: int = 0
    is_stub: bool = False
    is_assigned: bool = False
    """By an assignment or an import, so it may turn out not to be a function."""
    is_marked: bool = False
    """Whether it stands in a notebook's cell that is marked as a solution."""
    solution_cell: int = 0
    """Which of the marked cells that is, counted from 1."""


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
