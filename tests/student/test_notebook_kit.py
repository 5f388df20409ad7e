"""`grader kit --notebook`, from the zip that a student gets to the zip that they hand in."""

import ast
import json
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
from helpers import LAB, RIGHT, ROOT, run_grader, write
from kernels import OpenNotebook, opened
from nbclient import NotebookClient

import grader as api
from grader.authoring.kit import write_kit
from grader.classroom.pages.students import parts_of
from grader.classroom.review.markup import is_set_up_cell, notebook_parts
from grader.lab.course import Course
from grader.lab.reading import read_declaration
from grader.notebooks import read_cells
from grader.submission.sources import submission_at

EXAMPLES = ROOT / "examples"
LABS = [lab for root in (ROOT, EXAMPLES) for lab in Course(root).labs() if lab.reference().is_dir()]
COLAB = {
    "google/colab/__init__.py": "",
    "google/colab/files.py": (
        "import os, shutil\n"
        "def upload(): shutil.copy(os.environ['UPLOAD'], 'chosen (1).zip')\n"
        "def download(path): shutil.copy(path, os.environ['DOWNLOAD'])\n"
    ),
    "google/colab/_message.py": (
        "import json, os\n"
        "def blocking_request(kind, timeout_sec):\n"
        "    return {'ipynb': json.load(open(os.environ['NOTEBOOK']))}\n"
    ),
}
"""The three calls of Colab's that a kit uses."""


@pytest.fixture(scope="module")
def kit_zip(tmp_path_factory):
    out = tmp_path_factory.mktemp("kit") / "lab 1.zip"
    done = run_grader("kit", "--notebook", "--lab", LAB, "--course", ROOT, "--out", out)
    assert done.returncode == 0, done.stderr
    return out


def notebook_from(kit_zip, path):
    with zipfile.ZipFile(kit_zip) as archive:
        return write(path.parent, {path.name: archive.read(f"{LAB}/{LAB}.ipynb")}) / path.name


def solve(notebook, solution=RIGHT):
    """Pastes each function over its stub, and whatever else there is into a cell above them."""
    rest, first = [], len(notebook.cells)
    for node in ast.parse(solution).body:
        header = f"def {getattr(node, 'name', '')}("
        if any(cell.source.startswith(header) for cell in notebook.cells):
            first = min(first, notebook.edit(header, ast.unparse(node)))
        else:
            rest.append(ast.unparse(node))
    notebook.cells.insert(first, nbformat.v4.new_code_cell("\n".join(rest)))


def test_from_the_stubs_to_a_zip_in_a_new_environment_with_no_terminal(kit_zip, grader, tmp_path):
    uv = [sys.executable, "-m", "uv"]
    python = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "pip", "ipykernel"], check=True)
    path = notebook_from(kit_zip, tmp_path / "Zażółć gęślą" / "moje lab.ipynb")
    with opened(path, python) as notebook:
        set_up = notebook.index_of("grader.start(")
        assert "Put the zip that this notebook came from" in notebook.run_cell(set_up).error
        shutil.copy(kit_zip, path.parent)
        stubs = notebook.run_all()
        assert [output.error for output in stubs.values() if output.error] == []
        assert "Installing" in stubs[notebook.cells[set_up].source].text
        assert "missing" in stubs['grader.check("least_squares")'].html
        assert "0 points" in stubs["grader.pack()"].html

        solve(notebook)
        for number in range(1, 10):
            notebook.cells[notebook.index_of(f"## Question {number}\n")].source += "Because."
        notebook.save()
        solved = notebook.run_all()
        assert "Installing" not in solved[notebook.cells[set_up].source].text
        checks = [output for code, output in solved.items() if code.startswith("grader.check")]
        assert ["passed" in each.html for each in checks] == [True] * 6
        assert solved["grader.draw()"].pictures == 4
        packed = solved["grader.pack()"]
        assert "6 / 6" in packed.html
        assert "Note" not in packed.html
        assert packed.text.split("Warning: ")[1:] == ["No answer was found to question 10."]
    handed_in = path.parent / LAB / f"{LAB}-hand-in.zip"
    with zipfile.ZipFile(handed_in) as archive:
        assert archive.read(path.name) == path.read_bytes()
        assert sorted(archive.namelist()) == ["main.py", path.name, "polynomial.py"]
    result = grader.grade(handed_in)
    assert (result.score, result.notes) == (6, ())


