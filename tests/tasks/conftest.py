import sys
import textwrap
from contextlib import ExitStack

import pytest
from helpers import ROOT, changed, write

from grader import Grader
from grader.authoring.building import build
from grader.authoring.kit import write_kit
from grader.lab.course import LabFolders

IMPORTS = "import numpy as np\nfrom grader.lab import *\n"


class BuiltLab:
    """A lab with a warm grader. `solution` is the text of each of the reference's code files."""

    def __init__(self, folders, stack, temporary):
        self.folders, self._temporary = folders, temporary
        self._grader = stack.enter_context(
            Grader(lab=folders.name, course=folders.course, unconfined=sys.platform != "linux")
        )
        self.solution = {
            path.name: path.read_text("utf-8")
            for language in ("matlab", "python")
            for path in folders.reference(language).glob("*")
            if path.suffix in (".py", ".ipynb", ".m")
        }

    def submission(self, files):
        files = files if isinstance(files, dict) else {"work.py": textwrap.dedent(files)}
        return write(self._temporary.mktemp("student"), files)

    def grade(self, files=None, *, staff=False):
        """Grades one module's text, a dict of files, or the reference."""
        return self._grader.grade(self.submission(files or self.solution), staff=staff)

    def edited(self, *edits):
        """The reference, with each (old, new) applied to the first file that has it."""
        files = dict(self.solution)
        for old, new in edits:
            name = next(name for name in files if old in files[name])
            files[name] = changed(files[name], old, new)
        return files

    def grade_with(self, old, new, *, staff=False):
        return self.grade(self.edited((old, new)), staff=staff)

    def kit(self, language=None):
        """The kit's folder, and its files."""
        out = self._temporary.mktemp("kit")
        return out, write_kit(self.folders, out, language=language)


@pytest.fixture(scope="module")
def graders():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def make_lab(graders, tmp_path_factory):
    """Builds the lab "own". Its reference is the text of `work.py`, or a dict of files."""

    def make(reference, tasks, cases="", *, head="", options="", fixtures=None):
        folders = LabFolders(tmp_path_factory.mktemp("course"), "own")
        files = reference if isinstance(reference, dict) else {"work.py": reference}
        languages = {"matlab" if n.endswith(".m") else "python" for n in files if is_code(n)}
        for name, text in files.items():
            own = {"matlab" if name.endswith(".m") else "python"} if is_code(name) else languages
            for language in own:
                write(folders.reference(language), {name: textwrap.dedent(text).lstrip("\n")})
        declaration = f'lab = Lab("Own", [{tasks}], {options})\n'
        write(folders.fixtures, {"lab.py": IMPORTS + textwrap.dedent(head) + "\n" + declaration})
        if cases:
            write(folders.fixtures, {"cases.py": IMPORTS + textwrap.dedent(cases)})
        write(folders.fixtures, {n: textwrap.dedent(t) for n, t in (fixtures or {}).items()})
        build(folders, seed=7)
        return BuiltLab(folders, graders, tmp_path_factory)

    return make


def is_code(name):
    return name.endswith((".py", ".ipynb", ".m"))


@pytest.fixture(scope="module")
def example(graders, tmp_path_factory):
    """Opens a lab of the `examples` course."""
    return lambda name: BuiltLab(LabFolders(ROOT / "examples", name), graders, tmp_path_factory)
