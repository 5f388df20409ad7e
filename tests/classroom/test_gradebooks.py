import contextlib
import csv
import io
from datetime import datetime

import pytest
from helpers import changed
from hypothesis import example, given
from hypothesis import strategies as st

from grader import GraderError
from grader.classroom.intake import read_gradebook
from grader.classroom.platforms.entries import Entry
from grader.classroom.platforms.gradebooks import join
from grader.classroom.platforms.moodle import read_time
from grader.classroom.platforms.sheets import as_text

ENGLISH = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Feedback comments"
"Participant 1","Ala Próbna",ala@example.org,"Submitted for grading",,10.00,"=kept, ""as is"" "
"Participant 2","Ala Próbna",ala2@example.org,"Submitted for grading",4.00,10.00,"two
lines"
"Participant 3","Jan Łoś",jan@example.org,"No submission",,10.00,
"""
POLISH = """\
identyfikator;Imię i nazwisko;E-mail;Status;Ocena;Maksymalna ocena;Komentarz zwrotny
Uczestnik1;Żaneta Śląska;a@example.org;Przesłane do oceny;;10,00;
Uczestnik2;Łukasz Źdźbło;b@example.org;Przesłane do oceny;4,00;10;źle
Uczestnik3;Michał Kęsy;c@example.org;Nie przesłano;;10,00;
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Lab 1: Polynomial regression (9),Final Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,20.00,(read only)
"Próbna, Ala",1,00123,ala,A,3.00,,60
"Łoś, Jan",2,00124,jan,A,,4.00,70
"Kęsy, Ewa",3,00125,ewa,A,,EX,80
"""


def opened(folder, content, column=None):
    (folder / "book.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_gradebook(folder / "book.csv", column, ("Polynomial regression",))


def filled(book, scores, names=None):
    """`scores` are out of 6, by the platform's number."""
    names = names or {}
    entries = [
        Entry(id=n, name=names.get(n, n), items=[], platform=book.platform, number=n)
        for n in scores
    ]
    join(book, entries)
    grades = {n: (score, 6) for n, score in scores.items()}
    return cells(
        book.filled(grades, {}, {}, replace_all=True).text.removeprefix("\ufeff"),
        book.sheet.delimiter,
    )


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def test_only_the_graded_cells_change(tmp_path):
    expected = cells(ENGLISH)
    expected[1][4] = "8.33"
    assert filled(opened(tmp_path, ENGLISH), {"1": 5, "2": None}) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1250", "utf-16"])
@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_polish_worksheet_after_excel(tmp_path, encoding, delimiter):
    text = POLISH.replace(";", delimiter)
    saved = f"sep={delimiter}\n{text}{delimiter * 6}\n".replace("\n", "\r\n").encode(encoding)
    expected = cells(text, delimiter)
    expected[1][4], expected[2][4] = "7.5", "0"
    assert filled(opened(tmp_path, saved), {"1": 4.5, "2": 0}) == expected


def test_points_are_rounded_once(tmp_path):
    book = opened(tmp_path, ENGLISH.replace("10.00", "100"))
    assert [row[4] for row in filled(book, {"1": 1 / 3, "2": 0.0603})[1:3]] == ["5.56", "1.01"]


def test_canvas_fills_the_labs_column_and_spares_the_excused(tmp_path):
    expected = cells(CANVAS)
    expected[3][6] = "15"
    assert filled(opened(tmp_path, CANVAS), {"1": 4.5, "2": None, "3": 6}) == expected


@pytest.mark.parametrize("column", ["quiz", "7", "Quiz (7)"])
def test_canvas_column_can_be_named(tmp_path, column):
    assert filled(opened(tmp_path, CANVAS, column), {"1": 3})[3][5:7] == ["2.5", ""]


TEAMS = """\
Identifier,Full name,Group,Grade,Maximum Grade
Participant 1,Ala,Team_A: red,,6
Participant 2,Jan,Team_A: red,,6
Participant 3,Ewa,Blue,,6
Participant 4,Ola,Green,,6
"""


