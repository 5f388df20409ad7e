"""Forbidden and required calls, and no loops, in Python."""

import pytest
from helpers import run_grader, statuses, task

REFERENCE = """
    import numpy as np

    def solve(a, b):
        return np.linalg.solve(a, b)

    def total(a, b):
        return np.sum(b)

    def running(a, b):
        return np.cumsum(b)

    def free(a, b):
        return np.array([row.sum() for row in np.linalg.inv(a)])
"""
TASKS = """
    Task("solve", forbid=["numpy.linalg.inv", "numpy.linalg.svd", "scipy"]),
    Task("total", forbid=["loops", "numpy.ndarray.dot", "numpy.mean"]),
    Task("running", require=["numpy.cumsum"]),
    Task("free", points=2),
"""
CASES = """
    def solve(rng):
        yield Case(rng.normal(size=(3, 3)) + 5 * np.eye(3), rng.normal(size=3))

    total = running = free = solve
"""
SOLVE, TOTAL = "return np.linalg.solve(a, b)", "return np.sum(b)"


@pytest.fixture(scope="module")
def lab(make_lab):
    return make_lab(REFERENCE, TASKS, CASES)


def with_body(lab, old, body, top=""):
    return lab.edited((old, body.replace("\n", "\n    ")), ("as np\n", f"as np\n{top}\n"))


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("", "return np.linalg.inv(a) @ b"),
        ("flip = np.linalg.inv", "return flip(a) @ b"),
        ("from numpy.linalg import inv as flip", "return flip(a) @ b"),
        ("", "return getattr(np.linalg, 'in' + 'v')(a) @ b"),
        ("", "return next(map(np.linalg.inv, [a])) @ b"),
        ("from functools import partial\nflip = partial(np.linalg.inv)", "return flip(a) @ b"),
        ("", "return eval('np.linalg.inv(a)') @ b"),
        ("", "return [np.linalg.inv(m) for m in [a]][0] @ b"),
        ("import scipy.linalg", "return scipy.linalg.solve(a, b)"),
    ],
)
def test_a_forbidden_call_costs_its_task_and_names_the_line(lab, top, body):
    files = with_body(lab, SOLVE, body, top)
    result = lab.grade(files)
    assert (statuses(result), result.score) == ({"solve": "wrong"}, 4)
    assert task(result, "solve").mistake == "forbidden_call"
    frame = task(result, "solve").failure.traceback[-1]
    line = files["work.py"].split("\n").index(f"    {body}") + 1
    assert (frame.place, frame.code) == (f"work.py, line {line}", body)


def test_a_helper_in_another_file_does_not_hide_a_call(lab):
    helper = "import numpy as np\ndef flip(a):\n    return np.linalg.inv(a)\n"
    files = with_body(lab, SOLVE, "return flip(a) @ b", "from tools import flip")
    failure = task(lab.grade(files | {"tools.py": helper}), "solve").failure
    assert failure.problem == "it uses numpy.linalg.inv"
    assert failure.traceback[-1].place == "tools.py, line 3"


@pytest.mark.parametrize(
    ("body", "mistake"),
    [
        ("t = 0\nfor x in b: t += x\nreturn t", "forbidden_loop"),
        ("t = 0\nwhile len(b): t, b = t + b[0], b[1:]\nreturn t", "forbidden_loop"),
        ("return sum([x for x in b])", "forbidden_loop"),
        ("return sum(x for x in b)", "forbidden_loop"),
        ("return b.dot(np.ones(3))", "forbidden_call"),
        ("return 3 * b.mean()", "forbidden_call"),
    ],
)
def test_loops_and_methods(lab, body, mistake):
    result = lab.grade(with_body(lab, TOTAL, body))
    assert statuses(result) == {"total": "wrong"}
    assert task(result, "total").mistake == mistake


@pytest.mark.parametrize(
    ("old", "top", "body"),
    [
        (SOLVE, "", f"'np.linalg.inv(a)'  # np.linalg.inv(a)\nunused = np.linalg.inv\n{SOLVE}"),
        (SOLVE, "", "return np.linalg.pinv(a) @ b"),  # which calls svd
        (SOLVE, "", "return np.linalg.matrix_power(a, -1) @ b"),  # which calls inv
        (SOLVE, "def inv(a): return np.linalg.solve(a, np.eye(3))", "return inv(a) @ b"),
        (SOLVE, "import scipy.linalg\nprint(np.linalg.inv(np.eye(2)))", SOLVE),
        (TOTAL, "for n in range(3): print(n)", TOTAL),
    ],
)
def test_what_the_task_does_not_itself_call_breaks_no_rule(lab, old, top, body):
    assert lab.grade(with_body(lab, old, body, top)).score == 5


def test_a_required_call_must_be_made_not_just_mentioned(lab):
    old = "return np.cumsum(b)"
    assert lab.grade(with_body(lab, old, "return c(b)", "from numpy import cumsum as c")).full_marks
    result = lab.grade(with_body(lab, old, "np.cumsum\nreturn np.add.accumulate(b)"))
    assert statuses(result) == {"running": "wrong"}
    assert task(result, "running").failure.problem == "it never uses numpy.cumsum"


def test_a_loop_in_a_method_costs_that_method_only(example):
    old = "((queries[:, None] - self.X) ** 2).sum(axis=2)"
    result = example("classes").grade_with(old, "[((q - self.X) ** 2).sum(1) for q in queries]")
    assert statuses(result) == {"NearestNeighbours.distances": "wrong"}
    assert result.tasks[0].mistake == "forbidden_loop"


def test_a_kit_lists_the_rules_and_its_check_applies_them(lab):
    folder, files = lab.kit()
    handout = files["handout.html"].decode()
    assert (
        "<code>total</code> must not use loops, <code>numpy.ndarray.dot</code>, <code>" in handout
    )
    assert "<code>running</code> must use <code>numpy.cumsum</code>." in handout
    student = lab.submission(lab.edited((SOLVE, "return np.linalg.inv(a) @ b")))
    done = run_grader("check", student, "--course", folder)
    assert done.returncode == 1
    assert "uses numpy.linalg.inv" in done.stdout
    assert "work.py, line 4" in done.stdout
