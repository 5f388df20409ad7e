"""The pages of a really graded class, in a real browser."""

import re
import shutil
import sys
import time

import pytest
from helpers import LAB, RIGHT, ROOT, changed, needs, write
from playwright.sync_api import sync_playwright

from grader import batch
from grader.classroom.adjustments.applying import AWAITS_REVIEW
from grader.classroom.decisions import PendingDecision, Topic
from grader.classroom.folder import OutputFolder
from grader.classroom.intake import facts_of
from grader.classroom.pages.overview import write_class_pages
from grader.classroom.rows import Row, TaskRow
from grader.classroom.summary import Summary
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab

pytestmark = needs("chromium")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "</li></pre></title><script>document.title='run'</script><img class=planted src=x>&amp;"
# No slashes, so that it can name a file.
NAME = "a'\"><img class=planted src=x> &amp; #1%20"
MARKED_UP = f"""\
{RIGHT}

def design_matrix(x_train, M):  # {MARKUP}
    print("printed {MARKUP}")
    raise ValueError("raised {MARKUP}" + {"x" * 300!r})
"""
NO_MEAN = changed(RIGHT, " / x.shape[0]", "")
SHIFTED = changed(RIGHT, "x_train**k", "(x_train + 1) ** k")
HIDDEN_ONLY = """
def mean_squared_error(x, y, w, right=mean_squared_error):
    if float(np.ravel(x)[0]) not in {public!r}:
        raise ValueError("seen on a hidden case")
    return right(x, y, w)
"""


@pytest.fixture(scope="module")
def lab():
    return LoadedLab(Course(ROOT).lab(LAB), hidden=False)


@pytest.fixture(scope="module")
def out(tmp_path_factory, lab):
    public = [float(case.arguments[0].flat[0]) for case in lab.tasks[0].public.cases]
    modules = {
        "right": RIGHT,
        "mean1": NO_MEAN,
        "mean2": NO_MEAN,
        "shifted1": SHIFTED,
        "shifted2": changed(SHIFTED, "(x_train + 1)", "(1.0 + x_train)"),
        "old": changed(RIGHT, "np.inf)", "np.float('inf'))"),
        "renamed": changed(RIGHT, "(x, y, w):", "(x, t, w):\n    y = t"),
        "endless": RIGHT + "\ndef model_selection(x_train, y_train, x_val, y_val, M_values):\n"
        "    while True: pass\n",
        "hidden": RIGHT + HIDDEN_ONLY.format(public=public),
    }
    files = {f"{id}/content.py": code for id, code in modules.items()}
    files |= {f"{id}/{NAME}.py": MARKED_UP for id in ("markup", NAME)}
    files["broken.zip"] = b"PK\x03\x04 cut short"
    out = tmp_path_factory.mktemp("out")
    download = write(tmp_path_factory.mktemp("class"), files)
    batch(download, out, lab=LAB, course=ROOT, unconfined=sys.platform != "linux")
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test if one logs an error or asks for anything but a page."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(10_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))

    def open_page(path):
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def names(page, selector="#students td:first-child"):
    return page.locator(f"{selector} a[href^=feedback]").all_text_contents()


def test_every_page_is_inert_and_fits_a_phone(out, visit):
    pages = sorted(out.rglob("*.html"))
    assert len(pages) == 2 + 2 * 12
    visit(pages[0]).set_viewport_size({"width": 375, "height": 700})
    for path in pages:
        found = visit(path).evaluate(
            """() => {
                for (const each of document.querySelectorAll("details")) each.open = true;
                const wide = [document.documentElement, ...document.querySelectorAll(".scroll")];
                return [document.querySelectorAll(".planted").length, document.scripts.length,
                        wide.some((each) => each.scrollWidth > each.clientWidth)];
            }"""
        )
        assert found == [0, path.name == "index.html", False], path


