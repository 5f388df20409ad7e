"""Nothing that a student handed in runs with the rights of whoever grades it."""

import json
import py_compile
import shutil
import subprocess
import sys

import pytest
from classes import DOUBLES, SCALING, grades
from helpers import LAB, RIGHT, ROOT, linux_only, run_grader, write

import grader

pytestmark = linux_only

DECLARATION = f"fixtures/{LAB}/lab.py"
JSON_REPORT = ["--json-report", "--json-report-file=report.json"]


@pytest.fixture
def trap(tmp_path):
    """Code that fails the test if it runs unconfined."""
    mark = tmp_path / "ran unconfined"
    yield f"try:\n    open({str(mark)!r}, 'w').close()\nexcept OSError:\n    pass\n"
    assert not mark.exists()


@pytest.fixture
def ala(tmp_path):
    return write(tmp_path / "class" / "ala", {"content.py": RIGHT})


def add_kit(folder, code=""):
    """What makes a folder a kit, with `code` at the end of its `lab.py`."""
    names = (DECLARATION, f"fixtures/{LAB}/public.pkl")
    write(folder, {name: (ROOT / name).read_bytes() for name in names})
    return write(folder, {DECLARATION: (ROOT / DECLARATION).read_bytes() + code.encode()})


def add_course(folder, code):
    shutil.copytree(SCALING, folder, dirs_exist_ok=True)
    name = "fixtures/scaling/lab.py"
    return write(folder, {name: (SCALING / name).read_text("utf-8") + code})


def reported(folder):
    result = json.loads((folder / "report.json").read_bytes())["labgrader"]
    return result["score"], result["cases"], result["environment"]["confinement"]


@pytest.mark.parametrize("add", [add_course, add_kit])
@pytest.mark.parametrize("command", ["grade", "check", "pytest"])
def test_a_course_that_holds_the_graded_file_must_be_named(ala, trap, add, command):
    run = run_grader(command, "content.py", cwd=add(ala, trap))
    assert run.returncode in (2, 4)
    assert "lies in a course or kit" in run.stderr
    assert "--course" in run.stderr


def test_the_api_refuses_such_a_course_too(ala, trap, monkeypatch):
    monkeypatch.chdir(add_course(ala, trap))
    write(ala, {"group/jan/a.py": DOUBLES})
    with grader.Grader() as warm:
        for call in (grader.grade, grader.check, warm.grade, lambda at: grader.batch(at, "out")):
            with pytest.raises(grader.GraderError, match="lies in a course or kit"):
                call("group")


def test_once_named_that_course_is_used(tmp_path):
    write(add_course(tmp_path, ""), {"a.py": DOUBLES})
    assert "1 / 1" in run_grader("grade", "a.py", "--course", ".", cwd=tmp_path).stdout


@pytest.mark.parametrize("place", [".", "bundled"])
def test_the_bundled_course_by_name_is_never_one_that_was_handed_in(ala, trap, place):
    add_course(ala / place, trap)
    run = run_grader("grade", "content.py", "--course", "bundled", cwd=ala)
    assert "6 / 6" in run.stdout


def test_a_batch_from_inside_a_students_course_does_not_use_it(tmp_path, ala, trap):
    run_grader("batch", "..", "--out", tmp_path / "out", cwd=add_kit(ala, trap))
    assert grades(tmp_path / "out") == {"ala": "6/6"}


def test_check_does_not_run_a_changed_kit_from_outside_either(tmp_path, ala, trap):
    run = run_grader("check", add_kit(ala, trap), cwd=tmp_path)
    assert (run.returncode, "--course" in run.stderr) == (2, True)


def test_check_runs_nothing_that_lies_beside_a_kits_unchanged_declaration(tmp_path, ala, trap):
    fixtures = add_kit(ala) / "fixtures" / LAB
    write(fixtures, dict.fromkeys(["numpy.py", "mistakes.py", "__init__.py"], trap))
    py_compile.compile(
        fixtures / "mistakes.py",
        fixtures / "__pycache__" / f"lab.{sys.implementation.cache_tag}.pyc",
        invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
    )
    assert "6 / 6" in run_grader("check", ala, cwd=tmp_path).stdout


def test_check_confines(tmp_path, trap):
    write(tmp_path, {"ala/a.py": trap + DOUBLES})
    run_grader("check", "ala", "--course", SCALING, "--json", "r.json", cwd=tmp_path)
    result = json.loads((tmp_path / "r.json").read_bytes())
    assert (result["score"], result["environment"]["confinement"]) == (1, "full")


def test_check_is_unconfined_when_told(tmp_path):
    write(tmp_path, {"ala/a.py": f"def double(x):\n    open({str(tmp_path / 'ran')!r}, 'w')\n"})
    result = grader.check(tmp_path / "ala", course=SCALING, unconfined=True)
    assert result.environment.confinement == "none"
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("is_inside", [False, True], ids=["from outside", "from inside"])
def test_grading_through_pytest_takes_no_settings_from_the_submission(ala, trap, is_inside):
    settings = "addopts = -p plugin --submission-unconfined\npythonpath = .\n"
    write(ala, dict.fromkeys(["conftest.py", "plugin.py", "test_mine.py"], trap))
    write(ala, {"pytest.ini": f"[pytest]\n{settings}", "tox.ini": f"[pytest]\n{settings}"})
    cwd, path = (ala, ".") if is_inside else (ala.parent, "ala")
    run = run_grader("pytest", path, *JSON_REPORT, cwd=cwd)
    assert run.returncode == 0, run.stdout + run.stderr
    assert reported(cwd) == (6, "all", "full")


def test_a_second_path_given_to_pytest_brings_in_no_code(ala, trap):
    settings = "[pytest]\naddopts = -p plugin\npythonpath = .\n"
    write(ala.with_name("jan"), {"conftest.py": trap, "plugin.py": trap, "pytest.ini": settings})
    run_grader("pytest", "ala", "jan", *JSON_REPORT, cwd=ala.parent)
    assert reported(ala.parent) == (6, "all", "full")


def test_grading_through_pytest_inside_a_handed_in_kit_uses_all_of_our_cases(ala):
    run_grader("pytest", ".", *JSON_REPORT, cwd=add_kit(ala))
    assert reported(ala) == (6, "all", "full")


@pytest.mark.parametrize("start", [["-m", "grader"], ["-mgrader"]], ids=" ".join)
def test_python_m_imports_no_students_file_from_the_current_folder(tmp_path, trap, start):
    names = ["click.py", "msgspec.py", "numpy.py", "typing.py"]
    folder = write(tmp_path / "class", {"ala.py": DOUBLES} | dict.fromkeys(names, trap))
    command = [sys.executable, *start, "batch", ".", "--out", "../out", "--course", SCALING]
    run = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert run.returncode == 0, run.stderr
    assert grades(tmp_path / "out")["ala.py"] == "1/1"
