"""The IPython kernel that this code runs in, as a source of code to check."""

import atexit
import inspect
import os
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from msgspec.structs import replace

from grader.api import check_settings, code_at
from grader.errors import GraderError
from grader.lab.course import Course
from grader.lab.reading import read_declaration
from grader.notebooks import Cell, code_of
from grader.results import Result
from grader.student.checker import Checker
from grader.student.history import (
    code_of_task,
    current_cells,
    defined_names,
    statements_of,
)
from grader.submission.members import MAX_BYTES, members_at, suffix_of
from grader.submission.sources import Source, Submission, read_submission
from grader.submission.upload import gather

NOTEBOOK = "notebook.ipynb"
"""What reports call the kernel's code. Its cells have the numbers that they ran under."""


def running_kernel() -> Kernel | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return _kernel_of(shell) if shell else None


class Kernel:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.kit: Path | None = None
        """Known once a notebook kit's first cell has run."""
        self.notebook_folder = Path.cwd()
        self.drawing: Result | None = None
        """While `draw` runs the lab's `main.py`: the check of the code that it draws with."""
        self.checked: dict[str, frozenset[str]] = {}
        """The code of each task at its last check."""
        self._checker: Checker | None = None
        self._failed_at: dict[int, int] = {}
        """For each cell that raised an error or was interrupted, the line at which it stopped."""
        shell.events.register("post_run_cell", self._note_failure)
        atexit.register(self.close)
        # Imported only now: a check outside a notebook should not wait for the templates.
        from grader.student.display import show_results_compactly

        show_results_compactly(shell, self.notebook_folder)

    def folder(self) -> Path:
        return self.kit or Path.cwd()

    def enter(self, kit: Path) -> None:
        """From now on, the notebook finds the kit's modules and data files."""
        self.close()
        self.kit = Course.find(kit).root
        os.chdir(self.kit)
        if str(self.kit) not in sys.path:
            sys.path.insert(0, str(self.kit))

    def history(self) -> list[Cell]:
        """Each cell that ran, as far as it ran. The last one is still running."""
        texts = self.shell.history_manager.input_hist_raw
        running = self._line_in_cell(reversed(list(traceback.walk_stack(inspect.currentframe()))))
        stops = self._failed_at | ({len(texts) - 1: running} if running else {})
        return [
            Cell(number, "code", _before(text, stops.get(number)), {}, None, is_solution=False)
            for number, text in enumerate(texts)
        ]

    def cells(self) -> list[Cell]:
        return current_cells(self.history(), self.shell.user_ns)

    def takes_for_a_task(self, name: str) -> bool:
        """Whether `check(name)` means a task rather than a path."""
        if Path(name).exists():
            return self.kit is not None and name in _task_names(Course(self.kit))
        return Path(name).name == name and suffix_of(name) not in MAX_BYTES

    def has_work(self, course: Course) -> bool:
        """Whether tasks are written here. If not, the notebook only drives a check of files."""
        tasks = {name.partition(".")[0] for name in _task_names(course)}
        return not tasks.isdisjoint(defined_names(self.cells()))

    def checker(self, **options: Any) -> Checker:
        """Takes the options of `check`."""
        options["course"] = options.get("course") or self.kit
        settings = check_settings(self.folder(), **options)
        if self._checker is None or self._checker.pipeline.settings != settings:
            self.close()
            self._checker = Checker(settings)
        return self._checker

    def submission(self, checker: Checker) -> Submission:
        """The kernel's code, with the Python files of the folder, which it may import."""
        if not self.has_work(checker.pipeline.settings.course):
            if self.kit:
                raise GraderError("no task is defined yet: run a task's cell, and then this one")
            return code_at(self.folder(), checker.pipeline)
        modules = (each for each in members_at(self.folder()) if _may_matter(each.path))
        files = read_submission(gather("this notebook", modules))
        code = code_of(self.cells())
        source = Source(NOTEBOOK, code.text, code.cells)
        return replace(files, sources={NOTEBOOK: source, **files.sources})

    def check(self, task: str | None = None, **options: Any) -> Result:
        checker = self.checker(**options)
        try:
            result = checker.check(self.submission(checker), task)
        except KeyboardInterrupt:
            self.close()  # its worker may be in the middle of a call
            raise
        cells = self.cells()
        self.checked |= {each.name: code_of_task(each.name, cells) for each in result.tasks}
        return result

    def close(self) -> None:
        if self._checker:
            self._checker.close()
        self._checker = None

    def _note_failure(self, outcome: Any) -> None:
        if outcome and outcome.info and outcome.info.store_history and not outcome.success:
            frames = traceback.walk_tb(getattr(outcome.error_in_exec, "__traceback__", None))
            number = len(self.shell.history_manager.input_hist_raw) - 1
            self._failed_at[number] = self._line_in_cell(frames) or 1

    def _line_in_cell(self, frames: Iterable[tuple[FrameType, int]]) -> int | None:
        """Given the outermost frame first."""
        namespace = self.shell.user_global_ns
        return next((line for frame, line in frames if frame.f_globals is namespace), None)


@cache
def _kernel_of(shell: Any) -> Kernel:
    return Kernel(shell)


def _task_names(course: Course) -> set[str]:
    return {task.name for lab in course.labs() for task in read_declaration(lab).tasks}


def _may_matter(path: str) -> bool:
    """Saved notebooks and archives hold older code. The rest tells what is part of the kit."""
    return suffix_of(path) == ".py" or path.endswith(("pyvenv.cfg", "conda-meta/history"))


def _before(text: str, line: int | None) -> str:
    """A cell without the statement at this line and all after it."""
    if line is None or text.lstrip().startswith("%%"):  # a magic's cell runs as a single line
        return text
    lines = text.split("\n")
    # IPython counts from the first line that is not empty.
    line += next((index for index, each in enumerate(lines) if each.strip()), 0)
    ends = [node.end_lineno or 0 for node in statements_of(text)]
    return "\n".join(lines[: max((end for end in ends if end < line), default=0)])
