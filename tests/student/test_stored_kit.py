"""The `main.py` of a kit that release 0.1.0 made goes on working."""

import os
import subprocess
import sys

from helpers import DATA, RIGHT, write
from solutions import SIX_FILES

MAIN = (DATA / "format1" / "kit" / "main.py").read_bytes()


def test_it_checks_the_work_and_draws_every_figure(kit):
    write(kit, {"main.py": MAIN, "content.py": RIGHT})
    run = subprocess.run(
        [sys.executable, "main.py"],
        cwd=kit,
        env={**os.environ, "MPLBACKEND": "Agg", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert "6 / 6" in run.stdout
    assert len(list(kit.glob("figures/*.png"))) == 4


def test_handed_in_it_is_no_changed_given_file(grade):
    assert grade(SIX_FILES | {"main.py": MAIN}).score == 6
    assert grade(SIX_FILES | {"main.py": MAIN + b"print(2)"}).score == 0
