"""One slip costs one task, in every style that a lab allows."""

import sys

import pytest
from helpers import RIGHT, ROOT, changed, statuses, task
from solutions import MISSING_MEAN, starting_with

from grader import Grader

REGRESSION = (ROOT / "fixtures/linear_logistic_regression/right/stand_in.py").read_text("utf-8")


@pytest.fixture(scope="module")
def grader():
    """Tells the lab from the submission."""
    with Grader(course=ROOT, unconfined=sys.platform != "linux") as warm:
        yield warm


def assert_costs_only(result, name):
    assert (result.reason, list(statuses(result))) == (None, [name])
    assert result.score == result.max_score - 1


FIT = """
def least_squares({parameters}):
    w = np.polyfit(x_train[:, 0], y_train[:, 0], M)[::-1]{slip}
    err = np.mean((np.polyval(w[::-1], x_train) - y_train) ** 2)
    return {returned}


def model_selection(x_train, y_train, x_val, y_val, M_values):
    fits = []
    for M in M_values:
        fit = least_squares(x_train, y_train, M{more})
        w, err = {unpacked}
        val_err = np.mean((np.vander(x_val[:, 0], M + 1, True) @ w - y_val[:, 0]) ** 2)
        fits.append((w, err, val_err))
    return min(fits, key=lambda fit: fit[2])
"""
PLAIN = {"parameters": "x_train, y_train, M", "more": "", "returned": "w, err", "unpacked": "fit"}
STYLES = {
    "flat weights": {},
    "weights in a list": {"returned": "list(w), err", "unpacked": "fit[0] + [], fit[1]"},
    "an error in an array": {"returned": "w, np.array([err])", "unpacked": "fit[0], fit[1][0]"},
    "a list for a tuple": {"returned": "[w, err]", "unpacked": "fit.pop(0), fit.pop()"},
    "a named tuple": {
        "returned": "namedtuple('Fit', 'w err')(w, err)",
        "unpacked": "fit.w, fit.err",
    },
    "a parameter of its own": {
        "parameters": "x_train, y_train, M, verbose=True",
        "more": ", verbose=False",
    },
}


@pytest.mark.parametrize("style", STYLES)
def test_a_caller_may_rely_on_the_style_of_its_own_function(grade, style):
    def solution(slip):
        own = FIT.format(**PLAIN | STYLES[style], slip=slip)
        return f"from collections import namedtuple\n{RIGHT}\n{own}"

    assert grade(solution("")).score == 6
    assert_costs_only(grade(solution(" * 2")), "least_squares")


@pytest.mark.parametrize("slip", [" + undefined", " +", "; raise NotImplementedError"])
def test_so_it_may_when_that_function_never_returns(grade, slip):
    assert_costs_only(grade(RIGHT + FIT.format(**PLAIN, slip=slip)), "least_squares")


def test_a_caller_may_rely_on_its_own_np_matrix(grade):
    source = changed(RIGHT, "return np.hstack(", "return 2 * np.asmatrix(np.hstack(")
    source = changed(source, "range(M + 1)])", "range(M + 1)]))")
    source = changed(source, "np.linalg.inv(phi.T @ phi) @ phi.T @", "(phi.T * phi).I * phi.T *")
    assert grade(changed(source, "2 * np.asmatrix", "np.asmatrix")).score == 6
    assert_costs_only(grade(source), "design_matrix")


def test_a_caller_may_rely_on_a_result_in_the_shape_of_its_argument(grade):
    """The cases of `sigmoid` start with flat vectors, and this caller gives it a column."""
    by_columns = """
def squared_logistic_cost(theta, X, y):
    return np.mean((sigmoid(X @ theta[:, None]) - y[:, None]) ** 2) / 2
"""
    assert grade(REGRESSION + by_columns).score == 10
    wrong = changed(
        REGRESSION, "return np.exp(np.minimum(z, 0))", "return 2 * np.exp(np.minimum(z, 0))"
    )
    assert_costs_only(grade(wrong + by_columns), "sigmoid")


PENALISED = """
def logistic_cost(theta, X, y, lam=0.0):
    scores = X @ theta
    cost = np.mean(np.logaddexp(0, scores) - y * scores) + lam * theta @ theta / 2
    return cost, X.T @ (sigmoid(scores) - y) / len(y) + lam * theta


def fit_logistic(X, y):
    theta = np.zeros(X.shape[1])
    for _ in range(20):
        h = sigmoid(X @ theta)
        curvature = X.T * (h * (1 - h)) @ X / len(y)
        theta = theta - np.linalg.solve(curvature, logistic_cost({arguments})[1])
    return theta
"""


def penalised(arguments):
    """A right solution, and the same with the sign of one gradient turned."""
    right = REGRESSION + PENALISED.format(arguments=arguments)
    return right, changed(right, "X.T @ (sigmoid(scores) - y)", "X.T @ (y - sigmoid(scores))")


@pytest.mark.parametrize(
    "arguments", ["theta, X, y, lam=0.0", "theta, X, y, 0", "X=X, y=y, theta=theta"]
)
def test_a_caller_may_pass_the_default_of_an_added_parameter(grade, arguments):
    right, wrong = penalised(arguments)
    assert grade(right).score == 10
    assert_costs_only(grade(wrong), "logistic_cost")


def test_a_call_that_no_right_version_takes_is_held_and_not_charged_twice(grade):
    right, wrong = penalised("theta, X, y, lam=1e-14")
    assert grade(right).score == 10
    result = grade(wrong)
    assert (result.score, result.hold) == (None, "stand_in")


def test_a_caller_may_use_its_own_names_for_the_parameters(grade):
    _, wrong = penalised("theta, data=X, labels=y")
    header = "def logistic_cost(theta, data, labels, lam=0.0):\n    X, y = data, labels"
    source = changed(wrong, "def logistic_cost(theta, X, y, lam=0.0):", header)
    earlier = "def logistic_cost(theta, X, y):"
    assert_costs_only(grade(changed(source, earlier, "def unused(theta, X, y):")), "logistic_cost")


BY_MATRIX = starting_with(
    "mean_squared_error", "return np.mean(np.square(design_matrix(x, w.size - 1).dot(w) - y))"
)


@pytest.mark.parametrize("slip", ["range(M, -1, -1)", "range(M)", "rnage(M + 1)"])
def test_a_slip_in_a_later_task_costs_that_task_alone(grade, slip):
    assert grade(BY_MATRIX).score == 6
    result = grade(changed(BY_MATRIX, "range(M + 1)", slip))
    assert_costs_only(result, "design_matrix")
    assert task(result, "mean_squared_error").regraded_with == ("design_matrix",)


def test_a_later_task_that_is_not_written_earns_its_caller_nothing(grade):
    stub = starting_with("design_matrix", "raise NotImplementedError", BY_MATRIX)
    assert task(grade(stub), "mean_squared_error").score == 0


def test_two_slips_cost_two_tasks(grade):
    result = grade(changed(MISSING_MEAN, "range(M + 1)])", "range(M, -1, -1)])"))
    assert (result.score, set(statuses(result))) == (4, {"mean_squared_error", "design_matrix"})
