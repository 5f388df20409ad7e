"""`grader term`, and the columns of grades.csv that it joins students by."""

import os
import random
from fractions import Fraction

import pytest
from classes import DOUBLES, SCALING, SQUARES, rows
from helpers import DATA, run_grader, write

import grader
from grader import GraderError

POLISH = "scale:\n  2.0: 0%\n  3.0: 50%\n  3.5: 60%\n  4.0: 70%\n  4.5: 80%\n  5.0: 90%\n"
STORED = DATA / "format1/graded/out"
HEADER = "id,name,score,max_score,outcome,reason,email,student_number,members\n"


def row(name, score, email="", number="", *, id=None, outcome="graded", reason="", of=10):
    return f'"{id or name}","{name}",{score},{of},{outcome},{reason},{email},{number},\n'


@pytest.fixture
def term(tmp_path):
    """Totals labs that are given as the rows of their grades.csv."""

    def run(policy="", **labs):
        write(tmp_path, {f"{lab}/grades.csv": HEADER + "".join(labs[lab]) for lab in labs})
        write(tmp_path, {"term.yaml": policy})
        folders = [tmp_path / lab for lab in labs]
        return grader.term(folders, tmp_path / "term.csv", policy=tmp_path / "term.yaml")

    return run


def percents(term):
    return [total.percent for total in term.totals]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Three labs of one class: by Moodle alone, by Moodle in teams, and by Gradescope."""
    folder = tmp_path_factory.mktemp("term")
    head = "Identifier,Full name,Email address,ID number,Group,Grade,Maximum Grade\n"
    people = ["Jan Kowalski,jan1@u.pl,101", "Jan Kowalski,jan2@u.pl,102", "=Ewa,ewa@u.pl,"]
    submitter = "  - :name: {}\n    :email: {}\n    :sid: '{}'\n".format
    write(
        folder,
        {
            "1.csv": head + "".join(f"Participant {n},{p},,,10\n" for n, p in enumerate(people, 1)),
            "1/Jan Kowalski_1_assignsubmission_file/a.py": DOUBLES,
            "1/Jan Kowalski_2_assignsubmission_file/a.py": SQUARES,
            "2.csv": head
            + "".join(f"Participant {9 - n},{p},{'ABB'[n]},,10\n" for n, p in enumerate(people)),
            "2/A_51_assignsubmission_file/a.py": SQUARES,
            "2/B_52_assignsubmission_file/a.py": DOUBLES,
            "3/submission_metadata.yml": "submission_1:\n  :submitters:\n"
            + submitter("J. Kowalski", "private@example.org", "101")
            + submitter("Ewa N.", "EWA@u.pl", ""),
            "3/submission_1/a.py": DOUBLES,
        },
    )
    for n in "123":
        book = folder / f"{n}.csv" if n != "3" else None
        grader.batch(folder / n, folder / f"lab{n}", course=SCALING, gradebook=book)
    return folder


def test_grades_csv_joins_with_a_roster(graded):
    first, second, third = (rows(graded / f"lab{n}" / "grades.csv") for n in "123")
    assert list(first[0])[:7] == ["id", "name", "score", "max_score", "outcome", "double", "reason"]
    assert [list(each.values()) for each in first] == [
        ["Jan Kowalski_1", "Jan Kowalski", "1", "1", "graded", "1", "", "jan1@u.pl", "101", ""],
        ["Jan Kowalski_2", "Jan Kowalski", "0", "1", "graded", "0", "", "jan2@u.pl", "102", ""],
        ["'=Ewa_3", "'=Ewa", "", "1", "not_submitted", "", "", "ewa@u.pl", "", ""],
    ]
    assert list(second[1].values())[7:] == ["jan2@u.pl; ewa@u.pl", "102; ", "Jan Kowalski;' =Ewa"]
    assert third[0]["members"] == "J. Kowalski; Ewa N."


def test_namesakes_and_teams_are_followed_across_platforms(graded):
    command = ["term", "lab1", "lab2", "lab3", "--out", "term.csv", "--policy", "term.yaml"]
    write(graded, {"term.yaml": f"weights:\n  lab1: 1\n  lab2: 1\n  lab3: 2\n{POLISH}"})
    run = run_grader(*command, cwd=graded)
    assert "3 students: 1 final, 0 provisional, 2 incomplete." in run.stdout, run.stderr
    assert [list(each.values()) for each in rows(graded / "term.csv")] == [
        ["'=Ewa", "ewa@u.pl", "", "", "", "incomplete", "", "1", "1", "lab1: handed in nothing"],
        ["Jan Kowalski", "jan1@u.pl", "101", "75", "4.0", "final", "1", "0", "1", ""],
        ["Jan Kowalski", "jan2@u.pl", "102", "", "", "incomplete", "0", "1", "", "lab3: not found"],
    ]
    write(graded, {"term.yaml": (graded / "term.yaml").read_text() + "missing: zero"})
    assert "Jan Kowalski: lab3: not found, counted as 0" in run_grader(*command, cwd=graded).stdout
    assert [each["grade"] for each in rows(graded / "term.csv")] == ["4.0", "4.0", "2.0"]


def test_the_grades_of_the_first_release_are_read(tmp_path):
    found = grader.term([STORED], tmp_path / "term.csv")
    stored = rows(STORED / "grades.csv")
    assert {total.name: total.percent for total in found.totals} == {
        each["name"]: 25 * float(each["score"]) for each in stored
    }


def test_without_weights_the_points_are_added(term):
    assert percents(term(a=[row("x", 10)], b=[row("x", 0, of=30)])) == [25]


def test_a_grade_starts_at_its_percentage_as_it_is_shown(term):
    scores = {"a": 0, "b": 499.94, "c": 499.95, "d": 700, "e": 1000}
    found = term(POLISH, lab=[row(name, score, of=1000) for name, score in scores.items()])
    assert percents(found) == [0, 49.99, 50, 70, 100]
    assert [total.grade for total in found.totals] == ["2.0", "2.0", "3.0", "4.0", "5.0"]


def test_a_held_grade_is_never_a_zero_and_an_undecided_one_is_provisional(term):
    held = row("x", "", outcome="needs_review", reason="a damaged zip")
    late = row("y", 5, reason="marked late")
    found = term("missing: zero", a=[held, late], b=[row("x", 10), row("y", 10)])
    assert [(each.percent, each.status, each.notes) for each in found.totals] == [
        (None, "incomplete", ("a: no grade yet (a damaged zip)",)),
        (75, "provisional", ("a: marked late",)),
    ]


def test_an_excused_lab_and_one_of_no_weight_do_not_count(term):
    policy = "weights:\n  a: 40%\n  b: 60%\n  c: 0\nstudents:\n  y:\n    excused: a\n"
    a = [row("x", "", outcome="excused"), row("y", 1), row("z", "", outcome="excused")]
    b = [row("x", 8), row("y", 9), row("z", "", outcome="excused")]
    assert percents(term(policy, a=a, b=b, c=[row("x", 0)])) == [80, 90, None]


def test_the_better_of_a_lab_and_its_retake_counts(term):
    first = [row("w", 5), row("x", 8), row("y", 2), row("z", 9)]
    again = [row("v", 4, of=20), row("x", 2, of=20), row("y", 20, of=20)]
    again.append(row("z", "", outcome="needs_review", of=20))
    assert percents(term("retakes:\n  b: a", a=first, b=again)) == [20, 50, 80, 100, None]


@pytest.mark.parametrize(
    "same",
    [
        row("Bąk, Łukasz", 0, id="baklukasz_55"),
        row("lukasz_bak.tar.gz", 0),
        row("b-lukasz-bak", 0),
        row("0123.zip", 0),
        row("LB@u.pl.ipynb", 0),
        row("Łukasz Nowak", 0, "new@u.pl", "123"),
    ],
)
def test_a_student_is_known_under_other_spellings(term, same):
    found = term(a=[row("Łukasz Bąk", 10, "lb@u.pl", "0123", id="Łukasz Bąk_1")], b=[same])
    assert [(total.name, total.percent) for total in found.totals] == [("Łukasz Bąk", 50)]


def test_namesakes_wait_until_the_instructor_tells_them_apart(term):
    labs = {
        "a": [row("Jan", 10, id="Jan_1"), row("Jan", 0, id="Jan_2")],
        "b": [row("Jan", 2, id="Jan_7"), row("Jan", 8, id="Jan_8")],
    }
    found = term("missing: zero", **labs)
    assert percents(found) == [None] * 4
    assert "a/Jan_1 may be the same person as b/Jan_7" in found.totals[0].notes[0]
    assert percents(term("students:\n  a/Jan_1:\n    also: b/Jan_8", **labs)) == [90, 10]
    with pytest.raises(GraderError, match="could be a/Jan_1 or a/Jan_2"):
        term("students:\n  Jan:\n    excused: a", **labs)


def test_a_name_never_joins_different_addresses_or_numbers(term):
    labs = {"a": [row("Jan", 10, "one@u.pl")], "b": [row("Jan", 10, "two@u.pl")]}
    assert percents(term("missing: zero", **labs)) == [None, None]
    assert (
        percents(term("missing: zero\nstudents:\n  a/Jan:\n    also: nobody", **labs)) == [50] * 2
    )
    labs = {"a": [row("Jan", 10, number="1")], "b": [row("Jan", 10, number="2")]}
    assert percents(term("missing: zero", **labs)) == [50, 50]


def test_a_student_with_two_submissions_waits(term):
    twice = [row("Jan", 4, "jan@u.pl", id="one"), row("Jan", 6, "jan@u.pl", id="two")]
    assert percents(term(a=twice)) == [None, None]
    assert percents(term("students:\n  one:\n    also: two", a=twice)) == [60]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_files_know_a_total_is_right_or_absent(term, seed):
    """Each lab lists everyone, many share a name, and each row may lack any other detail."""
    chance = random.Random(seed)
    scores = [[chance.randrange(11) for _ in "abc"] for _ in range(30)]
    names = [f"Name {chance.randrange(40)}" for _ in scores]
    labs = {
        lab: [
            row(
                names[n],
                own[k],
                f"{n}@u.pl" * chance.randrange(2),
                f"{n + 1}" * (k != seed % 4),
                id=f"{lab}{n}",
            )
            for n, own in enumerate(scores)
        ]
        for k, lab in enumerate("abc")
    }
    totals = [each for each in term("missing: zero", **labs).totals if each.percent is not None]
    assert len(totals) > 5
    for total in totals:
        own = scores[int(total.student_number) - 1]
        assert total.percent == float(round(Fraction(10 * sum(own), 3), 2))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("weights:\n  a: 1", "line 1: b has no weight"),
        ("weights:\n  a: 1\n  b: 1\n  c: 1", "line 4: c is not one of a, b: add its folder"),
        ("weights:\n  a: 0\n  b: 0", "all the weights are 0"),
        ("weights:\n  a: 50%\n  b: 0.5", "only some weights"),
        ("weights:\n  a: -1\n  b: 1", "line 2: a cannot be '-1'"),
        ("scale:\n  3.0: 50%", "no grade starts at 0%"),
        ("scale:\n  2: 0\n  3: 0.5", "line 3: .* with its sign"),
        ("scale:\n  2: 0\n  3: 50%\n  4: 50%", "line 4: 3 starts at the same"),
        ("scale:\n  2: 0\n  3: 50%\n  4: 7%", "out of order"),
        ("retakes:\n  a: a", "line 2: a cannot be 'a': write b"),
        ("missing: skip", "wait or zero"),
        ("students:\n  q:\n    excused: a", "line 2: q matches nobody"),
        ("students:\n  x:\n    excused: c", "write a or b"),
        ("wieghts:", "not known here"),
    ],
)
def test_a_slip_in_the_policy_is_named(term, tmp_path, policy, message):
    with pytest.raises(GraderError, match=message):
        term(policy, a=[row("x", 1)], b=[row("x", 1)])
    assert not (tmp_path / "term.csv").exists()


@pytest.mark.parametrize(
    "bad",
    [row("y", 11), row("y", ""), row("y", 1, outcome="excused"), row("y", 1, of=5), row("x", 2)],
)
def test_a_bad_row_is_named(term, bad):
    with pytest.raises(GraderError, match=r"grades\.csv, line 3"):
        term(a=[row("x", 1), bad])


def test_only_its_own_unedited_table_is_replaced(term, tmp_path):
    term(a=[row("x", 1)])
    assert percents(term(a=[row("x", 2)])) == [20]
    edited = (tmp_path / "term.csv").read_bytes() + b"my own row"
    write(tmp_path, {"term.csv": edited})
    with pytest.raises(GraderError, match="someone has edited"):
        term(a=[row("x", 3)])
    assert (tmp_path / "term.csv").read_bytes() == edited


@pytest.mark.parametrize(
    ("folders", "out", "message"),
    [
        (["lab1"], "lab2/grades.csv", "belongs to one lab"),
        (["lab1"], "1.csv", "did not write"),
        (["lab1"], "a.xlsx", "ends in .csv"),
        (["lab1", "lab1"], "a.csv", "given twice"),
        (["1"], "a.csv", "has no grades.csv"),
    ],
)
def test_wrong_paths_are_refused(graded, folders, out, message):
    with pytest.raises(GraderError, match=message):
        grader.term([graded / each for each in folders], graded / out)


def test_decisions_that_the_grades_lack_are_pointed_out(graded, tmp_path):
    assert "newer" not in grader.term([graded / "lab2"], tmp_path / "a.csv").notes[0]
    later = (graded / "lab2/grades.csv").stat().st_mtime + 5
    os.utime(graded / "lab2/adjustments.yaml", (later, later))
    assert "newer" in grader.term([graded / "lab2"], tmp_path / "a.csv").notes[0]
