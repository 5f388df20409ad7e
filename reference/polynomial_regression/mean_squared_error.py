"""Task 1: the error of a model."""

import numpy as np
from polynomial import polynomial


def mean_squared_error(x, y, w):
    """E(w) = (1/N) Σ (y − polynomial(x, w))²

    x, y: N×1 columns
    w: (M+1)×1 weights, in ascending powers
    Returns a number.
    """
    return float(np.mean((y - polynomial(x, w)) ** 2))
