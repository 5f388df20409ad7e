"""The manual's commands, run as they are written, on the course and the class of its example."""

import json
import re
import shutil
import sys

import pytest
from classes import column, contents, grades, rows
from helpers import LAB, RIGHT, ROOT, changed, linux_only, needs, run_grader, write, zipped
from pages import PAGES, blocks, commands, follow, is_program, open_review
from reviews import answers

from grader.authoring.samples import files_of

pytestmark = linux_only

SLIP = changed(RIGHT, "range(M + 1)", "range(M + 3)")
CODE = {
    "Ala Próbna_4101": RIGHT,
    "Jan Borek_4102": SLIP,
    "Ewa Kęsy_4103": changed(RIGHT, "(x, y, w):", "(x, t, w):\n    y = t"),
    "Piotr Wolny_4104": "from past.builtins import xrange\n" + changed(RIGHT, "range", "xrange"),
}
DOWNLOAD = zipped(
    {
        f"{id}_assignsubmission_file/{name}": text
        for id, code in CODE.items()
        for name, text in {"a.py": code, "answers.md": answers(rest="Because.")}.items()
    }
)
WORKSHEET = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)
Participant 4101,Ala Próbna,ala@example.org,Submitted for grading,,6,"6 October 2026, 9:00 AM"
Participant 4102,Jan Borek,jan@example.org,Submitted for grading,,6,"7 October 2026, 9:00 AM"
Participant 4103,Ewa Kęsy,ewa@example.org,Submitted for grading,,6,"5 October 2026, 9:00 AM"
Participant 4104,Piotr Wolny,piotr@example.org,Submitted for grading,,6,"5 October 2026, 9:00 AM"
Participant 4105,Ola Duda,ola@example.org,No submission,,6,-
"""
FROM_MOODLE = {"download.zip": DOWNLOAD, "worksheet.csv": WORKSHEET}
BY_MAIL = {
    "from-jan.zip": zipped({"a.py": SLIP}),
    "from-ewa.zip": zipped(files_of(ROOT / "fixtures" / LAB / "right" / "matlab_inverse")),
}
GRADESCOPE_METADATA = """\
submission_1:
  :submitters:
  - :name: Jan Borek
    :email: jan@example.org
  :created_at: 2026-10-05 12:30:00.000000000 Z
"""
GRADES_HEAD = "id,name,score,max_score,outcome,reason,email,student_number\n"
ALA, JAN = "a,Ala Próbna,{},,ala@example.org,101\n", "j,Jan Borek,{},,jan@example.org,102\n"
LAB2 = {
    "lab2/grades.csv": GRADES_HEAD + ALA.format("8,10,graded") + JAN.format(",10,not_submitted")
}


@pytest.fixture(scope="module")
def first_lab(tmp_path_factory):
    """An instructor's folder after their own page, from which the other pages go on."""
    folder = write(tmp_path_factory.mktemp("teaching"), FROM_MOODLE)
    return folder, follow("docs/instructors.md", folder)


@pytest.fixture
def folder(first_lab, tmp_path):
    return write(shutil.copytree(first_lab[0], tmp_path, dirs_exist_ok=True), BY_MAIL)


@pytest.fixture
def kit(first_lab, tmp_path):
    """A student's kit, with the first task right and a slip in the second."""
    shutil.unpack_archive(first_lab[0] / "lab1-kit.zip", tmp_path)
    for name, code in {
        "mean_squared_error.py": "return np.mean((y - polynomial(x, w)) ** 2)",
        "design_matrix.py": "return np.hstack([x_train**k for k in range(M + 3)])",
    }.items():
        stub = (tmp_path / "lab1" / name).read_text("utf-8")
        write(tmp_path / "lab1", {name: changed(stub, "raise NotImplementedError", code)})
    return tmp_path / "lab1"


def test_each_page_with_commands_has_a_test():
    for page in PAGES:
        name = page.removeprefix("docs/").removesuffix(".md").replace("-", "_").lower()
        if any(commands(block) or is_program(block) for block in blocks(page)):
            assert f"test_{name}" in globals()
        unlabelled = "".join(each.text for each in blocks(page) if not each.language)
        assert not re.search(r"grader [a-z]", unlabelled), f"{page} has commands outside sh blocks"


def test_readme(tmp_path):
    assert "2 need a decision" in follow("README.md", write(tmp_path, FROM_MOODLE))


def test_students(kit):
    follow("docs/students.md", kit)
    assert (kit / "lab1-hand-in.zip").is_file()


def test_debugging(kit):
    assert "0.163177" in follow("docs/debugging.md", kit).rpartition("[[")[2]


def test_authors(tmp_path):
    assert "lab2: sound" in follow("docs/authors.md", tmp_path)


def test_instructors(first_lab):
    folder, printed = first_lab
    assert "2 need a decision" in printed
    assert column(folder / "lab1/worksheet.csv", "Grade") == ["6", "5", "0", "", ""]


def test_kits(folder):
    (folder / "lab1-kit.zip").unlink()
    follow("docs/kits.md", folder)
    assert b"lab1/lab1.ipynb" in (folder / "lab1-notebook.zip").read_bytes()
    assert b"lab1/design_matrix.m" in (folder / "lab1-matlab.zip").read_bytes()


