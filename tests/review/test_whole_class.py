"""Two markers settle a Moodle class of 150 in the browser, with no text editor."""

import json
import re
import zipfile
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from classes import rows
from helpers import RIGHT, changed, needs, write
from reviews import Server, answers, chromium, click, eventually, grade, press, swapped

pytestmark = needs("chromium")

SIZE = 150
POLICY = "late:\n  deadline: 2026-10-05 23:59\n  time_zone: Europe/Warsaw\n  penalty: 10%\n"
ON_TIME, TWO_DAYS_LATE = "5 October 2026, 2:30 PM", "7 October 2026, 9:00 AM"
NO_MEAN = changed(RIGHT, " / x.shape[0]", "")
RENAMED = changed(RIGHT, "(x, y, w):", "(x, t, w):\n    y = t")
SELECTING = RIGHT + "\ndef model_selection(x_train, y_train, x_val, y_val, M_values):\n    "
ENDLESS, LACKS_LIBRARY = SELECTING + "while True: pass\n", SELECTING + "import past_tools\n"
OLD_NUMPY = changed(RIGHT, "np.inf)", "np.float('inf'))")
(
    ACCEPTED, ZEROED, DAMAGED, TWO_VERSIONS, WAIVED, UPHELD, SLOW, SLOW_BY_HAND, DRAFT, LATE,
    EXTENDED, DOUBTED, APPEAL, REPLACED, KEPT, BY_MAIL, PARTNER, LEADER, ABSENT, REWRITTEN,
    DISPUTED,
) = range(1, 22)  # fmt: skip
CODE = {
    ACCEPTED: {"a.py": LACKS_LIBRARY},
    ZEROED: {"a.py": OLD_NUMPY},
    DAMAGED: {"a.zip": "cut short"},
    TWO_VERSIONS: {"a.py": NO_MEAN, "b.py": RIGHT},
    WAIVED: {"a.py": RENAMED},
    UPHELD: {"a.py": RENAMED},
    SLOW: {"a.py": ENDLESS},
    SLOW_BY_HAND: {"a.py": ENDLESS},
    APPEAL: {"a.py": NO_MEAN},
    REPLACED: {"a.py": NO_MEAN},
}
# Out of 5, since the last task is dropped.
CODE_POINTS = {
    ACCEPTED: 4, ZEROED: 0, DAMAGED: 3, SLOW: 4, SLOW_BY_HAND: Fraction(9, 2),
    APPEAL: Fraction(19, 4),
}  # fmt: skip
UPLOADS = {REPLACED: "again", BY_MAIL: "mailed"}
"""Folders that the instructor added to the download."""


def name_of(n):
    return f"{['Łucja', 'Jan', 'Żaneta'][n % 3]} Nowak-{n:03}"


def id_of(n):
    return UPLOADS.get(n) or f"{name_of(n)}_{1000 + n}"


def folder_of(n):
    return f"class/{name_of(n)}_{1000 + n}_assignsubmission_file"


def written(n, **more):
    return answers(**{f"q{q}": f"Answer {q} of student {n}, $x^{q}$." for q in range(1, 11)} | more)


def write_class(folder):
    sheet = [
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)"
    ]
    files = {}
    for n in range(1, SIZE + 1):
        status = {
            DRAFT: "Draft (not submitted)",
            DOUBTED: "Submitted for grading - Extension granted",
            BY_MAIL: "No submission",
            ABSENT: "No submission",
        }.get(n, "Submitted for grading")
        time = TWO_DAYS_LATE if n in (LATE, EXTENDED, DOUBTED) else ON_TIME
        time = "-" if status == "No submission" else time
        sheet.append(f'Participant {1000 + n},{name_of(n)},s{n}@example.org,{status},,100,"{time}"')
        if n not in (BY_MAIL, PARTNER, ABSENT):
            own = CODE.get(n, {"a.py": RIGHT}) | {"answers.md": written(n)}
            files |= {f"{folder_of(n)}/{name}": text for name, text in own.items()}
    for n, upload in {**UPLOADS, KEPT: "spare"}.items():
        files |= {f"class/{upload}/a.py": RIGHT, f"class/{upload}/answers.md": written(n)}
    write(folder, files | {"sheet.csv": "\n".join(sheet), "out/adjustments.yaml": POLICY})


