"""Where a figure's values lie on the canvas of a report."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from grader.results import Plot

WIDTH, HEIGHT = 600, 400
FAR_OUTSIDE = 9999


class Axis(NamedTuple):
    """The values at the canvas's positions 0 and `length`."""

    start: float
    end: float
    length: int

    def position(self, value: float) -> int:
        exact = (value - self.start) * self.length / (self.end - self.start)
        return round(max(-FAR_OUTSIDE, min(exact, FAR_OUTSIDE)))

    def ticks(self, given: Sequence[tuple[float, str]]) -> list[tuple[int, str]]:
        """Positions with their labels."""
        rough = abs(self.end - self.start) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first, last = sorted((self.start / step, self.end / step))
        multiples = range(math.ceil(first), math.floor(last) + 1)
        ticks = given or [(n * step, f"{n * step:g}") for n in multiples]
        return [(self.position(value), label) for value, label in ticks]


def axes_of(plot: Plot) -> tuple[Axis, Axis]:
    bottom, top = plot.y_range
    return Axis(*plot.x_range, WIDTH), Axis(top, bottom, HEIGHT)  # a canvas counts from the top


@lru_cache(maxsize=64)  # a class's reports share most of their marks
def positions(data: str, x_axis: Axis, y_axis: Axis) -> str:
    pairs = (pair.split(",") for pair in data.split())
    return " ".join(f"{x_axis.position(float(x))},{y_axis.position(float(y))}" for x, y in pairs)
