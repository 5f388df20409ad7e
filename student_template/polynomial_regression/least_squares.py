"""Task 3: fitting a polynomial."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np
from design_matrix import design_matrix
from mean_squared_error import mean_squared_error

# ---- End of that block.


def least_squares(x_train, y_train, M):
    """w = (ΦᵀΦ)⁻¹ Φᵀ y

    x_train, y_train: N×1 columns, with N ≥ M+1
    M: the degree
    Returns (w, err): the (M+1)×1 weights, and their mean squared error on the training data.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
