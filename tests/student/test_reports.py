"""What each kind of report shows of a fault."""

import json
import shutil

import pytest
from helpers import RIGHT, ROOT, changed, needs, run_grader, task, write
from msgspec.structs import replace
from solutions import MISSING_MEAN, SIX_FILES, starting_with

import grader
from grader.reports.feedback import feedback_for
from grader.reports.gradescope import results_json
from grader.reports.terminal import summary
from grader.results import redacted

LINE = "return np.hstack([x_train**k for k in range(M + 3)])  # <b>"
SLIP = changed(RIGHT, "return np.hstack([x_train**k for k in range(M + 1)])", LINE)
STATEMENT = "content.py, line 12: a small change on this line makes every public case pass."
LOGISTIC = "linear_logistic_regression"
DESCENT = (ROOT / "fixtures" / LOGISTIC / "right" / "descent.py").read_text("utf-8")


@pytest.fixture(scope="module")
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        yield browser.new_page(viewport={"width": 390, "height": 800})


def test_plain_reports_mark_the_line_and_keep_the_edit_for_staff(grade, tmp_path):
    record = grade(SLIP, staff=True)
    edit = task(record, "design_matrix").staff.edit.splitlines()[-1].strip()
    tested = run_grader("pytest", write(tmp_path, {"content.py": SLIP})).stdout
    uploaded = json.loads(results_json(record))["tests"][1]["output"]
    for text in summary(redacted(record)), tested, uploaded:
        assert STATEMENT in text and f"> 12 |     {LINE}" in text
        assert edit not in text
    assert edit in summary(record)


def test_a_repair_of_two_lines_is_not_said_to_be_of_one(grade):
    record = grade(SLIP)
    found = task(record, "design_matrix")
    location = replace(found.location, other_place="helpers.py, line 3")
    shown = summary(replace(record, tasks=(replace(found, location=location),)))
    assert "small changes on this line and in helpers.py, line 3 make" in " ".join(shown.split())


def test_a_missing_return_is_marked_where_the_function_ends(grade):
    result = grade(changed(RIGHT, "return np.hstack([x_train**k", "print([x_train + 7"))
    assert "line 12: the function ends on this line without a result" in summary(result)


@needs("chromium")
def test_the_page_marks_the_line_and_keeps_the_edit_for_staff(grade, page):
    record = grade(SLIP, staff=True)
    edit = task(record, "design_matrix").staff.edit.splitlines()[-1].strip()
    for is_staff in False, True:
        page.set_content(grader.render_html(record, staff=is_staff))
        assert [text.strip() for text in page.locator("mark").all_inner_texts()] == [LINE]
        assert (edit in page.inner_text("body")) == is_staff


@needs("chromium")
def test_nothing_is_cut_off_on_a_phone(grade, page):
    code = starting_with("model_selection", "print('wide' * 99)\nM_values = M_values[:2]", SLIP)
    page.set_content(grader.render_html(grade(changed(code, "M + 3", "M + 1"))))
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.locator("#model_selection svg[role=img]").count() == 2
    assert page.locator("#model_selection .output").is_visible()
    wide = """[...document.querySelectorAll('html, pre, table, figure')]
        .filter(each => each.scrollWidth > each.clientWidth + 1).length"""
    assert page.evaluate(wide) == 0


def test_a_kit_says_how_many_points_wait(kit):
    name = "mean_squared_error.py"
    write(kit, SIX_FILES | {name: "def mean_squared_error(x, y, w):\n    return 0.0"})
    result = grader.check(kit)
    assert result.score == 1
    for text in summary(result), grader.render_html(result):
        assert text.count("4 more points wait on this fix.") == 1


def test_a_stop_test_without_abs_fails_a_public_case(tmp_path):
    code = """
def fit_logistic(X, y):
    theta = np.zeros(X.shape[1])
    while ({sign}logistic_cost(theta, X, y)[1]).max() > 1e-6:
        theta -= logistic_cost(theta, X, y)[1]
    return theta
"""
    for sign in "+-":
        result = grader.check(write(tmp_path, {"a.py": DESCENT + code.format(sign=sign)}))
        assert task(result, "fit_logistic").status == "wrong"


def test_a_figure_shows_a_case_that_fails(grade):
    (right,) = grade(RIGHT).plots
    code = starting_with(
        "model_selection", "M_values = sorted(M_values)[: 2 if len(M_values) < 8 else 99]"
    )
    (plot,) = grade(code).plots
    assert (right.failing_group, right.difference) == (None, ())
    assert plot.failing_group and plot.expected != right.expected and plot.yours != plot.expected
    assert (len(plot.difference), plot.x_label, plot.y_label) == (1, "x", "y")


def test_a_task_that_passes_by_a_stand_in_has_no_figure(grade):
    result = grade(changed(MISSING_MEAN, "x_train**k", "x_train**j"))
    assert (task(result, "model_selection").status, result.plots) == ("passed", ())


def test_a_diverged_descent_is_seen_in_the_difference(tmp_path):
    uphill = changed(DESCENT, "theta -= step", "theta += step")
    feedback = feedback_for(grader.check(write(tmp_path, {"a.py": uphill})))
    (figure,) = task(feedback, "gradient_descent").figures
    assert "Your result lies outside the picture." in figure.remarks
    low, high = figure.plot.difference_range
    heights = [float(pair.split(",")[1]) for pair in figure.panels[1].marks[0].data.split()]
    assert low < min(heights) < max(heights) < high < 2 * max(heights)
