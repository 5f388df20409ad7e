import shutil

import pytest
from helpers import run_grader, write

from grader.authoring.building import build
from grader.authoring.validating import validate
from grader.lab.fixtures import read_fixture

CASE = "Case(scale * rng.uniform(-1, 4, 9)"


def faults(lab):
    return "\n".join(validate(lab).faults)


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("scores.py", "not all equal", "any", "scores.py does not match the reference"),
        ("scores.py", "(x - np.mean(x)) / spread(x)", "x / spread(x)", "the reference or its"),
        ("cases.py", "(2, 7, 100)", "(3, 7)", "cases.py or the seed changed"),
        ("seed.txt", "\n", "1\n", "cases.py or the seed changed"),
        ("mistakes.py", "the variance", "its square", "the known mistakes changed"),
        ("mistakes.py", "spread(x) ** 2", "spread(x) ** 3", "differ from the frozen ones"),
    ],
)
def test_change_without_a_build(lab, edit, file, old, new, fault):
    edit(file, old, new)
    assert fault in faults(lab)


def test_an_edited_template_is_reported_and_never_replaced(lab):
    write(lab.template(), {"scores.py": "def spread(x): return 1"})
    done = run_grader("validate", cwd=lab.course)
    assert done.returncode == 1
    assert "scores.py does not match the reference: run `grader build`" in done.stdout
    refused = run_grader("build", cwd=lab.course)
    assert (refused.returncode, "was edited" in refused.stderr) == (2, True)
    assert (lab.template() / "scores.py").read_text() == "def spread(x): return 1"
    (lab.template() / "scores.py").unlink()
    build(lab)
    assert not faults(lab)


def test_mistake_that_passes(lab, edit):
    edit("mistakes.py", "spread(x) ** 2", "spread(x)")
    build(lab)
    assert "root_missing (task spread): it passes every public case" in faults(lab)


def test_two_mistakes_with_the_same_results(lab, edit):
    edit("mistakes.py", "x - np.mean(x) / spread(x)", "x / spread(x)")
    build(lab)
    assert "add a public case that sets it apart" in faults(lab)


def test_right_solution_that_is_wrong(lab, edit):
    edit("right/loops.py", "/ size", "* size")
    assert "loops.py should earn full marks: standardize" in faults(lab)


def test_a_copy_is_no_second_right_solution(lab, edit):
    edit("cases.py", "RIGHT_SOLUTIONS = 1", "RIGHT_SOLUTIONS = 2")
    shutil.copy(lab.fixtures / "right" / "loops.py", lab.fixtures / "right" / "again.py")
    build(lab)
    assert "asks for 2 other right solutions; right/ has 1" in faults(lab)


def test_reference_slower_than_its_limit(lab, edit):
    edit("scores.py", "    return (x - np", "    sum(range(3_000_000))\n    return (x - np")
    edit("lab.py", "points=2", "points=2, seconds=0.01")
    build(lab)
    assert "on standardize, over its limit of 0.01 s: raise `seconds`" in faults(lab)


def test_changed_tolerance_is_stale_and_then_used(lab, edit):
    edit("cases.py", "import Case", "import Case, Tolerance")
    edit("cases.py", CASE, f"{CASE}, tolerance=Tolerance(absolute=1e9)")
    assert "cases.py or the seed changed" in faults(lab)
    build(lab)
    assert "brackets_missing (task standardize): it passes every hidden case" in faults(lab)


def test_seed_changes_only_the_hidden_cases(lab):
    public, hidden = (lab.fixtures / name for name in ("public.pkl", "hidden.pkl"))
    public_before, hidden_before = public.read_bytes(), read_fixture(hidden)
    assert run_grader("build", "--seed", "7", cwd=lab.course).returncode == 0
    assert public.read_bytes() == public_before
    for name, task in read_fixture(hidden).tasks.items():
        assert not any(case in hidden_before.tasks[name].cases for case in task.cases)
    seeded = hidden.read_bytes()
    build(lab)
    assert hidden.read_bytes() == seeded
    assert not faults(lab)


def test_needs_that_leave_out_what_the_reference_calls_are_refused(lab, edit):
    edit("lab.py", "points=2", "points=2, needs=[]")
    for command in "validate", "build":
        done = run_grader(command, cwd=lab.course)
        assert done.returncode
        assert "(task standardize): the reference calls spread" in done.stdout + done.stderr
