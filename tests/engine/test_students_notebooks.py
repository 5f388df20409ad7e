"""What students' notebooks and their assignments were seen to do."""

import json
import sys

from helpers import RIGHT, run_grader, statuses, task, write
from matplotlib.figure import Figure

from grader import Grader
from grader.lab import figure_data


def answers(*cells):
    marks = {"nbgrader": {"solution": True}}
    code = [{"cell_type": "code", "metadata": marks, "source": cell} for cell in cells]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": code})


def graded(folder, tasks, reference, submission):
    declaration = f"from grader.lab import Lab, Task\nlab = Lab(title='A', tasks=[{tasks}])"
    files = {"reference/a/a.ipynb": reference, "fixtures/a/lab.py": declaration}
    course = write(folder / "course", files)
    built = run_grader("build", cwd=course)
    assert built.returncode == 0, built.stderr
    with Grader(lab="a", course=course, unconfined=sys.platform != "linux") as grader:
        return grader.grade(write(folder / "student", {"a.ipynb": submission}))


def test_a_missing_element_is_not_blamed_on_a_range(grade):
    wrapped = "\n_all = design_matrix\ndef design_matrix(x_train, M): return _all(x_train, M)[1:]"
    hint = task(grade(RIGHT + wrapped), "design_matrix").hint
    assert hint.endswith("lacks its first row; the rest is right.")


def test_a_later_answer_may_reuse_a_variables_name(tmp_path):
    reference = answers("side = 3", "area = side**2")
    submission = answers("side = 1\nside += 2", "side = side**2\narea = side")
    result = graded(tmp_path, "Task('side'), Task('area')", reference, submission)
    assert statuses(result) == {}


def test_a_figures_data_has_the_ends_of_its_error_bars():
    axes = Figure().subplots()
    axes.errorbar([1, 2, 3], [5, 7, float("nan")], [0.5, 1, 1], capsize=2)
    (data,) = figure_data(axes)
    assert data["error_bars"].tolist() == [[1, 4.5, 1, 5.5], [2, 6, 2, 8]]
    assert len(data["series"]) == 1


def test_a_kit_installs_what_its_notebook_imports(tmp_path):
    cell = "import os\nfrom yaml import dump\nside = 3  # SOLUTION\nimport tqdm  # SOLUTION"
    graded(tmp_path, "Task('side')", answers(cell), answers(cell))
    run_grader("kit", "--out", tmp_path / "kit", cwd=tmp_path / "course")
    lines = (tmp_path / "kit" / "requirements.txt").read_text("utf-8").splitlines()
    assert [line for line in lines if line.isalpha()] == ["PyYAML", "pytest"]