def test_with_a_stand_in_for_colab_the_notebook_is_on_no_disk(kit_zip, grader, tmp_path):
    path = notebook_from(kit_zip, tmp_path / "drive" / "mine.ipynb")
    machine = write(tmp_path / "content", {"sample_data/README.md": "not mine"})
    variables = {"UPLOAD": kit_zip, "DOWNLOAD": tmp_path / "got.zip", "NOTEBOOK": path}
    variables["PYTHONPATH"] = write(tmp_path / "site", COLAB)
    with opened(path, **{name: str(each) for name, each in variables.items()}) as notebook:
        notebook.run(f"import google.colab, os; os.chdir({str(machine)!r})")
        solve(notebook)
        notebook.save()
        assert "6 / 6" in notebook.run_all()["grader.pack()"].html
    assert grader.grade(tmp_path / "got.zip").score == 6
    assert "README" not in str(zipfile.ZipFile(tmp_path / "got.zip").namelist())


@pytest.mark.parametrize("lab", LABS, ids=lambda lab: lab.name)
def test_every_python_lab_becomes_one_valid_notebook(lab, tmp_path):
    files = write_kit(lab, tmp_path / "kit", notebook=True)
    declared = read_declaration(lab)
    code = {name for name in files if name.endswith((".py", ".ipynb")) and "/" not in name}
    assert code - set(declared.given) == {f"{lab.name}.ipynb"}
    nbformat.validate(json.loads(files[f"{lab.name}.ipynb"]))
    texts = [cell.text for cell in read_cells(files[f"{lab.name}.ipynb"].decode())]
    for task in declared.tasks:
        index = texts.index(f'grader.check("{task.name}")')
        above = next(text for text in texts[index::-1] if not text.startswith("grader.check"))
        assert task.name.rpartition(".")[2] in above
    assert [each for each in declared.questions if each.blank_answer() not in texts] == []
    # Handed in as it is, its own cells neither run nor break a rule.
    result = api.grade(tmp_path / "kit" / f"{lab.name}.ipynb", lab=lab.name, course=lab.course)
    assert (result.outcome, result.score, result.violations) == ("graded", 0, ())
    assert [note for note in result.notes if "grader" in note or "_kit" in note] == []


def test_a_lab_whose_reference_is_a_notebook(tmp_path):
    lab = Course(EXAMPLES).lab("notebook")
    write_kit(lab, tmp_path, notebook=True)
    reference = read_cells((lab.reference() / "weather.ipynb").read_text("utf-8"))
    solutions = [cell.text for cell in reference if cell.is_solution]
    with opened(tmp_path / "notebook.ipynb") as notebook:
        notebook.run_all()
        marked = [n for n, cell in enumerate(notebook.cells) if cell.metadata.get("tags")]
        for index, code in zip(marked, solutions, strict=True):
            notebook.cells[index].source = code
        notebook.run("mean_temperature = weather['no such column'].mean()")
        notebook.run("weather['nor this one']")
        notebook.save()
        assert "Warning" not in notebook.run_all()["grader.pack()"].text
        checked = notebook.run("grader.check()").text
        assert "4 / 4" in checked
        assert "Note" not in checked
        notebook.run("figure, axes = plt.subplots()")
        notebook.run("x = weather['temperature']")
        notebook.run("axes.scatter(x, weather['rain']);")
        notebook.run("axes.set(xlabel='a', ylabel='b');")
        notebook.run("x = None")
        assert "passed" in notebook.run('grader.check("figure")').html
        notebook.run("mean_temperature = 3")
        assert "wrong" in notebook.run('grader.check("mean_temperature")').html
    result = api.grade(tmp_path / "notebook-hand-in.zip", course=EXAMPLES)
    assert (result.score, result.notes) == (4, ())


