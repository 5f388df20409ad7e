"""The same work gets the same grade in MATLAB as in Python."""

import pytest
from helpers import LAB, ROOT, changed, needs, statuses, task, write

import grader

pytestmark = needs("octave-cli")

# The same program as the fixture `files`.
PYTHON = """
import numpy as np
from polynomial import polynomial
def mean_squared_error(x, y, w):
    return np.sum((y - polynomial(x, w)) ** 2) / len(x)
def design_matrix(x_train, M):
    return np.hstack([x_train ** k for k in range(M + 1)])
def least_squares(x_train, y_train, M):
    Phi = design_matrix(x_train, M)
    w = np.linalg.inv(Phi.T @ Phi) @ Phi.T @ y_train
    return w, mean_squared_error(x_train, y_train, w)
def regularized_least_squares(x_train, y_train, M, regularization_lambda):
    Phi = design_matrix(x_train, M)
    w = np.linalg.inv(Phi.T @ Phi + regularization_lambda * np.eye(M + 1)) @ Phi.T @ y_train
    return w, mean_squared_error(x_train, y_train, w)
def model_selection(x_train, y_train, x_val, y_val, M_values):
    fits = [least_squares(x_train, y_train, M) for M in M_values]
    errors = [mean_squared_error(x_val, y_val, w) for w, _ in fits]
    best = np.argmin(errors)
    return *least_squares(x_train, y_train, M_values[best]), errors[best]
def regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values):
    fits = [regularized_least_squares(x_train, y_train, M, each) for each in lambda_values]
    errors = [mean_squared_error(x_val, y_val, w) for w, _ in fits]
    chosen = np.argmin(errors)
    return *fits[chosen], errors[chosen], lambda_values[chosen]
"""
MSE, RIDGE = "mean_squared_error", "regularized_least_squares"
SELECT, TUNE = "model_selection", "regularized_model_selection"
MISTAKES = {
    "missing_mean": (MSE, " / length(x)", "", " / len(x)", ""),
    "half_mean": (MSE, "length(x)", "length(x) / 2", "len(x)", "len(x) / 2"),
    "errors_not_squared": (MSE, " .^ 2", "", " ** 2", ""),
    "no_result": (MSE, "err = sum", "e = sum", "return np.sum", "np.sum"),
    "descending_powers": ("design_matrix", "^ k", "^ (M - k)", "** k", "** (M - k)"),
    "powers_start_at_one": ("design_matrix", "^ k", "^ (k + 1)", "** k", "** (k + 1)"),
    "inverse_missing": ("least_squares", "inv(", "(", "np.linalg.inv(", "("),
    "matrix_product_shapes": ("least_squares", "Phi' * y", "Phi * y", "Phi.T @ y", "Phi @ y"),
    "undefined_name": ("least_squares", "* yTrain", "* ytrain", "@ y_train", "@ ytrain"),
    "syntax_error": ("least_squares", "* yTrain", "* * yTrain", "@ y_train", "@ @ y_train"),
    "ones_for_identity": (RIDGE, "eye(M + 1)", "ones(M + 1)", "eye(M + 1)", "ones(M + 1)"),
    "lambda_subtracted": (RIDGE, "+ lambda", "- lambda", "+ regular", "- regular"),
    None: (SELECT, "Mvalues(best)", "best - 1", "M_values[best]", "best"),
    "worst_degree": (SELECT, "min(", "max(", "best = np.argmin", "best = np.argmax"),
    "lambda_not_returned": (TUNE, ", lambda]", "]", ", lambda_values[chosen]", ""),
}


def verdicts(result):
    return [(each.name, each.score, each.mistake, each.regraded_with) for each in result.tasks]


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_has_one_score_and_one_name_in_both_languages(grade, files, cause):
    name, old, new, *in_python = MISTAKES[cause]
    result = grade(files | {f"{name}.m": changed(files[f"{name}.m"], old, new)})
    assert verdicts(result) == verdicts(grade(changed(PYTHON, *in_python)))
    assert task(result, name).mistake == cause
    assert list(statuses(result)) == [name]
    assert 5 <= result.score < 6


@pytest.mark.parametrize("cause", MISTAKES)
def test_main_gives_a_mistake_the_verdicts_of_check(matlab_kit, files, cause):
    name, old, new, *_ = MISTAKES[cause]
    kit = matlab_kit.holding(files | {f"{name}.m": changed(files[f"{name}.m"], old, new)})
    assert kit.by_octave() == kit.by_check()
    assert f"Start with {name}." in kit.run()


def test_a_row_of_weights_is_wrong(grade, files):
    text = changed(files["least_squares.m"], "\nend", "\nw = w';\nend")
    found = task(grade(files | {"least_squares.m": text}), "least_squares")
    assert (found.status, found.score) == ("wrong", 0)
    assert "transpos" in found.hint


def test_a_missing_file_costs_its_own_point(grade, files):
    del files["design_matrix.m"]
    result = grade(files)
    assert (result.score, statuses(result)) == (5, {"design_matrix": "missing"})


def test_two_wrong_dependencies_cost_one_point_each(grade, files):
    files[f"{MSE}.m"] = changed(files[f"{MSE}.m"], " / length(x)", "")
    files["least_squares.m"] = changed(files["least_squares.m"], "inv(", "(")
    result = grade(files)
    assert (result.score, list(statuses(result))) == (4, [MSE, "least_squares"])


def test_the_template_earns_nothing_and_breaks_no_rule(grader):
    result = grader.grade(ROOT / "student_template" / "matlab" / LAB)
    assert (result.score, result.violations) == (0, ())
    assert {each.status for each in result.tasks} == {"missing"}


def test_a_class_may_mix_languages(tmp_path, files):
    write(tmp_path / "class" / "a", files)
    write(tmp_path / "class" / "b", {"content.py": PYTHON})
    results = grader.batch(tmp_path / "class", tmp_path / "out", lab=LAB, course=ROOT, jobs=1)
    assert [(each.score, each.environment.language) for each in results] == [
        (6, "matlab"),
        (6, "python"),
    ]
