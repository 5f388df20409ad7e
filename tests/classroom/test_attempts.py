"""`attempts: best`: a retake never lowers a grade, and never escapes its own lateness."""

import shutil

import pytest
from classes import DOUBLES, SCALING, SQUARES, grades, run_batch
from helpers import changed, write

import grader

LATE = "late:\n  deadline: 2026-10-05\n  time_zone: UTC\n  penalty: 30%\n"
BEST = f"attempts: best\n{LATE}"
WORK = "class/Ala_1_assignsubmission_file/a.py"
HEAD = "Identifier,Full name,Grade,Maximum Grade,Last modified (submission)\n"


@pytest.fixture
def hand_in(tmp_path):
    """Grades Ala's work as handed in on a day of October, and returns her grade."""

    def run(code, day, adjustments=BEST, course=SCALING, **options):
        sheet = f'{HEAD}Participant 1,Ala,,10,"{day} October 2026, 12:00"\n'
        write(tmp_path, {WORK: code, "book.csv": sheet, "out/adjustments.yaml": adjustments})
        out, book = tmp_path / "out", tmp_path / "book.csv"
        run.results = grader.batch(
            tmp_path / "class", out, course=course, gradebook=book, **options
        )
        return grades(out)["Ala_1"]

    return run


def test_the_earlier_attempt_stays_in_every_file(hand_in, tmp_path):
    assert hand_in(DOUBLES, 5) == hand_in(SQUARES, 6) == hand_in(DOUBLES + "#", 7) == "1/1"
    texts = {
        "feedback/Ala_1.html": "The latest one would get 0.4 / 1, after lateness.",
        "book.csv": "Ala,10,",
    }
    for name, text in texts.items():
        assert text in (tmp_path / "out" / name).read_text("utf-8")
    report = tmp_path / "out/feedback/Ala_1.html"
    written = report.stat().st_mtime_ns
    assert hand_in(DOUBLES + "#", 7) == "1/1"
    assert report.stat().st_mtime_ns == written


def test_a_better_retake_counts_with_its_own_lateness(hand_in):
    assert [hand_in(SQUARES, 5), hand_in(DOUBLES, 6), hand_in(DOUBLES, 7)] == [
        "0/1",
        *["0.7/1"] * 2,
    ]
    assert hand_in(DOUBLES, 7, BEST + "students:\n  Ala:\n    extension: 1 day") == "1/1"


def test_the_policy_can_be_chosen_afterwards_and_taken_back(hand_in):
    assert [hand_in(DOUBLES, 5, LATE), hand_in(SQUARES, 6, LATE)] == ["1/1", "0/1"]
    assert [hand_in(SQUARES, 6), hand_in(SQUARES, 6, LATE)] == ["1/1", "0/1"]


def test_an_outdated_worksheet_does_not_make_a_retake_punctual(hand_in):
    assert [hand_in(SQUARES, 5), hand_in(DOUBLES, 5), hand_in(DOUBLES, 6)][2] == "0.7/1"


def test_points_and_late_days_set_by_hand_belong_to_their_attempt(hand_in):
    ala = BEST + "students:\n  Ala:\n    "
    assert hand_in(SQUARES, 5, ala + "code: 0.5") == "0.5/1"
    assert hand_in(SQUARES + "#", 5, ala + "code: 1\n    late_days: 1") == "0.7/1"
    assert hand_in(SQUARES + "#", 5, ala + "code: 1\n    late_days: 3") == "0.5/1"
    assert hand_in(SQUARES + "#", 5, ala + "score: 0.1") == "0.1/1"


def test_held_attempts_are_never_passed_over_in_silence(hand_in):
    held = "import absent_library\ndef double(x):\n    return absent_library.twice(x)\n"
    assert [hand_in(DOUBLES, 6), hand_in(held, 7), hand_in(SQUARES, 8)] == ["0.7/1", "/1", "0.7/1"]
    assert "An earlier attempt of Ala_1 has no grade" in "".join(hand_in.results.summary.lines())


def test_earlier_attempts_are_graded_again_when_the_lab_changes(hand_in, tmp_path):
    course = shutil.copytree(SCALING, tmp_path / "course")
    assert hand_in(DOUBLES, 5, course=course) == hand_in(SQUARES, 6, course=course) == "1/1"
    (lab,) = course.glob("fixtures/*/lab.py")
    lab.write_text(changed(lab.read_text(), 'Task("double"', 'Task("double", points=3'))
    assert hand_in(SQUARES, 6, course=course) == "3/3"


def test_time_limits_hold_after_earlier_attempts_were_graded_again(hand_in, tmp_path):
    course = shutil.copytree(SCALING, tmp_path / "course")
    hand_in(DOUBLES, 5, course=course), hand_in(SQUARES, 6, course=course)
    (lab,) = course.glob("fixtures/*/lab.py")
    lab.write_text(changed(lab.read_text(), 'Task("double"', 'Task("double", seconds=0.2'))
    endless = "def double(x):\n    while True:\n        pass\n"
    write(tmp_path / "class", {f"s{number}/scaling.py": endless for number in range(6)})
    hand_in(SQUARES, 6, course=course, jobs=2)
    assert [result.tasks[0].status for result in hand_in.results[1:]] == ["timeout"] * 6


def test_fresh_keeps_the_attempts_unless_it_replaces_the_work(hand_in):
    assert hand_in(DOUBLES, 5) == hand_in(SQUARES, 6) == hand_in(SQUARES, 6, fresh=True) == "1/1"
    assert hand_in(SQUARES + "#", 6, fresh=True) == "0/1"


def test_a_download_that_lacks_the_work_does_not_lose_it(tmp_path):
    sheet = "Identifier,Full name,Status,Grade,Maximum Grade\n1,Ala,Submitted,,10\n2,Jan,,,10\n"
    other = "class/Jan_2_assignsubmission_file/a.py"
    write(tmp_path, {WORK: DOUBLES, other: DOUBLES, "book.csv": sheet})
    write(tmp_path, {"out/adjustments.yaml": "attempts: best"})
    run_batch(tmp_path, "--gradebook", "book.csv")
    shutil.rmtree((tmp_path / WORK).parent)
    assert "the download lacks it" in run_batch(tmp_path)
    run_batch(write(tmp_path, {WORK: SQUARES}))
    assert grades(tmp_path / "out")["Ala_1"] == "1/1"
