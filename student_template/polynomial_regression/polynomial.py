"""Given: the polynomial model. Do not change this file."""

import numpy as np


def polynomial(x, w):
    """The model's predictions w[0] + w[1]·x + … + w[M]·x^M, in the shape of x.

    x is an N×1 column, a one-element row or a number. w is (M+1)×1.
    """
    x = np.asarray(x, dtype=float)
    y = 0 * x
    for weight in np.asarray(w, dtype=float).ravel()[::-1]:
        y = y * x + weight
    return y
