"""The names that a kit once had stay valid after the author changes them."""

import sys

import pytest
from helpers import run_grader, statuses, write

from grader import Grader, GraderError, batch

LAB = """
from grader.lab import Lab, Task

lab = Lab(title="Lengths", zero_rule=True, tasks=[Task("{task}"), Task("unit")])
"""
CASES = """
from grader.lab import Case

def {task}(rng):
    yield Case(rng.normal(size=5))

def unit(rng):
    yield Case(rng.normal(size=4))
"""
SOLUTION = """
import numpy as np

def {task}({parameter}):
    return np.sqrt(np.sum({parameter} ** 2))

def unit(x):
    return x / {task}({parameter}=x)
"""
EDITIONS = {
    "the first kit": {"task": "length", "parameter": "v"},
    "a renamed parameter": {"task": "length", "parameter": "vector"},
    "a renamed task": {"task": "magnitude", "parameter": "vector"},
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """It was built in each edition in turn, and then once more."""
    course = tmp_path_factory.mktemp("course")
    for names in [*EDITIONS.values(), EDITIONS["a renamed task"]]:
        files = {
            "fixtures/lengths/lab.py": LAB,
            "fixtures/lengths/cases.py": CASES,
            "reference/lengths/vectors.py": SOLUTION,
        }
        write(course, {name: text.format(**names) for name, text in files.items()})
        done = run_grader("build", cwd=course)
        assert done.returncode == 0, done.stderr
    return course


@pytest.fixture(scope="module")
def grader(course):
    with Grader(course=course, unconfined=sys.platform != "linux") as warm:
        yield warm


@pytest.mark.parametrize("file", ["vectors.py", "my_solution.py"])
@pytest.mark.parametrize("edition", EDITIONS)
def test_the_names_of_every_kit_earn_full_marks(grade, edition, file):
    result = grade({file: SOLUTION.format(**EDITIONS[edition])})
    assert (result.score, result.violations) == (2, ())


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_slip_costs_one_task_under_the_names_of_every_kit(grade, edition):
    result = grade({"vectors.py": SOLUTION.format(**EDITIONS[edition]).replace("np.sqrt", "")})
    assert (result.score, statuses(result)) == (1, {"magnitude": "wrong"})


def test_a_parameter_that_no_kit_had_still_breaks_the_rule(grade):
    result = grade({"vectors.py": SOLUTION.format(task="length", parameter="arrow")})
    assert (result.score, result.earned) == (0, 2)
    assert "must be (vector), not (arrow)" in result.violations[0].message


@pytest.mark.parametrize(
    ("file", "decision", "grade_out_of"),
    [
        ("marks/Ala.csv", "id,question,points,decision,value\njan,,,tasks {},0.5\n", (1.5, 2)),
        ("adjustments.yaml", "students:\n  jan:\n    tasks:\n      {}: 0.5\n", (1.5, 2)),
        ("adjustments.yaml", "drop:\n  {}: yes\n", (1, 1)),
    ],
)
def test_a_decision_about_a_task_outlasts_its_name(course, tmp_path, file, decision, grade_out_of):
    slip = SOLUTION.format(**EDITIONS["the first kit"]).replace("np.sqrt", "")

    def graded_with(name):
        write(tmp_path, {"class/jan/vectors.py": slip, f"out/{file}": decision.format(name)})
        return batch(tmp_path / "class", tmp_path / "out", course=course, unconfined=True)[0]

    assert (graded_with("length").score, graded_with("length").max_score) == grade_out_of
    with pytest.raises(GraderError, match="the lab has no task 'size': use one of magnitude, unit"):
        graded_with("size")
