"""What the tests share."""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
LAB = "polynomial_regression"
REFERENCE = ROOT / "reference" / LAB
TEMPLATE = ROOT / "student_template" / LAB
RIGHT = (ROOT / "fixtures" / LAB / "right" / "inverse.py").read_text("utf-8")
"""A full-marks solution in one module, which needs no scipy."""

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"{program} is not installed")


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def changed(text, old, new):
    """A replacement that cannot silently miss."""
    assert old in text
    return text.replace(old, new, 1)


def run_grader(*arguments, cwd=ROOT, env=None, typed=None):
    return subprocess.run(
        [sys.executable, "-m", "grader", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONUTF8": "1", "GRADER_DEBUG": "", **(env or {})},
        input=typed,
        capture_output=True,
        encoding="utf-8",
        check=False,
        timeout=600,
    )


def task(result, name):
    return next(each for each in result.tasks if each.name == name)


def statuses(result):
    """The tasks that did not pass."""
    return {each.name: each.status for each in result.tasks if each.status != "passed"}
