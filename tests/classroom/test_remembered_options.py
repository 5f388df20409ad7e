"""Leaving an option out, or giving the wrong download, moves no grade."""

import shutil
import sys

import pytest
from classes import DOUBLES, SCALING, SQUARES, column, contents, grades, private_course, run_batch
from helpers import linux_only, run_grader, write
from solutions import MISSING_MEAN

import grader
from grader import GraderError

pytestmark = linux_only

CLASS = {"ala/a.py": DOUBLES, "ewa/a.py": DOUBLES, "jan/a.py": SQUARES}
GRADES = {"ala": "1/1", "ewa": "1/1", "jan": "0/1"}
CANVAS = "Student,ID,Scaling (7),Second try (9)\nPoints Possible,,5,20\nAla,5501,,\n"


@pytest.fixture
def batch(tmp_path, monkeypatch):
    """Grades `class` in the test's folder, with only the options given, and returns the grades."""
    monkeypatch.chdir(tmp_path)

    def run(path="class", **options):
        grader.batch(tmp_path / path, tmp_path / "out", **options)
        return grades(tmp_path / "out")

    return run


def test_the_course_is_remembered_from_any_folder_until_another_is_named(tmp_path, batch):
    private_course(tmp_path / "mine")
    write(tmp_path, {"class/ala/content.py": MISSING_MEAN})
    assert batch(course="mine") == {"ala": "5/10"}
    run = run_grader("batch", tmp_path / "class", "--out", tmp_path / "out")
    assert f"--course is {tmp_path / 'mine'}" in run.stdout
    assert grades(tmp_path / "out") == {"ala": "5/10"}
    assert batch(fresh=True) == {"ala": "5/10"}
    assert batch(course="bundled") == {"ala": "5/6"}
    run_grader("batch", "../class", "--out", "../out", cwd=tmp_path / "mine").check_returncode()
    assert grades(tmp_path / "out") == {"ala": "5/6"}


def python_with_a_library(folder):
    script = f'#!/bin/sh\nPYTHONPATH="{folder}/extra-packages" exec "{sys.executable}" "$@"\n'
    write(folder, {"python": script, "extra-packages/factors.py": "TWO = 2\n"})
    (folder / "python").chmod(0o755)
    return folder / "python"


def test_the_python_is_remembered(tmp_path, batch):
    code = "import factors\ndef double(x):\n    return factors.TWO * x\n"
    write(tmp_path, {"class/ala/a.py": code})
    python_with_a_library(tmp_path / "other")
    assert batch(course=SCALING) == {"ala": "/1"}
    assert batch(python="other/python") == {"ala": "1/1"}
    write(tmp_path, {"class/jan/a.py": code})
    assert batch() == {"ala": "1/1", "jan": "1/1"}


def test_the_gradebook_its_column_and_every_adjustments_file_are_remembered(tmp_path):
    files = {"a.yaml": "review_max: 3", "b.yaml": "students: {5501: {review: 2}}"}
    write(tmp_path, {**files, "book.csv": CANVAS, "class/ala_5501_880011_a.py": SQUARES})
    options = ["--gradebook", "book.csv", "--column", "Second try"]
    run_batch(tmp_path, *options, "--adjustments", "a.yaml", "--adjustments", "b.yaml")
    assert column(tmp_path / "out" / "book.csv", "Second try (9)") == ["20", "10"]
    write(tmp_path, {"class/ala_5501_880011_a.py": DOUBLES})
    run_grader("batch", tmp_path / "class", "--out", tmp_path / "out").check_returncode()
    assert column(tmp_path / "out" / "book.csv", "Second try (9)") == ["20", "15"]
    assert column(tmp_path / "out" / "book.csv", "Scaling (7)") == ["5", ""]


