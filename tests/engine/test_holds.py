"""Work is held when the cause of its failure may be ours, and only then."""

import re
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest
import scipy
from helpers import LAB, RIGHT, ROOT, changed, linux_only, run_grader, statuses, write
from packaging.version import Version
from solutions import LAST, MISSING_MEAN, SIX_FILES, notebook, starting_with

LAST_FUNCTION = RIGHT[RIGHT.index(f"def {LAST}") :]
FIVE_TASKS = RIGHT.removesuffix(LAST_FUNCTION)


def assert_held(result, hold, *words):
    assert (result.outcome, result.score, result.hold) == ("needs_review", None, hold)
    assert [word for word in words if word not in result.reason] == []


def assert_costs_the_last_task(result, status="error"):
    assert (result.outcome, result.hold, result.score) == ("graded", None, 5)
    assert statuses(result) == {LAST: status}


# Each with the library and the release that made it an error.
OLD_HABITS = {
    "np.sum(value**2 for value in lambda_values)": (np, "2.4"),
    "np.reshape(x_train, newshape=(-1, 1))": (np, "2.4"),
    "np.array(lambda_values, copy=False)": (np, "2.0"),
    "x_train.ptp()": (np, "2.0"),
    "np.trapz(x_train[:, 0])": (np, "2.4"),
    "from numpy import product": (np, "2.0"),
    "np.mat(x_train)": (np, "2.0"),
    "np.row_stack([x_train])": (np, "2.5"),
    "sorted(np.linalg.eigvals(np.eye(2)).tolist())": (np, "2.5"),
    "total = np.zeros(2); total += np.linalg.eig(np.eye(2))[0]": (np, "2.5"),
    "np.floor(np.linalg.eigvals(np.eye(2)))": (np, "2.5"),
    "from scipy.linalg import pinv2": (scipy, "1.9"),
    "import scipy.linalg; scipy.linalg.pinv2(x_train)": (scipy, "1.9"),
    "import scipy.linalg; scipy.linalg.solve([[2]], [1], sym_pos=True)": (scipy, "1.11"),
    "import scipy.sparse; scipy.sparse.csr_matrix(x_train).A": (scipy, "1.14"),
}


@pytest.mark.parametrize("habit", OLD_HABITS)
def test_code_that_an_earlier_library_ran_is_held(grade, habit):
    library, release = OLD_HABITS[habit]
    result = grade(starting_with(LAST, habit))
    if Version(library.__version__) < Version(release):
        assert result.score == 6
    else:
        assert_held(result, "library_version", library.__version__, "--python")


@pytest.mark.parametrize(
    ("code", "release"),
    [
        ('print(f"{", ".join(["a"])}")', (3, 12)),
        ("def first[T](items: list[T]) -> T: return items[0]", (3, 12)),
        ("type Column = np.ndarray", (3, 12)),
        ("try: pass\nexcept KeyError, IndexError: pass", (3, 14)),
        ("from itertools import batched", (3, 12)),
        ("import math; math.sumprod([1], [2])", (3, 12)),
        ("[*row for row in [[1], [2]]]", (3, 15)),
        ("frozendict(a=1)", (3, 15)),
        ("import math; math.fmax(1, 2)", (3, 15)),
        ("import math.integer", (3, 15)),
    ],
)
def test_code_for_a_newer_python_is_held(grade, code, release):
    result = grade(starting_with(LAST, code))
    if sys.version_info >= release:
        assert result.score == 6
    else:
        assert (result.outcome, result.score) == ("needs_review", None)
        assert result.hold in ("python_version", "library_version")
        assert "--python" in result.reason


def test_a_crash_on_complex_numbers_of_the_students_own_costs_its_task(grade):
    assert_costs_the_last_task(grade(starting_with(LAST, "sorted([1j, 2j])")))


