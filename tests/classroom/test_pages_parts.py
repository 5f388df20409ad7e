"""What the pages are made from: the class's figures, listings and compiled templates."""

import shutil
import subprocess
import sys

import pytest
from helpers import LAB, RIGHT, ROOT

from grader.classroom.pages import statistics
from grader.classroom.pages.code import MAX_NUMBERED_LINES, student_pages
from grader.classroom.pages.overview import write_class_page
from grader.classroom.rows import Row
from grader.intake.submission import Source, Submission
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.results import Result


def rows(scores, top=6.0):
    return [Row(str(n), "", "graded", score, top, 0) for n, score in enumerate(scores)]


def test_a_held_result_is_no_zero_in_the_distribution():
    found = statistics.distribution(rows([None, 0, 1, 5.99, 6]))
    assert (found.graded, found.median, found.mean) == (4, 3.495, pytest.approx(3.2475))
    assert [each.students for each in found.bins] == [1, 1, 0, 0, 0, 1, 1]
    assert statistics.distribution(rows([None])) is None


def test_a_score_on_an_edge_opens_its_bin():
    found = statistics.distribution(rows([n * 7 / 100 for n in range(11)], top=0.7))
    assert [each.students for each in found.bins] == [1] * 11


def test_a_grader_error_is_not_put_down_to_the_student():
    row = Row("a", "A", "grader_error", None, 6, 0, "the grader itself failed")
    decisions = statistics.decisions([row])
    assert (decisions.grader_errors, decisions.ungraded) == ([(row.reason, [row])], [])


def stored(out, id, source):
    result = Result(lab=LAB, submission=id, score=6, max_score=6)
    sketch = student_pages(out, id, id, result, Submission(id, {source.path: source}))
    return Row(id, id, "graded", 6, 6, 6, sketch=sketch)


def test_a_very_long_file_is_shown_whole(tmp_path):
    stored(tmp_path, "a", Source("a.py", "x = 1\n" * 3 * MAX_NUMBERED_LINES + "last < line\n"))
    page = (tmp_path / "students" / "a" / "code.html").read_text("utf-8")
    assert page.count("<li>") == MAX_NUMBERED_LINES
    assert page.count("x = 1") == 3 * MAX_NUMBERED_LINES
    assert "last &lt; line" in page


def test_lost_code_costs_only_its_excerpt(tmp_path):
    twins = [stored(tmp_path, id, Source("a.py", RIGHT)) for id in "ab"]
    (tmp_path / "students" / "a" / "code.json").write_text("{")
    write_class_page(tmp_path, LoadedLab(Course(ROOT).lab(LAB), hidden=False), twins)
    page = (tmp_path / "similar.html").read_text("utf-8")
    assert page.count("The stored code cannot be read") == 1
    assert "np.hstack" in page


def test_kept_templates_are_never_stale_and_never_needed(tmp_path):
    shutil.copytree(ROOT / "grader", tmp_path / "grader", ignore=shutil.ignore_patterns("__pyc*"))
    reports = tmp_path / "grader" / "reports"

    def rendered(text):
        (reports / "templates" / "trial.html").write_text(text)
        code = "from grader.reports.html import render; print(render('trial.html', x='<'), end='')"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True)

    assert rendered("{{ x }}") == "&lt;"  # with no folder to keep it in
    (reports / "__pycache__").mkdir()
    assert [rendered("a{{ x }}"), rendered("b{{ x }}")] == ["a&lt;", "b&lt;"]
    (kept,) = (reports / "__pycache__").iterdir()
    kept.write_bytes(kept.read_bytes()[:20])
    assert rendered("b{{ x }}") == "b&lt;"
