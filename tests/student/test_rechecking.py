"""A check after an edit reruns only the tasks that the edit can affect, and is never stale."""

import json
from contextlib import closing

import pytest
from helpers import LAB, RIGHT, ROOT, changed, run_grader, statuses, write

import grader
from grader.api import check_settings
from grader.backends.python.session import PythonSession
from grader.student.checker import Checker
from grader.submission.sources import submission_at

MSE, MATRIX, FIT = "mean_squared_error", "design_matrix", "least_squares"
RIDGE, SELECT, TUNE = "regularized_least_squares", "model_selection", "regularized_model_selection"
ALL = {MSE, MATRIX, FIT, RIDGE, SELECT, TUNE}


def starting(task, line, code=RIGHT):
    """With a new first line in a task's function."""
    header = next(each for each in code.split("\n") if each.startswith(f"def {task}("))
    return changed(code, header, f"{header}\n    {line}")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": text} for text in cells]})


@pytest.fixture(scope="module", params=["kit", "course"])
def home(request, fresh_kit):
    return fresh_kit if request.param == "kit" else ROOT


@pytest.fixture(scope="module")
def checkers(home):
    """One that remembers earlier runs, and one that does not."""
    with (
        closing(Checker(check_settings(home, lab=LAB, course=home))) as checker,
        grader.Grader(lab=LAB, course=home, hidden=False) as forgetful,
    ):
        yield checker, forgetful


@pytest.fixture
def check(checkers, tmp_path, monkeypatch):
    """Gives the result, which must be that of a first check, and the tasks that were run for it."""
    ran, run = [], PythonSession.run
    monkeypatch.setattr(
        PythonSession, "run", lambda self, task, *rest: ran.append(task) or run(self, task, *rest)
    )

    def check_files(files):
        write(tmp_path, files if isinstance(files, dict) else {"content.py": files})
        expected = checkers[1].grade(tmp_path)
        ran.clear()
        result = checkers[0].check(submission_at(tmp_path))
        assert result == expected
        return result, set(ran)

    return check_files


def test_only_the_edited_task_and_its_callers_run_again(check):
    check(RIGHT)
    assert check(f"# a comment\n\n{RIGHT}\nif __name__ == '__main__':\n    print(1)\n")[1] == set()
    assert check(starting(TUNE, "pass"))[1] == {TUNE}
    assert check(starting(FIT, "pass", starting(TUNE, "pass")))[1] == {FIT, SELECT}
    assert check(starting(TUNE, "M += 1", starting(FIT, "pass")))[1] == {TUNE}
    assert check(f"{RIGHT}\nSTEPS = 3\n")[1] == ALL


def test_a_notebooks_experiments_and_checks_run_nothing_again(check):
    check({"lab.ipynb": notebook(RIGHT)})
    cells = ("x = np.ones(3)", "print(design_matrix(x, 1))", "grader.check()")
    assert check({"lab.ipynb": notebook(RIGHT, *cells)})[1] == set()


EDITS = {
    "a callee": (RIGHT, starting(MATRIX, "M += 1")),
    "a helper": tuple(
        starting(TUNE, "M += more()") + f"def more(): return {n}\n" for n in (0, 1)
    ),
    "a constant": tuple(starting(TUNE, "M += MORE") + f"MORE = {n}\n" for n in (0, 1)),
    "an alias": tuple(
        {"content.py": "from aid import f as g\n" + starting(TUNE, "M += g()"),
         "aid.py": f"def f(): return {n}\n"}
        for n in (0, 1)
    ),
    "a function that sets a constant": tuple(
        starting(TUNE, "M += MORE") + f"def more(): return {n}\nMORE = more()\n" for n in (0, 1)
    ),
    "a list that another task fills": tuple(
        "SEEN = []\n" + starting(TUNE, "M += bool(SEEN)", starting(SELECT, line))
        for line in ("pass", "SEEN.append(1)")
    ),
    "a global that another task sets": tuple(
        "MORE = 0\n" + starting(TUNE, "M += MORE", starting(SELECT, line))
        for line in ("pass", "global MORE; MORE = 1")
    ),
    "a default that another task fills": tuple(
        starting(TUNE, "M += bool(seen())", starting(SELECT, line)) + "def seen(s=[]): return s\n"
        for line in ("pass", "seen().append(1)")
    ),
    "a setting of numpy's": tuple(
        starting(TUNE, "np.log(0)", starting(SELECT, line))
        for line in ("pass", "np.seterr(all='raise')")
    ),
    "a library that another task changes": tuple(
        starting(TUNE, "M += np.e < 2", starting(SELECT, line)) for line in ("pass", "np.e = 1")
    ),
    "a name that is put together": tuple(
        starting(TUNE, "M += globals()['mo' + 're']()") + f"def more(): return {n}\n"
        for n in (0, 1)
    ),
    "a notebook's constant that a file uses": tuple(
        {"lab.ipynb": notebook(f"MORE = {n}", "%run aid.py", starting(TUNE, "M += more()")),
         "aid.py": "def more(): return MORE\n"}
        for n in (0, 1)
    ),
    "a notebook's constant": tuple(
        {"lab.ipynb": notebook(starting(TUNE, "M += MORE"), f"MORE = {n}")} for n in (0, 1)
    ),
    "a syntax error": (RIGHT, starting(TUNE, "M = = 1")),
}  # fmt: skip


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_elsewhere_that_breaks_a_task_is_seen(check, edit):
    before, after = EDITS[edit]
    assert check(before)[0].full_marks
    assert statuses(check(after)[0])
    assert check(before)[0].full_marks


@pytest.mark.parametrize("line", ["1 / 0", "M += 1", "print(M); return 1, 2"])
def test_lines_in_a_report_move_with_the_code(check, line):
    code = starting(FIT, line) + "nowhere\n" * (line == "1 / 0")
    assert FIT in statuses(check(code)[0])
    check(f"\n\n{code}")


def test_two_versions_that_differ_only_in_indentation(check):
    loop = "for _ in [1, 2]:\n        pass\n{}M += 1\n    M -= 1"
    right, wrong = (starting(TUNE, loop.format(" " * n)) for n in (4, 8))
    assert check({"a.py": right})[0].full_marks
    assert not check({"a.py": wrong})[0].full_marks


def test_a_changed_data_file_is_seen(tmp_path):
    lab = "from grader.lab import Lab, Task\nlab = Lab('Data', [Task('f')], given=['n.txt'])\n"
    code = "import numpy as np\ndef f(x):\n    return x * np.loadtxt('n.txt')\n"
    cases = "from grader.lab import Case\ndef f(rng):\n    yield Case(rng.normal())\n"
    files = {"fixtures/a/lab.py": lab, "fixtures/a/cases.py": cases, "work/a.py": code}
    write(tmp_path, files | {"reference/a/a.py": code, "reference/a/n.txt": "2"})
    assert run_grader("build", cwd=tmp_path).returncode == 0
    with closing(Checker(check_settings(tmp_path, course=tmp_path))) as checker:
        assert checker.check(submission_at(tmp_path / "work")).full_marks
        write(tmp_path, {"reference/a/n.txt": "3"})
        assert not checker.check(submission_at(tmp_path / "work")).full_marks
