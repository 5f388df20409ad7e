"""The lab's mathematics against independent solvers, and judging by objective in real workers."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import cvxpy
import numpy as np
import pytest
from helpers import RIGHT, ROOT, changed, statuses, task, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from grader import Grader
from grader.authoring.handout import handout_body
from grader.lab.author_code import importable, run_file

LAB = "signal_reconstruction"
FIXTURES = ROOT / "fixtures" / LAB
REFERENCE = ROOT / "reference" / LAB
SOLUTION = (REFERENCE / "reconstruction.py").read_text("utf-8")

with importable(REFERENCE):
    ours = run_file(REFERENCE / "reconstruction.py")

DUAL_STEPS = """
def denoise_tv(noisy, gamma):
    z = np.zeros(len(noisy) - 1)
    x = noisy
    for _ in range({steps}):
        z = np.clip(z + {step} * np.diff(x), -{weight}, {weight})
        x = (noisy + np.diff(z, prepend=0, append=0) / 2) / (1 + {added})
    return x
"""
ISTA = """
def deblur(blurred, kernel, lam):
    x = np.zeros(blurred.shape)
    for _ in range({steps}):
        x = x - {step} * {back}(blur(x, kernel) - blurred, kernel)
        x = inverse_wavelet(soft_threshold(wavelet(x), {step} * {weight})) / (1 + 2 * {added})
    return x
