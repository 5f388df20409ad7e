"""An author's slip is refused at `build`, with the file, the task and the remedy."""

import pytest

from grader import GraderError

RIGHT = "def f(x):\n    return 2 * x\n"
CASES = "def f(rng):\n    yield Case(rng.normal(size=3))\n"
DRIVER = "def drive(code, x):\n    return {}\n"

# Each: what differs from a sound lab, the file to mend, and words of the remedy.
SLIPS = {
    "an object": ({"reference": "def f(x):\n    return object()"}, "work.py", "let a driver"),
    "no return": ({"reference": "def f(x):\n    x += 1"}, "work.py", "add a return, or a driver"),
    "no cases": ({"cases": ""}, "cases.py", "add `def f(rng):`"),
    "unknown keyword": ({"cases": CASES.replace("3)", "3), k=1")}, "cases.py", "give (x)"),
    "object as argument": (
        {"cases": "def f(rng):\n    yield Case(object())"},
        "cases.py",
        "a driver that makes the object",
    ),
    "driver as text": ({"task": "run='drive'"}, "lab.py", "without quotes"),
    "driver as lambda": ({"task": "run=lambda code, x: x"}, "lab.py", "top-level function"),
    "driver that raises": (
        {"task": "run=drive", "head": DRIVER.format("code.g(x)")},
        "lab.py",
        "AttributeError",
    ),
    "driver that returns code": (
        {"task": "run=drive", "head": DRIVER.format("code.f")},
        "lab.py",
        "not plain data",
    ),
    "any length": ({"task": "any_length=True"}, "lab.py", "needs a `check`"),
    "rule as text": ({"task": "forbid='loops'"}, "lab.py", "in brackets"),
    "rule with an alias": ({"task": "forbid=['np.sum']"}, "lab.py", "give it in full"),
    "misspelt rule": ({"task": "require=['numpy.summ']"}, "lab.py", "give it in full"),
    "too few draws": ({"task": "check=same_distribution"}, "lab.py", "at least 200 draws"),
    "no shares": ({"task": "groups={'a': 0}"}, "lab.py", "give one a share"),
    "MATLAB handle alone": (
        {"cases": "def f(rng):\n    yield Case(Function(matlab='@sin'))"},
        "cases.py",
        "a Python function too",
    ),
}


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_names_the_file_the_task_and_the_remedy(make_lab, name):
    slip, file, remedy = SLIPS[name]
    lab = {"reference": RIGHT, "task": "", "cases": CASES, "head": ""} | slip
    with pytest.raises(GraderError) as caught:
        make_lab(lab["reference"], f'Task("f", {lab["task"]})', lab["cases"], head=lab["head"])
    for words in (file, "task f", remedy):
        assert words in str(caught.value)


def test_a_missing_data_file_is_named(make_lab):
    with pytest.raises(GraderError, match=r"x\.csv"):
        make_lab(RIGHT, 'Task("f")', CASES, options='given=["x.csv"]')


def test_hidden_data_under_another_name_is_refused(make_lab):
    reference, hidden = {"work.py": RIGHT, "x.csv": "1"}, {"hidden/y.csv": "2"}
    with pytest.raises(GraderError, match=r"y\.csv"):
        make_lab(reference, 'Task("f")', CASES, options='given=["x.csv"]', fixtures=hidden)
