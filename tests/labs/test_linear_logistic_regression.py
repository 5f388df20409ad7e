"""The regression lab: its mathematics, its handout's promises, and its grades."""

import os
import shutil
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from helpers import ROOT, changed, statuses, task, write
from scipy.optimize import approx_fprime
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import PolynomialFeatures

from grader import Grader
from grader.authoring.building import build
from grader.authoring.samples import mistake_sources
from grader.authoring.validating import validate
from grader.lab.author_code import run_file
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.values.thawing import thaw

LAB = "linear_logistic_regression"
FOLDERS = Course(ROOT).lab(LAB)
DESCENT = (FOLDERS.fixtures / "right" / "descent.py").read_text("utf-8")
FLATS = np.array([[84.0, 3, 35], [81, 2, 12], [38, 1, 30], [100, 4, 25]])
PRICES = np.array([139, 172, 76.5, 215])
reference = run_file(FOLDERS.reference() / "regression.py")


def arguments_of(name):
    (found,) = (each for each in LoadedLab(FOLDERS, hidden=True).tasks if each.name == name)
    return [case.arguments for case in (*found.public.cases, *found.hidden.cases)]


@pytest.fixture(scope="module")
def grader():
    with Grader(lab=LAB, course=ROOT, unconfined=sys.platform != "linux") as warm:
        yield warm


@pytest.fixture
def grade_with(grade):
    """Grades the gradient descent solution with some of its functions replaced."""
    return lambda code: grade({"regression.py": f"{DESCENT}\n\n{code}\n"})


def test_the_lectures_flats():
    theta = reference.fit_linear(reference.add_intercept(FLATS[:, :1]), PRICES)
    assert theta == pytest.approx([-6.55513, 2.07499], abs=5e-6)
    assert theta @ [1, 94] == pytest.approx(188.493, abs=5e-4)


def test_three_features_fit_the_four_flats_exactly():
    X = reference.add_intercept(FLATS)
    assert X @ reference.fit_linear(X, PRICES) == pytest.approx(PRICES, rel=1e-12)


def test_monomials_agree_with_scikit_learn():
    features = np.random.default_rng(0).normal(size=(6, 3)).round(1)
    other = PolynomialFeatures(4).fit(features)
    found = reference.monomial_features(features, other.powers_)
    assert found == pytest.approx(other.transform(features))


def test_the_linear_fit_agrees_with_scikit_learn():
    for X, y in arguments_of("fit_linear"):
        other = LinearRegression(fit_intercept=False).fit(X, y)
        assert reference.fit_linear(X, y) == pytest.approx(other.coef_, abs=1e-10)


def test_the_logistic_fit_its_cost_and_its_classes_agree_with_scikit_learn():
    for X, y in arguments_of("fit_logistic"):
        other = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cg", tol=1e-12)
        other.fit(X, y)
        theta = reference.fit_logistic(X, y)
        assert theta == pytest.approx(other.coef_[0], abs=1e-6)
        cost, _ = reference.logistic_cost(theta, X, y)
        assert cost == pytest.approx(log_loss(y, other.predict_proba(X)))
        assert (reference.predict(theta, X) == other.predict(X)).all()


@pytest.mark.parametrize("name", ["linear_cost", "logistic_cost"])
def test_gradients_agree_with_finite_differences(name):
    cost = getattr(reference, name)
    for theta, X, y in arguments_of(name):
        slopes = approx_fprime(theta, lambda *given: cost(*given)[0], 1e-7 * abs(theta), X, y)
        assert cost(theta, X, y)[1] == pytest.approx(slopes, rel=1e-4, abs=1e-4 * abs(slopes).max())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("score", [-1000, -710, -40, -1e-9, 0, 3, 40, 710, 1000])
@pytest.mark.parametrize("label", [0, 1])
def test_the_logistic_cost_keeps_its_digits_at_any_score(score, label):
    with mpmath.workdps(500):
        h = 1 / (1 + mpmath.exp(-score))
        exact = float(-mpmath.log(h if label else 1 - h))
    cost, gradient = reference.logistic_cost(np.array([score]), np.ones((1, 1)), np.array([label]))
    assert cost == pytest.approx(exact, rel=1e-13, abs=1e-300)
    assert gradient == pytest.approx([float(h) - label], abs=1e-15)


def test_a_descent_records_the_cost_after_each_step_and_leaves_its_start_alone():
    start = np.array([8.0])
    theta, costs = reference.gradient_descent(lambda t: (t @ t, 2 * t), start, 0.25, 3)
    assert (theta.tolist(), costs.tolist(), start.tolist()) == ([1], [16, 4, 1], [8])


def test_the_fits_get_the_data_that_the_handout_promises():
    for X, _ in (*arguments_of("fit_linear"), *arguments_of("fit_logistic")):
        eigenvalues = np.linalg.eigvalsh(X.T @ X / len(X))
        assert 0.3 <= eigenvalues[0] <= eigenvalues[-1] <= 1.9
        assert X.shape[0] <= 150 and X.shape[1] <= 9


@pytest.mark.parametrize("seed", [None, 1])
def test_the_lab_is_sound_as_shipped_and_with_a_new_seed(seed, tmp_path):
    for folder in FOLDERS.fixtures, FOLDERS.reference(), FOLDERS.template():
        shutil.copytree(folder, tmp_path / folder.relative_to(ROOT))
    copy = Course(tmp_path).lab(LAB)
    if seed is not None:
        build(copy, seed)
    found = validate(copy)
    assert found.faults == []
    assert found.right_solutions >= 6 and found.mistakes >= 30


