import base64
import re
import shutil

import pytest
from helpers import LAB, ROOT, needs, run_grader, write

from grader.authoring.handout import handout_body
from grader.authoring.kit import write_kit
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


@needs("chromium")
def test_no_formula_of_the_course_is_cut_off_on_a_phone(tmp_path):
    from playwright.sync_api import sync_playwright

    cut_off = """[...document.querySelectorAll("math")].filter(formula => {
        const own = formula.getBoundingClientRect();
        const room = formula.closest(".block, p, li, td").getBoundingClientRect();
        return own.left < room.left - 1 || own.right > Math.min(room.right, 390) + 1;
    }).map(formula => formula.textContent)"""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 390, "height": 700})
        for lab in Course(ROOT).labs():
            write_kit(lab, tmp_path / lab.name)
            page.goto((tmp_path / lab.name / "handout.html").as_uri())
            assert page.locator(".block").count() > 4
            assert page.evaluate(cut_off) == []


def test_tasks_points_and_defaults_come_from_the_lab(tmp_path):
    lab = "from grader.lab import Lab, Task\nlab = Lab('Sums', [Task('first')])\n"
    code = "def first(x):\n    return x\n\ndef second(x: float, by: float = 2.5, *, how='a|b'):\n"
    cases = "from grader.lab import Case\ndef first(rng):\n    yield Case(rng.normal())\n"
    files = {"reference/a/sums.py": f"{code}    return x * by\n", "fixtures/a/handout.md": "Hi."}
    for number, more in enumerate(["", ", Task('second', 2)"]):
        files["fixtures/a/lab.py"] = lab.replace(")]", f"){more}]")
        files["fixtures/a/cases.py"] = cases + cases.replace("first", "second") * number
        assert run_grader("build", cwd=write(tmp_path, files)).returncode == 0
        page = write_kit(Course(tmp_path).lab("a"), tmp_path / str(number))["handout.html"].decode()
        assert f"<td>In all</td>\n<td>{1 + 2 * number}</td>" in page
    assert "<code>second(x, by=2.5, *, how='a|b')</code>" in page


@pytest.mark.parametrize("folder", ["fixtures", "student_template"])
def test_no_text_of_the_course_counts_its_tasks(folder):
    texts = [p for p in (ROOT / folder).rglob("*") if p.name in ("handout.md", "main.py", "main.m")]
    count = re.compile(r"\b(six|eight|ten|\d+) (short )?(functions|tasks)\b")
    assert texts
    assert [path for path in texts if count.search(path.read_text("utf-8"))] == []
