"""numpy's versions, other interpreters, and the portable way of starting workers."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import LAB, REFERENCE, RIGHT, ROOT, changed, statuses, task, write
from solutions import LAST, MISSING_MEAN, SIX_FILES, starting_with

import grader
from grader.authoring.kit import write_kit
from grader.authoring.new_lab import start_lab
from grader.backends.python.worker.old_numpy import version_tuple
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.pipeline.grading import grade_submission
from grader.sandbox.launcher import Sandbox
from grader.submission.sources import read_submission
from grader.submission.upload import gather_path

OLD_PYTHON = os.environ.get("OLD_PYTHON")
needs_old_python = pytest.mark.skipif(not OLD_PYTHON, reason="OLD_PYTHON names no numpy 1.23")

# Right on numpy 1.23, with the release that made each an error.
OLD_HABITS = {
    "cell = np.zeros((1, 1)); cell[0, 0] = x_train[0] ** 2": (2, 4),
    "cell = np.zeros(1); cell[0] += x_train[0]": (2, 4),
    "float(x_train.T @ x_train)": (2, 4),
    "import math; [math.pow(x, 2) for x in x_train]": (2, 4),
    "np.array([1, x_train[0]])": (1, 24),
    "np.hstack(x_train for _ in range(2))": (1, 25),
    "np.float(1)": (1, 24),
    "np.float_(1)": (2, 0),
    "np.Inf": (2, 0),
}


@pytest.mark.parametrize("habit", OLD_HABITS)
def test_a_crash_that_only_newer_numpy_causes_is_held(grade, habit):
    result = grade(starting_with("design_matrix", habit))
    if version_tuple(np.__version__) < OLD_HABITS[habit]:
        assert result.score == 6
    else:
        assert (result.outcome, result.score) == ("needs_review", None)
        assert "--python" in result.reason
        assert task(result, "design_matrix").hint


@pytest.mark.parametrize(
    "bug", ["float(x_train)", "cell = np.zeros(1); cell[0] = x_train", "np.flaot"]
)
def test_a_crash_on_every_numpy_is_graded(grade, bug):
    result = grade(starting_with("design_matrix", bug))
    assert (result.outcome, statuses(result)) == ("graded", {"design_matrix": "error"})


def test_check_explains_an_old_habit(tmp_path):
    result = grader.check(write(tmp_path, {"content.py": starting_with(LAST, "np.float(1)")}))
    assert (result.outcome, result.score) == ("graded", 5)
    assert "np.float is gone" in task(result, LAST).hint


@needs_old_python
def test_no_kit_pins_libraries_that_its_checker_cannot_run_beside(tmp_path):
    lab = start_lab(tmp_path / "course", "first")
    with pytest.raises(grader.GraderError, match=r"an interpreter of 3\.14 or newer"):
        write_kit(lab, tmp_path / "kit", python=Path(OLD_PYTHON))
    assert not (tmp_path / "kit").exists()


@needs_old_python
def test_another_interpreter_runs_old_code_confined_and_with_stand_ins(tmp_path):
    old_habits = starting_with("design_matrix", "\n".join(OLD_HABITS), MISSING_MEAN)
    snoop = starting_with(LAST, f"open({str(REFERENCE / 'main.py')!r})")
    write(tmp_path, {"old.py": old_habits, "snoop.py": snoop})
    with grader.Grader(python=OLD_PYTHON) as old:
        result = old.grade(tmp_path / "old.py")
        assert "PermissionError" in task(old.grade(tmp_path / "snoop.py"), LAST).failure.problem
    assert (result.score, statuses(result)) == (5, {"mean_squared_error": "wrong"})
    assert result.environment.versions["numpy"].startswith("1.23")
    assert "scipy" not in result.environment.versions


@pytest.mark.parametrize("python", ["no-such-python", "true"])
def test_a_useless_interpreter_is_refused(python):
    with pytest.raises(grader.GraderError, match="Python"):
        grader.check(REFERENCE, python=python)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (SIX_FILES, {}),
        ({"content.py": MISSING_MEAN}, {"mean_squared_error": "wrong"}),
        ({"content.py": starting_with(LAST, "while True: pass")}, {LAST: "timeout"}),
        (
            {
                "content.py": changed(
                    RIGHT, "import numpy", "import os; os.write(1, b'x')\nimport numpy"
                )
            },
            {},
        ),
    ],
)
def test_spawned_workers_give_the_same_grades(tmp_path, files, expected):
    lab = LoadedLab(Course(ROOT).lab(LAB), hidden=True)
    with Sandbox("none", spawn=True) as sandbox:
        result = grade_submission(
            read_submission(gather_path(write(tmp_path, files))), lab, sandbox
        )
    assert (result.outcome, statuses(result)) == ("graded", expected)
    assert result.environment.versions["python"] == sys.version.split()[0]


@needs_old_python
@pytest.mark.parametrize(
    ("library", "hold"),
    [
        *((name, "missing_library") for name in ("pandas", "sklearn", "scipy", "matplotlib")),
        *((name, "missing_library") for name in ("mpmath", "numpyro", "geopandas", "tslearn")),
        *((name, None) for name in ("np", "Numpy", "panda", "sklern", "maths")),
    ],
)
def test_a_real_library_that_is_absent_is_never_taken_for_a_typo(tmp_path, library, hold):
    work = write(tmp_path, {"content.py": starting_with(LAST, f"import {library}")})
    result = grader.grade(work, lab=LAB, course=ROOT, python=OLD_PYTHON, unconfined=True)
    assert (result.hold, result.score) == (hold, None if hold else 5)
