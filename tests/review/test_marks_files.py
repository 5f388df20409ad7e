"""Marks and decisions in files, as `grader batch` reads them."""

import json
import random
import shutil
from collections import Counter

import pytest
from classes import column, contents, grades
from helpers import DATA, RIGHT, write
from reviews import QUESTIONS, answers, grade

from grader import GraderError
from grader.classroom.marks.files import MarksFolder
from grader.classroom.marks.reading import read_marks
from grader.classroom.platforms.entries import Entry, Names

ALA, JAN, EWA = "Ala Próbna_1", "Jan Łoś_2", "Ewa Kęsy_3"
HEADER = "id,question,points,comment\n"
DECISIONS = "id,question,points,decision,value\n"
CLEAN = f'{HEADER}{ALA},1,0.5,"Zażółć gęślą jaźń, źle"\n{JAN},10,1,\n'
REVIEWED = "review_max: 4\n"


def regrade(folder, adjustments=None, **marks):
    write(folder / "out", {f"marks/{marker}.csv": text for marker, text in marks.items()})
    write(folder / "out", {"adjustments.yaml": adjustments} if adjustments else {})
    return grade(folder, gradebook=folder / "sheet.csv")


def full(id, but=()):
    return "".join(f"{id},{n},1,\n" for n in range(1, 11) if n not in but)


def pending(summary, id):
    return [each.topic for row in summary.rows if row.id == id for each in row.decisions]


def report(folder, id):
    return (folder / "out" / "feedback" / f"{id}.html").read_text("utf-8")


def read(folder, content):
    write(folder, {"marks/a.csv": content})
    names = Names([Entry(id=id, name=id[:-2], items=[]) for id in (ALA, JAN)])
    return read_marks(MarksFolder(folder).lines(), QUESTIONS, names).by_student


def test_the_stored_files_open(folder):
    shutil.copytree(DATA / "marks1", folder / "out" / "marks")
    summary = regrade(folder)
    assert grades(folder / "out") == {
        ALA: "9.5/10", JAN: "8.75/10", EWA: "0/10", "Ola Duda_4": "0/10",
    }  # fmt: skip
    assert summary.count_waiting() == 0
    assert "Brak założenia. (-0.5)" in report(folder, ALA)
    assert ">=1 is no formula" in report(folder, ALA)


@pytest.mark.parametrize(
    "saved",
    [
        (
            "Lab 1;;;\r\n\r\nID;Question;Points;Comment;Mine\r\n"
            "ala próbna;Question 1;0,50;Zażółć gęślą jaźń, źle;x\r\n;;;;\r\n"
            f"{JAN};10.0; 1 ;;\r\n{JAN};9;;;\r\n"
        ).encode("cp1250"),
        CLEAN.replace(",", "\t").replace("\t źle", ", źle").encode("utf-16"),
    ],
    ids=["Polish Excel", "Unicode text"],
)
def test_a_file_as_a_spreadsheet_saves_it_reads_the_same(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN) != {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{CLEAN}{ALA},2,1.5,", "line 4: points cannot be '1.5': write a number from 0 to 1"),
        (f"{CLEAN}{ALA},2,-1,", "line 4: points cannot be"),
        (f"{CLEAN}{ALA},2,0,5,good", "line 4: it has more cells"),
        (f"{CLEAN}{ALA},11,1,", "line 4: the lab has no question '11'"),
        (f"{CLEAN}Ala Probna_1,2,1,", f"line 4: .* matches nobody: did you mean {ALA}"),
        (f"{CLEAN},2,1,", "line 4: it names no student"),
        (f"{CLEAN}ala@example.org,1,1,", "line 4: .* has a mark for question 1 on line 2"),
        (f"id,question,points,reusable\n{ALA},1,,x", "line 2: .* no reusable comment 'x'"),
        (f"{DECISIONS}{ALA},,,wave,yes", "line 2: 'wave' is not known"),
        (f"{DECISIONS}{ALA},,,tasks design_matrix,2", "line 2: .* from 0 to 1"),
        (f"{DECISIONS}{ALA},,,gradebook_row,77", "line 2: 77 fits 0 rows"),
        (f"{DECISIONS}{ALA},,,mark 11,a", "line 2: the lab has no question '11'"),
        (f"{DECISIONS}{ALA},,,waive,", "line 2: waive has no value"),
        (f"{ALA},1,1", "has no header"),
    ],
)
def test_a_bad_row_stops_the_run_and_loses_nothing(folder, text, message):
    write(folder, {"out/marks/a.csv": text})
    before = contents(folder / "out")
    with pytest.raises(GraderError, match=f"a.csv,? {message}"):
        regrade(folder)
    assert contents(folder / "out") == before


def test_a_workbook_is_not_passed_over(folder):
    write(folder, {"out/marks/a.xlsx": b"PK\3\4"})
    with pytest.raises(GraderError, match="save it as CSV"):
        regrade(folder)


