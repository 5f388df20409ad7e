"""The line to look at, in a lab that has no catalogue of mistakes."""

import json

import pytest
from helpers import changed, needs, task

import grader

REFERENCE = """
    import numpy as np

    def standardised(X):
        centred = X - X.mean(axis=0)
        spread = np.sqrt((centred**2).sum(axis=0) / len(X))
        return centred / spread

    def position(x, items):
        for index, item in enumerate(items):
            if x <= item:
                return index
        return len(items)

    def _mean(a, b):
        return (a + b) / 2

    def root(square):
        guess = square
        while abs(guess * guess - square) > 1e-12:
            guess = _mean(guess, square / guess)
        return guess

    def twice_root(square):
        return 2 * root(square)

    class Running:
        def __init__(self):
            self.total = 0

        def add(self, x):
            self.total += x
            return self.total
"""
TASKS = """
    Task("standardised", forbid=["numpy.std"]), Task("position"), Task("root", seconds=0.3),
    Task("twice_root"), Task("Running", run=totals),
"""
DRIVER = """
    def totals(code, values):
        return list(map(code.Running().add, values))
"""
CASES = """
    def standardised(rng):
        return [Case(rng.normal(size=shape)) for shape in [(9, 4), (3, 3)]]

    def position(rng):
        items = sorted(rng.choice(50, 4, replace=False).tolist())
        return [Case(x, items) for x in (-1, items[1], items[2] + 0.5, 99)]

    def root(rng):
        return [Case(rng.uniform(2, 9)) for _ in range(3)]

    twice_root = root

    def Running(rng):
        yield Case(rng.normal(size=4).tolist())
"""
STEP = "guess = _mean(guess, square / guess)"


@pytest.fixture(scope="module")
def lab(make_lab):
    return make_lab(REFERENCE, TASKS, CASES, head=DRIVER)


def marked_code(location):
    return [code.strip() for number, code in location.code if number in location.marked]


@pytest.mark.parametrize(
    ("name", "old", "new", "topic"),
    [
        ("standardised", "X - X.mean(axis=0)", "X - X.mean()", "axes"),
        ("standardised", "**2).sum(axis=0) / len(X))", "**2).sum(axis=0)) / len(X)", "brackets"),
        ("standardised", "/ len(X))", "/ 9)", "numbers"),
        ("position", "if x <= item", "if x < item", "condition"),
        ("position", "return len(items)", "print(len(items))", "returned"),
        ("root", "> 1e-12", "> 1e-2", "numbers"),
        ("Running", "self.total += x", "self.total = x", "stored"),
    ],
)
def test_a_slip_is_located_and_only_staff_see_the_edit(lab, name, old, new, topic):
    files = lab.edited((old, new))
    found = task(lab.grade(files, staff=True), name)
    line = next(n for n, code in enumerate(files["work.py"].split("\n"), 1) if new in code)
    assert (found.location.kind, found.location.file) == ("repair", "work.py")
    assert (found.location.line, found.location.marked) == (line, (line,))
    assert topic in found.location.advice
    assert found.staff.edit.startswith("-")
    shown = task(lab.grade(files), name)
    assert (shown.location, shown.staff) == (found.location, None)


def test_a_statement_in_the_wrong_block(lab):
    files = lab.edited(("    return len(items)", "        return len(items)"))
    location = task(lab.grade(files), "position").location
    assert (marked_code(location), "indentation" in location.advice) == (
        ["return len(items)"],
        True,
    )


def test_an_iteration_that_is_cut_short_gets_the_steps_that_its_repair_needs(make_lab):
    right = """
        def series(ratio):
            total, term = 0.0, 1.0
            while term > 1e-12:
                total += term
                term *= ratio
            return total
    """
    cases = "def series(rng):\n    yield Case(rng.uniform(0.9980, 0.9985))"
    lab = make_lab(right, 'Task("series")', cases)
    location = task(lab.grade_with("while term", "if term"), "series").location
    assert marked_code(location) == ["if term > 1e-12:"]


def test_two_slips_get_two_lines(lab):
    files = lab.edited(("x <= item", "x < item"), ("return len(items)", "return len(items) - 1"))
    location = task(lab.grade(files), "position").location
    assert marked_code(location) == ["if x < item:", "return len(items) - 1"]


def test_a_slip_in_a_helper_of_another_file(lab):
    files = lab.edited(
        ("as np\n", "as np\nfrom tools import centre\n"), ("X - X.mean(axis=0)", "centre(X)")
    )
    files["tools.py"] = "def centre(X):\n    means = X.sum(axis=0)\n    return X - means\n"
    location = task(lab.grade(files), "standardised").location
    assert (location.file, location.line) == ("tools.py", 2)


