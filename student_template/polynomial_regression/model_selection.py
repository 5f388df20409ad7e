"""Task 5: choosing the degree."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np
from least_squares import least_squares
from mean_squared_error import mean_squared_error

# ---- End of that block.


def model_selection(x_train, y_train, x_val, y_val, M_values):
    """Fits each degree on the training data, and keeps the one with the least validation error.

    x_train, y_train, x_val, y_val: columns
    M_values: a list of degrees, of any length and in any order
    Returns (w, train_err, val_err) of the chosen model.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
