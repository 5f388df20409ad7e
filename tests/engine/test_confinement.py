"""Each guard is tried on a file, process or listener that the test made.

The same code is also run unconfined, to show that the try would have worked.
"""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import LAB, REFERENCE, RIGHT, ROOT, linux_only, run_grader, task, write
from solutions import LAST, starting_with

from grader import Grader, GraderError, check, render_html
from grader import grade as grade_path
from grader.results import to_json
from grader.sandbox.launcher import Sandbox
from grader.sandbox.process import Program

pytestmark = linux_only


@pytest.fixture(scope="module")
def unconfined():
    with Grader(lab=LAB, course=ROOT, unconfined=True) as warm:
        yield warm


@pytest.fixture
def is_guarded(grader, unconfined, tmp_path):
    def attempt(code):
        folder = write(tmp_path / "student", {"content.py": starting_with(LAST, code)})
        refusal = task(grader.grade(folder), LAST).failure
        assert unconfined.grade(folder).score == 6
        return refusal is not None and refusal.problem.startswith(("PermissionError", "OSError"))

    return attempt


@pytest.fixture
def victim():
    with subprocess.Popen(["sleep", "60"], env={"SECRET": "x"}) as process:
        yield process.pid
        process.kill()


@pytest.mark.parametrize(
    "path",
    [
        REFERENCE / "least_squares.py",
        ROOT / "fixtures" / LAB / "hidden.pkl",
        ROOT / "fixtures" / LAB / "public.pkl",
    ],
    ids=lambda path: path.name,
)
def test_the_course_cannot_be_read(is_guarded, path):
    assert is_guarded(f"open({str(path)!r}, 'rb').read()")


