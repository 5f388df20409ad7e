"""Each student is found once, and one whose work is lacking waits for a decision."""

import re

import pytest
from classes import DOUBLES, SCALING, SQUARES, column, grades, rows, run_batch
from helpers import linux_only, write, zipped
from solutions import notebook

import grader

pytestmark = linux_only

ALA = "class/Ala_1_assignsubmission_file/a.py"
ENGLISH = """\
Identifier,Full name,Status,Grade,Maximum Grade
Participant 1,Ala,Submitted for grading,,10
Participant 2,Jan,Submitted for grading - Graded,,10
Participant 3,Ewa,No submission,,10
"""
POLISH = """\
identyfikator,Imię i nazwisko,Status,Ocena,Maksymalna ocena
Uczestnik1,Ala,Przesłane do oceny,,10
Uczestnik2,Jan,Przesłane do oceny,,10
Uczestnik3,Ewa,Nie przesłano,,10
"""
FORMS = {"py": str, "ipynb": notebook, "zip": lambda code: zipped({"a.py": code})}


def batch(folder, **options):
    grader.batch(folder / "class", folder / "out", course=SCALING, **options)
    return grades(folder / "out")


@pytest.mark.parametrize(
    "pattern",
    [
        "lab1_2026_{number}_{name}.py",
        "lab1_2026_{number}_{name}.ipynb",
        "lab1_2026_{number}_{name}.zip",
        "lab_1_{number}_{name}.py",
        "ml_2627_{number}_{name}.py",
    ],
)
def test_files_with_the_labs_name_and_a_student_number_are_a_student_each(tmp_path, pattern):
    work = {"ala": DOUBLES, "ewa": SQUARES, "jan": DOUBLES}
    form = FORMS[pattern.rpartition(".")[2]]
    files = {
        pattern.format(number=number, name=name): form(code)
        for number, (name, code) in enumerate(work.items(), 123456)
    }
    write(tmp_path / "class", files)
    assert batch(tmp_path) == dict(zip(files, ["1/1", "0/1", "1/1"], strict=True))


@pytest.mark.parametrize(
    "names",
    [
        ["i\u0307nceali_5501_880011_a.py", "ke\u0328syjan_5502_880012_a.py"],
        ["team_101_5501_880011_a.py", "team_102_LATE_5502_880012_a.py"],
        ["grupa_1_5501_880011_a.py", "grupa_2_5502_880012_a.py"],
        ["ala_5501_880011_123456_lab.py", "jan_5502_880012_123457_lab.py"],
    ],
    ids=["combining marks", "teams", "small team numbers", "a number in the file's own name"],
)
def test_canvas_files_reach_their_users_rows(tmp_path, names):
    sheet = "Student,ID,Lab (7)\nPoints Possible,,10\nA,5501,\nB,5502,\nC,101,\n"
    write(tmp_path, {"book.csv": sheet})
    write(tmp_path / "class", dict(zip(names, [DOUBLES, SQUARES], strict=True)))
    batch(tmp_path, gradebook=tmp_path / "book.csv")
    assert column(tmp_path / "out" / "book.csv", "Lab (7)") == ["10", "10", "0", ""]


@pytest.mark.parametrize(
    ("sheet", "title"), [(ENGLISH, "Grade"), (POLISH, "Ocena")], ids=["english", "polish"]
)
def test_work_that_was_handed_in_but_not_downloaded_needs_a_decision(tmp_path, sheet, title):
    write(tmp_path, {ALA: DOUBLES, "book.csv": sheet})
    output = run_batch(tmp_path, "--gradebook", "book.csv")
    assert re.search(r"Need a decision \(1\):\n  Jan_2: .*the download lacks it", output)
    assert "Handed in nothing (1):\n  Ewa\n" in output
    assert column(tmp_path / "out" / "book.csv", title) == ["10", "", ""]
    write(tmp_path, {"class/Jan_2_assignsubmission_file/a.py": DOUBLES})
    assert batch(tmp_path) == {"Ala_1": "1/1", "Jan_2": "1/1"}
    assert column(tmp_path / "out" / "grades.csv", "reason") == ["", "", ""]


def test_a_student_stops_waiting_once_the_worksheet_no_longer_says_submitted(tmp_path):
    write(tmp_path, {ALA: DOUBLES, "book.csv": ENGLISH})
    assert batch(tmp_path, gradebook=tmp_path / "book.csv") == {"Ala_1": "1/1", "Jan_2": "/1"}
    write(tmp_path, {"book.csv": re.sub("Submitted[^,]*Graded", "No submission", ENGLISH)})
    assert batch(tmp_path) == {"Ala_1": "1/1"}


@pytest.mark.parametrize(
    ("files", "topic"),
    [
        ({"lab.zip": "cut short"}, "files"),
        (
            {"a.py": "import sympy_extras\ndef double(x):\n    return sympy_extras.twice(x)"},
            "grading_machine",
        ),
    ],
    ids=["damaged zip", "missing library"],
)
def test_the_class_pages_advice_keeps_the_review_points(tmp_path, files, topic):
    decisions = "review_max: 4\nstudents:\n  ala:\n    review: 3\n"
    write(tmp_path / "class" / "ala", files)
    write(tmp_path, {"out/adjustments.yaml": decisions})
    assert batch(tmp_path) == {"ala": "/5"}
    page = (tmp_path / "out" / "index.html").read_text("utf-8")
    advice = re.search(f'id="{topic}".*?<p>(.*?)</p>', page, re.DOTALL)[1]
    (setting,) = re.findall(r"<code>(\w+)</code>", advice)
    write(tmp_path, {"out/adjustments.yaml": f"{decisions}    {setting}: 1\n"})
    batch(tmp_path)
    (ala,) = rows(tmp_path / "out" / "grades.csv")
    assert (ala["score"], ala["max_score"], ala["reason"]) == ("4", "5", "")
