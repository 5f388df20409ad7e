"""What goes back to a platform: from a named course, and never over a grade that a person set."""

import re
import zipfile

import pytest
from classes import DOUBLES, SCALING, SQUARES, column, private_course, rows, run_batch
from helpers import LAB, RIGHT, linux_only, run_grader, write
from solutions import MISSING_MEAN

import grader

pytestmark = linux_only

ALA, JAN = "class/Ala_1_assignsubmission_file/a.py", "class/Jan_2_assignsubmission_file/a.py"
ENGLISH = "Identifier,Full name,Grade,Maximum Grade\nParticipant 1,Ala,{},10\n"
POLISH = "identyfikator,Imię i nazwisko,Ocena,Maksymalna ocena\nUczestnik1,Ala,{},10\n"
CANVAS = "Student,ID,Scaling (7),Second try (9)\nPoints Possible,,10,10\nAla,5501,{},{}\n"


def filled(folder, title="Grade", **options):
    """The last student's cell in the file for upload."""
    book = folder / "book.csv"
    grader.batch(folder / "class", folder / "out", course=SCALING, gradebook=book, **options)
    return column(folder / "out" / "book.csv", title)[-1]


def test_a_gradebook_is_filled_from_the_bundled_course_only_by_name(tmp_path):
    write(tmp_path, {ALA: RIGHT, "book.csv": ENGLISH.format("")})
    run = run_grader("batch", "class", "--out", "out", "--gradebook", "book.csv", cwd=tmp_path)
    assert (run.returncode, "--course bundled" in run.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
    run_batch(tmp_path, "--gradebook", "book.csv", course="bundled")
    assert column(tmp_path / "out" / "book.csv", "Grade") == ["10"]


def test_a_run_that_named_no_course_writes_no_upload_and_neither_does_the_next(tmp_path):
    write(tmp_path, {ALA: RIGHT, "book.csv": ENGLISH.format("")})
    assert "needs --course" in run_batch(tmp_path, course=None)
    run = run_grader("batch", "class", "--out", "out", "--gradebook", "book.csv", cwd=tmp_path)
    assert (run.returncode, "--course" in run.stderr) == (2, True)
    assert not list(tmp_path.glob("out/*.zip"))
    run_batch(tmp_path, course="bundled")
    run_batch(tmp_path, course=None)
    assert (tmp_path / "out" / "moodle-feedback.zip").exists()


def test_standing_in_ones_own_course_names_it(tmp_path):
    write(tmp_path, {ALA: MISSING_MEAN, "book.csv": ENGLISH.format("")})
    course = private_course(tmp_path / "mine")
    run_batch(course, "--gradebook", "../book.csv", path="../class", course=None)
    assert column(course / "out" / "book.csv", "Grade") == ["5"]


def test_an_export_needs_its_course_named(tmp_path):
    run = run_grader("export", "gradescope", "--lab", LAB, "--out", "lab.zip", cwd=tmp_path)
    assert (run.returncode, "--course bundled" in run.stderr) == (2, True)
    assert not (tmp_path / "lab.zip").exists()


def test_a_grade_set_by_hand_is_kept_and_listed_until_it_is_to_be_replaced(tmp_path):
    sheet = ENGLISH.format("7.50") + "Participant 2,Jan,,10\n"
    write(tmp_path, {ALA: SQUARES, JAN: DOUBLES, "book.csv": sheet})
    upload = tmp_path / "out" / "book.csv"
    for _ in range(2):
        output = run_batch(tmp_path, "--gradebook", "book.csv")
        assert column(upload, "Grade") == ["7.50", "10"]
        assert "Ala: 7.5 stays" in output
        assert "--replace-grades" in output
    assert "Ala: 7.5 stays" in (tmp_path / "out" / "index.html").read_text("utf-8")
    for options in (["--replace-grades"], []):
        assert "stays" not in run_batch(tmp_path, *options)
        assert column(upload, "Grade") == ["0", "10"]
    write(tmp_path, {"book.csv": sheet.replace("7.50", "8.00")})
    run_batch(tmp_path)
    assert column(upload, "Grade") == ["8.00", "10"]


@pytest.mark.parametrize(("cell", "expected"), [("0.00", "0.00"), ('"7,50"', "7,50"), ("-", "10")])
def test_a_zero_or_a_decimal_comma_is_a_grade_and_a_dash_is_none(tmp_path, cell, expected):
    write(tmp_path, {ALA: DOUBLES, "book.csv": POLISH.format(cell)})
    assert filled(tmp_path, "Ocena") == expected


def test_a_grade_that_we_wrote_is_replaced_even_several_runs_later(tmp_path):
    write(tmp_path, {ALA: SQUARES, "book.csv": ENGLISH.format("")})
    assert filled(tmp_path) == "0"
    write(tmp_path, {"out/adjustments.yaml": "students: {Ala: {code: 0.5}}"})
    assert filled(tmp_path) == "5"
    write(tmp_path, {ALA: DOUBLES, "out/adjustments.yaml": "", "book.csv": ENGLISH.format("0.00")})
    assert filled(tmp_path) == "10"


def test_a_grade_that_we_wrote_in_one_column_is_not_ours_in_another(tmp_path):
    work = "class/ala_5501_880011_a.py"
    write(tmp_path, {work: SQUARES, "book.csv": CANVAS.format("", "")})
    assert filled(tmp_path, "Scaling (7)") == "0"
    write(tmp_path, {work: DOUBLES, "book.csv": CANVAS.format("0.00", "0.00")})
    assert filled(tmp_path, "Second try (9)", column="Second try") == "0.00"


@pytest.mark.parametrize(
    ("sheet", "jan", "warning"),
    [(ENGLISH, "Participant 2", "may skip"), (POLISH, "Uczestnik2", "cannot read Polish dates")],
    ids=["english", "polish"],
)
def test_for_moodle_the_run_says_what_to_tick_and_lists_the_zeros(tmp_path, sheet, jan, warning):
    write(tmp_path, {ALA: DOUBLES, JAN: SQUARES, "book.csv": f"{sheet.format('')}{jan},Jan,,10\n"})
    output = run_batch(tmp_path, "--gradebook", "book.csv")
    assert 'tick "Allow updating records that have been modified more recently' in output
    assert warning in output
    assert re.search(r"skips grades of 0.*: Jan\.$", output, re.MULTILINE)


@pytest.mark.parametrize(("saved", "written"), [("\t", ","), (";", ";")], ids=["tab", "semicolon"])
def test_canvas_gets_a_separator_that_it_imports_and_none_of_moodles_notes(
    tmp_path, saved, written
):
    sheet = CANVAS.format("", "").replace(",", saved).replace("Ala", "Próbna, Ala")
    write(tmp_path, {"class/ala_5501_880011_a.py": SQUARES, "book.csv": sheet})
    output = run_batch(tmp_path, "--gradebook", "book.csv")
    ala = rows(tmp_path / "out" / "book.csv", written)[-1]
    assert list(ala.values()) == ["Próbna, Ala", "5501", "0", ""]
    assert not re.search("tick |skips grades|tabs", output)


def test_canvas_finds_the_user_and_the_attachment_in_each_feedback_files_name(tmp_path):
    download = {
        "próbnaala_5501_880011_a.py": DOUBLES,
        "kęsyjan_LATE_5502_880012_a-1.py": SQUARES,
        "team_101_5503_880013_a.py": DOUBLES,
    }
    write(tmp_path / "class", download)
    grader.batch(tmp_path / "class", tmp_path / "out", course=SCALING)
    with zipfile.ZipFile(tmp_path / "out" / "canvas-feedback.zip") as archive:
        is_wrong = {
            tuple(filter(str.isdecimal, name.split("_"))): b"You square" in archive.read(name)
            for name in archive.namelist()
        }
    assert is_wrong == {
        ("5501", "880011"): False,
        ("5502", "880012"): True,
        ("5503", "880013"): False,
    }
