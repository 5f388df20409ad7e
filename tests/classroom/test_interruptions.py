import errno
import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest
from helpers import LAB, RIGHT, ROOT, linux_only, run_grader, write

from grader import GraderError
from grader.classroom import publishing
from grader.classroom.folder import DATABASE

WRONG = RIGHT + "\n\ndef mean_squared_error(x, y, w):\n    return 1.0\n"
SIZE = 60


def count(out):
    return len(list(out.glob("feedback/*.html")))


def files_about(out):
    files = [out / "grades.csv", *out.glob("feedback/*"), *out.glob("students/*/*")]
    return {file.relative_to(out): file.read_bytes() for file in files}


@linux_only
def test_a_run_stopped_at_random_ends_like_an_unbroken_one(tmp_path, batch):
    write(tmp_path / "class", {f"s{n}.py": (RIGHT, WRONG)[n % 2] for n in range(SIZE)})
    out, chance = tmp_path / "out", random.Random(1)
    command = [sys.executable, "-m", "grader", "batch", tmp_path / "class", "--out", out]
    for stop, status in [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        enough = count(out) + chance.randint(2, 6)
        run = subprocess.Popen(
            [*command, "--lab", LAB, "--jobs", "2"],
            cwd=ROOT,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        while count(out) < enough and run.poll() is None:
            time.sleep(chance.uniform(0, 0.01))
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        assert b"Traceback" not in run.communicate()[1]
        assert run.returncode == status
        assert all(json.loads(file.read_bytes()) for file in out.glob("students/*/result.json"))
    assert 0 < batch().graded < SIZE
    batch(out="unbroken")
    assert files_about(out) == files_about(tmp_path / "unbroken")


def test_files_of_an_unfinished_student_are_not_trusted(tmp_path, batch, monkeypatch):
    def full_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    write(tmp_path, {"class/ala.py": WRONG})
    batch()
    write(tmp_path, {"class/ala.py": RIGHT})
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(publishing, "to_json", full_disk)  # the new feedback is written by then
        batch()
    write(tmp_path, {"class/ala.py": WRONG})
    assert batch().graded == 1
    assert "Start with" in (tmp_path / "out/feedback/ala.py.html").read_text("utf-8")


def test_a_change_is_reported_even_if_its_run_was_cut_short(tmp_path, batch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    write(tmp_path, {"class/ala.py": WRONG})
    batch()
    write(tmp_path, {"class/ala.py": RIGHT})
    with pytest.raises(KeyboardInterrupt):
        batch(progress=interrupt)
    summary = batch()
    assert (summary.graded, len(summary.changes)) == (0, 1)


def test_a_second_run_on_the_folder_is_refused(tmp_path, batch):
    def start_another(done, total):
        others.append(run_grader("batch", tmp_path / "class", "--out", tmp_path / "out"))

    others = []
    write(tmp_path, {"class/ala.py": RIGHT})
    assert batch(progress=start_another).rows[0].score == 6
    assert others[0].returncode == 2
    assert "another run is using" in others[0].stderr


def test_a_damaged_database_names_the_remedy(tmp_path, batch):
    write(tmp_path, {"class/ala.py": RIGHT, f"out/{DATABASE}": "x" * 5000})
    with pytest.raises(GraderError, match="delete it"):
        batch()
