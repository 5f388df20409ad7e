"""Times the reference's total variation denoising against CVXPY.

    python benchmarks/total_variation.py [SAMPLES ...]

The exit status is 1 unless the reference takes at most half the time, with an objective as low.
"""

import sys
import time

import cvxpy
import numpy as np

from grader.lab.author_code import importable, run_file
from grader.lab.course import Course

GAMMA = 0.9
REPEATS = 3
ROUNDING = 1e-12


def by_cvxpy(noisy, gamma):
    """With Clarabel, which is quicker here than OSQP, the solver that CVXPY picks by itself."""
    x = cvxpy.Variable(len(noisy))
    objective = cvxpy.sum_squares(x - noisy) + gamma * cvxpy.tv(x)
    cvxpy.Problem(cvxpy.Minimize(objective)).solve(solver="CLARABEL")
    return x.value


def measure(denoise, noisy):
    """The least CPU time of a few runs, and the objective reached."""
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        x = denoise(noisy, GAMMA)
        times.append(time.process_time() - started)
    return min(times), np.sum((x - noisy) ** 2) + GAMMA * np.sum(abs(np.diff(x)))


def main(sizes):
    lab = Course.bundled().lab("signal_reconstruction")
    with importable(lab.reference()):
        reference = run_file(lab.reference() / "reconstruction.py").denoise_tv
    print("| Samples | Reference, s | CVXPY, s | Ratio | Reference's objective | CVXPY's |")
    print("|---|---|---|---|---|---|")
    is_met = True
    for size in sizes:
        rng = np.random.default_rng(0)
        noisy = rng.normal(0, 1, 10)[np.arange(size) * 10 // size] + rng.normal(0, 0.3, size)
        (ours, reached), (theirs, rival) = measure(reference, noisy), measure(by_cvxpy, noisy)
        times = f"{ours:.4f} | {theirs:.4f} | {ours / theirs:.3f}"
        print(f"| {size:,} | {times} | {reached:.12g} | {rival:.12g} |")
        is_met &= ours <= theirs / 2 and reached <= rival * (1 + ROUNDING)
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [5_000, 100_000]))
