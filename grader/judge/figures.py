"""A lab's figure, drawn for the expected result and the student's, as data for the record."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.judge.scoring import Attempt
from grader.judge.shapes import as_numbers, in_shape, split
from grader.judge.verdicts import Verdict, whole
from grader.lab.declaration import Figure, Image, Points, Series
from grader.lab.loaded import Array, LoadedCase, LoadedTask
from grader.results import Mark, Plot, TaskResult
from grader.values.kinds import call

MAX_POINTS = 1200
# A result of another size is still drawn, up to this multiple of the expected size.
MAX_GROWTH = 10
LARGEST = 1e150
"""Beyond this, the width of an axis could overflow."""


class Drawing(NamedTuple):
    items: Sequence[Series | Image]
    plot: Plot


def plots_of(attempts: Mapping[str, Attempt], results: Sequence[TaskResult]) -> Iterator[Plot]:
    """A picture never contradicts its task's verdict: it is of a case that fails, or all pass."""
    for result in results:
        task, public = attempts[result.name].task, attempts[result.name].phases[0]
        if task.declared.figure is None or (result.status == "passed") == bool(public.failing):
            continue
        drawable = (
            _plot(task, task.declared.figure, verdict, expected)
            for verdict in public.failing or public.verdicts[:1]
            if (expected := _expected(task, verdict.case))
        )
        yield from islice(drawable, 1)


def _plot(task: LoadedTask, figure: Figure, verdict: Verdict, expected: Drawing) -> Plot:
    plot = replace(expected.plot, failing_group=verdict.case.group if verdict.mismatch else None)
    parts = verdict.parts or _of_other_length(verdict)
    if parts is None or not all(np.isfinite(p).all() for p in parts if isinstance(p, np.ndarray)):
        return plot
    try:
        with np.errstate(all="ignore"):
            drawn = call(figure.draw, [whole(parts), *verdict.case.arguments])
            plot = replace(plot, yours=tuple(map(_mark, drawn)))
            return _with_difference(plot, drawn, expected.items) if verdict.mismatch else plot
    except Exception:
        is_owed = verdict.case is task.public.cases[0] and not task.declared.any_length
        if verdict.parts and is_owed:
            raise
        return plot


def _with_difference(
    plot: Plot, yours: Sequence[Series | Image], expected: Sequence[Series | Image]
) -> Plot:
    """On axes of its own it shows what is too small, or too large, for the picture itself."""
    differences = [each for each in map(_difference, yours, expected, strict=False) if each]
    heights = [np.ravel(each.y) for each in differences if isinstance(each, Series)]
    return replace(
        plot,
        difference=tuple(map(_mark, differences)),
        difference_range=_range([*heights, np.zeros(1)]),
    )


def _difference(found: Series | Image, right: Series | Image) -> Series | Image | None:
    if isinstance(found, Series) and isinstance(right, Series):
        if not np.array_equal(found.x, right.x) or np.array_equal(found.y, right.y, equal_nan=True):
            return None
        heights = np.subtract(np.ravel(found.y), np.ravel(right.y), dtype=float)
        return replace(found, y=heights.clip(-LARGEST, LARGEST))
    if not isinstance(found, Image) or not isinstance(right, Image):
        return None
    if np.shape(found.values) != np.shape(right.values):
        return None
    distance = abs(np.subtract(found.values, right.values, dtype=float))
    largest = distance.max(initial=0)
    return Image(distance / largest, f"black is 0, white {largest:.2g}") if largest else None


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


@lru_cache(maxsize=256)
def _expected(task: LoadedTask, case: LoadedCase) -> Drawing | None:
    figure = task.declared.figure
    assert figure is not None
    try:
        drawn = call(figure.draw, [whole(case.expected), *case.arguments])
        marks = tuple(map(_mark, drawn or ()))
    except Exception:
        if case is task.public.cases[0]:
            raise
        return None
    if not marks:
        return None
    series = [each for each in drawn if isinstance(each, Series)]
    low, high = figure.y_range or _range([np.ravel(each.y) for each in series])
    plot = Plot(
        task=task.name,
        title=figure.title,
        expected=marks,
        x_range=_range([np.ravel(each.x) for each in series]),
        y_range=(float(low), float(high)),
        x_label=figure.x_label,
        y_label=figure.y_label,
    )
    return Drawing(drawn, plot)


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
