import shutil

import pytest
from helpers import changed

from grader.authoring.new_lab import start_lab
from grader.lab.course import LabFolders


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    return start_lab(tmp_path_factory.mktemp("course"), "first")


@pytest.fixture
def lab(started, tmp_path):
    """A built copy of the starter lab."""
    return LabFolders(shutil.copytree(started.course, tmp_path / "course"), started.name)


@pytest.fixture
def edit(lab):
    def replace_in(name, old, new):
        path = (lab.reference() if name == "scores.py" else lab.fixtures) / name
        path.write_text(changed(path.read_text("utf-8"), old, new), "utf-8")

    return replace_in