"""


def dual_steps(steps=1000, weight="gamma", added=0, step=0.5):
    return DUAL_STEPS.format(steps=steps, weight=weight, added=added, step=step)


def ista(steps=3000, weight="lam", added=0, step=1, back="blur_adjoint"):
    return ISTA.format(steps=steps, weight=weight, added=added, step=step, back=back)


def solving(grader, folder, *overrides):
    return grader.grade(write(folder, {"reconstruction.py": "\n".join([SOLUTION, *overrides])}))


@pytest.fixture(scope="module")
def course():
    with Grader(lab=LAB, course=ROOT, unconfined=sys.platform != "linux") as warm:
        yield warm


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    public = {f"fixtures/{LAB}/{n}": (FIXTURES / n).read_bytes() for n in ("lab.py", "public.pkl")}
    with Grader(course=write(folder, public), hidden=False) as warm:
        yield warm


@pytest.fixture
def picture():
    rng = np.random.default_rng(0)
    kernel = rng.uniform(size=(3, 5))
    x, y = rng.normal(size=(2, 8, 16))
    return SimpleNamespace(x=x, y=y, kernel=kernel / kernel.sum())


def minimum(objective):
    return cvxpy.Problem(cvxpy.Minimize(objective)).solve(solver="CLARABEL")


def matrix_of(operator, shape):
    return np.column_stack([operator(e.reshape(shape)).ravel() for e in np.eye(np.prod(shape))])


def test_blur_is_periodic_convolution_with_the_stated_adjoint(picture):
    x, y, kernel = picture.x, picture.y, picture.kernel
    assert np.allclose(ours.blur(x, kernel), ndimage.convolve(x, kernel, mode="wrap"))
    forward = np.vdot(ours.blur(x, kernel), y)
    assert forward == pytest.approx(np.vdot(x, ours.blur_adjoint(y, kernel)))
    assert forward != pytest.approx(np.vdot(x, ours.blur(y, kernel)))


def test_wavelet_is_orthonormal_haar_in_three_levels(picture):
    W = matrix_of(ours.wavelet, (8, 16))
    assert np.allclose(W.T @ W, np.eye(128))
    assert np.allclose(matrix_of(ours.inverse_wavelet, (8, 16)), W.T)
    assert np.allclose(ours.wavelet(picture.x)[0, :2], picture.x.reshape(8, 2, 8).sum((0, 2)) / 8)
    assert set(np.count_nonzero(W, axis=1)) == {4, 16, 64}


def test_operators_name_a_wrong_shape(picture):
    with pytest.raises(ValueError, match="multiples of 8"):
        ours.wavelet(np.ones((12, 8)))
    with pytest.raises(ValueError, match="odd sides"):
        ours.blur(picture.kernel, picture.x)


@pytest.mark.parametrize(("n", "gamma"), [(2, 0.3), (3, 50), (40, 0.01), (300, 0.9), (300, 1e4)])
def test_denoising_agrees_with_cvxpy(n, gamma):
    noisy = np.random.default_rng(n).normal(size=n).cumsum()
    x = cvxpy.Variable(n)
    for solve, penalty, theirs in [
        (ours.smooth_quadratic, ours.quadratic_penalty, cvxpy.sum_squares(cvxpy.diff(x))),
        (ours.denoise_tv, ours.total_variation, cvxpy.tv(x)),
    ]:
        best = minimum(cvxpy.sum_squares(x - noisy) + gamma * theirs)
        found = solve(noisy, gamma)
        assert np.sum((found - noisy) ** 2) + gamma * penalty(found) == pytest.approx(best, 1e-6)
        assert found == pytest.approx(x.value, abs=1e-3)


@pytest.mark.parametrize("lam", [0.001, 0.1, 100])
def test_deblurring_agrees_with_cvxpy(picture, lam):
    b, kernel = picture.y, picture.kernel
    A = matrix_of(lambda image: ndimage.convolve(image, kernel, mode="wrap"), b.shape)
    x = cvxpy.Variable(b.size)
    penalty = cvxpy.norm1(matrix_of(ours.wavelet, b.shape) @ x)
    best = minimum(cvxpy.sum_squares(A @ x - b.ravel()) / 2 + lam * penalty)
    reached = ours.deblur_objective(ours.deblur(b, kernel, lam), b, kernel, lam)
    assert reached == pytest.approx(best, 1e-6)


def assert_minimises_total_variation(noisy, gamma):
    x = ours.denoise_tv(noisy, gamma)
    *dual, total = 2 * np.cumsum(x - noisy)
    dual, jumps = np.array(dual), np.diff(x)
    assert abs(total) < 1e-6
    assert (abs(dual) < gamma + 1e-6).all()
    assert np.allclose(dual[abs(jumps) > 1e-9], gamma * np.sign(jumps[abs(jumps) > 1e-9]))


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=30), st.sampled_from([0, 0.1, 1, 2, 99]))
def test_total_variation_is_exact_among_ties(samples, gamma):
    assert_minimises_total_variation(np.array(samples), gamma)


def test_a_million_samples():
    noisy = np.random.default_rng(0).normal(size=1_000_000)
    assert_minimises_total_variation(noisy, 0.9)
    x, D = ours.smooth_quadratic(noisy, 0.9), ours.difference_matrix(len(noisy))
    assert np.allclose(x + 0.9 * (D.T @ (D @ x)), noisy)


@pytest.mark.parametrize(
    ("overrides", "names"),
    [
        (
            [dual_steps(weight="2 * gamma"), ista(1000, weight="2 * lam")],
            ["gamma_doubled", "lam_doubled"],
        ),
        ([dual_steps(weight="gamma / 2"), ista(weight="lam / 2")], ["gamma_halved", "lam_halved"]),
        (
            [dual_steps(added="gamma"), ista(1000, added="lam")],
            ["size_penalty_added", "energy_penalty_added"],
        ),
        ([dual_steps(5), ista(300)], ["not_converged", "not_converged"]),
        ([dual_steps(50), ista(20)], ["not_converged", "not_converged"]),
    ],
    ids=["doubled", "halved", "added", "unfinished", "also unfinished"],
)
def test_a_fault_is_named_whatever_the_solver(course, tmp_path, overrides, names):
    result = solving(course, tmp_path, *overrides)
    assert statuses(result) == {"denoise_tv": "wrong", "deblur": "wrong"}
    assert [task(result, name).mistake for name in ("denoise_tv", "deblur")] == names
    assert result.score <= 6 + (0.8 if "not_converged" in names else 0)


@pytest.mark.parametrize("factor", [3, 1.1, 0])
def test_an_unlisted_problem_is_not_called_unfinished(course, tmp_path, factor):
    wrong = dual_steps(weight=f"{factor} * gamma"), ista(300, weight=f"{factor} * lam")
    result = solving(course, tmp_path, *wrong)
    for each in (task(result, "denoise_tv"), task(result, "deblur")):
        assert each.status == "wrong"
        assert each.mistake != "not_converged"
        assert each.mistake is None or factor == 0
        assert "its minimum is" in each.failure.problem


def test_exact_results_that_a_wrong_problem_shares_prove_nothing(course, tmp_path):
    symmetrised = "lam):\n    kernel = (kernel + kernel[::-1, ::-1]) / 2"
    found = task(solving(course, tmp_path, changed(ista(300), "lam):", symmetrised)), "deblur")
    assert (found.status, found.mistake) == ("wrong", None)


def test_a_missing_adjoint_costs_its_group_and_is_named(course, tmp_path):
    found = task(solving(course, tmp_path, ista(back="blur")), "deblur")
    assert (found.score, found.mistake) == (0.8, "adjoint_missing")


@pytest.mark.parametrize("step", [2.5, 1e3])
def test_steps_that_grow_are_named(course, tmp_path, step):
    found = task(solving(course, tmp_path, ista(60, step=step)), "deblur")
    assert (found.score, found.mistake) == (0, "diverged")


@pytest.mark.parametrize("kind", ["csr_array", "coo_matrix", "dia_matrix", "lil_array"])
def test_sparse_results_are_judged_by_their_entries(course, tmp_path, kind):
    sparse = "import scipy.sparse\ndef difference_matrix(n):\n    return scipy.sparse.{}({})"
    right = solving(course, tmp_path, sparse.format(kind, "np.diff(np.eye(n), axis=0)"))
    assert right.full_marks
    wrong = solving(course, tmp_path, sparse.format(kind, "-np.diff(np.eye(n), axis=0)"))
    assert task(wrong, "difference_matrix").mistake == "differences_backwards"


LOW_OBJECTIVES = """
def total_variation(x): return 0.0
def deblur_objective(image, blurred, kernel, lam): return 0.0
"""


def test_a_grade_never_uses_the_students_objective(course, tmp_path):
    result = solving(course, tmp_path, LOW_OBJECTIVES, dual_steps(0), ista(0))
    assert task(result, "denoise_tv").score == task(result, "deblur").score == 0
    result = solving(course, tmp_path, LOW_OBJECTIVES)
    assert statuses(result) == {"total_variation": "wrong", "deblur_objective": "wrong"}


def test_a_kit_blocks_a_solver_until_its_objective_passes(kit, tmp_path):
    result = solving(kit, tmp_path, LOW_OBJECTIVES)
    for solver, objective in [("denoise_tv", "total_variation"), ("deblur", "deblur_objective")]:
        assert task(result, solver).status == "blocked"
        assert task(result, solver).blocked_by == (objective,)
    assert solving(kit, tmp_path).full_marks


def test_a_kit_diagnoses_with_the_students_objective(kit, tmp_path):
    result = solving(kit, tmp_path, dual_steps(weight="2 * gamma"), ista(300))
    assert task(result, "denoise_tv").mistake == "gamma_doubled"
    assert task(result, "deblur").mistake == "not_converged"


def test_figures_show_the_students_result(kit, tmp_path):
    plots = {plot.task: plot for plot in solving(kit, tmp_path, dual_steps(5), ista(5)).plots}
    assert plots["smooth_quadratic"].yours == plots["smooth_quadratic"].expected
    for plot in (plots["denoise_tv"], plots["deblur"]):
        assert plot.yours[0] == plot.expected[0]
        assert plot.yours[1] != plot.expected[1]


def test_a_result_of_another_length_is_drawn_where_it_can_be(kit, grade, tmp_path):
    always_a_line = """
