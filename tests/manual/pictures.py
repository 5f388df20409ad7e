"""`pytest tests/manual/pictures.py` retakes the manual's pictures, from an invented class."""

import io
from itertools import product

from helpers import LAB, RIGHT, ROOT, changed, write
from PIL import Image
from reviews import Server, answers, chromium, grade

from grader.authoring.samples import mistake_sources
from grader.classroom.review.state import key_of
from grader.lab.course import Course

NAMES = [
    " ".join(name)
    for name in product(
        ["Ala", "Ewa", "Jan", "Maja", "Olek", "Piotr"], ["Borek", "Duda", "Król", "Mazur", "Nowak"]
    )
]
ANSWER = (
    r"The gradient of the penalty is $\lambda w$, so at the minimum "
    r"$$\Phi^\top \Phi w - \Phi^\top y + \lambda w = 0,$$ and multiplying by the inverse gives (6)."
)
MARKS = """\
id,question,points,comment,reusable
,2,-0.5,Say why the matrix has an inverse.,inverse
,2,-0.25,A sign is wrong.,sign
""" + "".join(f"{name},2,1,,\n" for name in NAMES[:11])


def solutions():
    body = RIGHT.partition("\n\n")[2].replace("from utils", "from polynomial")
    known = [source for _, _, source in mistake_sources(Course(ROOT).lab(LAB))]
    code = dict.fromkeys(NAMES, body)
    for name, number in zip(NAMES[1::3], [0, 20, 0, 40, 20, 0, 60, 0, 20, 40], strict=True):
        code[name] = f"{body}\n\n{known[number]}"
    code["Ala Nowak"] += known[20]
    code["Jan Borek"] = changed(body, "range(M + 1)", "range(M + 3)")
    code["Ewa Król"] = changed(body, "(x, y, w):", "(x, t, w):\n    y = t")
    code["Piotr Duda"] = "from past.builtins import xrange\n" + changed(body, "range", "xrange")
    return code


def take(page, address, name, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(address)
    page.wait_for_selector(":text('Updating the grades')", state="detached")
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    few_colours = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    few_colours.save(ROOT / "docs" / "images" / name, optimize=True)


def test_retake(tmp_path):
    for name, code in solutions().items():
        write(tmp_path / "class" / name, {"lab1.py": code, "answers.md": answers(rest=ANSWER)})
    grade(tmp_path)
    out = tmp_path / "out"
    with chromium() as browser, browser.new_page() as page:
        take(page, (out / "feedback/Jan Borek.html").as_uri(), "report.png", 960, 1074)
        take(page, (out / "index.html").as_uri(), "class.png", 960, 1074)
        with Server(write(out, {"marks/Marta.csv": MARKS})) as server:
            address = f"{server.root}Marta/questions/2?student={key_of('Maja Król')}"
            take(page, address, "review.png", 1280, 800)
