"""Right code earns full marks with the libraries, threads and experiments that students use."""

import os
import subprocess
import sys
from contextlib import contextmanager

from helpers import LAB, RIGHT, ROOT, changed, linux_only, statuses, write
from solutions import LAST, starting_with

from grader import Grader, batch, check, grade

UNCONFINED = sys.platform != "linux"
REGRESSION = "linear_logistic_regression"
SIGNALS = "signal_reconstruction"


def right(lab):
    return (ROOT / "fixtures" / lab / "right" / "stand_in.py").read_text("utf-8")


def graded(folder, lab, source):
    write(folder, {"solution.py": source})
    return grade(folder, lab=lab, course=ROOT, unconfined=UNCONFINED)


def test_a_vectorised_function_is_a_task(tmp_path):
    source = changed(right(REGRESSION), "def sigmoid(", "def logistic(")
    result = graded(tmp_path, REGRESSION, source + "sigmoid = np.vectorize(logistic)\n")
    assert (result.score, statuses(result)) == (10, {})


def test_endless_experiments_leave_the_constants_of_all_files_set(tmp_path):
    """The given `wavelet` needs a constant of its own file, too."""
    ending = (
        "for gamma in range(1, 10**9):\n    denoise_tv(np.arange(50.0), gamma)\n"
        "while True:\n    smooth_quadratic(np.ones(50), 1.0)\n"
        "ORDER = int(np.sqrt(1))\n"
        "def total_variation(x):\n    return np.linalg.norm(np.diff(x), ORDER)\n"
    )
    result = graded(tmp_path, SIGNALS, right(SIGNALS) + ending)
    assert (result.score, statuses(result)) == (8, {})
    assert any("only what the functions need was run" in note for note in result.notes)


def test_a_function_compiled_by_numba(tmp_path):
    ending = (
        "import numba\n"
        "@numba.njit\n"
        "def is_above(score):\n    return 1 if score >= 0 else 0\n"
        "def predict(theta, X):\n    return np.array([is_above(float(z)) for z in X @ theta])\n"
    )
    result = graded(tmp_path, REGRESSION, right(REGRESSION) + ending)
    assert (result.score, result.reason, statuses(result)) == (10, None, {})


def test_jax_passes_or_the_memory_limit_is_named(tmp_path):
    ending = (
        "import jax\n"
        "jax.config.update('jax_enable_x64', True)\n"
        "def linear_cost(theta, X, y):\n"
        "    cost = lambda theta: jax.numpy.mean((X @ theta - y) ** 2) / 2\n"
        "    return tuple(map(np.asarray, jax.jit(jax.value_and_grad(cost))(theta * 1.0)))\n"
    )
    result = graded(tmp_path, REGRESSION, right(REGRESSION) + ending)
    assert (result.score, result.hold) in [(10, None), (None, "memory")], result.reason
    assert result.full_marks or "memory limit" in result.reason


POOLS = {
    "threads": "from concurrent.futures import ThreadPoolExecutor as Pool",
    "processes": "from concurrent.futures import ProcessPoolExecutor as Pool",
    "thread_pool": "from multiprocessing.pool import ThreadPool as Pool",
    "process_pool": "from multiprocessing import Pool",
}
POOLED = """
def fit_degree(job):
    return least_squares(*job)


def model_selection(x_train, y_train, x_val, y_val, M_values):
    with Pool() as pool:
        fits = list(pool.map(fit_degree, [(x_train, y_train, M) for M in M_values]))
    scored = [(w, err, mean_squared_error(x_val, y_val, w)) for w, err in fits]
    return min(scored, key=lambda fit: fit[2])
"""


def test_check_and_batch_agree_on_a_pool(tmp_path):
    students = {f"{name}/content.py": f"{line}\n{RIGHT}{POOLED}" for name, line in POOLS.items()}
    folder = write(tmp_path / "class", students)
    results = batch(folder, tmp_path / "out", lab=LAB, course=ROOT, unconfined=UNCONFINED)
    assert [(result.score, statuses(result)) for result in results] == [(6, {})] * len(POOLS)
    checked = check(folder / "threads", lab=LAB, course=ROOT)
    assert (checked.score, statuses(checked)) == (6, {})


@contextmanager
def busy_processes(count, core):
    spin = (
        f"import os, time\nos.sched_setaffinity(0, [{core}])\nprint(flush=True)\n"
        "end = time.time() + 60\nwhile time.time() < end: pass"
    )
    command = [sys.executable, "-S", "-c", spin]
    # Linux shares a core among sessions first, so each process needs one of its own.
    rivals = [
        subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
        for _ in range(count)
    ]
    try:
        for rival in rivals:
            rival.stdout.readline()
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.communicate()


@linux_only
def test_waiting_for_a_thread_on_a_busy_core_is_not_sleeping(tmp_path):
    """An eighth of a core stretches 0.5 s of work beyond the 3 s that a task may sleep."""
    work = """
from concurrent.futures import ThreadPoolExecutor
import time

def think():
    until = time.thread_time() + 0.5
    while time.thread_time() < until: pass

waiting = [think]
"""
    once = (
        "with ThreadPoolExecutor(1) as pool:\n    if waiting: pool.submit(waiting.pop()).result()"
    )
    write(tmp_path, {"content.py": starting_with(LAST, once, RIGHT + work)})
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])  # the workers inherit it
    try:
        with Grader(lab=LAB, course=ROOT) as grader:
            assert grader.grade(ROOT / "fixtures" / LAB / "right" / "inverse.py").score == 6
            with busy_processes(7, max(cores)):
                result = grader.grade(tmp_path)
    finally:
        os.sched_setaffinity(0, cores)
    assert (result.score, statuses(result)) == (6, {})
