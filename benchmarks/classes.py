"""Classes of different submissions, a third of them wrong."""

import ast
import itertools
import json
import random
import zipfile
from pathlib import Path

from grader.authoring.mutants import changes
from grader.authoring.samples import mistake_sources, single_module
from grader.lab.course import Course

COURSE = Course.bundled()
LAB = COURSE.lab("polynomial_regression")
HEAD = "import numpy as np\nfrom utils import polynomial\n"

FITTED = "\nreturn w, mean_squared_error(x_train, y_train, w)"
RIDGE = (
    "phi = design_matrix(x_train, M)\ngram = phi.T @ phi + regularization_lambda * np.eye(M + 1)\n"
)


def selections(fit: str, values: str, extra: str) -> list[str]:
    return [
        f"best = None\nfor value in {values}:\n    w, train = {fit}\n"
        "    val = mean_squared_error(x_val, y_val, w)\n    if best is None or val < best[2]:\n"
        f"        best = (w, train, val{extra})\nreturn best",
        f"rows = []\nfor value in {values}:\n    w, train = {fit}\n"
        f"    rows.append((w, train, mean_squared_error(x_val, y_val, w){extra}))\n"
        "return min(rows, key=lambda row: row[2])",
        f"fits = [{fit} for value in {values}]\n"
        "errors = [mean_squared_error(x_val, y_val, fit[0]) for fit in fits]\n"
        f"k = int(np.argmin(errors))\nvalue = {values}[k]\nreturn (*fits[k], errors[k]{extra})",
    ]


BODIES = {
    "mean_squared_error(x, y, w)": [
        "return np.mean((y - polynomial(x, w)) ** 2)",
        "residual = y - polynomial(x, w)\nreturn (residual.T @ residual).item() / len(x)",
        "return np.linalg.norm(y - polynomial(x, w)) ** 2 / x.shape[0]",
        "total = 0\nfit = polynomial(x, w)\nfor n in range(len(x)):\n"
        "    total += (y[n, 0] - fit[n, 0]) ** 2\nreturn total / len(x)",
    ],
    "design_matrix(x_train, M)": [
        "return x_train ** np.arange(M + 1)",
        "return np.hstack([x_train**k for k in range(M + 1)])",
        "return np.vander(x_train.ravel(), M + 1, increasing=True)",
        "phi = np.ones((len(x_train), M + 1))\nfor n in range(len(x_train)):\n"
        "    for k in range(M + 1):\n        phi[n, k] = x_train[n, 0] ** k\nreturn phi",
    ],
    "least_squares(x_train, y_train, M)": [
        f"phi = design_matrix(x_train, M)\nw = {formula}{FITTED}"
        for formula in (
            "np.linalg.inv(phi.T @ phi) @ phi.T @ y_train",
            "np.linalg.solve(phi.T @ phi, phi.T @ y_train)",
            "np.linalg.lstsq(phi, y_train, rcond=None)[0]",
            "np.dot(np.linalg.inv(np.dot(phi.T, phi)), np.dot(phi.T, y_train))",
        )
    ],
    "regularized_least_squares(x_train, y_train, M, regularization_lambda)": [
        f"{RIDGE}w = np.linalg.inv(gram) @ phi.T @ y_train{FITTED}",
        f"{RIDGE}w = np.linalg.solve(gram, phi.T @ y_train){FITTED}",
    ],
    "model_selection(x_train, y_train, x_val, y_val, M_values)": selections(
        "least_squares(x_train, y_train, value)", "M_values", ""
    ),
    "regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values)": selections(
        "regularized_least_squares(x_train, y_train, M, value)", "lambda_values", ", value"
    ),
}


def polynomial_solutions(count: int, seed: int, head: str = "") -> list[str]:
    """Every third is changed: in turn by a catalogued mistake, and by a random small edit."""
    rng = random.Random(seed)
    mistakes = [source for _, _, source in mistake_sources(LAB)]
    choices = list(itertools.product(*BODIES.values()))
    rng.shuffle(choices)
    solutions = []
    for number, bodies in zip(range(count), itertools.cycle(choices)):
        functions = [
            f"def {header}:\n    " + body.replace("\n", "\n    ")
            for header, body in zip(BODIES, bodies, strict=True)
        ]
        mistake = [rng.choice(mistakes)] if number % 6 == 0 else []
        if number % 6 == 3:
            slipped = rng.randrange(len(functions))
            functions[slipped] = rng.choice(list(changes(functions[slipped]))).source
        parts = [f"# Submission {seed}-{number}\n{head}{HEAD}", *functions, *mistake]
        solutions.append("\n\n\n".join(parts) + "\n")
    return solutions


def other_solutions(lab: str, count: int, seed: int) -> list[str]:
    folders, rng = COURSE.lab(lab), random.Random(seed)
    rights = [path.read_text("utf-8") for path in folders.right_solutions() if path.is_file()]
    wrongs = [f"{single_module(folders)}\n{source}" for _, _, source in mistake_sources(folders)]
    return [f"# {n}\n{rng.choice(rights if n % 3 else wrongs)}" for n in range(count)]


def write_class(folder: Path, solutions: list[str], form: str = "module") -> Path:
    for number, source in enumerate(solutions):
        student = folder / f"s{number:05}"
        student.mkdir(parents=True)
        if form == "module":
            (student / "content.py").write_text(source, "utf-8")
        elif form == "zip":
            with zipfile.ZipFile(student / "lab.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("lab/content.py", source)
        else:
            cells = ["%matplotlib inline", *map(ast.unparse, ast.parse(source).body)]
            notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
            (student / "lab.ipynb").write_text(json.dumps(notebook), "utf-8")
    return folder
