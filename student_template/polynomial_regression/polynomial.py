"""Given: the polynomial model. Do not change this file."""

import numpy as np


def polynomial(x, w):
    """The model's predictions w[0] + w[1]·x + … + w[M]·x^M, in the shape of x.

    x is an N×1 column, a one-element row or a number. w is (M+1)×1.
    """
    x = np.asarray(x, dtype=float)
    weights = np.asarray(w, dtype=float).ravel()
    factors = np.empty((weights.size, x.size))
    factors[0], factors[1:] = 1, x.ravel()
    powers = np.multiply.accumulate(factors)
    return weights.dot(powers).reshape(x.shape)[()]
