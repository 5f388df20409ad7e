"""The public declaration of a lab, as its `lab.py` writes it."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, field

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Color = Literal["blue", "red", "green", "orange", "grey"]


class Series(Struct, frozen=True):
    x: ArrayLike
    y: ArrayLike
    color: Color = "blue"
    label: str = ""


class Points(Series, frozen=True):
    """A dot at each (x, y)."""


class Line(Series, frozen=True):
    """A line through each (x, y)."""


class Image(Struct, frozen=True):
    """A grey picture: 0 is black and 1 is white. Several stand side by side."""

    values: ArrayLike
    label: str = ""


class Figure(Struct, frozen=True):
    """A picture of the student's result and the expected one, for the first public case that fails.

    `draw(result, *arguments)` gets a result of the right shape with finite values. It must draw
    the task's first case. It may raise or return nothing for another case, which is then passed
    over, and for a result of another length.
    """

    title: str
    draw: Callable[..., Sequence[Series | Image]]
    y_range: tuple[float, float] | None = None
    """By default, the axes fit the expected picture."""
    x_label: str = ""
    y_label: str = ""


class Objective(Struct, frozen=True):
    """Judges a minimiser by its objective, so that any method passes that gets close enough.

    `value(solution, point, *arguments)` computes the objective. `lab.py` is public, so where the
    objective is itself a task, name that task in `uses` and call it on `solution`. That is the
    reference in a course, and the student's own code in a kit.
    """

    value: Callable[..., Any]
    gap: float = 1e-3
    """How far above the optimum a result may be, as a share of the optimum."""
    uses: Sequence[str] = ()


class Task(Struct, frozen=True):
    """One thing to write: a function, a class, `Class.method` or a variable of the reference."""

    name: str
    points: float = 1
    groups: Mapping[str, float] = field(default_factory=lambda: {"typical inputs": 1})
    """Each group's share of the points. A group counts only when all its cases pass."""
    returns: Sequence[str] = ()
    """Names for the members of a returned tuple, or one name for a single value."""
    needs: Sequence[str] | None = None
    """The earlier tasks that a solution may call. By default, all of them."""
    seconds: float = 2
    """CPU time for the task's public cases, and as much again for its hidden ones."""
    check: Callable[..., str | None] | None = None
    """`check(result, expected, *arguments)` says what is wrong, in place of the tolerances."""
    objective: Objective | None = None
    figure: Figure | None = None
    run: Callable[..., Any] | None = None
    """A driver, whose result is judged: `run(code, *arguments)` uses `code.NAME`."""
    forbid: Sequence[str] = ()
    """Functions and modules that the task must not call. `"loops"` forbids loops."""
    require: Sequence[str] = ()
    any_length: bool = False
    """Whether `check` also gets results whose arrays, lists and tables have other lengths."""
    any_orientation: bool = False
    """Whether a vector may be a row where the reference has a column, or the other way round."""
    show_answer: bool = False
    """Whether kits hold an answer that no hidden input changes, and that could be typed in."""

    def group_points(self) -> dict[str, Fraction]:
        shares = {name: Fraction(str(share)) for name, share in self.groups.items()}
        whole = Fraction(str(self.points)) / (sum(shares.values()) or 1)
        return {name: share * whole for name, share in shares.items()}


class Question(Struct, frozen=True):
    """A written question, which staff mark."""

    name: str
    text: str
    """Markdown, with formulas between dollar signs."""
    points: float = 1
    """Its share of the instructor's `review_max`."""

    def heading(self) -> str:
        """The line under which students write their answer, and staff their model answer."""
        return f"## Question {self.name}"

    def blank_answer(self) -> str:
        """The place for an answer: a part of `answers.md`, or a notebook's cell."""
        return f"{self.heading()}\n\n{textwrap.indent(self.text, '> ', lambda line: True)}\n\n"


class Lab(Struct, frozen=True):
    title: str
    tasks: Sequence[Task]
    given: Sequence[str] = ()
    """Files of the reference that students get as they are: code or data."""
    aliases: Mapping[str, str] = {}
    """Other names under which a given module can be imported."""
    zero_rule: bool = False
    """Whether a changed name or code outside the marked places makes the grade 0."""
    memory_mb: int = 1024
    any_orientation: bool = False
    """As on a task, for all of them."""
    questions: Sequence[Question] = ()

    def dependencies(self) -> dict[str, list[str]]:
        """For each task, the tasks that it may call, directly or through another."""
        needs: dict[str, list[str]] = {}
        for task in self.tasks:
            direct = list(needs) if task.needs is None else task.needs
            reached = {*direct, *(name for need in direct for name in needs[need])}
            needs[task.name] = [name for name in needs if name in reached]
        return needs

    def data_files(self) -> list[str]:
        return [name for name in self.given if not name.endswith((".py", ".m"))]
