"""Task 3: fitting a polynomial."""

from design_matrix import design_matrix
from mean_squared_error import mean_squared_error
from scipy.linalg import lstsq


def least_squares(x_train, y_train, M):
    """w = (ΦᵀΦ)⁻¹ Φᵀ y

    x_train, y_train: N×1 columns, with N ≥ M+1
    M: the degree
    Returns (w, err): the (M+1)×1 weights, and their mean squared error on the training data.
    """
    # Forming ΦᵀΦ would square the condition number.
    w = lstsq(design_matrix(x_train, M), y_train)[0]
    return w, mean_squared_error(x_train, y_train, w)