def test_in_a_notebook_lines_count_from_the_cell(lab):
    parts = lab.edited(("x <= item", "x < item"))["work.py"].split("\n\n")
    cells = [{"cell_type": "code", "source": part} for part in parts]
    location = task(lab.grade({"a.ipynb": json.dumps({"cells": cells})}), "position").location
    assert (location.place, location.marked) == ("a.ipynb, cell 3, line 3", (3,))
    assert location.code[0] == (1, "def position(x, items):")


def test_a_crash_is_at_its_line_and_the_repair_is_marked_too(lab):
    files = lab.edited(("(centred**2).sum(axis=0)", "(centred**2).sum(axis=1)"))
    location = task(lab.grade(files), "standardised").location
    assert (location.kind, location.line, location.marked) == ("crash", 6, (5, 6))


def test_after_a_crash_only_a_check_searches_for_two_edits(lab):
    files = lab.edited(
        ("return index", "return indez"), ("return len(items)", "return -len(items)")
    )
    checked = grader.check(lab.submission(files), course=lab.folders.course)
    assert marked_code(task(checked, "position").location) == ["return indez", "return -len(items)"]
    assert marked_code(task(lab.grade(files), "position").location) == ["return indez"]


@pytest.mark.parametrize(
    ("body", "loop"),
    [
        ("_mean(guess, square / guess)", "while abs(guess * guess - square) > 1e-12:"),
        (
            "k = 0\n        while k < 50: k += _mean(1, 1)",
            "while abs(guess * guess - square) > 1e-12:",
        ),
        ("while square > 0:\n            _mean(1, 2)", "while square > 0:"),
    ],
)
def test_an_endless_loop_is_located_at_the_loop(lab, body, loop):
    found = task(lab.grade_with(STEP, body), "root")
    assert (found.status, found.location.kind) == ("timeout", "loop")
    assert dict(found.location.code)[found.location.line].strip() == loop
    assert found.failure.traceback[-1].code == loop


@needs("octave-cli")
@pytest.mark.parametrize(
    ("inner", "line"), [("while j < 3, j = j + 1; end", 3), ("while j < 3 || j > 9, end", 5)]
)
def test_an_endless_loop_in_matlab(make_lab, inner, line):
    right = "function y = half(x)\ny = x / 2;\nend\n"
    cases = "def half(rng):\n    yield Case(rng.normal())"
    lab = make_lab({"half.m": right}, 'Task("half", seconds=0.5)', cases)
    wrong = changed(right, "2;", f"2;\nwhile x == x\nj = 0;\n{inner}\nend")
    location = task(lab.grade({"half.m": wrong}), "half").location
    assert (location.kind, location.file, location.line) == ("loop", "half.m", line)


def test_no_line_is_given_without_a_proof(lab):
    result = lab.grade_with("return centred / spread", "return np.tanh(np.cos(X * 7.3))")
    assert (task(result, "standardised").status, result.score) == ("wrong", 4)
    assert task(result, "standardised").location is None


def test_a_caller_is_not_blamed_for_its_dependency(lab):
    files = lab.edited(("return guess", "return -guess"), ("2 * root", "3 * root"))
    result = lab.grade(files)
    assert marked_code(task(result, "root").location) == ["return -guess"]
    assert task(result, "twice_root").location is None


def test_a_crash_within_a_right_task_is_at_its_call(lab):
    location = task(
        lab.grade_with("root(square)\n\nclass", "root([square])\n\nclass"), "twice_root"
    ).location
    assert (location.kind, marked_code(location)) == ("crash", ["return 2 * root([square])"])


def test_an_edit_that_breaks_a_rule_is_no_repair(lab):
    files = lab.edited(("return centred / spread", "return centred / np.var(X, axis=0)"))
    assert "np.std" not in (task(lab.grade(files, staff=True), "standardised").staff.edit or "")


def test_a_call_that_fails_only_after_another_gets_no_repair(lab):
    files = lab.edited(
        ("as np\n", "as np\ncalls = []\n"),
        (
            "    return 2 * root(square)",
            "    calls.append(1)\n    return (2 + (len(calls) == 1)) * root(square)",
        ),
    )
    found = task(lab.grade(files), "twice_root")
    assert (found.status, found.location) == ("wrong", None)


def test_the_search_sees_no_hidden_input(lab):
    spy = "assert not seen.add(tuple(items)) and len(seen) == 1\n"
    files = lab.edited(
        ("as np\n", "as np\nseen = set()\n"),
        ("    for index", f"    {spy}    for index"),
        ("return len(items)", "return 'unknown'"),
    )
    assert marked_code(task(lab.grade(files), "position").location) == ["return 'unknown'"]


def test_unconfined_edits_change_no_file(lab, tmp_path):
    kept = tmp_path / "kept.txt"
    kept.write_text("mine")
    body = f"if x > 1000: __import__('os').remove({str(kept)!r})\n    return np.tanh(x)[0]"
    files = lab.edited(("return len(items)", body))
    result = grader.check(lab.submission(files), course=lab.folders.course, unconfined=True)
    assert task(result, "position").status == "error"
    assert kept.read_text() == "mine"
