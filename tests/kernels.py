"""A notebook in a real Jupyter kernel, used as a student uses it."""

import json
import os
import sys
from contextlib import contextmanager

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from jupyter_core.utils import run_sync
from nbclient import NotebookClient


class OpenNotebook:
    def __init__(self, path, client):
        self.path, self.client, self.cells = path, client, client.nb.cells

    def index_of(self, text):
        (index,) = (n for n, cell in enumerate(self.cells) if cell.source.count(text))
        return index

    def run_cell(self, index):
        return Output(self.client.execute_cell(self.cells[index], index).get("outputs", []))

    def run(self, code):
        """In a new cell, which is then deleted."""
        self.cells.append(nbformat.v4.new_code_cell(code))
        try:
            return self.run_cell(len(self.cells) - 1)
        finally:
            self.cells.pop()

    def run_all(self):
        """The output of each code cell, by the cell's text."""
        code = [n for n, cell in enumerate(self.cells) if cell.cell_type == "code"]
        return {self.cells[index].source: self.run_cell(index) for index in code}

    def edit(self, containing, code):
        """Replaces a cell's text, and does not run it."""
        index = self.index_of(containing)
        self.cells[index].source = code
        return index

    def interrupt(self):
        run_sync(self.client.km.interrupt_kernel)()

    def save(self):
        self.path.write_text(json.dumps(self.client.nb), "utf-8")


class Output:
    def __init__(self, outputs):
        data = [each.get("data", {}) for each in outputs]
        self.html = "".join(each.get("text/html", "") for each in data)
        self.pictures = sum("image/png" in each for each in data)
        self.error = "\n".join(line for each in outputs for line in each.get("traceback", ()))
        self.error += "".join(each.get("evalue", "") for each in outputs)
        printed = [each.get("text", "") for each in outputs]
        self.text = " ".join(" ".join([*printed, *(d.get("text/plain", "") for d in data)]).split())


@contextmanager
def opened(path, python=sys.executable, **variables):
    manager = AsyncKernelManager()
    command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager._kernel_spec = KernelSpec(argv=command, language="python")
    own = {"IPYTHONDIR": str(path.parent / ".ipython"), "PYTHONPATH": "", **variables}
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"} | own
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, km=manager, allow_errors=True, timeout=600)
    with client.setup_kernel(cwd=str(path.parent), env=environment, cleanup_kc=True):
        yield OpenNotebook(path, client)
