"""What surrounds a solution's code, the same for the reference and in a student's worker.

Drivers import `raises`, `plotted` and `figure_data` from `grader.lab`.
"""

from __future__ import annotations

import copy
import itertools
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

FOR_DRIVERS = ("raises", "plotted", "figure_data")


def raises(
    kind: type[BaseException], function: Callable[..., Any], /, *given: Any, **named: Any
) -> bool:
    """Whether the call raises this kind of exception. Any other is the solution's error."""
    try:
        function(*given, **named)
    except NotImplementedError:
        raise
    except kind:
        return True
    return False


def plotted(function: Callable[..., Any], /, *given: Any, **named: Any) -> list[dict[str, Any]]:
    """Calls a function that draws with pyplot, and returns the `figure_data` of its figures."""
    pyplot = import_module("matplotlib.pyplot")
    close = pyplot.close
    close("all")
    vars(pyplot).update(close=lambda *figure: None)  # the function may save its figure and close it
    try:
        function(*given, **named)
        return [axes for n in pyplot.get_fignums() for axes in figure_data(pyplot.figure(n))]
    finally:
        vars(pyplot).update(close=close)
        close("all")


def figure_data(figure: Any) -> list[dict[str, Any]]:
    """The data and the labels of each of a matplotlib figure's axes, or of the one axes given."""
    every = figure.axes if isinstance(figure.axes, list) else [figure]
    return [_axes_data(axes) for axes in every if axes.get_label() != "<colorbar>"]


def _axes_data(axes: Any) -> dict[str, Any]:
    legend = axes.get_legend()
    scattered = [each for each in axes.collections if type(each).__name__ == "PathCollection"]
    # Guides such as axhline lie in other coordinates, and the caps of error bars are marks only.
    errors = [each.lines for each in axes.containers if hasattr(each, "has_yerr")]
    caps = [cap for each in errors for cap in each[1]]
    ends = [ends for each in errors for bars in each[2] for ends in bars.get_segments()]
    lines = [each for each in axes.lines if each.get_transform() == axes.transData]
    series = [each.get_xydata() for each in lines if each not in caps]
    series += [each.get_offsets() for each in scattered]
    bars = [each.get_bbox().bounds for each in axes.patches if hasattr(each, "get_bbox")]
    return {
        "title": " ".join(filter(None, map(axes.get_title, ("left", "center", "right")))),
        "x_label": axes.get_xlabel(),
        "y_label": axes.get_ylabel(),
        "x_scale": axes.get_xscale(),
        "y_scale": axes.get_yscale(),
        "legend": [text.get_text() for text in legend.get_texts()] if legend else [],
        "series": [np.asarray(points, float) for points in series],
        "bars": np.reshape(bars, (-1, 4)).astype(float),
        "error_bars": np.reshape([each for each in ends if len(each) == 2], (-1, 4)).astype(float),
        "images": [np.asarray(image.get_array(), float) for image in axes.images],
    }


def end_cell() -> None:
    """As in Jupyter, the next cell draws on a new figure."""
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def snapshot(value: Any) -> Any:
    """A variable's value, safe from what later cells do to it."""
    if type(value).__module__.startswith("matplotlib"):  # `end_cell` has set it aside
        return value
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


def reseed(seed: int = 0) -> None:
    """Seeds the global generators, and those that code makes without a seed of its own.

    So the same code gets the same grade, whatever ran before it.
    """
    numbers = itertools.count((seed + 1) << 32)
    if random := sys.modules.get("random"):
        plain = getattr(random.Random.seed, "plain", random.Random.seed)

        def seeded(generator: Any, a: Any = None, version: int = 2) -> None:
            plain(generator, next(numbers) if a is None else a, version)

        vars(seeded)["plain"] = plain
        random.Random.seed = seeded
        vars(random)["seed"] = seeded.__get__(random.getstate.__self__)
        random.seed(seed)
    if "numpy.random" in sys.modules:
        vars(np.random.bit_generator)["randbits"] = lambda bits: next(numbers)
        np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
