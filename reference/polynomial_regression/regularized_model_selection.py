"""Task 6: choosing the penalty."""

from mean_squared_error import mean_squared_error
from regularized_least_squares import regularized_least_squares


def regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values):
    """Fits each λ on the training data, and keeps the one with the least validation error.

    x_train, y_train, x_val, y_val: columns
    M: the degree
    lambda_values: a list of positive numbers, of any length and in any order
    Returns (w, train_err, val_err, regularization_lambda) of the chosen model.
    """
    models = []
    for value in lambda_values:
        w, train_err = regularized_least_squares(x_train, y_train, M, value)
        models.append((w, train_err, mean_squared_error(x_val, y_val, w), value))
    return min(models, key=lambda model: model[2])