def model_selection(x_train, y_train, x_val, y_val, M_values):
    return least_squares(x_train, y_train, 1)[0].ravel(), 0.0, 0.0
"""
    (plot,) = grade(RIGHT + always_a_line).plots
    assert plot.yours[:-1] == plot.expected[:-1]
    assert plot.yours[-1] != plot.expected[-1]
    result = solving(kit, tmp_path, "def denoise_tv(noisy, gamma): return 'text'")
    assert [plot.task for plot in result.plots if not plot.yours] == ["denoise_tv"]


SPARSE_SMOOTHING = """
def difference_matrix(n):
    from scipy import sparse
    return (sparse.eye(n - 1, n, k=1) + sparse.eye(n - 1, n)).{form}

def smooth_quadratic(noisy, gamma):
    from scipy import sparse
    from scipy.sparse.linalg import spsolve
    D = {use}
    return spsolve((sparse.eye(len(noisy)) + gamma * (D.T * D)).tocsc(), noisy)
"""


@pytest.mark.parametrize(
    ("form", "use"),
    [
        ("tocsr()", "difference_matrix(len(noisy))"),
        ("todia()", "difference_matrix(len(noisy)).tocsc()"),
        ("toarray()", "sparse.csr_matrix(np.ascontiguousarray(difference_matrix(len(noisy))))"),
    ],
)
def test_a_right_version_is_as_sparse_as_the_function_that_it_replaces(course, tmp_path, form, use):
    result = solving(course, tmp_path, SPARSE_SMOOTHING.format(form=form, use=use))
    assert statuses(result) == {"difference_matrix": "wrong"}
    assert task(result, "smooth_quadratic").regraded_with == ("difference_matrix",)


def test_main_draws_what_is_finished_on_a_legacy_console(tmp_path):
    folder = shutil.copytree(ROOT / "student_template" / LAB, tmp_path / "lab")
    unfinished = "def deblur(blurred, kernel, lam):\n    raise NotImplementedError\n"
    others = changed(SOLUTION, "def deblur(", "def set_aside(")
    write(folder, {"reconstruction.py": others + dual_steps(weight="2 * gamma") + unfinished})
    run = subprocess.run(
        [sys.executable, folder / "main.py"],
        cwd=tmp_path,
        env={**os.environ, "MPLBACKEND": "agg", "PYTHONIOENCODING": "cp852"},
        capture_output=True,
        encoding="cp852",
        check=True,
    )
    assert "6 / 8" in run.stdout
    assert "2gamma" in run.stdout
    assert "Skipped 'Deblurring': finish deblur" in run.stdout
    assert len(list((folder / "figures").glob("*.png"))) == 3


def test_the_handout_states_each_tasks_limits():
    rows = handout_body(FIXTURES / "handout.md").split("<tr>")
    for each in run_file(FIXTURES / "lab.py").lab.tasks:
        row = next(row for row in rows if f"<td><code>{each.name}(" in row)
        assert f"<td>{each.seconds:g} s</td>" in row
        assert not each.objective or f"a gap of {each.objective.gap:.1%}" in row
