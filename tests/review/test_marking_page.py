"""What a marker sees and can do, in a real browser."""

import pytest
from classes import DOUBLES, SCALING, column, rows
from helpers import RIGHT, needs, run_grader, write
from reviews import (
    QUESTIONS,
    Server,
    answers,
    click,
    drawn,
    eventually,
    grade,
    notebook_with,
    press,
    word_file,
)

from grader.classroom.review.state import key_of

pytestmark = needs("chromium")

RUN = "document.title='run'"
MARKUP = (
    f'<script>{RUN}</script><img src=x onerror="{RUN}"><iframe srcdoc="x"></iframe>'
    f'<form id=mark><button data-key=t>x</button></form><a href="javascript:{RUN}">link</a>'
    "<style>nav { display: none }</style><img src=../../status>"
)
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>{RUN}</script></svg>'
IN_FORMULAS = rf"$\text{{{MARKUP}}}$ $\href{{javascript:{RUN}}}{{x}}$ [a](javascript:{RUN})"
WORK = {
    "typed": {
        "answers.md": answers(q1=r"$\frac12$, \(x^2\), $\frac{1$, a<b and c>d ![](figures/A.png)"),
        "figures/a.png": drawn("png"),
    },
    "files": {
        "report.pdf": drawn("pdf"),
        "report.docx": word_file("Typed in Word."),
        "cut.pdf": drawn("pdf")[:200],
        "notes.odt": b"PK",
    },
    "notebook": {
        "notes.ipynb": notebook_with(
            "1", [QUESTIONS[0].blank_answer(), "In a cell."], [{"text": ["It printed\n"]}]
        )
    },
    "markup": {
        "answers.md": answers(q1=f"{MARKUP}\n\n{IN_FORMULAS}"),
        "onlinetext.html": MARKUP,
        "a.svg": SVG,
        "b.png": MARKUP,
        "a'\"><img src=x>.docx": word_file(MARKUP.replace("<", "&lt;")),
        "notes.ipynb": notebook_with(
            MARKUP, [MARKUP], [{"data": {"text/html": MARKUP}}, {"data": {"image/svg+xml": SVG}}]
        ),
    },
    "blank": {"answers.md": answers()},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    for id, files in WORK.items():
        write(folder / "class" / id, {"a.py": RIGHT, **files})
    grade(folder)
    with Server(folder / "out") as started:
        started.out = folder / "out"
        yield started


def open_answer(page, server, id, question=1, marker="Ala"):
    page.goto(f"{server.root}{marker}/questions/{question}?student={key_of(id)}")
    page.wait_for_selector("details[open] :text('Loading…')", state="detached")
    return page.locator("#answer")


def loaded_pictures(place):
    decoded = "all => Promise.all(all.map((each) => each.decode().then(() => 1, () => 0)))"
    return sum(place.locator("img").evaluate_all(decoded))


def test_an_answer_is_typeset_beside_the_model_answer_and_the_code(page, server):
    answer = open_answer(page, server, "typed").locator(".answer")
    assert (answer.locator("mfrac").count(), answer.locator("msup").count()) == (1, 1)
    assert r"\frac{1, a<b and c>d" in answer.text_content()
    assert loaded_pictures(answer) == 1
    assert "normal equations" in page.text_content("#model")
    assert "def design_matrix" in page.text_content("ol.code")
    assert answer.bounding_box()["x"] < page.locator("#model").bounding_box()["x"]


def test_files_and_notebook_outputs_show_in_place(page, server):
    shown = open_answer(page, server, "files")
    assert loaded_pictures(shown.locator("details", has_text="report.pdf")) == 1
    for text in ("Typed in Word.", "it is damaged", "cannot be shown here"):
        assert text in shown.text_content()
    shown = open_answer(page, server, "notebook")
    assert shown.locator(".answer").text_content().strip() == "In a cell."
    assert (loaded_pictures(shown), "It printed" in shown.text_content()) == (1, True)


def test_nothing_of_a_students_runs_or_acts(page, server):
    asked = []
    page.on("request", lambda request: asked.append(request.resource_type))
    shown = open_answer(page, server, "markup")
    assert "<script>" in shown.locator(".answer").text_content()
    active = "script, iframe, form, button, style, [onerror], [data-key], [href^=javascript], [id]"
    assert shown.locator(".text").locator(active).count() == 0
    assert shown.locator(".text img[src*=status]").count() == 0
    assert (page.title().endswith("question 1"), asked.count("script")) == (True, 1)
    for link in shown.locator("summary a").all():
        headers = page.request.get(
            server.root.rsplit("/", 2)[0] + link.get_attribute("href")
        ).headers
        assert headers["content-disposition"].startswith("attachment")
        assert headers["content-security-policy"].startswith("sandbox")
    # Were something to get past the cleaning, the page's policy would still stop it.
    page.evaluate(
        "markup => document.body.insertAdjacentHTML('beforeend', markup)", MARKUP[:80] + ">"
    )
    assert page.title() != "run"


def test_names_can_be_hidden_and_stay_hidden(page, server):
    open_answer(page, server, "notebook", 2)
    press(page, "n")
    for _ in WORK:
        assert page.text_content("#student").startswith("Student ")
        assert not any(name in page.inner_text("#view") for name in ("notes.", "report.", "a.py"))
        press(page, "ArrowRight")


def test_parts_of_the_class_cover_it_once(page, server):
    for marker, share in (("One", "1-2"), ("Two", "2-2")):
        page.goto(f"{server.root}{marker}/questions/3?share={share}")
        while page.is_visible("#mark"):
            press(page, "t")
    ids = [row["id"] for name in ("One", "Two") for row in rows(server.out / f"marks/{name}.csv")]
    assert sorted(ids) == sorted(WORK)


def test_a_comment_a_correction_and_a_removal_from_the_keyboard(page, server):
    def saved():
        return [(row["points"], row["comment"]) for row in rows(server.out / "marks/Bo.csv")]

    open_answer(page, server, "typed", 4, "Bo")
    page.keyboard.type("cWrite more.\n")
    press(page, "e")
    assert saved() == [("0.5", "Write more.")]
    press(page, "b")
    press(page, ".", "7", "Enter")
    assert saved() == [(".7", "Write more.")]
    press(page, "b")
    page.keyboard.type("5\n")
    assert "Not saved: points cannot be '5'" in page.wait_for_selector("#problem").text_content()
    page.reload()
    click(page, "Remove my mark")
    assert saved() == []


def test_only_answers_that_are_surely_blank_get_0_together(page, server):
    page.goto(f"{server.root}Cy/questions")
    click(page, "Give 0 to 2 blank", "#question-5")
    assert {row["id"] for row in rows(server.out / "marks/Cy.csv")} == {"blank", "notebook"}


def test_one_decision_settles_everyone_with_its_cause(page, tmp_path):
    write(tmp_path / "class", {"a.zip": "cut short", "b/a.py": "x = 1", "c/a.py": "y = 1"})
    write(tmp_path / "class", {"d/a.py": RIGHT})
    assert grade(tmp_path).count_waiting() == 3
    with Server(tmp_path / "out") as server:
        page.goto(f"{server.root}Ala/students/b/code.html")
        click(page, "The same for all 2")
        page.goto(f"{server.root}Ala/decisions")
        assert page.locator("#waiting a").all_text_contents() == ["a.zip"]
        click(page, "Undo")
        assert page.text_content("h1") == "2 need a decision"


def test_a_canvas_class_in_a_lab_without_questions_can_be_settled(page, tmp_path):
    sheet = "Student,ID,Lab (7)\nPoints Possible,,10\nAla,5501,\nJan,5502,EX\n"
    decided = "id,question,points,decision,value\n,,,review_max,"
    files = {"ala_LATE_5501_880011_a.py": DOUBLES, "jan_5502_880012_a.py": DOUBLES}
    write(tmp_path / "class", files | {"ala_LATE_5501_880013_why.txt": "Because."})
    write(tmp_path, {"book.csv": sheet, "out/marks/a.csv": f"{decided}4"})
    write(tmp_path, {"out/marks/b.csv": f"{decided}3"})
    grade(tmp_path, course=SCALING, lab=None, gradebook=tmp_path / "book.csv")
    with Server(tmp_path / "out") as server:
        page.goto(f"{server.root}Cy/students/ala_5501/code.html")
        page.wait_for_selector(".file :text('Because.')")
        click(page, "As a decided")
        page.click("#waiting a:text-is('Ala')")
        for label in ("Count it as on time", "Leave it so"):
            click(page, label)
            page.fill(".pending [data-setting=review] [name=value]", "3")
            click(page, "Set", ".pending")
            if page.is_visible("#following"):
                press(page, "ArrowRight")
        page.click("nav >> text=Questions")
        assert "declares no written questions" in page.text_content("#view")
        page.click("nav >> text=Class")
        assert page.text_content("h2") == "Nothing needs a decision"
        assert server.stop() == (0, "")
    assert column(tmp_path / "out/book.csv", "Lab (7)") == ["10", "8", "EX"]


def test_work_that_the_download_lacks_can_take_a_partners_grade(page, folder):
    sheet = (folder / "sheet.csv").read_text("utf-8").replace("No submission", "Submitted")
    write(folder, {"sheet.csv": sheet})
    grade(folder, gradebook=folder / "sheet.csv")
    with Server(folder / "out") as server:
        page.goto(f"{server.root}Ala/students/Ola Duda_4/code.html")
        page.select_option(".pending select", "Jan Łoś_2")
        click(page, "Set", ".pending form:has(select)")
        assert "Named Ola Duda as a partner" in page.text_content(".made")
        eventually(lambda: column(folder / "out/sheet.csv", "Grade")[3] == "8.33")
        click(page, "Undo")
        eventually(lambda: column(folder / "out/sheet.csv", "Grade")[3] == "")


def test_the_demo_has_answers_and_says_how_to_open_them(page, tmp_path):
    command = run_grader("demo", cwd=tmp_path).stdout.splitlines()[-1].split()
    assert command[:2] == ["grader", "review"]
    with Server(tmp_path / command[2], "--marker", "Ala") as server:
        page.goto(server.link)
        page.click("nav >> text=Questions")
        page.click("text=Mark 1")
        while not page.is_visible(".answer math"):
            press(page, "q")
        assert page.text_content("h1") == "Question 1"
