"""A syntax error in one method of a class costs only that method's task."""

import sys

import pytest
from helpers import ROOT, changed, statuses, task, write

import grader

EXAMPLES = ROOT / "examples"
RIGHT = (EXAMPLES / "reference/classes/neighbours.py").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "method", "line"),
    [
        (".sum(axis=2))", ".sum(axis=2)", "distances", 13),
        ("def distances(self, queries):", "def distances(self, queries)", "distances", 11),
        ("[:, :k]", "[:, :k] k", "predict", 17),
    ],
)
def test_it_costs_one_method(tmp_path, old, new, method, line):
    folder = write(tmp_path, {"neighbours.py": changed(RIGHT, old, new)})
    result = grader.grade(folder, course=EXAMPLES, unconfined=sys.platform != "linux")
    name = f"NearestNeighbours.{method}"
    assert (result.score, statuses(result)) == (1, {name: "error"})
    assert task(result, name).mistake == "syntax_error"
    assert task(result, name).failure.traceback[-1].place == f"neighbours.py, line {line}"
