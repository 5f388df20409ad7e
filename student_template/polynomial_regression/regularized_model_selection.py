"""Task 6: choosing the penalty."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np
from mean_squared_error import mean_squared_error
from regularized_least_squares import regularized_least_squares

# ---- End of that block.


def regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values):
    """Fits each λ on the training data, and keeps the one with the least validation error.

    x_train, y_train, x_val, y_val: columns
    M: the degree
    lambda_values: a list of positive numbers, of any length and in any order
    Returns (w, train_err, val_err, regularization_lambda) of the chosen model.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
