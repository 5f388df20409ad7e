"""The lab's MATLAB files: building and proving them, and the students' main.m."""

import shutil
import subprocess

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


def run_main(folder):
    command = ["octave-cli", "--norc", "--quiet", "--no-history", "--eval", "main"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return [" ".join(line.split()[1:]) for line in ran.stdout.splitlines()[:6]]


@needs("octave-cli")
def test_main_tells_right_from_wrong_and_unwritten(tmp_path, files):
    shutil.copytree(ROOT / TEMPLATE, tmp_path, dirs_exist_ok=True)
    write(tmp_path, {name: files[name] for name in ("mean_squared_error.m", "design_matrix.m")})
    edit(tmp_path / "design_matrix.m", "^ k", "^ (M - k)")
    write(tmp_path, {"least_squares.m": changed(files["least_squares.m"], "Phi' * y", "Phi * y")})
    mean, design, fit, ridge, *_ = run_main(tmp_path)
    assert (mean, ridge) == ("ok", "write regularized_least_squares first")
    assert design.startswith("WRONG: output 1 is [8 4 2 1;")
    assert fit.startswith("ERROR in least_squares, line 3: operator *")


@needs("octave-cli")
@needs("gnuplot")
def test_main_passes_a_right_solution_and_saves_its_figures(tmp_path, files, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    shutil.copytree(ROOT / TEMPLATE, tmp_path, dirs_exist_ok=True)
    assert run_main(write(tmp_path, files)) == ["ok"] * 6
    assert [path.read_bytes()[1:4] for path in (tmp_path / "figures").iterdir()] == [b"PNG"] * 4
