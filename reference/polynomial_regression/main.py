"""Given: checks your functions, then draws the lab's experiments with them.

Run it with `python main.py`. Do not change this file.
"""

import importlib
import sys
from pathlib import Path

import numpy as np
import polynomial

HERE = Path(__file__).resolve().parent
DEGREES = list(range(8))
LAMBDAS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300]
GRID = np.linspace(0, 1, 301).reshape(-1, 1)


def observations(count, seed):
    """Columns x and y = sin(2πx) + noise, the same on every computer."""
    rng = np.random.RandomState(seed)
    x = (np.arange(count) + rng.uniform(0.2, 0.8, count)).reshape(-1, 1) / count
    return x, np.sin(2 * np.pi * x) + rng.normal(0, 0.3, x.shape)


def few():
    return observations(8, seed=4)


def many():
    return observations(50, seed=2)


def validation():
    return observations(20, seed=3)


def number(value):
    return np.asarray(value).item()


def draw(axes, training, w, title):
    axes.plot(*training, "o", color="blue", markersize=4, label="training data")
    axes.plot(*validation(), "o", color="red", markersize=4, fillstyle="none", label="validation")
    axes.plot(GRID, np.sin(2 * np.pi * GRID), color="green", label="sin(2πx)")
    axes.plot(GRID, polynomial.polynomial(GRID, w), color="red", label="model")
    axes.set(title=title, xlim=(0, 1), ylim=(-2, 2))


def every_degree(figure, least_squares, data):
    figure.set_size_inches(12, 6)
    for M, axes in enumerate(figure.subplots(2, 4, sharex=True, sharey=True).flat):
        w, err = least_squares(*data(), M)
        draw(axes, data(), w, f"M = {M}, training error {number(err):.3f}")


def best_degree(figure, model_selection, data):
    w, train_err, val_err = model_selection(*data(), *validation(), list(DEGREES))
    errors = f"training error {number(train_err):.3f}, validation error {number(val_err):.3f}"
    draw(figure.subplots(), data(), w, f"M = {np.size(w) - 1}, {errors}")


def best_lambda(figure, selection, data):
    w, train_err, val_err, chosen = selection(*data(), *validation(), 7, list(LAMBDAS))
    errors = f"training error {number(train_err):.3f}, validation error {number(val_err):.3f}"
    draw(figure.subplots(), data(), w, f"λ = {number(chosen):g}, {errors}")


EXPERIMENTS = [
    ("Degrees 0 to 7 on 8 points", "least_squares", every_degree, few),
    ("Degrees 0 to 7 on 50 points", "least_squares", every_degree, many),
    ("The chosen degree on 50 points", "model_selection", best_degree, many),
    ("The chosen lambda at degree 7", "regularized_model_selection", best_lambda, few),
]


def yours(name):
    """Your function, from content.py if you wrote it there, else from its own file."""
    if not (HERE / "utils.py").exists():
        sys.modules["utils"] = polynomial
    content = importlib.import_module("content") if (HERE / "content.py").exists() else None
    return getattr(content, name, None) or getattr(importlib.import_module(name), name)


def described(title, task, experiment, data):
    def drawing(figure):
        experiment(figure, yours(task), data)
        figure.axes[0].legend(loc="lower left", fontsize="small")

    return title, [task], drawing


def main():
    try:
        from grader.student.figures import check_and_draw
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: activate your environment, or run `pip install -r requirements.txt`")
    check_and_draw(HERE, [described(*each) for each in EXPERIMENTS])


if __name__ == "__main__":
    main()
