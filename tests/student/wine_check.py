"""A student's day on Windows, under Wine. It takes minutes, so it runs only when named:

    pytest tests/student/wine_check.py

It needs Wine 10, micromamba and uv, and downloads a Windows Python and the kit's libraries.
"""

import os
import queue
import subprocess
import threading

import pytest
from helpers import LAB, REFERENCE, needs, run_grader, write

pytestmark = [needs("wine"), needs("micromamba"), needs("uv")]

SOLUTION = {path.name: path.read_bytes() for path in REFERENCE.glob("*.py")}
HEAD = "def model_selection(x_train, y_train, x_val, y_val, M_values):\n    "


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


class Windows:
    """Runs programs in the kit's folder, writing to a pipe in a Polish console's code page."""

    def __init__(self, kit, prefix):
        self.kit = kit
        self.environment = {
            **{name: os.environ[name] for name in ("PATH", "HOME")},
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "MPLBACKEND": "Agg",
            "PYTHONIOENCODING": "cp852",
        }

    def start(self, program, *arguments):
        installed = self.kit / "venv" / "Scripts" / f"{program}.exe"
        return subprocess.Popen(
            ["wine", installed if installed.exists() else program, *arguments],
            cwd=self.kit,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="cp852",
        )

    def run(self, *command, status=0):
        process = self.start(*command)
        output = process.communicate(timeout=900)[0]
        assert process.returncode == status, output
        return output


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("wine")
    python, grading, wheels = home / "python", home / "grading", home / "wheels"
    kit = home / "Zażółć gęślą" / "moje lab 1"
    create = ["micromamba", "create", "-qy", "--platform", "win-64", "-c", "conda-forge"]
    call(*create, "-p", python, "python=3.14")
    call("uv", "venv", "-q", "--seed", "--python", "3.14", grading)
    call("uv", "pip", "install", "-q", "--python", grading, "numpy", "scipy")
    made = run_grader("kit", "--lab", LAB, "--out", kit, "--python", grading / "bin" / "python")
    assert made.returncode == 0, made.stderr
    requirements = (kit / "requirements.txt").read_text("utf-8")  # the solution uses scipy
    write(kit, {"requirements.txt": requirements.replace("# scipy==", "scipy==")})
    # pip reads markers as this system's, so it would miss colorama.
    download = ["download", "-q", "--platform=win_amd64", "--only-binary=:all:", "colorama"]
    call(grading / "bin" / "pip", *download, "-d", wheels, "-r", kit / "requirements.txt")
    windows = Windows(kit, home / "prefix")
    (home / "prefix").mkdir()
    call("wineserver", "-p30", env=windows.environment)  # or each run starts Windows anew
    call("winecfg", "-v", "win10", env=windows.environment)
    # Wine's own C runtime lacks the complex functions that numpy calls. conda brings Microsoft's.
    windows.environment["WINEDLLOVERRIDES"] = "ucrtbase=n,b"
    windows.run(python / "python.exe", "-m", "venv", "venv")
    windows.run("pip", "install", "--no-index", "-f", f"Z:{wheels}", "-r", "requirements.txt")
    yield windows
    subprocess.run(["wineserver", "-k"], env=windows.environment, check=False)  # this prefix only


@pytest.fixture
def windows(installed):
    write(installed.kit, SOLUTION)
    return installed


def test_a_right_solution(windows):
    output = windows.run("grader", "check", "--html", "raport ż.html")
    assert "moje lab 1: 6 / 6" in output
    assert "Note" not in output
    assert not list(windows.kit.parent.parent.glob("prefix/drive_c/users/*/**/labgrader-*"))


@pytest.mark.parametrize(
    ("body", "named"),
    [
        # Wine does not report another process's CPU time, so there a loop counts as a wait.
        ("while True: pass", "time limit"),
        ("import time; time.sleep(999)", "time limit"),
        ("import numpy; return [numpy.ones(10**7) for _ in range(40)]", "memory limit"),
        ("raise ValueError('żółć Φᵀ λ')", "żółć Phi^T lambda"),
    ],
)
def test_a_fault_costs_one_point(windows, body, named):
    write(windows.kit, {"model_selection.py": HEAD + body})
    output = windows.run("grader", "check", status=1)
    assert "5 / 6" in output
    assert named in output


def test_pack(windows, grader):
    write(windows.kit, {"pomoc/błąd.py": "A = 1"})
    for _ in range(2):
        assert "pomoc/błąd.py" in windows.run("grader", "pack")
    assert grader.grade(windows.kit / f"{LAB}-hand-in.zip").score == 6


def test_pytest(windows):
    assert "19 passed" in windows.run("pytest")


def test_main(windows):
    assert "6 / 6" in windows.run("python", "main.py")
    assert len(list(windows.kit.glob("figures/*.png"))) == 4


def test_watch(windows):
    process, lines = windows.start("grader", "check", "--watch"), queue.Queue()
    threading.Thread(target=lambda: list(map(lines.put, process.stdout)), daemon=True).start()
    try:
        for score, files in ((6, {"model_selection.py": f"{HEAD}pass"}), (5, SOLUTION), (6, {})):
            while f": {score} / 6" not in lines.get(timeout=120):
                pass
            write(windows.kit, files)
    finally:
        process.kill()
