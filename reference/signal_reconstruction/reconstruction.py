"""Signal reconstruction: smoothing, total variation and deblurring."""

from collections import deque

import numpy as np
from operators import blur, blur_adjoint, inverse_wavelet, wavelet
from scipy.linalg import solveh_banded
from scipy.sparse import eye

# deblur stops once it has proved that its objective is within this share of the minimum.
PROVEN_GAP = 1e-6
STEPS_BETWEEN_PROOFS = 20
MAX_STEPS = 100_000


def difference_matrix(n):
    """The matrix D with (Dx)[i] = x[i+1] − x[i]

    n: the length of x, at least 2
    Returns an (n−1)×n matrix, dense or sparse.
    """
    return (eye(n - 1, n, k=1) - eye(n - 1, n)).tocsr()


def quadratic_penalty(x):
    """‖Dx‖₂²

    x: a vector of shape (n,)
    Returns a number.
    """
    return np.sum(np.diff(x) ** 2)


def total_variation(x):
    """‖Dx‖₁

    x: a vector of shape (n,)
    Returns a number.
    """
    return np.sum(np.abs(np.diff(x)))


def smooth_quadratic(noisy, gamma):
    """The x that minimises ‖x − noisy‖₂² + γ‖Dx‖₂²

    noisy: a vector of shape (n,)
    gamma: γ ≥ 0
    Returns a vector of shape (n,).
    """
    # The gradient vanishes where (I + γDᵀD)x = noisy: a tridiagonal, positive definite system.
    neighbours = np.full(len(noisy), 2.0)
    neighbours[[0, -1]] = 1
    return solveh_banded([np.full(len(noisy), -gamma), 1 + gamma * neighbours], noisy)


def soft_threshold(v, threshold):
    """sign(v)·max(|v| − threshold, 0), entry by entry

    v: an array of any shape
    threshold: a number ≥ 0
    Returns an array of the shape of v.
    """
    return v - np.clip(v, -threshold, threshold)


def denoise_tv(noisy, gamma):
    """The x that minimises ‖x − noisy‖₂² + γ‖Dx‖₁

    noisy: a vector of shape (n,)
    gamma: γ > 0
    Returns a vector of shape (n,).
    """
    # Dynamic programming, exact and in linear time. Given x[i+1], the best x[i] is the nearest
    # point of an interval that depends on the earlier samples alone.
    *intervals, (last, _) = _intervals(np.asarray(noisy, dtype=float).tolist(), gamma / 2)
    x = [last]
    for low, high in reversed(intervals):
        x.append(min(max(x[-1], low), high))
    return np.array(x[::-1])


def _intervals(samples, weight):
    """For each i, where the slope of F_i runs from −weight to weight; for the last, where it is 0.

    F_i(t) is the least value of half the objective on the samples up to i, given x[i] = t. Its
    slope is increasing and piecewise linear. To get the next one, clip it to ±weight and add
    t − sample. It is stored as its knots (t, change of a, change of b) between pieces a·t + b.
    Each sample adds two knots and each knot is removed at most once, hence the linear time.
    """
    knots = deque()
    limits = [weight] * (len(samples) - 1)
    for sample, clipped_at, limit in zip(samples, [0, *limits], [*limits, 0]):
        a, b = 1, -clipped_at - sample
        while knots and a * knots[0][0] + b < -limit:
            _, da, db = knots.popleft()
            a, b = a + da, b + db
        low = (-limit - b) / a
        left = (low, a, b + limit)

        a, b = 1, clipped_at - sample
        while knots and a * knots[-1][0] + b > limit:
            _, da, db = knots.pop()
            a, b = a - da, b - db
        high = (limit - b) / a
        knots.appendleft(left)
        knots.append((high, -a, limit - b))
        yield low, high


def deblur_objective(image, blurred, kernel, lam):
    """½‖Ax − b‖₂² + λ‖Wx‖₁, where both norms run over all entries

    image, blurred: x and b, 2-D arrays of one shape
    kernel: the kernel of the blur A
    lam: λ ≥ 0
    Returns a number.
    """
    residual = blur(image, kernel) - blurred
    return np.sum(residual**2) / 2 + lam * np.sum(np.abs(wavelet(image)))


def deblur(blurred, kernel, lam):
    """The image x that minimises ½‖Ax − b‖₂² + λ‖Wx‖₁

    blurred: b, a 2-D array whose sides are multiples of 8
    kernel: the kernel of the blur A; it is non-negative and sums to 1
    lam: λ > 0
    Returns an array of the shape of blurred.
    """
    # Accelerated proximal gradient (FISTA). Such a kernel has ‖A‖ = 1, so the step is 1.
    x = ahead = blurred
    run = 0
    for step in range(MAX_STEPS):
        if step % STEPS_BETWEEN_PROOFS == 0 and _is_proven(x, blurred, kernel, lam):
            return x
        descended = ahead - blur_adjoint(blur(ahead, kernel) - blurred, kernel)
        previous, x = x, inverse_wavelet(soft_threshold(wavelet(descended), lam))
        # Momentum that has begun to carry x uphill is dropped.
        run = 0 if np.vdot(ahead - x, x - previous) > 0 else run + 1
        ahead = x + run / (run + 3) * (x - previous)
    raise RuntimeError(f"no convergence in {MAX_STEPS} steps: λ is too small for this kernel")


def _is_proven(x, blurred, kernel, lam):
    """By duality, each u with ‖WAᵀu‖∞ ≤ λ puts the minimum at or above ⟨u, b⟩ − ½‖u‖².

    The residual, shrunk until it qualifies, closes that gap as x nears the minimiser.
    """
    residual = blurred - blur(x, kernel)
    u = residual * lam / max(lam, np.abs(wavelet(blur_adjoint(residual, kernel))).max())
    lower_bound = np.vdot(u, blurred - u / 2)
    return deblur_objective(x, blurred, kernel, lam) <= (1 + PROVEN_GAP) * lower_bound
