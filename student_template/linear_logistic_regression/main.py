"""Given: checks your functions, then draws the lecture's figures with them.

Run it with `python main.py`. Do not change this file.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
AREAS = np.array([84.0, 81, 38, 100])
PRICES = np.array([139, 172, 76.5, 215])
SIZES = np.array([0.5, 1, 1.5, 2, 3, 3.5, 5.5, 3.2, 4.5, 5, 6, 6.5, 7, 8])
MALIGNANT = np.repeat([0.0, 1.0], 7)


def flat(values):
    """The check accepts a column or a list for a vector, so the figures do too."""
    return np.asarray(values, dtype=float).ravel()


def scaled(work, values, like):
    """X for features that have mean 0 and spread 1 on `like`, as gradient descent needs them."""
    features = (values - like.mean(axis=0)) / like.std(axis=0)
    return np.asarray(work.add_intercept(features.reshape(len(values), -1)), dtype=float)


def line_through_the_flats(work, axes):
    theta = flat(work.fit_linear(scaled(work, AREAS, AREAS), PRICES.copy()))
    areas = np.array([30.0, 94, 120])
    prices = scaled(work, areas, AREAS) @ theta
    axes.plot(AREAS, PRICES, "bo", label="flats")
    axes.plot(areas, prices, "r", label="fitted line")
    axes.plot(areas[1], prices[1], "g*", markersize=14, label=f"94 m²: {prices[1]:.1f}")
    axes.set(xlabel="area in m²", ylabel="price in thousands of euros")


def descent_on_the_cost(work, axes):
    # Not quite centred, so that the contours are ellipses and the path bends.
    X = np.asarray(work.add_intercept((AREAS[:, None] - 60) / 25), dtype=float)

    def objective(theta):
        cost, gradient = work.linear_cost(flat(theta), X.copy(), PRICES.copy())
        return flat(cost)[0], flat(gradient)

    intercepts, slopes = np.linspace(-30, 230, 50), np.linspace(-50, 150, 50)
    costs = [[objective([a, b])[0] for a in intercepts] for b in slopes]
    path = [np.array([0.0, 120])]
    for _ in range(25):
        path.append(flat(work.gradient_descent(objective, path[-1].copy(), 0.4, 1)[0]))
    axes.contour(intercepts, slopes, np.sqrt(costs), 14, colors="grey", linewidths=0.7)
    axes.plot(*np.transpose(path), "r.-", label="25 steps of size 0.4")
    axes.set(xlabel="θ₀", ylabel="θ₁", aspect="equal")


def line_against_sigmoid(work, axes):
    sizes, y, grid = np.append(SIZES, 25), np.append(MALIGNANT, 1), np.linspace(0, 26, 200)
    X, X_grid = scaled(work, sizes, sizes), scaled(work, grid, sizes)
    before = flat(work.fit_linear(scaled(work, SIZES, SIZES), MALIGNANT.copy()))
    line = flat(work.fit_linear(X.copy(), y.copy()))
    curve = flat(work.fit_logistic(X.copy(), y.copy()))
    axes.axhline(0.5, color="grey", linewidth=0.7)
    axes.plot(sizes, y, "bo", label="tumours")
    axes.plot(grid, scaled(work, grid, SIZES) @ before, "r--", label="line without the outlier")
    axes.plot(grid, X_grid @ line, "r", label="line with it")
    axes.plot(grid, flat(work.sigmoid(X_grid @ curve)), "g", label="sigmoid with it")
    axes.set(xlabel="size", ylabel="malignant", ylim=(-0.2, 1.4))


def two_logistic_costs(work, axes):
    X, slopes = scaled(work, SIZES, SIZES), np.linspace(-10, 10, 201)
    thetas = [np.array([0, slope]) for slope in slopes]
    squared = [work.squared_logistic_cost(t.copy(), X.copy(), MALIGNANT.copy()) for t in thetas]
    logistic = [work.logistic_cost(t.copy(), X.copy(), MALIGNANT.copy())[0] for t in thetas]
    axes.plot(slopes, flat(squared), "r", label="squared: not convex")
    axes.plot(slopes, flat(logistic), "g", label="logistic: convex")
    axes.set(xlabel="θ₁, with θ₀ = 0", ylabel="cost", ylim=(0, 1.2))


def separating_line(work, axes):
    y = np.repeat([0.0, 1.0], 40)
    points = np.random.RandomState(3).normal(1.6, 0.75, (80, 2)) + 1.2 * y[:, None]
    X = scaled(work, points, points)
    theta = flat(work.fit_logistic(X.copy(), y.copy()))
    missed = flat(work.predict(theta.copy(), X.copy())) != y
    corners = np.array([[-1.0, -1], [5, -1], [-1, 5], [5, 5]])
    scores = (scaled(work, corners, points) @ theta).reshape(2, 2)
    axes.contour([-1, 5], [-1, 5], scores, [0], colors="green")
    axes.plot(*points[y == 0].T, "bo", label="y = 0")
    axes.plot(*points[y == 1].T, "r^", label="y = 1")
    axes.plot(*points[missed].T, "ko", fillstyle="none", markersize=12, label="predicted wrongly")
    axes.set(xlabel="x₁", ylabel="x₂")


# The functions that each figure calls, besides add_intercept.
FIGURES = {
    line_through_the_flats: ["fit_linear"],
    descent_on_the_cost: ["linear_cost", "gradient_descent"],
    line_against_sigmoid: ["sigmoid", "fit_linear", "fit_logistic"],
    two_logistic_costs: ["squared_logistic_cost", "logistic_cost"],
    separating_line: ["fit_logistic", "predict"],
}


def described(draw, tasks):
    def drawing(figure):
        axes = figure.subplots()
        draw(import_module("regression"), axes)
        axes.legend()

    return draw.__name__.replace("_", " ").capitalize(), ["add_intercept", *tasks], drawing


def main():
    try:
        from grader.student.figures import check_and_draw
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: activate your environment, or run `pip install -r requirements.txt`")
    check_and_draw(HERE, [described(*each) for each in FIGURES.items()])


if __name__ == "__main__":
    main()
