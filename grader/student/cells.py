"""What a notebook's cells call: `grader.start`, `check`, `draw` and `pack`."""

import os
import runpy
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from grader import api
from grader.api import Location
from grader.errors import GraderError
from grader.lab.course import notebook_name
from grader.results import Result
from grader.student import packing
from grader.student.kernel import Kernel, running_kernel
from grader.student.packing import Packed
from grader.student.saved_notebook import pictures_beside, saved_notebook, unsaved_tasks

if TYPE_CHECKING:
    from grader.lab.loaded import LoadedLab


def start(kit: Location = ".") -> None:
    """Makes this notebook the work for the kit in that folder. A kit's first cell calls it."""
    kernel = _kernel_for("start")
    kernel.enter(Path(kit))
    lab = kernel.checker().pipeline.lab_for()
    _offer_as_modules(kernel, lab)
    for alias, name in lab.declared.aliases.items():
        if not (kernel.folder() / alias).exists():
            sys.modules[Path(alias).stem] = import_module(Path(name).stem)
    print(f"{lab.declared.title}: ready. The kit's files are in {kernel.kit}")


def check(
    path: Location | Callable[..., object] = ".",
    *,
    lab: str | None = None,
    course: Location | None = None,
    python: Location | None = None,
    unconfined: bool = False,
) -> Result:
    """Runs a solution on the public cases, confined where the system can confine it.

    In a notebook, `check()` takes the code that the kernel has now, and `check("name")` one task.
    """
    kernel = running_kernel()
    path = path.__name__ if callable(path) else path
    if kernel and isinstance(path, str) and (path == "." or kernel.takes_for_a_task(path)):
        task = None if path == "." else path
        return kernel.check(task, lab=lab, course=course, python=python, unconfined=unconfined)
    return api.check(path, lab=lab, course=course, python=python, unconfined=unconfined)


def draw() -> None:
    """Shows the experiments of the lab's `main.py`, or else the figures of its report."""
    kernel = _kernel_for("draw")
    result = kernel.check()
    lab = kernel.checker().pipeline.labs[result.lab]
    if "main.py" not in lab.declared.given:
        if not any(task.figure for task in lab.declared.tasks):
            raise GraderError(f"{lab.name} has no figures to draw")
        from grader.reports.notebook import figures_frame  # `check` should not wait for this

        import_module("IPython.display").display_html(figures_frame(result), raw=True)
        return
    _offer_as_modules(kernel, lab)
    kernel.drawing = result
    try:
        runpy.run_path(str(kernel.folder() / "main.py"), run_name="__main__")
    finally:
        kernel.drawing = None


def pack() -> Packed:
    """Writes the zip to hand in, with this notebook as it was last saved."""
    kernel = _kernel_for("pack")
    settings = kernel.checker().pipeline.settings
    notebook = saved_notebook(kernel, notebook_name(settings.course.lab_names()[0]))
    packed = packing.pack(
        kernel.folder(),
        course=settings.course.root,
        elsewhere=[notebook, *pictures_beside(notebook, kernel.notebook_folder)],
    )
    tasks = [task.name for task in packed.result.tasks] or list(kernel.checked)
    if unsaved := unsaved_tasks(kernel, notebook, tasks):
        packed.warnings.insert(
            0,
            f"The saved {notebook.path} differs from the code that you ran or checked, in "
            f"{', '.join(unsaved)}. The zip has the saved code, and the verdict above is on that. "
            "Run the changed cells, save the notebook, check, and pack again.",
        )
    if "google.colab" in sys.modules:
        import_module("google.colab.files").download(os.fspath(packed.path))
    return packed


def _kernel_for(function: str) -> Kernel:
    if kernel := running_kernel():
        return kernel
    raise GraderError(f"grader.{function}() is for a notebook's cell, and no kernel is running")


def _offer_as_modules(kernel: Kernel, lab: LoadedLab) -> None:
    """Given files import the tasks from the template's modules, whose place the notebook takes."""
    for name in lab.interfaces["python"].files.values() if "python" in lab.interfaces else ():
        if name.endswith(".py") and not (kernel.folder() / name).exists():
            sys.modules[Path(name).stem] = kernel.shell.user_module
