"""Task 4: fitting a polynomial with a penalty on its weights."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np
from design_matrix import design_matrix
from mean_squared_error import mean_squared_error

# ---- End of that block.


def regularized_least_squares(x_train, y_train, M, regularization_lambda):
    """w = (ΦᵀΦ + λI)⁻¹ Φᵀ y

    x_train, y_train: N×1 columns; N may be less than M+1
    M: the degree
    regularization_lambda: λ > 0, which penalises every weight, w[0] too
    Returns (w, err): the (M+1)×1 weights, and their plain mean squared error on the training data.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
