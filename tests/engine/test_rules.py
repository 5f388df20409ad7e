"""The zero-point rule."""

import pytest
from helpers import RIGHT, TEMPLATE, changed
from solutions import SIX_FILES, notebook

MATRIX = SIX_FILES["design_matrix.py"]
GIVEN = (TEMPLATE / "polynomial.py").read_text("utf-8")

ALLOWED = {
    "helpers": {
        "design_matrix.py": MATRIX + "A = 1\nB: int = 2\ndef f(): pass\nclass C: pass\n'x'"
    },
    "guarded import": {
        "design_matrix.py": MATRIX + "try:\n import no\nexcept ImportError:\n no = 0"
    },
    "main block": {"design_matrix.py": MATRIX + "if __name__ == '__main__':\n    while True: pass"},
    "annotations": {
        "design_matrix.py": changed(MATRIX, "(x_train, M)", "(x_train: No, M: int) -> No")
    },
    "optional parameter": {
        "design_matrix.py": changed(MATRIX, "(x_train, M)", "(x_train, M, v=0)")
    },
    "given files": {"polynomial.py": GIVEN, "main.py": (TEMPLATE / "main.py").read_bytes()},
    "given file restyled": {
        "polynomial.py": "# mój\r\n"
        + changed(GIVEN, "(x, w):", "(x: float,  w) -> float:")
        .replace("factors", "c")
        .replace("\n", "\r\n")
    },
    "a scratch script": {"try_it.py": "from design_matrix import *\nprint(design_matrix([1], 2))"},
}
FORBIDDEN = {
    "a call": ({"design_matrix.py": MATRIX + "print(1)"}, "print(1)"),
    "a loop": ({"design_matrix.py": MATRIX + "for k in ():\n    pass"}, "for k in ():"),
    "a call in try": ({"design_matrix.py": MATRIX + "try:\n print(1)\nexcept: pass"}, "try:"),
    "a renamed parameter": (
        {"design_matrix.py": MATRIX.replace("x_train", "x")},
        "def design_matrix(x, M):",
    ),
    "a renamed function": (
        {"design_matrix.py": changed(MATRIX, "def design_matrix", "def macierz")},
        "def macierz(x_train, M):",
    ),
    "a changed given file": (
        {"polynomial.py": changed(GIVEN, "= 1, x", "= 2, x")},
        "def polynomial(x, w):",
    ),
    "a changed main": (
        {"main.py": (TEMPLATE / "main.py").read_text("utf-8") + "print(2)"},
        "print(2)",
    ),
}


@pytest.mark.parametrize("name", ALLOWED)
def test_allowed(grade, name):
    result = grade(SIX_FILES | ALLOWED[name])
    assert (result.score, result.violations) == (6, ())


@pytest.mark.parametrize("name", FORBIDDEN)
def test_a_violation_names_its_line_and_shows_what_was_earned(grade, name):
    files, code = FORBIDDEN[name]
    result = grade(SIX_FILES | files)
    assert (result.outcome, result.score, result.earned) == ("graded", 0, 6)
    assert [(each.file, each.code) for each in result.violations] == [(*files, code)]


@pytest.mark.parametrize("wrap", [lambda t: {"content.py": t}, lambda t: {"a.ipynb": notebook(t)}])
def test_a_single_module_is_held_to_its_parameters_alone(grade, wrap):
    assert grade(wrap(RIGHT + "print(1)") | {"main.py": "print('a later edition')"}).score == 6
    result = grade(wrap(RIGHT.replace("M_values", "degrees")))
    assert (result.score, result.earned) == (0, 6)


def test_the_template_earns_nothing_and_breaks_no_rule(grader):
    result = grader.grade(TEMPLATE)
    assert (result.score, result.violations) == (0, ())
    assert {task.status for task in result.tasks} == {"missing"}
