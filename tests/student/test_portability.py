"""The way that Windows and macOS take, on any system."""

import os
import subprocess
import sys

import psutil
import pytest
from helpers import LAB, RIGHT, ROOT, statuses, task, write

from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.pipeline.grading import grade_submission
from grader.sandbox.launcher import Sandbox
from grader.student.console import spelled
from grader.submission.sources import read_submission
from grader.submission.upload import gather_path

LAST = "regularized_model_selection"
HEAD = f"def {LAST}(x_train, y_train, x_val, y_val, M, lambda_values):"


def check(sandbox, folder, code):
    submission = read_submission(gather_path(write(folder, {"content.py": code})))
    return grade_submission(submission, LoadedLab(Course(ROOT).lab(LAB), hidden=False), sandbox)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox("none", spawn=True) as spawning:
        yield spawning


def test_printing_cannot_reach_the_channel(sandbox, tmp_path):
    noise = "import os\nos.write(1, b'x' * 200_000)\nos.write(2, b'x' * 200_000)\nprint('żółć')\n"
    assert check(sandbox, tmp_path, noise + RIGHT).score == 6


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ("while True: pass", "timeout", "time limit"),
        ("import time; time.sleep(999)", "timeout", "time limit"),
        (
            "return [np.ones(10**7) for _ in range(40)], [0 for _ in range(10**8)]",
            "error",
            "memory",
        ),
        ("input()", "error", "nobody is there"),
        ("import os; os.kill(os.getpid(), 9)", "error", "the system killed it"),
        ("import os; os.abort()", "error", "whole program"),
    ],
)
def test_a_fault_costs_only_its_task(sandbox, tmp_path, body, status, named):
    result = check(sandbox, tmp_path, f"{RIGHT}\n{HEAD}\n    {body}\n")
    assert statuses(result) == {LAST: status}
    assert named in task(result, LAST).failure.problem


def test_each_check_has_a_new_worker_and_none_is_left(tmp_path, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    before = set(psutil.Process().children())
    once = "import os\nnp = None if os.path.exists('seen') or hasattr(os, 'seen') else np\n"
    with Sandbox("none", spawn=True) as sandbox:
        for _ in range(4):
            assert (
                check(sandbox, tmp_path, f"{RIGHT}\n{once}os.seen = open('seen', 'w')").score == 6
            )
    assert set(psutil.Process().children()) <= before
    assert not list(temporary.iterdir())


def test_formulas_are_spelled_out():
    assert (
        spelled("w = (ΦᵀΦ + λI)⁻¹Φᵀy, w₀ ≥ 8×1") == "w = (Phi^TPhi + lambdaI)^-1Phi^Ty, w_0 >= 8x1"
    )
    assert spelled("Zażółć 😀") == "Zazolc ?"


@pytest.mark.parametrize(("encoding", "word"), [("cp852", "żółć"), ("cp1252", "zólc")])
def test_a_legacy_console_keeps_what_it_can(kit, encoding, word):
    write(kit, {"content.py": f"{RIGHT}\n{HEAD}\n    raise ValueError('żółć Φᵀ')\n"})
    done = subprocess.run(
        [sys.executable, "-m", "grader", "check", kit],
        env={**os.environ, "PYTHONIOENCODING": encoding},
        capture_output=True,
        encoding=encoding,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert f"{word} Phi^T" in done.stdout
