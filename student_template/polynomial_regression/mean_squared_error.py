"""Task 1: the error of a model."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np
from polynomial import polynomial

# ---- End of that block.


def mean_squared_error(x, y, w):
    """E(w) = (1/N) Σ (y − polynomial(x, w))²

    x, y: N×1 columns
    w: (M+1)×1 weights, in ascending powers
    Returns a number.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
