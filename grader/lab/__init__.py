"""What a lab is. Authors import the names below; the engine reads labs through `loaded`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.driving import figure_data, plotted, raises
    from grader.lab.cases import Case, Function, Tolerance, mistake
    from grader.lab.declaration import Figure, Image, Lab, Line, Objective, Points, Question, Task
    from grader.lab.statistics import same_distribution

__all__ = [
    "Case", "Figure", "Function", "Image", "Lab", "Line", "Objective", "Points", "Question",
    "Task", "Tolerance", "figure_data", "mistake", "plotted", "raises", "same_distribution",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """The names load on first use, since a command finds its course before it loads numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'grader.lab' has no attribute {name!r}")
    modules = map(
        import_module,
        ("grader.lab.declaration", "grader.lab.cases", "grader.driving", "grader.lab.statistics"),
    )
    return next(getattr(module, name) for module in modules if hasattr(module, name))
