"""The manual's pages about a course's life, with their commands run as they are written."""

import re
import shlex

import pytest
from classes import contents, grades, rows
from helpers import ROOT, changed, run_grader, write, zipped

from grader.authoring.new_lab import start_lab


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def follow(page, folder):
    """All that the page's commands print."""
    lines = "".join(blocks(page, "sh")).splitlines()
    runs = [run_grader(*shlex.split(line)[1:], cwd=folder) for line in lines]
    assert [run.stderr for run in runs if run.returncode] == []
    return "".join(run.stdout for run in runs)


@pytest.fixture
def lab(tmp_path):
    lab = start_lab(tmp_path / "mine", "lab1")
    work = zipped({"ala.py": (lab.reference() / "scores.py").read_text("utf-8")})
    write(tmp_path, {"download.zip": work, "download-2027.zip": work})
    return lab


def test_changing_a_lab(tmp_path, lab):
    run_grader("batch", "download.zip", "--course", "mine", "--out", "lab1", cwd=tmp_path)
    declaration = lab.fixtures / "lab.py"
    declaration.write_text(changed(declaration.read_text(), "points=2", "points=5"))
    assert "because the lab changed" in follow("changing-a-lab.md", tmp_path)
    assert {"lab1-kit-2.zip", "lab1-autograder.zip"} <= {path.name for path in tmp_path.iterdir()}


def test_next_year(tmp_path, lab):
    before = contents(lab.course)
    follow("next-year.md", tmp_path)
    assert contents(lab.course) == before
    seed = "fixtures/lab1/seed.txt"
    assert (tmp_path / "mine-2027" / seed).read_bytes() != before[seed]
    assert list(grades(tmp_path / "2027/lab1")) == ["ala.py"]


def test_a_term(tmp_path):
    head = "id,name,score,max_score,outcome,reason,email,student_number\n"
    ala, jan = "a,Ala Próbna,{},,ala@example.org,101\n", "j,Jan Borek,{},,jan@example.org,102\n"
    files = {
        "lab1/grades.csv": head + ala.format("6,6,graded") + jan.format("5,6,graded"),
        "lab2/grades.csv": head + ala.format("8,10,graded") + jan.format(",10,not_submitted"),
        "lab1-retake/grades.csv": head + "ala2003,ala2003,1,6,graded,,,\n",
    }
    scale, exceptions = blocks("term.md", "yaml")
    follow("term.md", write(tmp_path, files | {"term.yaml": scale}))
    page = (ROOT / "docs/term.md").read_text("utf-8")
    for row in rows(tmp_path / "term.csv"):
        for cells in (row.keys(), row.values()):
            assert f"| {' | '.join(cells)} |".replace("  ", " ") in page
    write(tmp_path, {"term.yaml": scale + exceptions})
    options = ["--policy", "term.yaml", "--out", "term.csv"]
    run_grader("term", "lab1", "lab2", "lab1-retake", *options, cwd=tmp_path)
    assert [row["percent"] for row in rows(tmp_path / "term.csv")] == ["86.67", "83.33"]
