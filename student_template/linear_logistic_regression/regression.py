"""Linear and logistic regression.

There are m examples with n features each. Vectors are 1-D arrays. X is m×(n+1): each row x is one
example, and the first column is already the column of ones. theta has n+1 entries, and y has m.
"""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np

# ---- End of that block.


def add_intercept(features):
    """X = [1 | features]

    features: m×n
    Returns the m×(n+1) matrix of a column of ones followed by the features.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def monomial_features(features, exponents):
    """Column j is Πᵢ xᵢ^exponents[j, i], where x is a row of features and 0⁰ = 1.

    features: m×n
    exponents: k×n whole numbers, none of them negative
    Returns an m×k matrix.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def linear_cost(theta, X, y):
    """J(θ) = (1/2m) Σ (θᵀx − y)²

    Returns (cost, gradient): the number J(θ), and the vector of its n+1 partial derivatives.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def sigmoid(z):
    """g(z) = 1 / (1 + e^(−z))

    z: a number, a vector or a matrix
    Returns g of each entry, in the shape of z.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def squared_logistic_cost(theta, X, y):
    """J(θ) = (1/2m) Σ (g(θᵀx) − y)²

    y: each entry is 0 or 1
    Returns the number J(θ), without a gradient.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def logistic_cost(theta, X, y):
    """J(θ) = (1/m) Σ (−y ln h − (1 − y) ln(1 − h)), where h = g(θᵀx)

    y: each entry is 0 or 1
    Returns (cost, gradient): the number J(θ), and the vector of its n+1 partial derivatives.
    Both must be right for |θᵀx| up to 1000.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def gradient_descent(objective, theta0, step, iterations):
    """θ ← θ − step · ∇J(θ), exactly `iterations` times, starting from theta0.

    objective: a function; objective(theta) returns (cost, gradient)
    Returns (theta, costs): the last θ, and a vector in which costs[k] is the cost after step k+1.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def fit_linear(X, y):
    """Returns the θ that minimises linear_cost(θ, X, y), found by any method."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def fit_logistic(X, y):
    """Returns the θ that minimises logistic_cost(θ, X, y), found by any method.

    y: each entry is 0 or 1, and the two classes overlap
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def predict(theta, X):
    """Returns a vector of m classes: 1 where θᵀx ≥ 0, the boundary included, and 0 elsewhere."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