def test_each_known_mistake_is_named_and_costs_only_its_own_task(grade):
    right = (FOLDERS.fixtures / "right" / "stand_in.py").read_text("utf-8")
    for name, home, source in mistake_sources(FOLDERS):
        result = grade({"regression.py": f"{right}\n\n{source}"})
        assert (task(result, home).mistake, list(statuses(result))) == (name, [home])


@pytest.mark.parametrize("strength", [0.5, 1, 2])
def test_a_penalised_fit_earns_nothing(grade_with, strength):
    result = grade_with(f"""
def penalised(cost, X, y):
    def objective(theta):
        value, gradient = cost(theta, X, y)
        return value, gradient + {strength} * np.append(0, theta[1:]) / len(y)
    return gradient_descent(objective, np.zeros(X.shape[1]), 0.3, 400)[0]

def fit_linear(X, y): return penalised(linear_cost, X, y)
def fit_logistic(X, y): return penalised(logistic_cost, X, y)
""")
    assert result.score == 8
    assert statuses(result) == {"fit_linear": "wrong", "fit_logistic": "wrong"}
    if strength == 1:
        assert task(result, "fit_logistic").mistake == "default_penalty"


def test_the_mistake_called_default_penalty_is_scikit_learns():
    X, y = arguments_of("fit_logistic")[0]
    other = LogisticRegression().fit(X[:, 1:], y)
    (found,) = (t for t in LoadedLab(FOLDERS, hidden=False).tasks if t.name == "fit_logistic")
    theta = thaw(found.public.mistakes["default_penalty"][0])
    assert theta == pytest.approx(np.append(other.intercept_, other.coef_), abs=2e-3)


@pytest.mark.parametrize(
    ("losses", "mistake"),
    [
        ("-y * np.log(h) - (1 - y) * np.log(1 - h)", "logarithm_of_zero"),
        ("-np.log(np.where(y == 1, h, 1 - h))", "logarithm_of_zero"),
        ("np.log(1 + np.exp(-z)) + (1 - y) * z", "exponential_overflows"),
        ("-y * np.log(h + 1e-8) - (1 - y) * np.log(1 - h + 1e-8)", "guarded_by_1e_8"),
        ("-np.log(abs(1 - y - np.clip(h, 1e-15, 1 - 1e-15)))", "guarded_by_1e_15"),
    ],
)
def test_a_cost_that_fails_at_large_scores_loses_that_group_alone(grade_with, losses, mistake):
    result = grade_with(f"""
def logistic_cost(theta, X, y):
    z = X @ theta
    h = sigmoid(z)
    return np.mean({losses}), X.T @ (h - y) / len(y)
""")
    assert (result.score, task(result, "logistic_cost").mistake) == (9.75, mistake)


@pytest.mark.parametrize(
    ("step", "iterations", "mistakes"),
    [
        (1, 100, [None, None]),
        (0.01, 1000, ["linear_descent_unfinished", "logistic_descent_unfinished"]),
    ],
)
def test_a_descent_passes_or_is_told_to_go_on(grade, step, iterations, mistakes):
    result = grade({"regression.py": DESCENT.replace("0.1, 1000", f"{step}, {iterations}")})
    assert [task(result, name).mistake for name in ("fit_linear", "fit_logistic")] == mistakes
    assert result.full_marks == (mistakes == [None, None])


def test_a_vertical_or_absent_boundary_is_drawn_without_harm(grade_with):
    for theta in "np.eye(X.shape[1])[-1]", "np.eye(X.shape[1])[1 % X.shape[1]]", "0 * X[0]":
        result = grade_with(f"def fit_logistic(X, y): return {theta}")
        (plot,) = (each for each in result.plots if each.task == "fit_logistic")
        ends = plot.yours[-1].data.split()
        assert (result.score, len(ends)) == (9, 0 if theta == "0 * X[0]" else 2)


def run_main(folder, solution):
    """On a legacy Windows console's encoding, without a display."""
    main = (FOLDERS.template() / "main.py").read_text("utf-8")
    write(folder, {"main.py": main, "regression.py": solution})
    done = subprocess.run(
        [sys.executable, folder / "main.py"],
        env={**os.environ, "MPLBACKEND": "agg", "PYTHONIOENCODING": "cp852"},
        capture_output=True,
        encoding="cp852",
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout, sorted(path.stem for path in folder.glob("figures/*.png"))


@pytest.mark.parametrize("solution", ["columns.py", "loops.py"])
def test_main_draws_every_figure_with_any_accepted_shapes(tmp_path, solution):
    text = (FOLDERS.fixtures / "right" / solution).read_text("utf-8")
    output, figures = run_main(tmp_path, text)
    assert "10 / 10" in output
    assert len(figures) == 5


def test_main_skips_every_figure_of_the_template(tmp_path):
    output, figures = run_main(tmp_path, (FOLDERS.template() / "regression.py").read_text("utf-8"))
    assert "0 / 10" in output
    assert (output.count("Skipped"), figures) == (5, [])


def test_main_skips_the_figures_that_would_hang_and_draws_the_wrong_ones(tmp_path):
    solution = changed(DESCENT, "    z = X.dot(theta)\n", "    while True: pass\n")
    output, figures = run_main(tmp_path, changed(solution, "/ (2 * m)", "/ m"))
    assert "Skipped 'Separating line': finish logistic_cost first." in output
    assert figures == ["descent_on_the_cost", "line_through_the_flats"]
