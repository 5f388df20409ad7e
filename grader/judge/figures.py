"""A lab's figure, drawn for the expected result and the student's, as data for the record."""

import base64
import io
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from grader.judge.shapes import as_numbers, in_shape, split
from grader.judge.verdicts import Verdict, whole
from grader.lab.declaration import Figure, Image, Points, Series
from grader.lab.loaded import Array, LoadedTask
from grader.results import Mark, Plot
from grader.values.kinds import call

MAX_POINTS = 1200
# A result of another size is still drawn, up to this multiple of the expected size.
MAX_GROWTH = 10


def plot(task: LoadedTask, figure: Figure, verdict: Verdict) -> Plot:
    """`verdict` is of the task's first public case."""
    expected = _expected(task)
    parts = verdict.parts or _of_other_length(verdict)
    if parts is None or not all(np.isfinite(p).all() for p in parts if isinstance(p, np.ndarray)):
        return expected
    try:
        with np.errstate(all="ignore"):
            drawn = call(figure.draw, [whole(parts), *verdict.case.arguments])
            return replace(expected, yours=tuple(map(_mark, drawn)))
    except Exception:
        if (
            verdict.parts and not task.declared.any_length
        ):  # `draw` owes a picture only for the right shape
            raise
        return expected


def _of_other_length(verdict: Verdict) -> list[Array] | None:
    """The result's parts, if only their lengths are off, as for a model with too many weights."""
    returned = split(verdict.value, len(verdict.case.expected))
    if returned is None or not verdict.case.is_numeric:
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
def _expected(task: LoadedTask) -> Plot:
    figure, case = task.declared.figure, task.public.cases[0]
    assert figure is not None
    drawn = call(figure.draw, [whole(case.expected), *case.arguments])
    series = [each for each in drawn if isinstance(each, Series)]
    low, high = figure.y_range or _range([np.ravel(each.y) for each in series])
    return Plot(
        task=task.name,
        title=figure.title,
        expected=tuple(map(_mark, drawn)),
        x_range=_range([np.ravel(each.x) for each in series]),
        y_range=(float(low), float(high)),
    )


def _range(values: Sequence[Array]) -> tuple[float, float]:
    """A little wider than the values."""
    joined = np.concatenate(values or [np.zeros(1)])
    low, high = np.nanmin(joined), np.nanmax(joined)
    margin = 0.05 * (high - low) or 1.0
    return float(low - margin), float(high + margin)


def _mark(drawn: Series | Image) -> Mark:
    if isinstance(drawn, Image):
        return Mark("image", "grey", drawn.label, _png(np.asarray(drawn.values, float)))
    pairs = np.column_stack([np.ravel(drawn.x), np.ravel(drawn.y)])
    pairs = pairs[:: len(pairs) // MAX_POINTS + 1]
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    data = " ".join(f"{x:.6g},{y:.6g}" for x, y in pairs.tolist())
    return Mark("points" if isinstance(drawn, Points) else "line", drawn.color, drawn.label, data)


def _png(values: Array) -> str:
    import PIL.Image  # slow to load, and few labs have images

    encoded = io.BytesIO()
    grey = (255 * np.nan_to_num(values).clip(0, 1)).round().astype(np.uint8)
    PIL.Image.fromarray(grey).save(encoded, "PNG")
    return base64.b64encode(encoded.getvalue()).decode()
