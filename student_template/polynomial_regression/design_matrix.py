"""Task 2: the matrix of features."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np

# ---- End of that block.


def design_matrix(x_train, M):
    """The matrix Φ whose column k holds x^k, for k = 0, 1, …, M.

    x_train: N×1 column
    M: the degree, 0 or more
    Returns an N×(M+1) array.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
