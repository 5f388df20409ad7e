import shutil

import pytest
from helpers import LAB, ROOT, run_grader


@pytest.fixture(scope="session")
def fresh_kit(tmp_path_factory):
    """Never changed: tests work on `kit`."""
    out = tmp_path_factory.mktemp("kit") / LAB
    done = run_grader("kit", "--lab", LAB, "--course", ROOT, "--out", out)
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture
def kit(fresh_kit, tmp_path):
    return shutil.copytree(fresh_kit, tmp_path / "Zażółć gęślą" / "moje lab 1")
