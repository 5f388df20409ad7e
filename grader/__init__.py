"""An autograder for numerical lab assignments.

The names below load on first use: pytest imports this package on every run, and workers import it
under interpreters that have none of its dependencies.
"""

import os
import sys

# `python -m grader` would import a student's click.py or typing.py from the current folder.
if sys.argv[:1] == ["-m"] and any(
    word == "grader" or (word.startswith("-") and word.endswith("mgrader"))
    for word in getattr(sys, "orig_argv", ())
):
    sys.path[:] = [entry for entry in sys.path if entry != os.getcwd()]  # noqa: PTH109

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.api import Grader, batch, grade, render_html, term
    from grader.errors import GraderError
    from grader.results import Result, TaskResult
    from grader.student.cells import check, draw, pack, start
    from grader.student.rerunning import case

__version__ = "0.1.0"
__all__ = [
    "Grader",
    "GraderError",
    "Result",
    "TaskResult",
    "batch",
    "case",
    "check",
    "draw",
    "grade",
    "pack",
    "render_html",
    "start",
    "term",
]

_HOMES = {"GraderError": "errors", "Result": "results", "TaskResult": "results"}
_HOMES |= dict.fromkeys(("check", "draw", "pack", "start"), "student.cells")
_HOMES["case"] = "student.rerunning"


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'grader' has no attribute {name!r}")
    return getattr(import_module(f"grader.{_HOMES.get(name, 'api')}"), name)