def test_the_handout_is_in_the_notebooks_own_markdown(kit_zip, tmp_path):
    text = "\n".join(
        cell.text for cell in read_cells(notebook_from(kit_zip, tmp_path / "a").read_text("utf-8"))
    )
    assert r"\Phi^\top y \tag{4} $$" in text
    assert "| In all | 6 |" in text
    assert "<!--" not in text
    assert text.count("Derive (4) from (3).") == 1


def test_a_marked_module_keeps_what_is_given_and_the_handout_its_pictures(tmp_path):
    helper = "def twice(x):\n    return 2 * x  # SOLUTION\n"
    code = "import a as other\n\n# Given.\nSHIFT = 1\n\n\ndef shifted(x):\n"
    code += "    return other.twice(x) + SHIFT  # SOLUTION\n"
    case = "def {}(rng):\n    yield Case(rng.normal())\n"
    files = {
        "reference/b/a.py": helper,
        "reference/b/b.py": code,
        "fixtures/b/lab.py": "from grader.lab import *\n"
        "def draw(y, x): return [Points([0, x], [0, float(y)])]\n"
        "lab = Lab('B', [Task('twice'), Task('shifted', figure=Figure('Dots', draw))])\n",
        "fixtures/b/cases.py": "from grader.lab import Case\n"
        + "".join(map(case.format, ("twice", "shifted"))),
        "fixtures/b/handout.md": "![plot](<my plot.png>)",
        "fixtures/b/my plot.png": "pixels",
    }
    done = run_grader("build", cwd=write(tmp_path, files))
    assert done.returncode == 0, done.stderr
    write_kit(Course(tmp_path).lab("b"), tmp_path / "kit", notebook=True)
    with opened(tmp_path / "kit" / "b.ipynb") as notebook:
        assert notebook.index_of("![plot](data:image/png;base64,cGl4ZWxz)")
        notebook.edit("def twice", helper)
        notebook.edit("def shifted", code[code.index("def") :])
        notebook.save()
        outputs = notebook.run_all()
        assert notebook.run("print(shifted(2))").text == "5"
    assert "Dots" in outputs["grader.draw()"].html
    assert "2 / 2" in outputs["grader.pack()"].html


def test_in_a_class_the_kits_own_cells_are_no_shared_code(kit_zip, tmp_path):
    names = ("loops", "qr")
    for name in names:
        path = notebook_from(kit_zip, tmp_path / "class" / name / "lab.ipynb")
        notebook = OpenNotebook(path, NotebookClient(nbformat.read(path, as_version=4)))
        solve(notebook, (ROOT / "fixtures" / LAB / "right" / f"{name}.py").read_text("utf-8"))
        notebook.save()
    results = api.batch(tmp_path / "class", tmp_path / "out", lab=LAB, course=ROOT, jobs=1)
    assert [result.score for result in results] == [6, 6]
    rows = (tmp_path / "out" / "similar.html").read_text("utf-8").split("<tr>")
    assert [row for row in rows if all(f">{n}</a>" in row.split("</tr>")[0] for n in names)] == []


def test_a_matlab_kit_is_no_notebook(tmp_path):
    done = run_grader("kit", "--notebook", "--language", "matlab", "--lab", LAB, "--out", tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--notebook is for Python" in done.stderr


def test_markers_see_every_cell_but_the_unchanged_set_up(kit_zip, tmp_path):
    path = notebook_from(kit_zip, tmp_path / "class" / "ala" / "work.ipynb")
    notebook = json.loads(path.read_bytes())
    set_up = next(cell for cell in notebook["cells"] if "grader.start(" in "".join(cell["source"]))
    notebook["cells"] += [
        set_up | {"source": "first_secret = 1  # grader.start(_kit)"},
        set_up | {"source": "".join(set_up["source"]) + "\nsecond_secret = 2"},
    ]
    path.write_text(json.dumps(notebook), "utf-8")
    cells = parts_of(list(submission_at(path).sources.values()))
    for shown in (
        "".join(part.content for part in notebook_parts(path.read_text("utf-8"), {})),
        "".join(part.text for part in cells if not is_set_up_cell(part.text)),
    ):
        assert (shown.count("def _set_up_kit("), shown.count("_secret")) == (1, 2)
