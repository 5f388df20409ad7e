"""Tasks that are variables, and the data files that they are computed from."""

import struct
import zipfile

import pytest
from helpers import statuses, task
from solutions import notebook

import grader
from grader.hosting.bundle import write_bundle
from grader.reports.terminal import summary
from grader.results import to_json

PUBLIC, HIDDEN = "1.25\n2.5\n8.125\n", "3.0625\n4.5\n20.75\n1.0\n"
LOAD = 'import numpy as np\nx = np.loadtxt("data/x.txt")'
TOTAL, SHARES = "total = x.sum()", "shares = x / total"
REFERENCE = {"work.py": f"{LOAD}\n{TOTAL}\n{SHARES}\n", "data/x.txt": PUBLIC}
TASKS, GIVEN = 'Task("total"), Task("shares")', 'given=["data/x.txt"]'


@pytest.fixture(scope="module")
def lab(make_lab):
    return make_lab(REFERENCE, TASKS, options=GIVEN, fixtures={"hidden/data/x.txt": HIDDEN})


@pytest.fixture(scope="module")
def without_hidden_data(make_lab):
    return make_lab(REFERENCE, TASKS, options=GIVEN)


def marked(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


def test_a_script_and_a_notebook_pass(lab):
    assert lab.grade().score == 2
    assert lab.grade({"mine.ipynb": notebook(LOAD, "total = sum(x)", SHARES)}).score == 2


def test_a_typed_in_answer_passes_the_check_and_fails_with_hidden_data(lab):
    files = lab.edited(("x.sum()", "11.875"))
    assert grader.check(lab.submission(files), course=lab.folders.course).score == 2
    assert statuses(lab.grade(files)) == {"total": "wrong"}


def test_a_data_file_that_is_handed_in_is_not_used(lab):
    assert lab.grade(lab.solution | {"data/x.txt": "0\n"}).score == 2


@pytest.mark.parametrize(
    ("new", "status"), [("x.mean()", "wrong"), ("x.summ()", "error"), ("...", "missing")]
)
def test_a_failing_variable_gets_a_stand_in(lab, new, status):
    result = lab.grade_with("x.sum()", new)
    assert (statuses(result), result.score) == ({"total": status}, 1)
    assert task(result, "shares").regraded_with == ("total",)


def test_a_stand_in_does_not_mend_a_later_variable(lab):
    assert lab.grade(lab.edited(("x.sum()", "x.mean()"), ("x / total", "x * total"))).score == 0


@pytest.mark.parametrize("later", ["total = 0\nshares = None", "shares *= 2"])
def test_a_marked_cell_wins_over_later_use_of_its_name(lab, later):
    result = lab.grade({"w.ipynb": notebook(LOAD, marked(TOTAL), marked(SHARES), later)})
    assert result.score == 2


def test_a_wrong_marked_cell_wins_too(lab):
    result = lab.grade({"w.ipynb": notebook(LOAD, marked("total = 0.5"), TOTAL, SHARES)})
    assert statuses(result) == {"total": "wrong"}


def test_without_marks_the_last_value_counts(lab):
    assert lab.grade({"w.ipynb": notebook(LOAD, "total = 0", TOTAL, SHARES)}).score == 2


def test_a_kit_holds_the_public_data_only_and_checks_with_it(lab):
    folder, files = lab.kit()
    assert files["data/x.txt"] == PUBLIC.encode()
    assert not any(b"20.75" in content for content in files.values())
    assert not any(struct.pack("<d", 29.3125) in content for content in files.values())
    assert struct.pack("<d", 11.875) in files["fixtures/own/public.pkl"]
    assert grader.check(lab.submission(lab.solution), course=folder).score == 2
    wrong = lab.submission(lab.edited(("x / total", "x")))
    assert grader.check(wrong, course=folder).score == 1


def test_a_bundle_grades_with_both_versions_of_the_data(lab, tmp_path):
    write_bundle(lab.folders, tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        bundle.extractall(tmp_path)
    for files, score in ((lab.solution, 2), (lab.edited(("x.sum()", "11.875")), 1)):
        result = grader.grade(lab.submission(files), course=tmp_path / "course", unconfined=True)
        assert result.score == score


def test_an_answer_that_could_be_typed_in_is_in_no_kit(without_hidden_data):
    lab = without_hidden_data
    folder, files = lab.kit()
    for trace in (struct.pack("<d", 11.875), struct.pack(">d", 11.875), b"11.875"):
        assert not any(trace in content for content in files.values())
    wrong_form = lab.submission(lab.edited(("x / total", "x[1:]")))
    assert statuses(grader.check(wrong_form, course=folder)) == {"shares": "wrong"}


def test_a_check_of_the_form_alone_says_so(without_hidden_data):
    lab = without_hidden_data
    wrong = lab.submission(lab.edited(("x.sum()", "x.mean()")))
    checked = grader.check(wrong, course=lab.folders.course)
    assert task(checked, "total").status == "passed"
    assert "Only its type and shape were checked" in summary(checked)
    assert "Only its type and shape were checked" in grader.render_html(checked)
    assert task(lab.grade(), "total").note is None


def test_an_answer_that_could_be_typed_in_is_in_no_report(without_hidden_data):
    assert without_hidden_data.grade().score == 2
    shown = without_hidden_data.grade_with("x.sum()", "x.mean()")
    staff = without_hidden_data.grade_with("x.sum()", "x.mean()", staff=True)
    assert statuses(shown) == {"total": "wrong"}
    assert b"11.875" in to_json(staff)
    assert b"11.875" not in to_json(shown)
    assert "11.875" not in grader.render_html(staff)


def test_a_known_mistake_of_a_variable_is_named(example):
    result = example("notebook").grade_with(".mean()  # SOL", ".median()  # SOL")
    assert statuses(result) == {"mean_temperature": "wrong"}
    assert task(result, "mean_temperature").mistake == "median_taken"
