"""The saved copy of a running notebook: that is what `pack` hands in."""

import io
import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from msgspec import DecodeError

from grader.errors import GraderError
from grader.files import decode
from grader.notebooks import Cell, read_cells
from grader.student.history import code_of_task, current_cells
from grader.student.kernel import Kernel
from grader.student.written import pictures_shown_in
from grader.submission.members import Member, members_at

COLAB_SECONDS = 60


def saved_notebook(kernel: Kernel, default_name: str) -> Member:
    """A kernel does not know its notebook, so it is the one with most of the cells that ran."""
    if "google.colab" in sys.modules:  # there the notebook is on no disk that the kernel has
        reply = import_module("google.colab._message").blocking_request(
            "get_ipynb", timeout_sec=COLAB_SECONDS
        )
        data = json.dumps(reply["ipynb"]).encode()
        return Member(default_name, len(data), lambda: io.BytesIO(data))
    ran = {text.strip() for text in kernel.shell.history_manager.input_hist_raw} - {""}
    candidates = [
        (shared, path.stat().st_mtime, path)
        for path in {*kernel.notebook_folder.glob("*.ipynb"), *kernel.folder().glob("*.ipynb")}
        if (shared := len(ran & {cell.text.strip() for cell in _code_cells(path.read_bytes())}))
    ]
    if not candidates:
        raise GraderError(f"this notebook is not in {kernel.notebook_folder}: save it there first")
    return next(members_at(max(candidates)[2]))


def pictures_beside(notebook: Member, folder: Path) -> list[Member]:
    """The pictures that a notebook shows from its own folder."""
    names = pictures_shown_in({notebook.path: notebook.read()})
    inside = [name for name in names if not Path(name).anchor and ".." not in Path(name).parts]
    found = [name for name in inside if (folder / name).is_file()]
    return [next(members_at(folder / name))._replace(path=name) for name in found]


def unsaved_tasks(kernel: Kernel, notebook: Member, tasks: Iterable[str]) -> list[str]:
    """Those whose saved code is not what the kernel has, or not what was last checked."""
    saved, running = current_cells(_code_cells(notebook.read())), kernel.cells()
    return [
        task
        for task in tasks
        for code in [code_of_task(task, saved)]
        if code != code_of_task(task, running) or code != kernel.checked.get(task, code)
    ]


def _code_cells(data: bytes) -> list[Cell]:
    with suppress(DecodeError, RecursionError):
        return [cell for cell in read_cells(decode(data)) if cell.kind == "code"]
    return []
