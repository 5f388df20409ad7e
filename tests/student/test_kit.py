import io
import os
import pickle
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import LAB, REFERENCE, RIGHT, ROOT, TEMPLATE, changed, run_grader, write

from grader.authoring.kit import write_kit
from grader.errors import GraderError
from grader.lab.course import FOLDERS, Course
from grader.lab.reading import read_declaration
from grader.submission.answers import answers_in_file

FIXTURES = ROOT / "fixtures" / LAB
SOLUTION = {p.name: p.read_bytes() for p in REFERENCE.glob("*.py")}


def files_in(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*") if p.is_file()
    }


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def private_lines():
    """Distinctive lines of everything that students must not get."""
    public = b"".join(p.read_bytes() for p in [*TEMPLATE.glob("*.py"), FIXTURES / "lab.py"])
    public += (FIXTURES / "public.pkl").read_bytes()  # the hints
    files = [*REFERENCE.glob("*.py"), FIXTURES / "cases.py", FIXTURES / "answers.md"]
    files += [*FIXTURES.glob("right/*.py"), *FIXTURES.glob("mistakes/*.py")]
    lines = {line.strip() for file in files for line in file.read_bytes().splitlines()}
    lines = {line for line in lines if len(line) > 45 and line not in public}
    lines = {line for line in lines if not line.startswith((b"from ", b"import "))}
    assert len(lines) > 100
    return {*lines, (FIXTURES / "seed.txt").read_bytes().strip()}


def assert_no_secret(files):
    everything = b"".join(files.values())
    assert [line for line in private_lines() if line in everything] == []
    assert [name for name in files if name.endswith(("hidden.pkl", "seed.txt"))] == []


@pytest.fixture
def course(tmp_path):
    for folder in FOLDERS:
        for part in (ROOT / folder / LAB, ROOT / folder / "matlab" / LAB):
            if part.is_dir():
                shutil.copytree(part, tmp_path / "course" / part.relative_to(ROOT))
    return Course(tmp_path / "course").lab(LAB)


def test_a_kit_holds_the_public_files_and_nothing_else(fresh_kit):
    files = files_in(fresh_kit)
    (wheel,) = (name for name in files if name.startswith("engine/"))
    assert set(files) == {
        *(path.name for path in TEMPLATE.glob("*.py")),
        *("README.md", "handout.html", "requirements.txt", "pytest.ini", "answers.md", wheel),
        *(f"fixtures/{LAB}/lab.py", f"fixtures/{LAB}/public.pkl"),
    }
    assert pickle.loads(files[f"fixtures/{LAB}/public.pkl"])["seed"] is None
    assert_no_secret(files | unzipped(files[wheel]))


@pytest.mark.parametrize("form", [{}, {"notebook": True}, {"language": "matlab"}], ids=str)
def test_no_model_answer_reaches_a_kit_and_each_question_does(course, tmp_path, form):
    questions = read_declaration(course).questions
    secret = "The model answer is forty-two."
    model = "".join(f"{each.heading()}\n\n{secret}\n\n" for each in questions)
    write(course.fixtures, {"answers.md": model})
    files = write_kit(course, tmp_path / "kit", **form)
    (wheel,) = (data for name, data in files.items() if name.endswith(".whl"))
    assert secret.encode() not in b"".join((files | unzipped(wheel)).values())
    assert_no_secret(files)
    name = f"{LAB}.ipynb" if "notebook" in form else "answers.md"
    assert answers_in_file(name, files[name], questions) == {each.name: "" for each in questions}
    assert files["handout.html"].count(b"<strong>Question ") == len(questions) == 10


@pytest.mark.parametrize(
    ("course_folder", "lab", "form", "libraries"),
    [
        (ROOT, "signal_reconstruction", {}, "matplotlib numpy pillow pytest scipy"),
        (ROOT, LAB, {"notebook": True}, "matplotlib numpy"),
        (ROOT, LAB, {"language": "matlab"}, "numpy"),
        (ROOT / "examples", "notebook", {}, "matplotlib numpy pandas pytest"),
        (ROOT / "examples", "classes", {}, "numpy pytest"),
    ],
)
def test_a_kit_installs_what_its_lab_uses(tmp_path, course_folder, lab, form, libraries):
    text = write_kit(Course(course_folder).lab(lab), tmp_path, **form)["requirements.txt"].decode()
    assert set(re.findall(r"(?m)^\w+", text)) == {"labgrader", *libraries.split()}


def test_a_zip_holds_the_files_in_one_folder(tmp_path):
    files = write_kit(Course(ROOT).lab(LAB), tmp_path / "kit.ZIP")
    assert unzipped((tmp_path / "kit.ZIP").read_bytes()) == {
        f"{LAB}/{name}": data for name, data in files.items()
    }


