import shutil

import pytest
from helpers import RIGHT, changed, write
from reviews import answers, chromium, grade

SHEET = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade
Participant 1,Ala Próbna,ala@example.org,Submitted for grading,,10
Participant 2,Jan Łoś,jan@example.org,Submitted for grading,,10
Participant 3,Ewa Kęsy,ewa@example.org,Draft (not submitted),,10
Participant 4,Ola Duda,ola@example.org,No submission,,10
"""
CODE = {
    "Ala Próbna_1": RIGHT,
    "Jan Łoś_2": changed(RIGHT, " / x.shape[0]", ""),
    "Ewa Kęsy_3": changed(
        changed(RIGHT, "(x, y, w):", "(x, t, w):\n    y = t"),
        "def design_matrix(x_train, M):",
        "def design_matrix(x, M):\n    x_train = x",
    ),
}


@pytest.fixture(scope="session")
def graded_once(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("graded"), {"sheet.csv": SHEET})
    for id, code in CODE.items():
        files = {"a.py": code, "answers.md": answers(rest=f"By {id[:3]}.")}
        write(folder / "class" / f"{id}_assignsubmission_file", files)
    grade(folder, gradebook=folder / "sheet.csv")
    return folder


@pytest.fixture
def folder(graded_once, tmp_path):
    """A graded class: Ala has 6, Jan 5, and Ewa a draft with two breaches. Ola is absent."""
    return shutil.copytree(graded_once, tmp_path, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with browser.new_page() as opened:
        yield opened