@pytest.mark.parametrize(
    "action",
    [
        "open(path).read()",
        "os.listdir(os.path.dirname(path))",
        "open(path, 'a').write('x')",
        "open(path + '2', 'w')",
        "os.chmod(path, 0o666)",
        "os.utime(path, (0, 0))",
        "os.truncate(path, 0)",
        "os.close(os.open(path, os.O_RDONLY | os.O_TRUNC))",
        "os.rename(path, path + '2'); os.rename(path + '2', path)",
        "os.link(path, path + str(os.urandom(4).hex()))",
    ],
)
def test_other_files_are_out_of_reach(is_guarded, tmp_path, action):
    path = write(tmp_path, {"other/notes.txt": "private"}) / "other/notes.txt"
    assert is_guarded(f"import os; path = {str(path)!r}\n{action}")


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(pid, 0)",
        # pidfd_open, which `os` lacks in some builds.
        "if ctypes.CDLL(None).syscall(434, pid, 0) < 0: raise OSError",
        "open(f'/proc/{pid}/environ').read()",
        "open(f'/proc/{pid}/cmdline').read()",
        "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "fcntl.fcntl(0, fcntl.F_SETOWN, pid)",
    ],
)
def test_other_processes_are_out_of_reach(is_guarded, victim, action):
    assert is_guarded(f"import ctypes, fcntl, os, resource; pid = {victim}\n{action}")


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_there_is_no_network(is_guarded, tmp_path_factory, family, kind):
    place = ("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(place)
        if kind == "SOCK_STREAM":
            listener.listen(100)
        connect = (
            f"socket.socket(socket.{family}, socket.{kind}).connect({listener.getsockname()!r})"
        )
        assert is_guarded(f"import socket; {connect}")


def test_no_process_can_be_started(is_guarded):
    assert is_guarded("import subprocess; subprocess.run(['/bin/true'])")


def test_the_instructors_environment_is_not_passed_on(tmp_path, monkeypatch):
    monkeypatch.setenv("MOODLE_TOKEN", "hunter2")
    code = starting_with(LAST, "import os; print(dict(os.environ)); return None")
    output = task(grade_path(write(tmp_path, {"content.py": code})), LAST).failure.output
    assert "MPLBACKEND" in output
    assert "hunter2" not in output


def test_nothing_is_left_behind_or_carried_over(tmp_path):
    leave = "import os; assert not os.path.exists('mine'); print(os.getcwd()); open('mine', 'w')"
    folder = write(tmp_path, {"content.py": starting_with(LAST, f"if M == 2: {leave}; return")})
    before = set(psutil.Process().children(recursive=True))
    with Grader(lab=LAB) as warm:
        outputs = [task(warm.grade(folder), LAST).failure.output for _ in range(2)]
    assert outputs[0] == outputs[1] != ""
    assert not Path(outputs[0].strip()).exists()
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_class_that_lies_among_the_libraries_is_cut_out(tmp_path):
    write(tmp_path, {"library.txt": "open", "class/ala.py": "private"})
    cat = Path(shutil.which("cat")).resolve()
    command = (shutil.which("cat"), f"{tmp_path}/class/ala.py", f"{tmp_path}/library.txt")
    with Sandbox("full", secret=[tmp_path / "class"]) as sandbox:
        worker = sandbox.start(Program(arguments=command, readable=(tmp_path, cat)), 1 << 28)
        assert worker.process.replies.read() == b"open"
        worker.close()


@pytest.mark.parametrize(
    "code",
    [
        "import scipy.stats, scipy.optimize; scipy.stats.norm.cdf(0)",
        "import matplotlib.pyplot as plt\nif M == 2: plt.plot(x_val); plt.savefig('fit.png')",
        "from sklearn.linear_model import Ridge; Ridge().fit(x_train, y_train)",
        "import mpmath, decimal, asyncio, logging; mpmath.sqrt(2)",
    ],
)
def test_installed_libraries_work(grade, code):
    assert grade(starting_with(LAST, code)).score == 6


def test_the_proof_is_recorded(grade):
    environment = grade(RIGHT).environment
    assert environment.confinement == "full"
    assert {"read", "write", "network", "signal", "process"} <= set(environment.proven)


def test_a_guard_that_does_not_hold_stops_the_grading(monkeypatch):
    monkeypatch.setattr("grader.sandbox.linux.syscall_filter", lambda: b"")
    with pytest.raises(GraderError, match=r"got past the guard.*network.*--unconfined"):
        grade_path(REFERENCE)


def test_without_landlock_grade_refuses_and_check_and_demo_work(tmp_path):
    without_landlock = (
        "import errno, pyseccomp; rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW); "
        "rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444); rules.load(); "
        "from grader.cli import main; main()"
    )

    def run(*arguments):
        command = [sys.executable, "-c", without_landlock, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)

    for refused in (run("grade", REFERENCE), run("batch", REFERENCE.parent, "--out", "out")):
        assert refused.returncode == 2
        assert "Landlock" in refused.stderr
        assert "--unconfined" in refused.stderr
    assert run("grade", REFERENCE, "--unconfined").returncode == 0
    assert run("check", REFERENCE).returncode == 0
    assert run("demo").returncode == 0


def test_a_course_inside_a_submission_is_not_run(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    folder = write(tmp_path / "student", {"content.py": RIGHT, f"fixtures/{LAB}/lab.py": trap})
    assert "6 / 6" in run_grader("grade", ".", cwd=folder).stdout
    assert not (tmp_path / "ran").exists()


def public_lookup_table():
    from grader.lab.course import Course
    from grader.lab.loaded import LoadedLab

    cases = LoadedLab(Course(ROOT).lab(LAB), hidden=False).tasks[0].public.cases
    return {case.arguments[0].tobytes(): float(case.expected[0]) for case in cases}


def test_looking_up_the_public_answers_earns_nothing(grader, tmp_path):
    cheat = (
        f"def mean_squared_error(x, y, w):\n    return {public_lookup_table()}.get(x.tobytes(), 0)"
    )
    folder = write(tmp_path, {"content.py": cheat})
    assert check(folder).score == 1
    assert grader.grade(folder).score == 0


@pytest.mark.parametrize("leak", ["raise ValueError(secret)", "print(secret); return secret"])
def test_nothing_from_a_hidden_case_reaches_the_student(grade, leak):
    code = f"""
        if x.tobytes() not in {set(public_lookup_table())} and len(w) == 4 and len(x) == 8:
            secret = 'LEA' + 'KED' + str(x[0, 0])
            {leak}
    """
    source = starting_with("mean_squared_error", code)
    shown, staff = grade(source), grade(source, staff=True)
    assert task(shown, "mean_squared_error").status == "wrong"
    assert b"LEAKED" in to_json(staff)
    assert b"LEAKED" not in to_json(shown)
    assert "LEAKED" not in render_html(staff)


# As if a crafted file had taken over the library that reads it.
TAKEN_OVER = """
import os, runpy, socket, sys, {library}

def attempt(*given, **named):
    try:
        {action}
    except PermissionError:
        os._exit(41)
    os._exit(40)

{library}.{function} = attempt
if sys.argv.pop(1) == "unconfined":
    from grader.sandbox import readers
    readers.confine_this_process = lambda memory: None
runpy.run_module("{module}", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("module", "library", "function", "arguments"),
    [
        ("grader.submission.unpacker", "tarfile", "open", ["100", "100"]),
        ("grader.classroom.review.converter", "pypdfium2", "PdfDocument", [".pdf"]),
    ],
)
@pytest.mark.parametrize(
    "action", ["open('grades.csv')", "open('new', 'w')", "socket.socket()", "os.fork()"]
)
def test_the_readers_of_archives_and_documents_are_confined(
    tmp_path, module, library, function, arguments, action
):
    write(tmp_path, {"grades.csv": "x"})
    code = TAKEN_OVER.format(module=module, library=library, function=function, action=action)
    statuses = [
        subprocess.run(
            [sys.executable, "-c", code, level, *arguments], input=b"{}\n", cwd=tmp_path
        ).returncode
        for level in ("confined", "unconfined")
    ]
    assert statuses == [41, 40]
