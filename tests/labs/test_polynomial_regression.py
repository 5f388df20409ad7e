"""The polynomial lab's frozen values, against arithmetic with 60 digits."""

import mpmath
import numpy as np
import pytest
from helpers import LAB, ROOT

from grader.lab import Tolerance
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab

TASKS = LoadedLab(Course(ROOT).lab(LAB), hidden=True).tasks


def features(x, degree):
    return mpmath.matrix([[mpmath.mpf(v) ** k for k in range(degree + 1)] for v in x.ravel()])


def error(x, y, w):
    return mpmath.norm(mpmath.matrix(y) - features(x, len(w) - 1) * w) ** 2 / len(x)


def fit(x, y, degree, penalty=0):
    phi = features(x, degree)
    w = mpmath.lu_solve(phi.T * phi + penalty * mpmath.eye(degree + 1), phi.T * mpmath.matrix(y))
    return w, error(x, y, w)


def best(x, y, x_val, y_val, models):
    fits = [(*fit(x, y, *model), *model[1:]) for model in models]
    return min(((w, e, error(x_val, y_val, w), *rest) for w, e, *rest in fits), key=lambda m: m[2])


ORACLE = {
    "mean_squared_error": lambda x, y, w: [error(x, y, mpmath.matrix(w))],
    "design_matrix": lambda x, degree: [features(x, degree)],
    "least_squares": fit,
    "regularized_least_squares": fit,
    "model_selection": lambda *a: best(*a[:4], [(degree,) for degree in a[4]]),
    "regularized_model_selection": lambda *a: best(*a[:4], [(a[4], each) for each in a[5]]),
}


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_the_reference_uses_under_a_hundredth_of_each_tolerance(task):
    for case in (*task.public.cases, *task.hidden.cases):
        with mpmath.workdps(60):
            exact = ORACLE[task.name](*case.arguments)
        for index, (part, expected) in enumerate(zip(exact, case.expected, strict=True)):
            allowed = case.allowed(index)
            values = np.array(part.tolist() if isinstance(part, mpmath.matrix) else part, float)
            assert (abs(values - expected) <= allowed / 100).all()


def test_every_group_has_public_and_other_hidden_cases():
    for task in TASKS:
        for cases in (task.public, task.hidden):
            assert {case.group for case in cases.cases} == set(task.points)
        assert not any(call in task.public.calls.arguments for call in task.hidden.calls.arguments)


def test_an_ill_conditioned_case_is_refused():
    with pytest.raises(ValueError, match="better conditioned"):
        Tolerance.for_condition(2e12)
