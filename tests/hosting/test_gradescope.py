"""The bundle's own scripts, in the platform's folder layout under a temporary root."""

import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import time
import zipfile
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest
from helpers import LAB, RIGHT, ROOT, changed, linux_only, run_grader, write

from grader import GraderError
from grader.authoring.building import build
from grader.authoring.new_lab import start_lab
from grader.backends.python.program import python_program
from grader.hosting.bundle import pinned, write_bundle
from grader.lab.course import Course
from grader.lab.fixtures import read_fixture
from grader.sandbox.confinement import CannotConfineError
from grader.sandbox.launcher import Sandbox

IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
FILTER = Path(__file__).with_name("kernel_without.py")
KERNELS = {"": "full", "landlock": "user"}
TOP_FIELDS = {"score", "output", "tests", "extra_data", "visibility", "stdout_visibility"}
FORMAT_FIELDS = {"output_format", "test_output_format", "test_name_format"}
TEST_FIELDS = {"score", "max_score", "status", "name", "number", "output"}


def instead(body):
    """A right solution but for this last version of design_matrix. `right` is the earlier one."""
    head = "import os, time\nright = design_matrix\ndef design_matrix(x_train, M):\n"
    return f"{RIGHT}\n{head}" + "".join(f"    {line}\n" for line in body.splitlines())


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return start_lab(tmp_path_factory.mktemp("course"), LAB, LAB).course


@pytest.fixture(scope="module")
def bundle(course, tmp_path_factory):
    out = tmp_path_factory.mktemp("bundle") / "autograder.zip"
    assert run_grader("export", "gradescope", "--out", out, cwd=course).returncode == 0
    return out