def test_a_teams_number_is_not_taken_for_a_students(tmp_path):
    names = {"3": "Team A red", "1": "Blue", "4": "Gone"}
    rows = filled(opened(tmp_path, TEAMS), {"3": 5, "1": 2, "4": 1}, names)
    assert [row[3] for row in rows[1:]] == ["5", "5", "2", ""]


def test_older_moodle_repeats_the_team_for_each_member(tmp_path):
    rows = filled(opened(tmp_path, TEAMS), {"3": 5}, {"3": "Blue-Ewa"})
    assert [row[3] for row in rows[1:]] == ["", "", "5", ""]


def test_a_plain_folder_joins_by_a_name_that_only_one_student_has(tmp_path):
    book = opened(tmp_path, ENGLISH)
    entries = [Entry(id=name, name=name, items=[]) for name in ("Ala Próbna", "jan łoś")]
    join(book, entries)
    assert [person.entry for person in book.people] == [None, None, entries[1]]
    assert "matches nobody" in entries[0].flags[0]


def test_another_assignments_worksheet_is_refused(tmp_path):
    with pytest.raises(GraderError, match="this very assignment"):
        filled(opened(tmp_path, ENGLISH), {"77": 6})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(ENGLISH, "Participant 3", "Participant 1"), "line 5: .* line 2"),
        (changed(ENGLISH, "10.00", '"1,000"'), "line 2: cannot scale"),
        (changed(ENGLISH, "10.00", "10,00"), "line 2: it has more cells"),
        (changed(ENGLISH, '"Maximum Grade"', "Scale"), "on a scale"),
        (changed(ENGLISH, ",Grade,", ",Mark,"), "no Grade column"),
        (changed(ENGLISH, "Status", "Grade"), "two columns"),
        (ENGLISH[: ENGLISH.index("lines")], "line 3: its quotes"),
        (changed(CANVAS, "Polynomial", "Linear"), r"--column .*Quiz \(7\)"),
        (changed(CANVAS, "20.00", "0"), "line 3: cannot scale"),
        (changed(CANVAS, "Points Possible", ""), "no Points Possible"),
        (b"PK\x03\x04", "workbook"),
        ("", "neither a Moodle"),
    ],
    ids=range(12),
)
def test_unusable_gradebooks(tmp_path, content, message):
    with pytest.raises(GraderError, match=message):
        opened(tmp_path, content)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Monday, 5 October 2026, 2:30 PM", datetime(2026, 10, 5, 14, 30)),
        ("Monday, October 5, 2026, 12:05\u202fAM", datetime(2026, 10, 5, 0, 5)),
        ("poniedziałek, 5 października 2026, 14:30 ", datetime(2026, 10, 5, 14, 30)),
        ("poniedziałek, 5 październik 2026, 14:30 PM", datetime(2026, 10, 5, 14, 30)),
        ("środa, 7 października 2026, 12:10", datetime(2026, 10, 7, 12, 10)),
        ("05/10/2026 14:30", None),
        ("Monday, 31 June 2026, 2:30 PM", None),
        ("-", None),
    ],
)
def test_moodle_times(cell, expected):
    assert read_time(cell) == expected


def test_formulas_stay_text():
    texts = ["=1+1", " @x", "-2", "a;=b", "Nowak-Kowal"]
    assert list(map(as_text, texts)) == ["'=1+1", "' @x", "'-2", "a;'=b", "Nowak-Kowal"]


NOISE = st.binary(max_size=6) | st.text(',;"\r\n\t\0 -.09²()', max_size=6).map(str.encode)


@pytest.mark.parametrize("text", [ENGLISH, POLISH, CANVAS], ids=["english", "polish", "canvas"])
@example([])
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 30), NOISE), max_size=3))
def test_a_damaged_gradebook_is_filled_or_refused(tmp_path_factory, text, edits):
    data = text.encode()
    for start, length, noise in edits:
        data = data[:start] + noise + data[start + length :]
    with contextlib.suppress(GraderError) if edits else contextlib.nullcontext():
        rows = filled(opened(tmp_path_factory.getbasetemp(), data), {"1": 5, "2": 3})
        assert len({len(row) for row in rows}) == 1  # or Moodle rejects the whole file
