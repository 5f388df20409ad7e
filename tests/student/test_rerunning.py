"""`grader debug` and `grader.case` give the case that the report shows."""

import subprocess

import numpy as np
import pytest
from helpers import ROOT, changed, linux_only, needs, run_grader, task, write
from solutions import MISSING_MEAN, notebook, starting_with

import grader
from grader.judge.notation import PYTHON

MSE = "mean_squared_error"


def debug(folder, name, *commands, options=()):
    typed = "".join(f"{command}\n" for command in commands)
    done = run_grader("debug", name, *options, cwd=folder, typed=typed)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_case_gives_what_the_report_shows(tmp_path):
    write(tmp_path, {"content.py": MISSING_MEAN})
    (x, y, w), keywords, expected = grader.case(MSE, tmp_path)
    assert PYTHON.literal(x) == task(grader.check(tmp_path), MSE).failure.arguments["x"]
    assert (keywords, type(expected), len(x) > 1) == ({}, float, True)
    assert expected == pytest.approx(np.mean((y - np.polyval(w[::-1, 0], x)) ** 2))


def test_in_a_kit_it_stops_in_the_function_on_that_case(kit):
    write(
        kit,
        {"design_matrix.py": "def design_matrix(x_train, M):\n    wide = M + 40\n    return wide"},
    )
    x, degree = grader.case("design_matrix", kit).arguments
    shown = debug(kit, "design_matrix", "n", "p wide, len(x_train)", "c")
    assert "> design_matrix.py(2)design_matrix()\n-> wide = M + 40" in shown
    assert f"({degree + 40}, {len(x)})" in shown
    assert shown.endswith(f"It returned {degree + 40}\n")


@pytest.mark.parametrize("statement", ["breakpoint()", "import pdb; pdb.set_trace()"])
def test_it_honours_a_breakpoint_in_a_notebook(tmp_path, statement):
    code = starting_with(MSE, f"print('one')\nhalf = 21\n{statement}", MISSING_MEAN)
    write(tmp_path, {"lab.ipynb": notebook("%matplotlib inline", code)})
    shown = debug(tmp_path, MSE, "c", "p 2 * half", "q")
    assert "(Pdb) one\n" in shown and "(Pdb) 42\n" in shown
    assert "It returned" not in shown


def test_after_an_error_the_variables_can_be_read(tmp_path):
    write(tmp_path, {"a.py": starting_with(MSE, "known = 'kept\\x1b'\nnp.ones(2) @ np.ones(3)")})
    shown = debug(tmp_path, MSE, "c", "print(known)", "w", "c")
    assert "It raised ValueError" in shown and "(Pdb) kept \n" in shown
    assert "grader" not in shown
    assert shown.splitlines()[-1].startswith("(Pdb) a.py, line 9: ValueError: matmul")


def test_earlier_calls_run_first_where_they_matter(tmp_path):
    code = "seen = []\n" + starting_with(MSE, "seen.append(1)\ny = y * len(seen)")
    write(tmp_path, {"a.py": code})
    position = task(grader.check(tmp_path), MSE).failure.case
    assert f"(Pdb) {position}\n" in debug(tmp_path, MSE, "p len(seen)") and position > 0


@linux_only
def test_the_code_is_confined(tmp_path):
    mark = tmp_path / "mark"
    write(tmp_path, {"work/a.py": starting_with(MSE, f"open({str(mark)!r}, 'w')")})
    assert "It raised PermissionError" in debug(tmp_path / "work", MSE, "c")
    assert not mark.exists()


def test_a_driver_runs_up_to_the_tasks_own_method(tmp_path):
    code = "class Box:\n    def __init__(self, x):\n        self.x = x\n    def twice(self):\n"
    lab = "def run(code, x):\n    return code.Box(x).twice()\n"
    lab += "lab = Lab('Box', [Task('Box.twice', run=run)])\n"
    cases = "def Box_twice(rng):\n    yield Case(rng.normal())\n"
    files = {"fixtures/box/lab.py": lab, "fixtures/box/cases.py": cases}
    files = {path: f"from grader.lab import *\n{text}" for path, text in files.items()}
    files["reference/box/box.py"] = f"{code}        return 2 * self.x\n"
    assert run_grader("build", cwd=write(tmp_path / "course", files)).returncode == 0
    work = write(tmp_path / "work", {"box.py": f"{code}        return self.x\n"})
    shown = debug(work, "Box.twice", "c", options=["--course", tmp_path / "course"])
    assert "> box.py(5)twice()" in shown and "__init__" not in shown

    write(work, {"box.py": files["reference/box/box.py"].replace("__init__", "_init_")})
    report = run_grader("check", work, "--course", tmp_path / "course").stdout
    assert "has no __init__" in report and "def run(code, x):" in report
    shown = debug(work, "Box.twice", "l", "q", options=["--course", tmp_path / "course"])
    assert "def run(code, x):" in shown


@needs("octave")
def test_matlab_gets_a_call_that_octave_runs(tmp_path):
    files = {
        path.name: path.read_text("utf-8")
        for path in (ROOT / "reference/matlab/polynomial_regression").glob("*.m")
    }
    files["least_squares.m"] = changed(files["least_squares.m"], "\nend", "\nw = 3 * w;\nend")
    failure = task(grader.check(write(tmp_path, files)), "least_squares").failure
    assert failure.call == "[w, err] = least_squares(xTrain, yTrain, M)"
    assert failure.problem.startswith("w(") and "np." not in repr(failure)
    pasted = debug(tmp_path, "least_squares").partition("files:\n")[2]
    script = changed(pasted, "dbstop in least_squares\n", "")
    script += f"printf('close: %d', norm(w - {failure.comparison.yours}) < 1e-5 * norm(w))"
    write(tmp_path, {"pasted.m": script})
    done = subprocess.run(
        ["octave", "--norc", "-q", "pasted.m"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.endswith("close: 1")


@pytest.mark.parametrize(
    ("name", "words"),
    [("mse", "has no task 'mse': its tasks are mean_squared_error,"), (MSE, "is not written yet")],
)
def test_what_cannot_be_debugged_is_said(kit, name, words):
    done = run_grader("debug", name, cwd=kit, typed="")
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
