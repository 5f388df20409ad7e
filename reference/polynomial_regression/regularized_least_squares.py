"""Task 4: fitting a polynomial with a penalty on its weights."""

import numpy as np
from design_matrix import design_matrix
from mean_squared_error import mean_squared_error
from scipy.linalg import lstsq


def regularized_least_squares(x_train, y_train, M, regularization_lambda):
    """w = (ΦᵀΦ + λI)⁻¹ Φᵀ y

    x_train, y_train: N×1 columns; N may be less than M+1
    M: the degree
    regularization_lambda: λ > 0, which penalises every weight, w[0] too
    Returns (w, err): the (M+1)×1 weights, and their plain mean squared error on the training data.
    """
    # The penalty is M+1 more observations, each asking that √λ times one weight be 0.
    features = np.vstack(
        [design_matrix(x_train, M), np.sqrt(regularization_lambda) * np.eye(M + 1)]
    )
    targets = np.vstack([y_train, np.zeros((M + 1, 1))])
    w = lstsq(features, targets)[0]
    return w, mean_squared_error(x_train, y_train, w)