def test_a_damaged_file_is_read_or_refused_with_its_name(tmp_path):
    rng, outcomes = random.Random(0), Counter()
    whole = (DATA / "marks1" / "Ala.csv").read_bytes()
    for _ in range(200):
        start = rng.randrange(len(whole))
        noise = bytes(rng.choices(b",;\"'\n-+ 09.\xff\0", k=rng.randrange(4)))
        try:
            found = read(tmp_path, whole[:start] + noise + whole[start + rng.randrange(4) :])
        except GraderError as error:
            assert "a.csv" in str(error)
            outcomes["refused"] += 1
        else:
            marks = [mark for own in found.values() for each in own.values() for mark in each]
            assert all(0 <= (mark.points or 0) <= 1 for mark in marks)
            outcomes["read"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 20


def test_marks_count_only_once_the_questions_are_worth_something(folder):
    regrade(folder, a=CLEAN + full(ALA, but=[1]))
    assert (grades(folder / "out")[ALA], "źle" in report(folder, ALA)) == ("6/6", True)
    summary = regrade(folder, REVIEWED)
    assert (grades(folder / "out")[ALA], pending(summary, JAN)) == ("9.8/10", ["review"])
    assert "Written questions: 3.8 / 4, scaled from marks of 9.5 / 10." in report(folder, ALA)
    regrade(folder, f"{REVIEWED}review_default: 2\nstudents:\n  Ala Próbna: {{review: 1}}")
    assert [grades(folder / "out")[id] for id in (ALA, JAN)] == ["7/10", "7.2/10"]


def test_two_different_marks_are_a_decision(folder):
    same = f"{HEADER}{ALA},1,1,Good.\n"
    summary = regrade(folder, REVIEWED, a=HEADER + full(ALA), b=same)
    assert (grades(folder / "out")[ALA], pending(summary, ALA)) == ("10/10", [])
    summary = regrade(folder, f"{REVIEWED}review_default: 0", b=f"{HEADER}{ALA},1,0,\n")
    assert (grades(folder / "out")[ALA], pending(summary, ALA)) == ("/10", ["disputed_mark"])
    summary = regrade(folder, c=f"{DECISIONS}{ALA},,,mark 1,B")
    assert (grades(folder / "out")[ALA], pending(summary, ALA)) == ("9.6/10", [])


def test_two_different_decisions_are_a_decision(folder):
    summary = regrade(folder, a=f"{DECISIONS}{JAN},,,code,6", b=f"{DECISIONS}{JAN},,,code,1")
    assert (grades(folder / "out")[JAN], pending(summary, JAN)) == ("5/6", ["disputed_decision"])
    with pytest.raises(GraderError, match=r"set differently in .*adjustments\.yaml, line 2"):
        regrade(folder, "students:\n  jan@example.org: {code: 2}", b=DECISIONS)


def test_a_spreadsheets_mark_on_an_answer_that_changed_is_flagged(folder):
    own = folder / "class" / f"{ALA}_assignsubmission_file"
    write(own, {"answers.md": answers(rest="By Ala.", q3="Other.", q4="By\n   Ala.")})
    summary = regrade(folder, REVIEWED, a=HEADER + full(ALA))
    assert [each.text for each in summary.rows[0].decisions] == [
        "the answer to question 3 has changed since it was marked"
    ]
    assert grades(folder / "out")[ALA] == "10/10"
    assert pending(regrade(folder), ALA) == ["changed_answer"]
    assert pending(regrade(folder, a=f"{HEADER}{full(ALA, but=[3])}{ALA},3,0.5,"), ALA) == []


def test_a_replaced_pdf_is_a_changed_answer(folder):
    own = folder / "class" / f"{ALA}_assignsubmission_file"
    write(own, {"a.pdf": b"first"})
    regrade(folder)
    assert pending(regrade(folder, a=f"{HEADER}{ALA},1,1,"), ALA) == []
    write(own, {"a.pdf": b"later"})
    assert pending(regrade(folder), ALA) == ["changed_answer"]
    assert [path.read_bytes() for path in folder.glob("out/.labgrader-files/*")].count(
        b"first"
    ) == 0


def test_the_adjustments_file_can_settle_everything(folder):
    assert pending(regrade(folder), EWA) == ["zero_rule", "draft"]
    reason = column(folder / "out" / "grades.csv", "reason")[1]
    assert "parameters of mean_squared_error" in reason
    assert "parameters of design_matrix" in reason
    write(folder, {"class/stray/a.py": RIGHT})
    summary = regrade(
        folder,
        "drop: {least_squares: yes}\nstudents:\n"
        "  Ewa Kęsy:\n    uphold: {zero_rule: yes, draft: yes}\n"
        "  Jan Łoś:\n    tasks: {mean_squared_error: 0.5}\n"
        "  stray: {gradebook_row: ola@example.org}\n",
    )
    assert (summary.count_waiting(), summary.absent) == (0, [])
    assert column(folder / "out" / "sheet.csv", "Grade") == ["10", "9", "0", "10"]


def test_an_upload_that_loses_its_row_is_set_aside_and_comes_back(folder):
    write(folder, {"class/again/a.py": RIGHT})
    summary = regrade(folder, a=f"{DECISIONS}again,,,gradebook_row,2")
    assert ([row.id for row in summary.set_aside], summary.changes) == ([JAN], ["again: new"])
    assert JAN not in grades(folder / "out")
    assert column(folder / "out" / "sheet.csv", "Grade")[1] == "10"
    assert regrade(folder, a=DECISIONS).graded == 0
    assert column(folder / "out" / "sheet.csv", "Grade")[1] == "8.33"


def test_a_late_grade_is_a_sum_that_adds_up(folder):
    late = "late: {deadline: 2026-10-05, time_zone: UTC, penalty: 10%}\n"
    regrade(folder, f"{REVIEWED}{late}students:\n  Jan Łoś: {{review: 3, late_days: 2}}")
    record = json.loads((folder / "out" / "students" / JAN / "result.json").read_bytes())
    steps = [(step["text"], step["points"]) for step in record["steps"]]
    assert steps == [
        ("Code, out of 6", 5),
        ("Written questions, out of 4", 3),
        ("Before lateness", 8),
        ("2 days late, at 1 point a day (10% of 10)", -2),
        ("Grade, out of 10", 6),
    ]
    assert all(text in report(folder, JAN) for text, _ in steps)
    assert "2 days late, review set by hand" in (folder / "out" / "index.html").read_text("utf-8")