@pytest.mark.parametrize("files", [{"a.py": RIGHT}, SIX_FILES], ids=["one file", "six files"])
def test_lazy_imports_work_on_every_python(grade, files):
    lazy = {name: re.sub("(?m)^(?=import |from )", "lazy ", text) for name, text in files.items()}
    assert lazy != files
    assert grade(lazy).score == 6


USES_ABSENT_LIBRARY = {
    "at the top": "from fastfit import ridge\n" + starting_with(LAST, "ridge()"),
    "a part of it": "import fastfit.linear as fl\n" + starting_with(LAST, "fl.ridge()"),
    "with a star": "from fastfit import *\n" + starting_with(LAST, "ridge()"),
    "in a function": starting_with(LAST, "import fastfit"),
    "in a shared function": "import fastfit\n" + starting_with("design_matrix", "fastfit.go()"),
    "in a helper module": {
        "content.py": "import tools\n" + starting_with(LAST, "tools.go()"),
        "tools.py": "import fastfit\ndef go(): fastfit.ridge()",
    },
}


@pytest.mark.parametrize("name", USES_ABSENT_LIBRARY)
def test_a_library_that_is_not_installed_is_named(grade, name):
    assert_held(grade(USES_ABSENT_LIBRARY[name]), "missing_library", "fastfit", "install")


def test_a_cause_that_many_share_is_said_once_with_its_count(tmp_path):
    needy = {
        f"student{number}/content.py": "import fastfit\n" + starting_with(name, "fastfit.go()")
        for number, name in enumerate(["design_matrix", "least_squares", LAST, LAST, LAST])
    }
    folder = write(tmp_path / "class", needy | {"zofia/content.py": RIGHT})
    options = ["--lab", LAB, "--course", ROOT] + ["--unconfined"] * (sys.platform != "linux")
    done = run_grader("batch", folder, "--out", tmp_path / "out", *options)
    (line,) = [line for line in done.stdout.splitlines() if "fastfit" in line]
    assert "5 students" in line
    assert "install" in line
    assert "Need a decision (5)" in done.stdout


@linux_only
def test_code_that_only_confinement_stops_is_held(grade, tmp_path):
    log = f"open({str(tmp_path / 'log.txt')!r}, 'w').close()"
    assert_held(grade(starting_with(LAST, log)), "confinement", "--unconfined")


def test_code_that_reads_a_file_that_it_came_with_is_held(grade):
    files = {"content.py": starting_with(LAST, "np.loadtxt('start.csv')"), "start.csv": "1\n"}
    assert_held(grade(files), "confinement", "file")


@pytest.mark.parametrize(
    "slip",
    [
        "import nunpy",
        "import scipy.linlag",
        "from polynomal import polynomial",
        "from numpy.linalg import inverse",
        "np.linalg.invert(x_train)",
        "x_train.lenght",
        "np.reshape(x_train, form=(-1, 1))",
        "np.zeros(3, 3)",
        "x_trian",
        "x_train @ np.ones((5, 5))",
        "lambda_values[len(lambda_values)]",
        "open('no_such_file.txt')",
        "if M = 0: pass",
        "print(f'{M')",
        "print 'Python 2'",
    ],
)
def test_a_students_own_slip_is_graded(grade, slip):
    assert_costs_the_last_task(grade(starting_with(LAST, slip)))


@pytest.mark.parametrize(
    "leftover", ["import fastfit", "np.float(1)", "type Column[T = int] = list[T]"]
)
def test_a_doubtful_line_that_no_task_needs_holds_nothing(grade, leftover):
    assert grade(f"{RIGHT}\n{leftover}\n").score == 6
    result = grade(f"{MISSING_MEAN}\n{leftover}\n")
    assert (result.score, statuses(result)) == (5, {"mean_squared_error": "wrong"})