def test_markup_is_shown_as_it_was_written(out, visit):
    report = visit(out / "feedback" / "markup.html").text_content("main")
    assert f"printed {MARKUP}" in report
    assert f"raised {MARKUP}" in report
    assert f"{NAME}.py, line" in report
    code = visit(out / "students" / "markup" / "code.html")
    assert code.locator("li").all_text_contents() == MARKED_UP.splitlines()
    assert code.text_content("h2:has(+ ol)") == f"{NAME}.py"
    assert f"# {MARKUP}" in visit(out / "similar.html").text_content("body")


def test_links_survive_an_odd_name(out, visit):
    page = visit(out / "index.html")
    page.fill("#search", "planted")
    assert names(page) == [NAME]
    page.click("#students a:text-is('code')")
    assert page.text_content("h1") == NAME
    page.click("a:text-is('Report')")
    assert f"printed {MARKUP}" in page.text_content("main")


def test_the_policy_refuses_any_other_script(out, browser, tmp_path):
    text = (out / "index.html").read_text("utf-8")
    write(tmp_path, {"a.html": changed(text, "</body>", "<script>document.title='run'</script>")})
    with browser.new_page() as page:
        page.goto((tmp_path / "a.html").as_uri())
        assert page.title() != "run"
        assert page.is_visible("#search")


def test_decisions_come_first(out, visit):
    page = visit(out / "index.html")
    assert page.text_content("h2") == "4 need a decision"
    kinds = ("versions", "files", "zero_rule", "timeout")
    assert [names(page, f"#{kind}") for kind in kinds] == [
        ["old"], ["broken.zip"], ["renamed"], ["endless"],
    ]  # fmt: skip
    assert "--python" in page.text_content("#versions")


def test_mistakes_have_their_hint_and_their_authors(out, visit, lab):
    page = visit(out / "index.html")
    assert names(page, "#mistakes") == ["mean1", "mean2", "old"]
    assert lab.tasks[0].hints["missing_mean"] in page.text_content("#mistakes")
    assert names(page, "#unexplained") == ["shifted1", "shifted2"]
    assert "10 graded" in page.text_content("#scores")
    assert page.locator(".rate b").all_text_contents()[:2] == ["72%", "63%"]


def test_hidden_failures_are_on_the_code_page_alone(out, visit):
    assert "ValueError: seen on a hidden case" in visit(
        out / "students" / "hidden" / "code.html"
    ).text_content(".callout")
    assert "seen on a hidden" not in (out / "feedback" / "hidden.html").read_text("utf-8")


def test_each_lost_group_has_a_whole_failing_case(tmp_path, lab, batch, visit):
    public = [float(case.arguments[0].flat[0]) for case in lab.tasks[0].public.cases]
    two_faults = HIDDEN_ONLY.format(public=public).replace(
        "return right(x, y, w)", "return right(x, y, w) + (len(x) == 1)"
    )
    write(tmp_path, {"class/ala/a.py": RIGHT + two_faults})
    batch()
    page = visit(tmp_path / "out/students/ala/code.html")
    cases = page.locator(".lost").all_text_contents()
    assert [re.search("“(.*)” on a (\\w+)", each).groups() for each in cases] == [
        ("typical data", "hidden"),
        ("one point or one weight", "public"),
        ("small and large values", "hidden"),
    ]
    assert all("w = np.array(" in each for each in cases)
    assert "ValueError: seen" in cases[0]
    assert "ValueError: seen" not in (tmp_path / "out/feedback/ala.html").read_text("utf-8")


def test_similar_pairs_come_with_a_warning_and_their_rare_mistakes(out, visit):
    page = visit(out / "similar.html")
    assert "weak evidence" in page.text_content(".callout")
    section = page.locator("section", has_text="mean1 and mean2")
    assert "missing_mean" in section.text_content()
    section.scroll_into_view_if_needed()
    left, right = (each.bounding_box() for each in section.locator(".pair > div").all()[:2])
    assert left["y"] == right["y"]


def test_a_printed_report_is_light_and_unfolded(out, visit):
    page = visit(out / "feedback" / "endless.html")
    page.emulate_media(color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    height = "document.querySelector('details:not([open])').offsetHeight"
    dark, folded = page.evaluate(background), page.evaluate(height)
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)" != dark
    assert page.evaluate(height) > folded