class Image:
    def __init__(self, root):
        self.root, self.home = root, root / "autograder"
        # uv cannot download a Python everywhere. Any user must be able to read the one it takes, so
        # the system's comes first, and then ours, without links through a home folder.
        ours = Path(sys.base_prefix, "bin").resolve()
        path = os.pathsep.join([os.defpath, str(ours), os.environ["PATH"]])
        self.env = os.environ | {
            "LABGRADER_ROOT": str(root),
            "UV_PYTHON_PREFERENCE": "only-system",
            "UV_COMPILE_BYTECODE": "0",
            "PATH": path,
        }

    def set_up(self, bundle):
        shutil.unpack_archive(bundle, self.home / "source")
        shutil.copy(self.home / "source" / "run_autograder", self.home)
        (self.home / "run_autograder").chmod(0o755)
        write(self.home, {"submission_metadata.json": '{"users": []}'})
        subprocess.run(["bash", self.home / "source" / "setup.sh"], env=self.env, check=True)

    def start(self, files, without=""):
        for folder in ("submission", "results"):
            shutil.rmtree(self.home / folder, ignore_errors=True)
            (self.home / folder).mkdir()
        write(self.home / "submission", files if isinstance(files, dict) else {"a.py": files})
        self.home.chmod(0o755)
        command = [sys.executable, FILTER, without, "./run_autograder"]
        return subprocess.Popen(
            command, cwd=self.home, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def finish(self, process):
        self.log = process.communicate(timeout=300)[0].decode()
        assert process.returncode == 0
        text = (self.home / "results" / "results.json").read_text("utf-8")
        results = json.loads(text, parse_constant=pytest.fail)
        assert results.keys() <= TOP_FIELDS | FORMAT_FIELDS
        assert {results[field] for field in FORMAT_FIELDS} == {"text"}
        assert results["stdout_visibility"] == "hidden"
        for test in results["tests"]:
            assert test.keys() <= TEST_FIELDS
            assert test["status"] in ("passed", "failed")
            assert isinstance(test.get("number", ""), str)
        return results

    def grade(self, files, without=""):
        return self.finish(self.start(files, without))

    def graded(self, files, without):
        """The results, or None for an ordinary user without Landlock, who must get no grade."""
        results = self.grade(files, without)
        if without and not IS_ROOT:
            assert_ungraded(results, "grader_error")
            assert "only root can run it as another user" in self.log
            return None
        assert results["extra_data"] == {"outcome": "graded", "confinement": KERNELS[without]}
        return results


@pytest.fixture(scope="module")
def image(bundle):
    if sys.platform != "linux":
        pytest.skip("the bundle runs on Linux")
    if not shutil.which("octave-cli"):
        pytest.skip("octave-cli is not installed, and setup.sh would install it")
    # Other users cannot enter pytest's own folder.
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        image = Image(Path(root))
        image.set_up(bundle)
        yield image


def assert_ungraded(results, outcome):
    assert results["extra_data"]["outcome"] == outcome
    assert isinstance(results["score"], int | float)  # the platform refuses a result without one
    assert results["tests"][0]["name"] == "Not graded yet"
    assert "not a grade" in results["output"]


def test_bundle_has_the_platforms_layout_and_one_lab(bundle):
    with zipfile.ZipFile(bundle) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert stat.S_IMODE(archive.getinfo(script).external_attr >> 16) == 0o755
            assert archive.read(script).startswith(b"#!")
            assert b"\r" not in archive.read(script)
        assert b"install_packages octave" in archive.read("setup.sh")
        course = [name for name in archive.namelist() if name.startswith("course/")]
    assert all(f"/{LAB}/" in name for name in course)
    assert not any(word in name for name in course for word in ("cases.py", "mistakes", "answers"))


def test_python_lab_gets_no_octave_and_must_be_current(tmp_path):
    lab, out = start_lab(tmp_path, "first"), tmp_path / "a.zip"
    write_bundle(lab, out)
    with zipfile.ZipFile(out) as archive:
        assert b"octave" not in archive.read("setup.sh")
    write(lab.fixtures, {"seed.txt": "1"})
    with pytest.raises(GraderError, match="run `grader build`"):
        write_bundle(lab, out)


def test_libraries_are_pinned_with_their_own_needs():
    pins = dict(pin.split("==") for pin in pinned(["scikit-learn"]))
    assert pins["psutil"] == psutil.__version__
    assert {"numpy", "scipy", "scikit-learn", "joblib"} <= pins.keys()
    assert "hypothesis" not in pins


def test_the_libraries_that_a_lab_imports_are_pinned_and_no_others(tmp_path):
    lab, out = start_lab(tmp_path, "first"), tmp_path / "a.zip"
    reference = lab.reference() / "scores.py"
    reference.write_text(reference.read_text() + "\ndef unused():\n    import os, sklearn.svm\n")
    build(lab)
    write_bundle(lab, out)
    pins = zipfile.Path(out, "requirements.txt").read_text().split()
    assert f"scikit-learn=={version('scikit-learn')}" in pins
    assert not any(pin.startswith(("pandas", "labgrader")) for pin in pins)


@linux_only
def test_a_lab_that_needs_pandas_is_graded_with_the_authors_version(tmp_path):
    examples, image = Course(ROOT / "examples").lab("notebook"), Image(tmp_path / "image")
    write_bundle(examples, tmp_path / "a.zip")
    image.set_up(tmp_path / "a.zip")
    assert list(image.root.glob(f"opt/*/venv/lib/*/*/pandas-{version('pandas')}.dist-info"))
    files = {"weather.ipynb": (examples.reference() / "weather.ipynb").read_bytes()}
    assert image.graded(files, "")["score"] == 4


@pytest.mark.parametrize(
    ("out", "more", "remedy"),
    [("notes.txt", [], "ends in .zip"), ("a.zip", ["--library", "absent"], "pip install absent")],
)
def test_bad_export_loses_nothing(course, tmp_path, out, more, remedy):
    write(tmp_path, {out: "mine"})
    done = run_grader("export", "gradescope", "--out", tmp_path / out, *more, cwd=course)
    assert (done.returncode, (tmp_path / out).read_text()) == (2, "mine")
    assert remedy in done.stderr


@pytest.mark.parametrize("without", KERNELS)
def test_one_mistake_costs_one_point_and_is_named(image, without):
    code = "import matplotlib.pyplot, scipy.constants\n" + instead(
        "return right(x_train, M)[:, ::-1]"
    )
    if results := image.graded(code, without):
        assert results["score"] == sum(test["score"] for test in results["tests"]) == 5
        assert [test["status"] for test in results["tests"]].count("failed") == 1
        assert "power" in results["tests"][1]["output"]


@pytest.mark.parametrize("without", KERNELS)
def test_code_reaches_neither_the_answers_nor_the_results(image, without):
    course = image.home / "source" / "course"
    tries = [
        (course / "fixtures" / LAB / "hidden.pkl", "rb"),
        (course / "reference" / LAB / "design_matrix.py", "rb"),
        (image.home / "submission_metadata.json", "rb"),
        (image.home / "results" / "results.json", "ab"),
        (image.home / "run_autograder", "ab"),
        (image.root / "opt" / "labgrader" / "venv" / "pyvenv.cfg", "ab"),
    ]
    body = f"""\
refused = 0
for path, mode in {[(str(path), mode) for path, mode in tries]}:
    try:
        open(path, mode).close()
    except PermissionError:
        refused += 1
print("refused", refused)"""
    if results := image.graded(instead(body), without):
        assert f"refused {len(tries)}" in results["tests"][1]["output"]


@pytest.mark.parametrize("without", KERNELS)
def test_no_process_is_left(image, without):
    body = """\
if M == 3:
    child = os.fork()
    if child == 0:
        os.setsid()
        time.sleep(60)
        os._exit(0)
    print("child", child, "of", os.getuid())"""
    if results := image.graded(instead(body), without):
        output = results["tests"][1]["output"]
        assert "child" not in output.partition("It printed")[2]
        assert "os.fork()" in output


def test_hidden_cases_stay_hidden(image):
    body = """\
calls.append(M)
if len(calls) > {}:
    print("seen", x_train)
    raise ValueError(f"seen {{x_train}}")
return right(x_train, M)"""
    public = read_fixture(ROOT / "fixtures" / LAB / "public.pkl").tasks["design_matrix"].cases
    # Only direct calls count: the later tasks keep the right version.
    others = changed(RIGHT, "def design_matrix(", "def features(").replace(
        "design_matrix(", "features("
    )
    code = instead(body.format(len(public))).replace(RIGHT, f"{others}\ncalls = []\n")
    results = image.grade(code.replace("right = design_matrix", "right = features"))
    assert results["score"] == 5
    assert "not the hidden ones" in results["tests"][1]["output"]
    assert "seen" not in json.dumps(results)
    assert "seen" in image.log


def test_code_gets_the_labs_memory_or_is_held(image):
    code = instead("kept = bytearray(600 << 20)\nreturn right(x_train, M)")
    code = changed(code, "    kept =", "    if M == 0: kept =")
    limit = write(image.root, {"sys/fs/cgroup/memory.max": "max"}) / "sys/fs/cgroup/memory.max"
    assert image.grade(code)["score"] == 6
    limit.write_text(str(768 << 20))
    try:
        results = image.grade(code)
    finally:
        limit.unlink()
    assert_ungraded(results, "needs_review")
    assert "more than the 384 MB that this machine can give" in results["output"]


def test_zero_rule_decides_the_top_score(image):
    folder = ROOT / "reference" / LAB
    files = {path.name: path.read_text("utf-8") for path in folder.glob("*.py")}
    files["polynomial.py"] = changed(files["polynomial.py"], "= 1, x", "= 1.0, x")
    results = image.grade(files)
    assert results["score"] == 0
    assert "Without it the work earns 6 / 6" in results["output"]


@pytest.mark.parametrize("files", [{}, {"work.zip": b"PK\x03\x04 cut short"}])
def test_unreadable_work_gets_no_grade(image, files):
    assert_ungraded(image.grade(files), "needs_review")


@pytest.mark.parametrize("without", ["landlock users", "landlock seccomp"])
def test_code_never_runs_unconfined(image, without):
    trace = image.home / "ran"
    results = image.grade(instead(f"open({str(trace)!r}, 'w')"), without)
    assert_ungraded(results, "grader_error")
    assert "cannot be confined" in image.log
    assert not trace.exists()


def test_libraries_that_the_other_user_cannot_read_are_no_zero(image):
    runtime = image.root / "opt"
    runtime.chmod(0o700)
    try:
        assert_ungraded(image.grade(RIGHT, "landlock"), "grader_error")
    finally:
        runtime.chmod(0o755)
    assert ("other users cannot read" if IS_ROOT else "only root") in image.log


def test_killed_grader_leaves_the_fallback(image):
    process = image.start(instead("time.sleep(60)"))
    while len(started := psutil.Process(process.pid).children(recursive=True)) < 4:
        assert process.poll() is None
        time.sleep(0.05)
    next(each for each in started if each.name().startswith("python")).kill()
    assert_ungraded(image.finish(process), "grader_error")


@pytest.mark.parametrize("without", KERNELS)
def test_matlab(image, without):
    files = {path.name: path.read_bytes() for path in (ROOT / "reference/matlab" / LAB).glob("*.m")}
    if results := image.graded(files, without):
        assert results["score"] == 6


@linux_only
def test_user_level_refuses_a_course_that_others_can_open():
    with tempfile.TemporaryDirectory() as course:
        Path(course).chmod(0o711)
        cause = "other users can open" if IS_ROOT else "only root"
        sandbox = Sandbox("user", secret=[Path(course)])
        with sandbox, pytest.raises(CannotConfineError, match=cause):
            sandbox.prove(python_program())
