"""What a lab's `main.py` does: check the student's work, then draw figures with it."""

# Or `inspect.signature` would look for names that only type checkers import.
from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grader import api
from grader.errors import GraderError
from grader.lab.course import Course
from grader.results import Result
from grader.student.console import show
from grader.student.kernel import running_kernel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_and_draw(
    folder: Path, figures: Iterable[tuple[str, Sequence[str], Callable[[Figure], object]]]
) -> None:
    """Each figure is its title, the tasks that it calls, and a function that draws it."""
    kernel = running_kernel()
    in_notebook = kernel.drawing if kernel else None
    result = in_notebook or _checked_and_shown(folder)

    import matplotlib.pyplot as plt

    for title, tasks, draw in figures:
        if waiting := _unfinished(result, tasks):
            print(f"Skipped '{title}': finish {', '.join(waiting)} first.")
            continue
        figure = plt.figure(title, layout="constrained")
        figure.suptitle(title)
        try:
            draw(figure)
        except Exception as error:
            plt.close(figure)
            print(f"Skipped '{title}': {type(error).__name__}: {error}")
            continue
        if not in_notebook and figure.canvas.required_interactive_framework is None:  # no display
            path = Path("figures", f"{title.lower().replace(' ', '_')}.png")
            (folder / path).parent.mkdir(exist_ok=True)
            figure.savefig(folder / path)
            plt.close(figure)
            print(f"Saved {path}")
    if plt.get_fignums():
        plt.show()


def _checked_and_shown(folder: Path) -> Result:
    try:
        result = api.check(folder, course=_course_around(folder))
    except (GraderError, OSError) as error:
        sys.exit(str(error))
    show(result)
    print()
    return result


def _course_around(folder: Path) -> Path | None:
    """Whoever runs `main.py` already trusts the kit or the course that it lies in."""
    place = folder.resolve()
    return next((each for each in (place, *place.parents[:3]) if Course(each).lab_names()), None)


def _unfinished(result: Result, names: Sequence[str]) -> list[str]:
    """What keeps these tasks from returning, going by the check. Here they have no time limit.

    A wrong function is not among them: its picture often shows what is wrong.
    """
    runnable = {task.name for task in result.tasks if task.status in ("passed", "wrong")}
    called = [name for task in result.tasks if task.name in names for name in task.regraded_with]
    return [name for name in dict.fromkeys([*called, *names]) if name not in runnable]
