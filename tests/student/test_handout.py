import base64
import shutil

import pytest
from helpers import LAB, ROOT, needs, write

from grader.authoring.handout import handout_body
from grader.errors import GraderError
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab


def body(folder, text):
    return handout_body(write(folder, {"handout.md": text}) / "handout.md")


@pytest.mark.parametrize("path", sorted(ROOT.glob("fixtures/*/*.md")), ids=lambda p: p.parent.name)
def test_every_formula_of_the_course_is_typeset(path):
    page = handout_body(path)
    assert "$" not in page
    assert ("<math" in page) == ("$" in path.read_text("utf-8"))


def test_the_handout_states_each_signature_and_share(fresh_kit):
    lab = LoadedLab(Course(ROOT).lab(LAB), hidden=False)
    text = (lab.folders.fixtures / "handout.md").read_text("utf-8")
    rows = (fresh_kit / "handout.html").read_text("utf-8").split("<tr>")
    for task in lab.declared.tasks:
        signature = f"{task.name}({', '.join(lab.interfaces['python'].parameters[task.name])})"
        assert f"`{signature}`" in text
        row = next(row for row in rows if f"<td><code>{signature}" in row)
        assert all(f"{share} for {group}" in row for group, share in task.groups.items())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
def test_any_usual_encoding(tmp_path, encoding):
    text = "# Zażółć gęślą jaźń\n\nBłąd średni $x^2$\n"
    assert body(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == body(tmp_path, text)


def test_images_are_embedded(tmp_path):
    write(tmp_path, {"my plot.png": b"pixels"})
    assert base64.b64encode(b"pixels").decode() in body(tmp_path, "![plot](<my plot.png>)")


@pytest.mark.parametrize(
    ("text", "named"),
    [(r"$\nosuch{x}$", "nosuch"), (r"$x^$", "formula"), ("![](seed.txt)", "image file")],
)
def test_what_cannot_be_shown_is_refused(tmp_path, text, named):
    with pytest.raises(GraderError, match=named):
        body(write(tmp_path, {"seed.txt": "1"}), text)


@needs("chromium")
def test_the_page_loads_nothing_and_fits_a_phone(fresh_kit):
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    address, requests = (fresh_kit / "handout.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        top, bottom = (page.locator("mfrac > *").nth(index).bounding_box() for index in (0, 1))
        assert top["y"] + top["height"] <= bottom["y"]
        assert "Zięba" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert requests == [address]
