"""The lab's MATLAB files: building and proving them."""

import shutil

import pytest
from helpers import LAB, ROOT, changed, linux_only, needs, run_grader, write

import grader
from grader.authoring.languages import read_interfaces
from grader.errors import GraderError
from grader.lab.course import Course
from grader.lab.reading import read_declaration

MATLAB = f"reference/matlab/{LAB}"
TEMPLATE = f"student_template/matlab/{LAB}"
NO_PROGRAMS = {"PATH": ""}


@pytest.fixture
def course(tmp_path):
    for folder in (f"reference/{LAB}", MATLAB, f"fixtures/{LAB}"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def edit(path, old, new):
    path.write_text(changed(path.read_text(), old, new))


def test_without_octave_a_submission_is_not_graded(monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = grader.check(ROOT / MATLAB, lab=LAB, course=ROOT)
    assert (result.outcome, result.score) == ("needs_review", None)
    assert "install" in result.reason


@linux_only
@needs("octave-cli")
def test_an_octave_without_its_library_grades_nothing(tmp_path, monkeypatch):
    script = f'#!/bin/sh\nexec {shutil.which("octave-cli")} --no-init-path "$@"\n'
    (write(tmp_path, {"octave-cli": script}) / "octave-cli").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    result = grader.check(ROOT / MATLAB, lab=LAB, course=ROOT)
    assert (result.outcome, result.score) == ("needs_review", None)
    assert "library" in result.reason


@needs("octave-cli")
def test_only_validating_needs_octave_and_it_proves_the_reference(course):
    edit(course / MATLAB / "design_matrix.m", "(0:M)", "(1:M + 1)")
    assert run_grader("build", cwd=course, env=NO_PROGRAMS).returncode == 0
    for path in (ROOT / TEMPLATE).iterdir():
        assert (course / TEMPLATE / path.name).read_text() == path.read_text()
    unproved = run_grader("validate", cwd=course, env=NO_PROGRAMS)
    assert (unproved.returncode, "MATLAB was not proved" in unproved.stdout) == (0, True)
    proved = run_grader("validate", cwd=course)
    assert proved.returncode == 1
    assert f"{LAB} should earn full marks: design_matrix" in proved.stdout


@pytest.mark.parametrize(
    ("file", "text", "fault"),
    [
        ("helper.m", "function helper()\nend", "neither a task nor given"),
        ("design_matrix.m", "function P = design_matrix(x, M)\nleast_squares(x);", "a later task"),
        ("design_matrix.m", "function P = other(x, M)\nend", "must hold the function"),
        ("design_matrix.m", "function P = design_matrix(x, M)\nP = (1;", "does not close"),
        ("design_matrix.m", "% błąd".encode("cp1250"), "not in UTF-8"),
    ],
)
def test_a_faulty_reference_is_refused(course, file, text, fault):
    write(course / MATLAB, {file: text})
    folders = Course(course).lab(LAB)
    with pytest.raises(GraderError, match=f"{file}.*{fault}"):
        read_interfaces(folders, read_declaration(folders))