def keys_for(n, question):
    """At most two keys, and the mark that they give once the comment takes off a half."""
    return [(["t"], 1), (["e"], 0.5), (["1", "Enter"], 1), (["a", "Enter"], 0.5), (["q"], 0)][
        (n + question) % 5
    ]


def expected_total(n):
    """Out of 5 + 4."""
    n = LEADER if n == PARTNER else n
    marks = {question: Fraction(keys_for(n, question)[1]) for question in range(1, 11)}
    marks |= {REWRITTEN: {3: 1}, DISPUTED: {1: Fraction(1, 4)}}.get(n, {})
    total = CODE_POINTS.get(n, 5) + sum(marks.values()) * Fraction(4, 10)
    return 0 if n in (UPHELD, ABSENT) else total - Fraction(18, 10) * (n == LATE)


def rounded(value):
    exact = Decimal(value.numerator) / value.denominator
    return f"{exact.quantize(Decimal('0.01'), ROUND_HALF_UP).normalize():f}"


def fill(page, setting, **fields):
    form = page.locator(f"form[data-setting='{setting}']:visible").first
    for name, value in fields.items():
        field = form.locator(f"[name={name}]")
        is_list = field.evaluate("field => field.matches('select')")
        field.select_option(value) if is_list else field.fill(value)
    swapped(page, form.locator("button").first.click)


def take_decisions(page, home):
    def visit(id):
        page.goto(f"{home}/students/{id}/code.html")
        page.evaluate("document.getElementById('more').open = true")

    page.goto(f"{home}/decisions")
    fill(page, "review_max", value="4")
    fill(page, "drop", subject="regularized_model_selection")
    click(page, "Give 0", f"#absent tr:has-text('{name_of(ABSENT)}')")
    for n, label in {
        ACCEPTED: "Accept the 4 points",
        ZEROED: "Give the code 0",
        TWO_VERSIONS: "Grade b.py",
        WAIVED: "Waive the rule",
        SLOW: "Uphold the lost points",
        DRAFT: "Accept the draft",
        DOUBTED: "Count it as on time",
    }.items():
        visit(id_of(n))
        click(page, label)
    visit(id_of(UPHELD))
    click(page, "Waive the rule")
    click(page, "Undo")
    click(page, "Uphold the 0")
    for id, setting, fields in [
        (id_of(DAMAGED), "code", {"value": "3"}),
        (id_of(SLOW_BY_HAND), "tasks model_selection", {"value": "0,5"}),
        (id_of(EXTENDED), "extension", {"value": "2 days"}),
        (id_of(APPEAL), "tasks", {"subject": "mean_squared_error", "value": "0.75"}),
        (id_of(LEADER), "partners", {"subject": str(1000 + PARTNER)}),
        *((id, "gradebook_row", {"value": str(1000 + n)}) for n, id in UPLOADS.items()),
    ]:
        visit(id)
        fill(page, setting, **fields)
    for id in UPLOADS.values():
        visit(id)
        click(page, "Count it as on time")
    visit("spare")
    click(page, "Set this upload aside")


def mark_question(page, home, question):
    page.goto(f"{home}/questions/{question}")
    page.fill("#new-comment [name=text]", f"Say why, in {question}.")
    page.fill("#new-comment [name=points]", "-0.25")
    click(page, "Add")
    page.keyboard.press("a")  # a new comment starts ticked
    while found := re.search(r"of student (\d+)", page.text_content("#view")):
        press(page, *keys_for(int(found[1]), question)[0])
    page.goto(f"{home}/questions/{question}")
    page.click("summary:text-is('Edit')")
    page.fill(".comment [name=points]", "-0.5")
    click(page, "Change for all")


