import re
import shutil

import pytest
from helpers import LAB, ROOT, changed, run_grader, task, write

from grader import GraderError, grade
from grader.authoring import new_lab
from grader.authoring.building import build
from grader.authoring.validating import validate
from grader.lab import course
from grader.lab.course import Course
from grader.lab.fixtures import read_fixture


def names(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths}


def test_new_lab_is_sound_at_once(tmp_path):
    assert run_grader("new", "first", "--course", tmp_path / "my course").returncode == 0
    done = run_grader("validate", cwd=tmp_path / "my course")
    assert (done.returncode, done.stdout.split()[:2]) == (0, ["first:", "sound"])
    assert (tmp_path / "my course" / "fixtures" / "first" / "handout.md").is_file()
    assert {path.name for path in (tmp_path / "my course").iterdir()} == {
        *course.FOLDERS,
        ".github",
    }


def test_copy_from_an_installed_wheel_has_everything_and_its_own_seed(tmp_path, monkeypatch):
    package = tmp_path / "site-packages" / "grader"
    for folder in course.FOLDERS:
        shutil.copytree(ROOT / folder, package / folder)
    monkeypatch.setattr(course, "PACKAGE", package)
    original, copy = Course.bundled().lab(LAB), new_lab.start_lab(tmp_path / "own", "mine", LAB)
    assert original.course == package
    assert names(copy.fixtures) == names(original.fixtures)
    for language in ("python", "matlab"):
        assert names(copy.reference(language)) == names(original.reference(language))
        assert names(copy.template(language)) == names(original.template(language))
    old, new = (read_fixture(lab.fixtures / "hidden.pkl") for lab in (original, copy))
    assert new.seed != old.seed
    assert all(new.tasks[name].cases != old.tasks[name].cases for name in old.tasks)
    assert grade(original.reference(), course=copy.course, unconfined=True).full_marks


@pytest.mark.parametrize("folder", ["reference", "student_template/matlab", "fixtures"])
def test_nothing_is_overwritten(tmp_path, folder):
    before = names(write(tmp_path, {f"{folder}/first/mine.txt": "work"}))
    with pytest.raises(GraderError, match="exists already"):
        new_lab.start_lab(tmp_path, "first")
    assert names(tmp_path) == before


@pytest.mark.parametrize("name", ["", "../up", "My Lab", "matlab", "a" * 300])
def test_bad_name(tmp_path, name):
    with pytest.raises(GraderError, match="cannot name a lab"):
        new_lab.start_lab(tmp_path / "course", name)
    assert not names(tmp_path)


def test_unknown_original(tmp_path):
    with pytest.raises(GraderError, match=f"--from takes .*{LAB}"):
        new_lab.start_lab(tmp_path, "first", "absent")


def test_failed_build_leaves_nothing(tmp_path, monkeypatch):
    broken = write(tmp_path / "starter", {"fixtures/lab.py.in": "", "reference/a.py.in": ""})
    monkeypatch.setattr(new_lab, "STARTER", broken)
    with pytest.raises(GraderError):
        new_lab.start_lab(tmp_path / "course", "first")
    assert not names(tmp_path / "course")


def test_the_manuals_example(tmp_path):
    page = (ROOT / "docs" / "authors.md").read_text("utf-8")
    files = dict(re.findall(r"^`(\S+\.py)`\n\n```python\n(.*?)^```", page, re.M | re.S))
    lab = Course(write(tmp_path / "course", files)).lab("integration")
    solution = files.pop("reference/integration/quadrature.py")
    assert sum(text.count("\n") for text in files.values()) < 50
    build(lab)
    assert not validate(lab).faults

    wrong = changed(solution, " - (y[0] + y[-1]) / 2", "")
    student = write(tmp_path / "student", {"quadrature.py": wrong})
    result = grade(student, course=lab.course, unconfined=True)
    assert (result.score, result.max_score) == (3, 4)
    assert task(result, "trapezoid").mistake == "ends_not_halved"
    assert task(result, "simpson").regraded_with == ("trapezoid",)
