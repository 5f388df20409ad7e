"""The right versions that stand in for a student's, and the tolerances that decide when."""

import sys

import pytest
from helpers import changed, run_grader, statuses, write

from grader import grade

LAB = """
from grader.lab import Lab, Task

lab = Lab(title="Energy", tasks=[Task("mean_square"), Task("level"), Task("ratio")])
"""
CASES = """
from grader.lab import Case, Tolerance

def mean_square(rng):
    for size in (3, 8, 20):
        yield Case(rng.normal(size=size), tolerance=Tolerance(relative={tolerance}))

def level(rng):
    for size in (3, 8, 20):
        yield Case(rng.normal(size=size), tolerance=Tolerance(relative=1e-10))

def ratio(rng):
    yield Case(rng.normal(size=4), rng.normal(size=6), tolerance=Tolerance(relative=1e-10))
"""
# The first two files each have a `helper` and a `POWER`, and mean different things by them.
REFERENCE = {
    "squares.py": """
import numpy as np

POWER = 2

def helper(x):
    return x**POWER

def mean_square(x):
    return np.mean(helper(x))
""",
    "levels.py": """
from squares import mean_square

POWER = 0.5

def helper(energy):
    return energy**POWER

def level(x):
    return helper(mean_square(x))
""",
    "ratios.py": """
from levels import level

def ratio(signal, noise):
    return level(signal) / level(noise)
""",
}


def built(course, *, tolerance=1e-10, stand_in=None):
    files = {"lab.py": LAB, "cases.py": CASES.format(tolerance=tolerance)}
    files |= {"right/stand_in.py": stand_in} if stand_in else {}
    write(course / "fixtures" / "energy", files)
    write(course / "reference" / "energy", REFERENCE)
    done = run_grader("build", cwd=course)
    assert done.returncode == 0, done.stderr
    return course


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    return built(tmp_path_factory.mktemp("strict"))


@pytest.fixture(scope="module")
def loose(tmp_path_factory):
    """Only the first task's tolerance is looser."""
    return built(tmp_path_factory.mktemp("loose"), tolerance=1e-5)


def graded(course, folder, file, old, new):
    write(folder, REFERENCE | {file: changed(REFERENCE[file], old, new)})
    return grade(folder, course=course, unconfined=sys.platform != "linux")


def test_two_reference_files_may_have_a_helper_of_one_name(strict, tmp_path):
    result = graded(strict, tmp_path, "levels.py", "POWER = 0.5", "POWER = 1")
    assert (result.score, statuses(result)) == (2, {"level": "wrong"})


def test_a_lab_whose_tolerances_and_stand_ins_fit_is_sound(strict):
    done = run_grader("validate", cwd=strict)
    assert (done.returncode, "energy: sound" in done.stdout) == (0, True)


def test_a_looser_tolerance_never_lowers_a_grade(strict, loose, tmp_path):
    rounded = ("squares.py", "np.mean(helper(x))", "float(np.float32(np.mean(helper(x))))")
    before, after = (graded(course, tmp_path, *rounded) for course in (strict, loose))
    assert (before.score, statuses(before)) == (2, {"mean_square": "wrong"})
    assert (after.score, statuses(after)) == (3, {})


def test_an_imprecise_function_does_not_excuse_its_callers_own_slip(loose, tmp_path):
    files = {
        "squares.py": changed(REFERENCE["squares.py"], "(helper(x))", "(helper(x)) * (1 + 1e-6)"),
        "levels.py": changed(REFERENCE["levels.py"], "POWER = 0.5", "POWER = 0.50001"),
    }
    write(tmp_path, REFERENCE | files)
    result = grade(tmp_path, course=loose, unconfined=sys.platform != "linux")
    assert (result.score, statuses(result)) == (2, {"level": "wrong"})


def test_validate_reports_tolerances_that_contradict_each_other(loose):
    done = run_grader("validate", cwd=loose)
    assert done.returncode == 1
    assert "the tolerances of mean_square and level contradict each other" in done.stdout


STAND_IN = """
import numpy as np

def average(x):
    return np.mean(x)

{setup}

def mean_square(x):
    return {mean}(x**2)

def level(x):
    return {mean}(x**2) ** 0.5

def ratio(signal, noise):
    return ({mean}(signal**2) / {mean}(noise**2)) ** 0.5
"""


@pytest.mark.parametrize(
    ("setup", "mean"),
    [("", "globals()['average']"), ("mean = globals()['average']", "mean")],
    ids=["when it is called", "when it is loaded"],
)
def test_validate_names_every_stand_in_that_fails(tmp_path, setup, mean):
    """As a whole the file is right, but a task that is cut out of it leaves `average` behind."""
    course = built(tmp_path, stand_in=STAND_IN.format(setup=setup, mean=mean))
    done = run_grader("validate", cwd=course)
    assert done.returncode == 1, done.stderr
    assert "should earn full marks" not in done.stdout
    for name in ("mean_square", "level", "ratio"):
        assert f"the stand-in for {name} fails" in done.stdout