def test_batch(folder):
    assert "0 graded, 4 reused" in follow("docs/batch.md", folder)


def test_platforms(folder):
    files = {
        "submissions.zip": zipped({"borekjan_5502_880012_lab1.py": SLIP}),
        "gradebook.csv": 'Student,ID,Lab 1 (7)\nPoints Possible,,6\n"Borek, Jan",5502,\n',
        "export.zip": zipped(
            {
                "submission_1/a.py": SLIP,
                "submission_metadata.yml": GRADESCOPE_METADATA,
            }
        ),
    }
    follow("docs/platforms.md", write(folder, files))
    assert column(folder / "lab1-canvas/gradebook.csv", "Lab 1 (7)") == ["6", "5"]
    assert grades(folder / "lab1-gradescope") == {"jan@example.org": "5/6"}


def test_class_page(folder):
    follow("docs/class-page.md", write(folder, {"download-2025.zip": zipped({"Olek.py": SLIP})}))
    assert "Olek" in (folder / "lab1/similar.html").read_text("utf-8")


def test_review(folder):
    follow("docs/review.md", folder)
    run_grader("batch", "download.zip", "--out", "lab1", cwd=folder)
    record = json.loads((folder / "lab1/students/Jan Borek_4102/result.json").read_bytes())
    first = record["questions"][0]
    assert (first["score"], first["comments"]) == (0.5, ["Say why it is a minimum."])


def test_decisions(folder):
    (folder / "old-numpy").symlink_to(sys.prefix)
    follow("docs/decisions.md", folder)
    assert list(grades(folder / "lab1").values()) == ["6/6", "6/6", "5/6", "5/6"]


def test_adjustments(folder):
    files = {"policy.yaml": "attempts: best", "appeals.yaml": "students: {Ewa Kęsy: {score: 7}}"}
    follow("docs/adjustments.md", write(folder, files))
    # Ala is a day late, and Jan within his extension.
    assert list(grades(folder / "lab1").values()) == ["8.5/10", "7/10", "9/10", "/10"]


def test_appeals(folder):
    follow("docs/appeals.md", folder)
    assert "The method is right" in (folder / "lab1/feedback/Jan Borek_4102.html").read_text(
        "utf-8"
    )
    assert (folder / "jan.html").is_file()


def test_changing_a_lab(folder):
    path = folder / "mine/fixtures/lab1/lab.py"
    first = 'returns=["the error"],'
    path.write_text(changed(path.read_text("utf-8"), first, f"{first} points=5,"), "utf-8")
    assert "5/6 -> 9/10, because the lab changed" in follow("docs/changing-a-lab.md", folder)
    assert {"lab1-kit-2.zip", "lab1-autograder.zip"} <= {path.name for path in folder.iterdir()}


def test_next_year(folder):
    before = contents(folder / "mine")
    follow("docs/next-year.md", write(folder, {"download-2027.zip": zipped({"ala.py": RIGHT})}))
    assert contents(folder / "mine") == before
    seed = "fixtures/lab1/seed.txt"
    assert (folder / "mine-2027" / seed).read_bytes() != before[seed]
    assert grades(folder / "2027/lab1") == {"ala.py": "6/6"}


def test_term(tmp_path):
    files = {
        "lab1/grades.csv": GRADES_HEAD + ALA.format("6,6,graded") + JAN.format("5,6,graded"),
        "lab1-retake/grades.csv": GRADES_HEAD + "ala2003,ala2003,1,6,graded,,,\n",
    }
    follow("docs/term.md", write(tmp_path, files | LAB2))
    for row in rows(tmp_path / "term.csv"):
        for cells in (row.keys(), row.values()):
            assert f"| {' | '.join(cells)} |".replace("  ", " ") in PAGES["docs/term.md"]
    policy = "".join(block.text for block in blocks("docs/term.md") if block.language == "yaml")
    write(tmp_path, {"term.yaml": policy})
    options = ["--policy", "term.yaml", "--out", "term.csv"]
    run_grader("term", "lab1", "lab2", "lab1-retake", *options, cwd=tmp_path)
    assert column(tmp_path / "term.csv", "percent") == ["86.67", "83.33"]


def test_gradescope(folder):
    assert "at least 1408 MB" in follow("docs/gradescope.md", folder)


def test_mac_and_windows(folder):
    shutil.rmtree(folder / "lab1")
    write(folder / "downloads", FROM_MOODLE)
    assert "2 need a decision" in follow("docs/mac-and-windows.md", folder)
    # The container's paths do not exist where the review runs.
    elsewhere = (folder / "lab1").rename(folder / "elsewhere")
    for name in ("mine", "downloads"):
        shutil.rmtree(folder / name)
    write(elsewhere, {"adjustments.yaml": "waive: yes"})
    assert "1 needs a decision" in open_review(elsewhere)
    assert column(elsewhere / "worksheet.csv", "Grade")[2] == "6"


def test_grading(folder):
    assert "from-jan.zip: 5 / 6" in follow("docs/grading.md", folder)


@needs("octave-cli")
def test_matlab(folder):
    assert "from-ewa.zip: 6 / 6" in follow("docs/matlab.md", folder)


def test_reference(folder):
    printed = follow("docs/reference.md", write(folder, LAB2))
    assert "5.0 ['design_matrix']" in printed
    assert "Ala Próbna 87.5 final" in printed