OUT_OF_REACH = {
    "under the main guard": (
        {"content.py": f"{FIVE_TASKS}if __name__ == '__main__':\n{{indented}}"},
        "content.py",
    ),
    "inside a function": ({"content.py": f"{FIVE_TASKS}def main():\n{{indented}}"}, "content.py"),
    "inside a class": ({"content.py": f"{FIVE_TASKS}class Lab:\n{{indented}}"}, "content.py"),
    "in a text file": ({"content.py": FIVE_TASKS, "task6.txt": LAST_FUNCTION}, "task6.txt"),
    "in a report": (
        {"content.py": FIVE_TASKS, "report.md": f"```python\n{LAST_FUNCTION}```"},
        "report.md",
    ),
    "in a file with no suffix": ({"content.py": FIVE_TASKS, "task6": LAST_FUNCTION}, "task6"),
    "in a text cell": (
        {"lab.ipynb": changed(notebook(FIVE_TASKS), "# Zażółć", f"def {LAST}(x_train): return 1")},
        "lab.ipynb",
    ),
    "in a notebook that is cut short": (
        {"content.py": FIVE_TASKS, "task6.ipynb": notebook(LAST_FUNCTION)[:-20]},
        "task6.ipynb",
    ),
    "in a cell with a magic that we do not know": (
        {"lab.ipynb": notebook(FIVE_TASKS, f"%%memit\n{LAST_FUNCTION}")},
        "lab.ipynb",
    ),
}


@pytest.mark.parametrize("name", OUT_OF_REACH)
def test_a_missing_task_that_some_file_appears_to_define_is_held(grade, name):
    files, place = OUT_OF_REACH[name]
    indented = textwrap.indent(LAST_FUNCTION, "    ")
    result = grade({file: text.replace("{indented}", indented) for file, text in files.items()})
    assert_held(result, "files", place)


def test_a_stub_whose_task_is_written_in_a_text_file_is_held(grade):
    stub = starting_with(LAST, "raise NotImplementedError", LAST_FUNCTION.splitlines()[0])
    result = grade(SIX_FILES | {f"{LAST}.py": stub, "task6.txt": LAST_FUNCTION})
    assert_held(result, "files", "task6.txt")


@pytest.mark.parametrize(
    "files",
    [
        {"content.py": FIVE_TASKS, "notes.txt": f"I ran out of time for {LAST}(), sorry."},
        {"content.py": f"{FIVE_TASKS}# To do: {LAST}\n"},
        {"content.py": FIVE_TASKS + textwrap.indent(LAST_FUNCTION, "# ")},
        {"lab.ipynb": changed(notebook(FIVE_TASKS), "# Zażółć", f"Write `{LAST}(x_train, M)`.")},
    ],
    ids=["an apology", "a reminder", "commented out", "the task's text"],
)
def test_a_missing_task_that_is_only_mentioned_is_graded(grade, files):
    assert_costs_the_last_task(grade(files), "missing")


def test_code_pasted_into_a_report_holds_nothing_when_no_task_is_missing(grade):
    result = grade({"content.py": MISSING_MEAN, "report.md": f"```python\n{RIGHT}```"})
    assert (result.score, statuses(result)) == (5, {"mean_squared_error": "wrong"})


def test_a_needed_statement_that_does_not_finish_is_held(grade, monkeypatch):
    for limit in ("LOAD_SECONDS", "NEEDED_LOAD_SECONDS"):
        monkeypatch.setattr(f"grader.backends.python.session.{limit}", 0.2)
    slow = "TABLE = sum(1 for _ in iter(int, 1))\n" + starting_with(LAST, "TABLE + 1")
    assert_held(grade(slow), "time_to_load", "top-level statement")


@linux_only
def test_a_worker_that_the_system_kills_is_held(grade):
    def kill_the_marked_worker():
        for _ in range(1000):
            for worker in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if any(file.path.endswith("kill me") for file in worker.open_files()):
                        worker.kill()
                        return
            time.sleep(0.01)

    waiting = starting_with(LAST, "mark = open('kill me', 'w')\nimport time; time.sleep(9)")
    with ThreadPoolExecutor() as pool:
        pool.submit(kill_the_marked_worker)
        assert_held(grade(waiting), "busy_machine", "grade it again")
