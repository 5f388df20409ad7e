"""Any catalogued mistake, put into any right solution, costs its own task and no other.

The suite tries a seeded sample of the pairs. With EVERY_MISTAKE=1 it tries them all, which takes
about half an hour.
"""

import os
import random
import sys

import pytest
from helpers import ROOT

from grader import Grader
from grader.authoring.samples import mistake_sources, single_module
from grader.lab.course import Course

# The solvers of the last lab take seconds, and the other labs hundredths of a second.
MISTAKES_PER_SOLUTION = {
    "polynomial_regression": 5,
    "linear_logistic_regression": 4,
    "signal_reconstruction": 1,
}
# These solvers go on until they converge, so a slip in what they call spends a time limit of 20 s.
TOO_SLOW_TO_SAMPLE = {
    ("guarded", "linear_cost"),
    ("guarded", "logistic_cost"),
    ("guarded", "sigmoid"),
    ("loops", "sigmoid"),
    ("reference", "deblur_objective"),
    ("reference", "soft_threshold"),
}
# The catalogue's functions return arrays, and this solution multiplies its own result with `*`.
AS_MATRIX = """
as_array = design_matrix


def design_matrix(x_train, M):
    return np.matrix(as_array(x_train, M))
"""


def right_solutions(folders):
    paths = sorted((folders.fixtures / "right").glob("*.py"))
    return {"reference": single_module(folders)} | {p.stem: p.read_text("utf-8") for p in paths}


def pair(lab, solution, right, mistake):
    """The lab, the solution with the mistake in it, and the tasks that must and that may pay."""
    name, task, wrong = mistake
    must = may = {task}
    if (solution, task) == ("pseudoinverse", "design_matrix"):
        wrong += AS_MATRIX
    if (lab, solution, task) == ("polynomial_regression", "loops", "regularized_least_squares"):
        may = {task, "least_squares"}  # it only calls this task, so a stand-in would solve it
    if (solution, name) == ("solve", "error_from_all_pairs"):
        must = may = set()  # with flat weights, that code is right
    return pytest.param(lab, f"{right}\n\n{wrong}", must, may, id=f"{lab}-{solution}-{name}")


def pairs():
    for lab, count in MISTAKES_PER_SOLUTION.items():
        folders = Course(ROOT).lab(lab)
        mistakes = list(mistake_sources(folders))
        for solution, right in right_solutions(folders).items():
            quick = [each for each in mistakes if (solution, each[1]) not in TOO_SLOW_TO_SAMPLE]
            sample = random.Random(f"{lab} {solution}").sample(quick, count)
            for mistake in mistakes if os.environ.get("EVERY_MISTAKE") else sample:
                yield pair(lab, solution, right, mistake)


@pytest.fixture(scope="module")
def grader():
    """Tells the lab from the submission."""
    with Grader(course=ROOT, unconfined=sys.platform != "linux") as warm:
        yield warm


@pytest.mark.parametrize(("lab", "source", "must", "may"), list(pairs()))
def test_only_the_task_with_the_mistake_loses_points(grade, lab, source, must, may):
    result = grade({"solution.py": source})
    assert (result.lab, result.reason, result.score) == (lab, None, result.earned)
    assert must <= {each.name for each in result.tasks if each.score < each.max_score} <= may
