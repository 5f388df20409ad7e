"""What the pages are made from: the class's figures, listings and compiled templates."""

import pytest
from helpers import write

from grader.classroom.pages import overview
from grader.classroom.pages.students import MAX_NUMBERED_LINES
from grader.classroom.rows import Row


def rows(scores, top=6.0):
    return [Row(str(n), "", "graded", score, top, 0) for n, score in enumerate(scores)]


def test_a_held_result_is_no_zero_in_the_distribution():
    found = overview.distribution(rows([None, 0, 1, 5.99, 6]))
    assert (found.graded, found.median, found.mean) == (4, 3.495, pytest.approx(3.2475))
    assert [each.students for each in found.bins] == [1, 1, 0, 0, 0, 1, 1]
    assert overview.distribution(rows([None])) is None


def test_a_score_on_an_edge_opens_its_bin():
    found = overview.distribution(rows([n * 7 / 100 for n in range(11)], top=0.7))
    assert [each.students for each in found.bins] == [1] * 11


def test_a_very_long_file_is_shown_whole(tmp_path, batch):
    write(tmp_path, {"class/a/a.py": "x = 1\n" * 3 * MAX_NUMBERED_LINES + "last < line\n"})
    batch()
    page = (tmp_path / "out/students/a/code.html").read_text("utf-8")
    assert page.count("<li>") == MAX_NUMBERED_LINES
    assert page.count("x = 1") == 3 * MAX_NUMBERED_LINES
    assert "last &lt; line" in page