def write_class_page(out, lab, rows, **lists):
    summary = Summary(out=OutputFolder(out), rows=rows, **lists)
    write_class_pages(summary, lab, facts_of(lab), code_of=None)


def student(id, name, score, **more):
    return Row(id, name, "needs_review" if score is None else "graded", score, 6, 0, **more)


def test_the_table_sorts_and_searches(tmp_path, lab, visit):
    wrong = TaskRow("design_matrix", "wrong", 0, 1, "descending_powers")
    rows = [
        student("1", "Żaneta Łoś", 0.5, tasks=(wrong,) * 6),
        student("2", "Held", None, decisions=(PendingDecision(Topic.REVIEW, AWAITS_REVIEW),)),
        student("3", "Jan", 10),
        student("x4", "Jan", 2),
    ]
    write_class_page(tmp_path, lab, rows)
    page = visit(tmp_path / "index.html")
    assert names(page, "#review") == ["Held"]
    page.click("th button:text-is('Score')")
    assert names(page) == ["Żaneta Łoś", "Jan (x4)", "Jan (3)", "Held"]
    page.click("th button:text-is('Score')")
    assert names(page) == ["Jan (3)", "Jan (x4)", "Żaneta Łoś", "Held"]
    for words in ("los zaneta", "descending", "descending_powers"):
        page.fill("#search", words)
        assert names(page) == ["Żaneta Łoś"]


def test_the_table_is_alphabetical_and_finds_addresses_also_after_back(tmp_path, lab, visit):
    rows = [student(name, name, 1) for name in ("Lis", "Mak", "Zych", "ala", "Łoś")]
    rows.append(student("6", "Żak", 1, aliases=("zak@example.org",), adjustments=("2 days late",)))
    write_class_page(tmp_path, lab, rows)
    page = visit(tmp_path / "index.html")
    assert names(page) == ["ala", "Lis", "Łoś", "Mak", "Żak", "Zych"]
    for words in ("late", "zak@example"):
        page.fill("#search", words)
        assert names(page) == ["Żak"]
    page.click("text=Similar submissions")
    page.go_back()
    page.wait_for_selector("#count:text('1 of 6')")
    assert names(page) == ["Żak"]


def test_markup_in_every_field_stays_text(tmp_path, lab, visit):
    named = TaskRow("design_matrix", "error", 0, 1, MARKUP, hint=MARKUP)
    unnamed = TaskRow("least_squares", "wrong", 0, 1, fingerprint="f", problem=MARKUP)
    fields = {"decisions": tuple(PendingDecision(topic, MARKUP) for topic in Topic)}
    rows = [student(id, MARKUP, None, tasks=(named, unnamed), **fields) for id in (NAME, "b")]
    write_class_page(tmp_path, lab, rows, absent=[MARKUP], changes=[MARKUP], kept=[MARKUP])
    page = visit(tmp_path / "index.html")
    assert page.locator(".planted").count() == 0
    for part in (*Topic, "kept", "absent", "changes", "mistakes", "students"):
        assert MARKUP in page.text_content(f"#{part}")


def test_an_empty_class_has_a_page(tmp_path, lab, visit):
    write_class_page(tmp_path, lab, [])
    assert visit(tmp_path / "index.html").text_content("h2") == "Nothing needs a decision"


def test_2000_students_open_quickly_and_can_all_be_found(tmp_path, lab, visit):
    tasks = tuple(TaskRow(task.name, "wrong", 0, 1, "off") for task in lab.tasks)
    rows = [student(f"s{n}", f"Student {n:04}", n % 7, tasks=tasks) for n in range(2000)]
    write_class_page(tmp_path, lab, rows)
    start = time.monotonic()
    page = visit(tmp_path / "index.html")
    page.fill("#search", "1999")
    assert names(page) == ["Student 1999"]
    assert time.monotonic() - start < 5
    page.fill("#search", "")
    assert len(names(page)) == 200
    page.click("#more")
    assert len(names(page)) == 2000


def test_the_table_is_there_without_scripts(out, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((out / "index.html").as_uri())
        assert page.locator("#students tbody tr:visible").count() == 12
