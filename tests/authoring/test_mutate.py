import pytest
from helpers import LAB, ROOT, run_grader

from grader.authoring.building import build
from grader.authoring.mutants import changes
from grader.authoring.mutation_testing import mutate, summary
from grader.lab.course import Course

BODY = "    return (x - np.mean(x)) / spread(x)"


def survivors(trials):
    return {trial.change.after: trial.difference for trial in trials if trial.fate == "survived"}


@pytest.mark.parametrize(
    ("code", "mutant"),
    [
        ("a - b * 2", "a - (b + 2)"),
        ("a / b", "(b / a)"),
        ("a < b", "(a <= b)"),
        ("a[1:b]", "a[1:b - 1]"),
        ("a[1:b, 0]", "a[:b, 0]"),
        ("range(a)", "(range(a + 1))"),
        ("g(a, b)", "(g(b, a))"),
        ("g(a, axis=0)", "(g(a))"),
        ("np.sqrt(a)", "(a)"),
        ("a.T @ b", "(a) @ b"),
        ("a.min()", "(a.max())"),
        ("g('λ', 0.5)", "g('λ', (1.0))"),
        ("g(a)", "g((b))"),
    ],
)
def test_kinds_of_change(code, mutant):
    function = "def f(a, b):\n    return {}\n".format
    assert function(mutant) in [change.source for change in changes(function(code))]


def test_annotations_and_messages_are_left_alone():
    assert not list(changes("def f(a: int | None) -> tuple[1]:\n    raise ValueError(a + 1)\n"))


def test_blind_spot_is_listed_until_a_case_reaches_it(lab, edit):
    edit("scores.py", BODY, f"    if spread(x) == 0:\n        return np.zeros(len(x))\n{BODY}")
    build(lab)
    done = run_grader("validate", "--mutate", cwd=lab.course)
    assert done.returncode == 0
    assert "scores.py:22: `np.zeros(len(x))` -> `np.ones(len(x))` (same results)" in done.stdout
    edit(
        "cases.py",
        "    for scale",
        "    yield Case(rng.integers(1, 9, 1).repeat(4))\n    for scale",
    )
    build(lab)
    assert "np.ones(len(x))" not in survivors(mutate(lab))


def test_loose_tolerance_shows_as_results_that_differ(lab, edit):
    edit("cases.py", "import Case", "import Case, Tolerance")
    edit("cases.py", "4, 9))", "4, 9), tolerance=Tolerance(absolute=100))")
    build(lab)
    assert any("`x + np.mean(x)` (results differ by" in line for line in summary(mutate(lab)))


def test_endless_mutant_is_stopped_long_before_the_limit(lab, edit):
    edit("scores.py", BODY, f"    while False:\n        pass\n{BODY}")
    edit("lab.py", "points=2", "points=2, seconds=100_000")
    build(lab)
    assert [trial.change.after for trial in mutate(lab) if trial.fate == "stopped"] == ["True"]


def test_mutant_that_breaks_a_check_fails_validation(lab, edit):
    check = "lambda z, e, x: None if abs(z - e).max() < 1e-9 else 'no' if z @ e > 0 else 1 / 0"
    edit("lab.py", "points=2", f"points=2, check={check}")
    (lab.fixtures / "mistakes.py").unlink()
    build(lab)
    done = run_grader("validate", "--mutate", cwd=lab.course)
    assert done.returncode == 1
    assert "`np.mean(x) - x` (judging its result raises" in done.stdout
    assert "lab.py, line 9 (task standardize): ZeroDivisionError" in done.stderr


def test_polynomial_lab_has_only_equivalent_survivors():
    trials = mutate(Course(ROOT).lab(LAB))
    assert len(trials) > 100
    assert survivors(trials) == {
        "np.mean((y - polynomial(x, w)) ** 2)": 0,
        "polynomial(x, w) - y": 0,
    }