def open_answer(page, home, n, question):
    page.goto(f"{home}/students/{id_of(n)}/code.html")
    key = re.search(r"files/(\w+)/", page.content())[1]
    page.goto(f"{home}/questions/{question}?student={key}")


def test_a_class_is_marked_and_settled(tmp_path):
    write_class(tmp_path)
    out, before = tmp_path / "out", grade(tmp_path, gradebook=tmp_path / "sheet.csv")
    topics = {decision.topic for row in before.rows for decision in row.decisions}
    assert topics == {
        "versions", "files", "grading_machine", "zero_rule", "timeout", "unmatched", "draft",
        "lateness",
    }  # fmt: skip
    with Server(out) as server, chromium() as browser:
        pages, faults = {}, []
        for marker in ("Ala", "Bartosz"):
            page = pages[marker] = browser.new_page()
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", faults.append)
            page.goto(server.link)
            page.fill("#marker", marker)
            page.keyboard.press("Enter")
            assert page.text_content("h2") == f"{before.count_waiting()} need a decision"
        ala, home = pages["Ala"], f"{server.root}Ala"
        take_decisions(ala, home)
        for question in range(1, 11):
            marker = "Ala" if question <= 5 else "Bartosz"
            mark_question(pages[marker], server.root + marker, question)

        open_answer(pages["Bartosz"], f"{server.root}Bartosz", DISPUTED, 1)
        press(pages["Bartosz"], "w")
        write(tmp_path, {f"{folder_of(REWRITTEN)}/answers.md": written(REWRITTEN, q3="Better.")})
        assert grade(tmp_path).count_waiting() == 2
        ala.goto(f"{home}/decisions")
        assert ala.text_content("h1") == "2 need a decision"
        ala.click("#waiting a")
        click(ala, "Keep", "form:has-text('Bartosz')")
        press(ala, "ArrowRight")
        ala.click("a:has-text('Mark it again')")
        assert "has changed since" in ala.text_content("#answer")
        ala.uncheck("[name=reusable]")
        press(ala, "t")

        ala.goto(f"{home}/index.html")
        assert ala.text_content("h2") == "Nothing needs a decision"
        eventually(lambda: ala.text_content("#status") == "Grades are up to date")
        assert faults == []
        check_files(out)

    assert sorted(path.name for path in out.glob("marks/[!.]*")) == ["Ala.csv", "Bartosz.csv"]
    assert (out / "adjustments.yaml").read_text("utf-8") == POLICY
    assert grade(tmp_path, fresh=True).count_waiting() == 0
    check_files(out)


def check_files(out):
    totals = {n: Fraction(expected_total(n)) for n in range(1, SIZE + 1)}
    sheet = [row["Grade"] for row in rows(out / "sheet.csv")]
    assert sheet == [rounded(total * 100 / 9) for total in totals.values()]
    grades = {row["id"]: (row["score"], row["max_score"]) for row in rows(out / "grades.csv")}
    assert grades == {id_of(n): (rounded(t), "9") for n, t in totals.items() if n != PARTNER}
    assert "Nothing needs a decision" in (out / "index.html").read_text("utf-8")
    with zipfile.ZipFile(out / "moodle-feedback.zip") as archive:
        reports = {
            int(name.split("_")[1]) - 1000: archive.read(name) for name in archive.namelist()
        }
    assert reports.keys() == totals.keys() - {ABSENT}
    for n, report in reports.items():
        assert f'"score">{rounded(totals[n])} <small>/ 9<' in report.decode()
        assert (
            report == (out / f"feedback/{id_of(LEADER if n == PARTNER else n)}.html").read_bytes()
        )
    record = json.loads((out / "students" / id_of(100) / "result.json").read_bytes())
    assert [each["score"] for each in record["questions"]] == [
        keys_for(100, q)[1] for q in range(1, 11)
    ]
    assert "Say why, in 3. (-0.5)" in reports[100].decode()
