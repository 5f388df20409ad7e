"""A figure as the panels of a report: yours over the expected one, and their difference."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.reports.axes import HEIGHT, Axis, axes_of
from grader.results import Mark, Plot

EXPECTED = "expected"
"""In place of a colour: a dashed line or small points, in the colour of the text."""
NO_RESULT = "Your result cannot be drawn: it is missing, not finite, or of another shape."
OUTSIDE = "Your result lies outside the picture."


class Panel(NamedTuple):
    caption: str
    marks: Sequence[Mark]
    x_axis: Axis
    y_axis: Axis
    y_label: str
    y_ticks: Sequence[tuple[float, str]] = ()


class FigureFeedback(NamedTuple):
    plot: Plot
    remarks: list[str]
    panels: list[Panel]
    legend: list[Mark]


def figure_of(plot: Plot) -> FigureFeedback:
    x_axis, y_axis = axes_of(plot)
    has_images = any(mark.kind == "image" for mark in plot.expected)
    own = [mark for mark in plot.yours if mark not in plot.expected]
    shared = [mark for mark in plot.expected if mark in plot.yours]
    right = [mark for mark in plot.expected if mark not in plot.yours]

    def panel(caption: str, marks: Sequence[Mark]) -> Panel:
        return Panel(caption, marks, x_axis, y_axis, plot.y_label, plot.y_ticks)

    if not plot.yours:
        panels = [panel("Expected", plot.expected)]
    elif not own or plot.failing_group is None:
        panels = [panel("Yours", plot.yours)]
    elif has_images:
        panels = [panel("Yours", plot.yours), panel("Expected", plot.expected)]
    else:
        yours = [Mark(each.kind, each.color, _label(each, "yours"), each.data) for each in own]
        dashed = [Mark(each.kind, EXPECTED, _label(each, EXPECTED), each.data) for each in right]
        panels = [panel("Yours and the expected", [*shared, *yours, *dashed])]
    legend = [mark for mark in panels[0].marks if mark.label and mark.kind != "image"]
    if plot.difference:
        low, high = plot.difference_range
        caption = "Size of the difference" if has_images else "Yours minus the expected"
        panels.append(
            Panel(caption, plot.difference, x_axis, Axis(high, low, HEIGHT), "difference")
        )
    remarks = [f"A failing public case of “{plot.failing_group}”."] if plot.failing_group else []
    if not plot.yours:
        remarks.append(NO_RESULT)
    elif own and not has_images and all(_is_outside(mark, plot) for mark in own):
        remarks.append(OUTSIDE)
    return FigureFeedback(plot, remarks, panels, legend)


def _label(mark: Mark, whose: str) -> str:
    return f"{mark.label} ({whose})" if mark.label else whose


def _is_outside(mark: Mark, plot: Plot) -> bool:
    low, high = sorted(plot.y_range)
    heights = [float(pair.partition(",")[2]) for pair in mark.data.split()]
    return bool(heights) and (min(heights) > high or max(heights) < low)