@pytest.mark.parametrize("option", ["course", "python", "gradebook", "adjustments"])
def test_a_remembered_file_that_is_gone_stops_the_run(tmp_path, batch, option):
    write(tmp_path, {"book.csv": CANVAS, "a.yaml": "", "class/ala_5501_880011_a.py": DOUBLES})
    options = {
        "course": shutil.copytree(SCALING, tmp_path / "mine"),
        "python": python_with_a_library(tmp_path / "other"),
        "gradebook": tmp_path / "book.csv",
        "adjustments": tmp_path / "a.yaml",
    }
    batch(**options)
    moved = options[option].rename(options[option].with_stem("moved"))
    with pytest.raises(GraderError, match=f"is gone: give --{option}"):
        batch()
    assert batch(**{option: moved}) == {"ala_5501": "1/1"}


def test_a_grade_from_an_unconfined_run_stands_without_that_option(tmp_path, batch):
    code = f"def double(x):\n    return int(open({str(tmp_path / 'two')!r}).read()) * x\n"
    write(tmp_path, {"class/ala/a.py": code, "two": "2"})
    assert batch(course=SCALING, unconfined=True) == {"ala": "1/1"}
    assert "--unconfined" in run_batch(tmp_path)
    assert grades(tmp_path / "out") == {"ala": "1/1"}
    assert batch(fresh=True) == {"ala": "0/1"}


def test_the_output_folders_own_decisions_count_beside_those_that_are_named(tmp_path, batch):
    write(tmp_path / "class", CLASS)
    write(tmp_path, {"out/adjustments.yaml": "students: {jan: {code: 0.5}}"})
    write(tmp_path, {"a.yaml": "students: {ala: {code: 0.25}, jan: {code: 0.5}}"})
    assert batch(course=SCALING, adjustments="a.yaml") == GRADES | {"ala": "0.25/1", "jan": "0.5/1"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("students: {jan.py: {score: 1}}", "students: {jan.py: {score: 0.5}}"),
        ("students: {jan.py: {score: 1}}", "students: {jan: {score: 0.5}}"),
        ("review_max: 2", "review_max: 4"),
    ],
    ids=["one student", "one student under two names", "the whole class"],
)
def test_a_conflict_between_adjustments_files_names_both(tmp_path, batch, first, second):
    write(tmp_path, {"class/jan.py": SQUARES, "a.yaml": first, "b.yaml": f"\n{second}"})
    with pytest.raises(GraderError, match=r"b\.yaml, line 2: .* differently .*a\.yaml, line 1"):
        batch(course=SCALING, adjustments=["a.yaml", "b.yaml"])
    assert not (tmp_path / "out" / "grades.csv").exists()


@pytest.mark.parametrize(
    ("download", "replaced"),
    [
        ({"ola/a.py": DOUBLES, "piotr/a.py": SQUARES}, {"ola": "1/1", "piotr": "0/1"}),
        ({"ala.pdf": "%PDF", "jan.pdf": "%PDF"}, {"ala.pdf": "/1", "jan.pdf": "/1"}),
        ({f"{id}/report.pdf": "%PDF" for id in GRADES}, dict.fromkeys(GRADES, "/1")),
        ({"ala/a.py": SQUARES}, {"ala": "0/1"}),
    ],
    ids=["another class", "reports", "the same students' reports", "a small part"],
)
def test_another_download_replaces_the_grades_only_with_fresh(tmp_path, batch, download, replaced):
    write(tmp_path / "class", CLASS)
    write(tmp_path / "other", download)
    assert batch(course=SCALING) == GRADES
    before = contents(tmp_path / "out")
    with pytest.raises(GraderError, match="--fresh"):
        batch("other")
    assert contents(tmp_path / "out") == before
    assert batch("other", fresh=True) == replaced


def test_a_later_download_of_the_same_class_needs_no_option(tmp_path, batch):
    write(tmp_path / "class", CLASS)
    write(tmp_path / "later", {f"{id}/new.py": DOUBLES for id in ("ala", "jan", "ola")})
    batch(course=SCALING)
    assert batch("later") == {"ala": "1/1", "jan": "1/1", "ola": "1/1"}
