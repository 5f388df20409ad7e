"""Systems that lack something: conda's Python, an older pytest, WSL, gVisor, an ASCII locale."""

import importlib.util
import json
import os
import zipfile
from pathlib import Path

import psutil
import pytest
from classes import DOUBLES, SCALING, SQUARES, column, grades, run_batch
from helpers import LAB, RIGHT, ROOT, linux_only, run_grader, statuses, write, zipped

from grader import Grader, GraderError, check
from grader import grade as grade_path

pytestmark = linux_only

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
# It ends by itself, so that a watchdog that died fails the test and does not hang it.
LONG_LOOP = "while time.process_time() < 15: pass"


def at_start(folder, code):
    """Variables under which the grader and its workers run `code` first."""
    packages = write(folder / "site-packages", {"sitecustomize.py": code})
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join([str(packages), *inherited])}


def test_a_python_without_memfd_create_grades_confined(tmp_path):
    code = "import os\ndef double(x):\n    assert not hasattr(os, 'memfd_create')\n    return 2 * x"
    env = at_start(tmp_path, "import os\nvars(os).pop('memfd_create', None)")
    write(tmp_path, {"a.py": code})
    run = run_grader(
        "grade", "a.py", "--course", SCALING, "--json", "r.json", cwd=tmp_path, env=env
    )
    assert run.returncode == 0, run.stderr
    result = json.loads((tmp_path / "r.json").read_bytes())
    assert (result["score"], result["environment"]["confinement"]) == (1, "full")


def test_a_pytest_that_does_not_export_its_terminal_reporter_shows_the_grade(tmp_path):
    code = "import sys\nif 'pytest' in sys.orig_argv:\n    import pytest\n"
    env = at_start(tmp_path, f"{code}    vars(pytest).pop('TerminalReporter', None)")
    write(tmp_path, {"a.py": DOUBLES})
    run = run_grader("pytest", "a.py", "--course", SCALING, cwd=tmp_path, env=env)
    assert (run.returncode, "1 / 1" in run.stdout) == (0, True), run.stdout + run.stderr


@pytest.fixture
def scipy_on_a_windows_drive(monkeypatch):
    """In WSL, Landlock accepts a rule for a path under /mnt/c, and it has no effect."""
    from landlockpy import Ruleset

    scipy = Path(importlib.util.find_spec("scipy").origin).resolve().parent
    allow = Ruleset.allow_path

    def allow_elsewhere(rules, path, access):
        if not scipy.is_relative_to(path):
            allow(rules, path, access)

    monkeypatch.setattr(Ruleset, "allow_path", allow_elsewhere)


def test_where_a_library_cannot_be_read_grade_refuses_and_check_works(
    tmp_path, scipy_on_a_windows_drive
):
    write(tmp_path, {"a.py": "from scipy import constants\n" + DOUBLES})
    with pytest.raises(GraderError, match=r"Permission denied.*WSL.*--unconfined"):
        grade_path(tmp_path, course=SCALING)
    result = check(tmp_path, course=SCALING)
    assert (result.score, result.environment.confinement) == (1, "none")


@pytest.fixture
def grade_after(tmp_path):
    """Grades a right `double` that starts with a statement, by a grader that has warmed up."""

    def grade(statement):
        code = f"import time\ndef double(x):\n    {statement}\n    return 2 * x\n"
        return warm.grade(write(tmp_path, {"a.py": code}))

    with Grader(course=SCALING) as warm:
        assert grade("pass").score == 1
        yield grade


def raising(error):
    def method(process):
        raise error

    return method


@pytest.mark.parametrize("is_absent", [False, True], ids=["garbled", "absent"])
def test_a_loop_is_stopped_without_the_counters_of_writing(grade_after, monkeypatch, is_absent):
    if is_absent:
        monkeypatch.delattr(psutil.Process, "io_counters")
    else:
        monkeypatch.setattr(psutil.Process, "io_counters", raising(ValueError("no such field")))
    result = grade_after(LONG_LOOP)
    assert (result.score, statuses(result)) == (0, {"double": "timeout"})


@pytest.mark.parametrize(
    ("method", "error"),
    [
        ("cpu_times", psutil.AccessDenied()),
        ("memory_info", FileNotFoundError("statm")),
        ("num_threads", IndexError()),
    ],
    ids=["cpu_times", "memory_info", "num_threads"],
)
def test_a_watchdog_that_cannot_measure_gives_no_grade_and_recovers(
    grade_after, monkeypatch, method, error
):
    with monkeypatch.context() as patch:
        patch.setattr(psutil.Process, method, raising(error))
        result = grade_after(LONG_LOOP)
    assert (result.outcome, result.score) == ("grader_error", None)
    assert grade_after("time.sleep(0.2)").score == 1


@pytest.mark.parametrize("path", ["ćwiczenia", "ćwiczenia.zip"], ids=["folder", "zip"])
def test_polish_names_are_graded_alike_under_an_ascii_locale(tmp_path, path):
    download = {
        "Żaneta Łoś_1_assignsubmission_file/rozwiązanie.py": f"# żółć\n{DOUBLES}",
        "Michał Kęsy_2_assignsubmission_file/błąd.py": SQUARES,
    }
    sheet = (
        "identyfikator,Imię i nazwisko,Ocena,Maksymalna ocena\n"
        "Uczestnik1,Żaneta Łoś,,10\nUczestnik2,Michał Kęsy,,10\nUczestnik3,Ola Śląska,,10\n"
    )
    decisions = "students: {Michał Kęsy: {code: 0.5, comment: Źle.}}"
    write(tmp_path / "ćwiczenia", download)
    write(tmp_path, {"ćwiczenia.zip": zipped(download), "oceń.csv": sheet, "ż.yaml": decisions})
    options = ["--gradebook", "oceń.csv", "--adjustments", "ż.yaml"]
    run_batch(tmp_path, *options, path=path, env=ASCII)
    out = tmp_path / "out"
    assert grades(out) == {"Żaneta Łoś_1": "1/1", "Michał Kęsy_2": "0.5/1"}
    assert column(out / "oceń.csv", "Ocena") == ["10", "5", ""]
    assert "Źle." in (out / "feedback" / "Michał Kęsy_2.html").read_text("utf-8")
    with zipfile.ZipFile(out / "moodle-feedback.zip") as feedback:
        assert "Żaneta Łoś_1_assignsubmission_file_/feedback.html" in feedback.namelist()
    for env in (ASCII, None):
        assert "0 graded, 2 reused" in run_batch(tmp_path, path=path, env=env)


def test_one_polish_submission_is_graded_under_an_ascii_locale(tmp_path):
    write(tmp_path, {"Żaneta Łoś/rozwiązanie.py": RIGHT})
    options = ["--lab", LAB, "--course", ROOT, "--json", "ż.json", "--html", "ż.html"]
    run = run_grader("grade", "Żaneta Łoś", *options, cwd=tmp_path, env=ASCII)
    assert (run.returncode, run.stderr) == (0, "")
    result = json.loads((tmp_path / "ż.json").read_bytes())
    assert (result["submission"], result["score"]) == ("Żaneta Łoś", 6)
