"""Task 2: the matrix of features."""

import numpy as np


def design_matrix(x_train, M):
    """The matrix Φ whose column k holds x^k, for k = 0, 1, …, M.

    x_train: N×1 column
    M: the degree, 0 or more
    Returns an N×(M+1) array.
    """
    return np.vander(np.ravel(x_train), M + 1, increasing=True)
