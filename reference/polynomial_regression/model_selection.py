"""Task 5: choosing the degree."""

from least_squares import least_squares
from mean_squared_error import mean_squared_error


def model_selection(x_train, y_train, x_val, y_val, M_values):
    """Fits each degree on the training data, and keeps the one with the least validation error.

    x_train, y_train, x_val, y_val: columns
    M_values: a list of degrees, of any length and in any order
    Returns (w, train_err, val_err) of the chosen model.
    """
    fits = [least_squares(x_train, y_train, M) for M in M_values]
    models = [(w, train_err, mean_squared_error(x_val, y_val, w)) for w, train_err in fits]
    return min(models, key=lambda model: model[2])
