"""What the similarity page of a real batch lists and marks, also from outside the class."""

import ast
import html
import re
import shutil

import pytest
from classes import grades, run_batch
from helpers import LAB, REFERENCE, RIGHT, ROOT, TEMPLATE, changed, write, zipped

from grader import GraderError

OWN = """\
import numpy as np
from polynomial import polynomial

def mean_squared_error(x, y, w):
    total, count = 0.0, 0
    while count < x.size:
        miss = y.flat[count] - polynomial(x, w).flat[count]
        total, count = total + miss * miss, count + 1
    return total / count

def design_matrix(x_train, M):
    columns = [x_train * 0 + 1]
    while len(columns) <= M:
        columns.append(columns[-1] * x_train)
    return np.concatenate(tuple(columns), axis=-1)
"""


def files_in(folder):
    return {path.name: path.read_text("utf-8") for path in folder.glob("*.py")}


def listed(out):
    """The text of each row of the table."""
    body = (out / "similar.html").read_text("utf-8").partition("<tbody>")[2]
    rows = re.findall(r"<tr>(.*?)</tr>", body, re.DOTALL)
    return [" ".join(html.unescape(re.sub("<.*?>", " ", row)).split()) for row in rows]


def in_template(**bodies):
    files = files_in(TEMPLATE)
    for task, body in bodies.items():
        files[f"{task}.py"] = changed(files[f"{task}.py"], "raise NotImplementedError", body)
    return files


def test_two_textbook_one_liners_are_too_little_to_judge(tmp_path, batch):
    files = in_template(
        mean_squared_error="return float(np.sum((y - polynomial(x, w)) ** 2) / x.shape[0])",
        design_matrix="return np.hstack([x_train.reshape(-1, 1) ** k for k in range(0, M + 1)])",
    )
    for student in "ab":
        write(tmp_path / "class" / student, files)
    batch()
    assert "No submissions stand out" in (tmp_path / "out/similar.html").read_text("utf-8")


@pytest.mark.parametrize("language", ["python", "matlab"])
def test_the_reference_is_flagged_and_the_templates_lines_are_unmarked(tmp_path, batch, language):
    folder = "matlab" if language == "matlab" else ""
    shutil.copytree(ROOT / "reference" / folder / LAB, tmp_path / "class" / "ala")
    assert "an earlier class: 1. See similar.html" in "".join(batch().lines())
    assert listed(tmp_path / "out")[0] == f"1 ala , the {language} reference same code"
    page = (tmp_path / "out/similar.html").read_text("utf-8")
    marked = {html.unescape(line) for line in re.findall('<li class="same">([^<]*)', page)}
    template = (ROOT / "student_template" / folder / LAB).glob("*.*")
    assert len(marked) > 10
    assert not marked & {line for path in template for line in path.read_text("utf-8").split("\n")}


def test_the_reference_is_found_in_one_file_with_an_addition(tmp_path, batch):
    tasks = [text for text in files_in(REFERENCE).values() if text.startswith('"""Task')]
    write(tmp_path, {"class/ala.py": "\n".join([*tasks, "print(1 + 2 * 3 - 4 / 5 + 6)"])})
    batch()
    assert re.fullmatch(r"1 ala.py and the python reference [89]\d%", listed(tmp_path / "out")[0])


def test_reordered_functions_stand_beside_their_counterparts(tmp_path, batch):
    tree = ast.parse(RIGHT + changed(OWN, "design_matrix", "other").replace("def mean", "def my"))
    first = ast.unparse(tree)
    tree.body.reverse()
    write(tmp_path, {"class/a.py": first, "class/b.py": ast.unparse(tree)})
    batch()
    section = (tmp_path / "out/similar.html").read_text("utf-8").split("<section")[1]
    pairs = [re.findall(r"def (\w+)", pair) for pair in section.split('<div class="pair">')[1:]]
    assert len(pairs) == 8
    assert all(left == right for left, right in pairs)


def test_an_earlier_class_is_compared_but_neither_graded_nor_run(tmp_path):
    trace = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    alike = files_in(REFERENCE)["model_selection.py"] + trace + "x = [1, 2, 3][0] + 4\n" * 3
    old = {"<b>Ewa_7_assignsubmission_file/a.py": OWN}
    old |= {f"Twin_{n}_assignsubmission_file/a.py": RIGHT + alike for n in (1, 2)}
    write(tmp_path, {"2025.zip": zipped(old), "class/ala.py": OWN.replace("total", "s")})
    run_batch(tmp_path, "--lab", LAB, "--compare-with", "2025.zip", "--unconfined", course=ROOT)
    assert listed(tmp_path / "out") == ["1 ala.py , <b>Ewa (2025.zip) same code"]
    assert list(grades(tmp_path / "out")) == ["ala.py"]
    assert not (tmp_path / "ran").exists()
    assert "--compare-with is" in run_batch(tmp_path, course=None)
    assert len(listed(tmp_path / "out")) == 1
    (tmp_path / "2025.zip").unlink()
    assert "2025.zip is gone" in run_batch(tmp_path, course=None)
    assert listed(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("class", "overlaps"),
        (".", "overlaps"),
        ("absent", "does not exist"),
        ("reports", "holds no code"),
        ("graded", "is an output folder"),
    ],
)
def test_what_is_no_earlier_class_stops_the_run(tmp_path, batch, path, message):
    write(tmp_path, {"class/a.py": OWN, "reports/a.pdf": "%PDF", "graded/.labgrader.sqlite": ""})
    with pytest.raises(GraderError, match=message):
        batch(compare_with=tmp_path / path)
    assert not (tmp_path / "out").exists()