@pytest.mark.parametrize("out", ["lab", "lab/work.py", "old.zip"])
def test_nothing_is_overwritten(tmp_path, out):
    before = files_in(write(tmp_path, {"lab/work.py": "mine", "old.zip": "mine"}))
    with pytest.raises(GraderError, match="exists"):
        write_kit(Course(ROOT).lab(LAB), tmp_path / out)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (f"fixtures/{LAB}/cases.py", "case(8, 3)", "case(9, 3)"),
        (f"reference/{LAB}/polynomial.py", "= 1, x", "= 1.0, x"),
        (f"reference/{LAB}/mean_squared_error.py", "np.mean", "np.sum"),
        (f"student_template/{LAB}/design_matrix.py", "raise NotImplementedError", "return 1"),
    ],
)
def test_a_stale_lab_is_refused(course, tmp_path, file, old, new):
    write(course.course, {file: changed((course.course / file).read_text("utf-8"), old, new)})
    with pytest.raises(GraderError, match="grader build"):
        write_kit(course, tmp_path / "kit")
    assert not (tmp_path / "kit").exists()


def test_an_unknown_language_is_refused(tmp_path):
    with pytest.raises(GraderError, match="no fortran version"):
        write_kit(Course(ROOT).lab(LAB), tmp_path / "kit", language="fortran")


def test_a_kit_makes_no_kit(kit):
    done = run_grader("kit", "--out", "again", cwd=kit)
    assert "a kit is made from a course" in done.stderr
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_check_names_other_versions(kit):
    write(kit, {"content.py": RIGHT})
    assert "grading uses" not in run_grader("check", cwd=kit).stdout
    write(kit, {"requirements.txt": "numpy==1.23.5\r\n".encode("utf-16")})
    done = run_grader("check", cwd=kit)
    assert done.returncode == 0
    assert "but grading uses numpy 1.23.5" in done.stdout


def test_an_engine_that_holds_the_course_leaves_it_out(tmp_path):
    """As after installing from a wheel."""
    package = shutil.copytree(ROOT / "grader", tmp_path / "site" / "grader")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, package / folder)
    done = run_grader("kit", "--lab", LAB, "--out", tmp_path / "kit", cwd=package.parent)
    assert done.returncode == 0, done.stderr
    (wheel,) = (tmp_path / "kit").glob("engine/*.whl")
    files = unzipped(wheel.read_bytes())
    assert "grader/pipeline/grading.py" in files
    assert_no_secret(files)


def test_from_the_stubs_to_full_marks_with_only_the_kit(kit, grader, tmp_path):
    programs = kit / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    environment = {**os.environ, "MPLBACKEND": "Agg", "PYTHONUTF8": "1", "PYTHONPATH": ""}

    def run(program, *arguments, status=0, cwd=kit):
        command = [shutil.which(program, path=programs) or program, *arguments]
        done = subprocess.run(
            command, cwd=cwd, env=environment, input="", capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, "venv")
    run(sys.executable, "-m", "uv", "pip", "install", "--python", "venv", "-r", "requirements.txt")
    libraries = next(kit.glob("venv/**/site-packages"))
    assert_no_secret(files_in(libraries / "grader"))
    assert [path.name for path in libraries.rglob("*") if LAB in path.name] == []
    assert not any((libraries / name).exists() for name in ("latex2mathml", "scipy", "yaml"))
    commands = run("grader", "--help").partition("Commands:")[2].splitlines()
    assert {line.split()[0] for line in commands if line} == {"check", "debug", "pack"}

    assert "0 / 6" in run("grader", "check", status=1)
    assert "not in a kit" in run(
        "grader", "check", write(tmp_path / "x", SOLUTION), status=2, cwd=tmp_path
    )
    # The reference uses scipy, which this lab's kit only offers.
    write(kit, SOLUTION)
    assert "To use it here, run `pip install scipy==" in run("grader", "check", status=1)
    requirements = (kit / "requirements.txt").read_text("utf-8")
    write(kit, {"requirements.txt": changed(requirements, "# scipy==", "scipy==")})
    run(sys.executable, "-m", "uv", "pip", "install", "--python", "venv", "-r", "requirements.txt")
    checked = run("grader", "check", "--html", "report.html")
    assert "6 / 6" in checked
    assert "Note" not in checked
    assert "6 / 6" in run("grader", "check", kit, cwd=tmp_path)
    assert "19 passed" in run("pytest")
    assert "(Pdb)" in run("grader", "debug", "design_matrix")
    run("python", "-c", "import grader.student.watching, grader.student.display")
    assert run("python", kit / "main.py", cwd=tmp_path).count("Saved") == 4
    run("grader", "pack")
    assert grader.grade(kit / f"{LAB}-hand-in.zip").score == 6

    # The whole folder, with the environment and a zip that is out of date by now.
    write(
        kit, {"design_matrix.py": changed(SOLUTION["design_matrix.py"].decode(), "True", "False")}
    )
    with zipfile.ZipFile(tmp_path / "all.zip", "w", strict_timestamps=False) as archive:
        for path in kit.rglob("*"):
            if path.suffix not in (".so", ".dll", ".pyd", ".pyc") and ".so." not in path.name:
                archive.write(path, path.relative_to(kit.parent))
    assert grader.grade(tmp_path / "all.zip").score == 5
