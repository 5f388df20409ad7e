"""What a lab can draw in a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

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
    """A picture of the task's first public case, for the student's result and the expected one.

    `draw(result, *arguments)` gets a result of the right shape with finite values. It is
    also tried on a result of another length, and may raise then.
    """

    title: str
    draw: Callable[..., Sequence[Series | Image]]
    y_range: tuple[float, float] | None = None
    """By default, the axes fit the expected picture."""
