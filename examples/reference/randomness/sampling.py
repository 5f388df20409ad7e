"""Code that draws random numbers."""

import numpy as np


def walk(steps, rng):
    """The running sum of `rng.normal(size=steps)`."""
    return np.cumsum(rng.normal(size=steps))


def estimate_pi(n):
    """Four times the share of n random points of the unit square that lie in the unit circle."""
    x, y = np.random.default_rng().random((2, n))
    return 4 * np.mean(x**2 + y**2 < 1)
