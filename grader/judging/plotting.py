"""A lab's figure, drawn for the expected result and the student's, as data for the record."""

import base64
import io
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.judging.comparing import as_numbers, in_shape, split
from grader.judging.verdicts import Verdict, whole
from grader.lab.figures import Figure, Image, Points, Series
from grader.lab.loaded import Array, LoadedTask
from grader.results import Mark, Plot

WIDTH, HEIGHT = 600, 400
MAX_POINTS = 1200
# A result of another size is still drawn, up to this multiple of the expected size.
MAX_GROWTH = 10


class Axis(NamedTuple):
    low: float
    high: float
    length: int

    @classmethod
    def around(cls, values: Sequence[Array], length: int) -> "Axis":
        joined = np.concatenate([[] if values else [0.0], *values])
        low, high = np.nanmin(joined), np.nanmax(joined)
        margin = 0.05 * (high - low) or 1.0
        return cls(float(low - margin), float(high + margin), length)

    def position(self, values: Array) -> Array:
        return np.clip((values - self.low) * (self.length / (self.high - self.low)), -9999, 9999)

    def ticks(self) -> list[tuple[int, str]]:
        rough = abs(self.high - self.low) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first, last = sorted((self.low / step, self.high / step))
        values = np.arange(math.ceil(first), math.floor(last) + 1) * step
        return [(round(p), f"{v:g}") for p, v in zip(self.position(values), values, strict=True)]


def plot(task: LoadedTask, figure: Figure, verdict: Verdict) -> Plot:
    """`verdict` is of the task's first public case."""
    expected, x_axis, y_axis = _expected(task)
    parts = verdict.arrays or _of_other_length(verdict)
    if parts is None or not all(np.isfinite(part).all() for part in parts):
        return expected
    try:
        with np.errstate(all="ignore"):
            drawn = figure.draw(whole(parts), *verdict.case.arguments)
            return replace(expected, yours=tuple(_mark(each, x_axis, y_axis) for each in drawn))
    except Exception:
        if verdict.arrays:  # `draw` owes a picture only for the right shape
            raise
        return expected


def _of_other_length(verdict: Verdict) -> list[Array] | None:
    """The result's parts, if only their lengths are off, as for a model with too many weights."""
    returned = split(verdict.value, len(verdict.case.expected))
    if returned is None:
        return None
    parts = []
    for part, expected in zip(map(as_numbers, returned), verdict.case.expected, strict=True):
        if part is None or not 0 < part.size <= MAX_GROWTH * expected.size:
            return None
        shape = (len(np.atleast_1d(part)), *expected.shape[1:]) if expected.ndim else ()
        if (shaped := in_shape(part, shape)) is None:
            return None
        parts.append(shaped)
    return parts


@lru_cache(maxsize=64)
def _expected(task: LoadedTask) -> tuple[Plot, Axis, Axis]:
    figure, case = task.declared.figure, task.public.cases[0]
    assert figure is not None
    drawn = figure.draw(whole(case.expected), *case.arguments)
    series = [each for each in drawn if isinstance(each, Series)]
    x_axis = Axis.around([np.ravel(each.x) for each in series], WIDTH)
    y_axis = Axis.around([np.ravel(each.y) for each in series], HEIGHT)
    low, high = figure.y_range or y_axis[:2]
    y_axis = Axis(high, low, HEIGHT)  # a canvas counts from the top
    x_ticks, y_ticks = (tuple(axis.ticks() if series else ()) for axis in (x_axis, y_axis))
    marks = tuple(_mark(each, x_axis, y_axis) for each in drawn)
    return Plot(task.name, figure.title, x_ticks, y_ticks, marks), x_axis, y_axis


def _mark(drawn: Series | Image, x_axis: Axis, y_axis: Axis) -> Mark:
    if isinstance(drawn, Image):
        return Mark("image", "grey", drawn.label, _png(np.asarray(drawn.values, float)))
    pairs = np.column_stack(
        [x_axis.position(np.ravel(drawn.x)), y_axis.position(np.ravel(drawn.y))]
    )
    pairs = pairs[:: len(pairs) // MAX_POINTS + 1]
    pairs = pairs[~np.isnan(pairs).any(axis=1)].round().astype(int)
    data = ("%d,%d " * len(pairs) % tuple(pairs.ravel().tolist())).strip()
    return Mark("points" if isinstance(drawn, Points) else "line", drawn.color, drawn.label, data)


def _png(values: Array) -> str:
    import PIL.Image

    encoded = io.BytesIO()
    grey = (255 * np.nan_to_num(values).clip(0, 1)).round().astype(np.uint8)
    PIL.Image.fromarray(grey).save(encoded, "PNG")
    return base64.b64encode(encoded.getvalue()).decode()
