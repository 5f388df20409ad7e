"""Linear and logistic regression.

There are m examples with n features each. Vectors are 1-D arrays. X is m×(n+1): each row x is one
example, and the first column is already the column of ones. theta has n+1 entries, and y has m.
"""

import numpy as np
from scipy.optimize import minimize


def add_intercept(features):
    """X = [1 | features]

    features: m×n
    Returns the m×(n+1) matrix of a column of ones followed by the features.
    """
    return np.column_stack([np.ones(len(features)), features])


def monomial_features(features, exponents):
    """Column j is Πᵢ xᵢ^exponents[j, i], where x is a row of features and 0⁰ = 1.

    features: m×n
    exponents: k×n whole numbers, none of them negative
    Returns an m×k matrix.
    """
    powers = features[:, np.newaxis, :] ** exponents  # example × monomial × feature
    return powers.prod(axis=2)


def linear_cost(theta, X, y):
    """J(θ) = (1/2m) Σ (θᵀx − y)²

    Returns (cost, gradient): the number J(θ), and the vector of its n+1 partial derivatives.
    """
    residuals = X @ theta - y
    return np.mean(residuals**2) / 2, X.T @ residuals / len(y)


def sigmoid(z):
    """g(z) = 1 / (1 + e^(−z))

    z: a number, a vector or a matrix
    Returns g of each entry, in the shape of z.
    """
    # For a negative z this is e^z / (e^z + 1). No exponent is positive, so nothing overflows.
    return np.exp(np.minimum(z, 0)) / (1 + np.exp(-np.abs(z)))


def squared_logistic_cost(theta, X, y):
    """J(θ) = (1/2m) Σ (g(θᵀx) − y)²

    y: each entry is 0 or 1
    Returns the number J(θ), without a gradient.
    """
    return np.mean((sigmoid(X @ theta) - y) ** 2) / 2


def logistic_cost(theta, X, y):
    """J(θ) = (1/m) Σ (−y ln h − (1 − y) ln(1 − h)), where h = g(θᵀx)

    y: each entry is 0 or 1
    Returns (cost, gradient): the number J(θ), and the vector of its n+1 partial derivatives.
    Both must be right for |θᵀx| up to 1000.
    """
    scores = X @ theta
    # h rounds to 1 above a score of 37, so the logarithms are taken on paper:
    # −ln h = ln(1 + e^(−z)) and −ln(1 − h) = ln(1 + e^z). logaddexp never forms the power.
    losses = y * np.logaddexp(0, -scores) + (1 - y) * np.logaddexp(0, scores)
    return np.mean(losses), X.T @ (sigmoid(scores) - y) / len(y)


def gradient_descent(objective, theta0, step, iterations):
    """θ ← θ − step · ∇J(θ), exactly `iterations` times, starting from theta0.

    objective: a function; objective(theta) returns (cost, gradient)
    Returns (theta, costs): the last θ, and a vector in which costs[k] is the cost after step k+1.
    """
    theta, costs = theta0, []
    _, gradient = objective(theta)
    for _ in range(iterations):
        theta = theta - step * gradient
        # One call gives this step's cost and the next step's gradient.
        cost, gradient = objective(theta)
        costs.append(cost)
    return theta, np.array(costs)


def fit_linear(X, y):
    """Returns the θ that minimises linear_cost(θ, X, y), found by any method."""
    # The gradient vanishes where XᵀXθ = Xᵀy, but forming XᵀX would square the condition number.
    return np.linalg.lstsq(X, y, rcond=None)[0]


def fit_logistic(X, y):
    """Returns the θ that minimises logistic_cost(θ, X, y), found by any method.

    y: each entry is 0 or 1, and the two classes overlap
    """
    # The cost is smooth and convex, so a quasi-Newton method finds its minimum from any start.
    start = np.zeros(X.shape[1])
    return minimize(logistic_cost, start, args=(X, y), jac=True, method="BFGS", tol=1e-9).x


def predict(theta, X):
    """Returns a vector of m classes: 1 where θᵀx ≥ 0, the boundary included, and 0 elsewhere."""
    return (X @ theta >= 0).astype(int)
