"""Where things lie in a batch's output folder."""

import os
import shutil
from pathlib import Path

LEDGER = ".labgrader.sqlite"
FEEDBACK, STUDENTS = "feedback", "students"
GRADES, CLASS_PAGE, SIMILAR_PAGE = "grades.csv", "index.html", "similar.html"
ADJUSTMENTS, MOODLE_FEEDBACK = "adjustments.yaml", "moodle-feedback.zip"
OWN_NAMES = (FEEDBACK, STUDENTS, GRADES, CLASS_PAGE, SIMILAR_PAGE, ADJUSTMENTS, MOODLE_FEEDBACK)


def feedback_path(out: Path, id: str) -> Path:
    return out.joinpath(FEEDBACK, f"{id}.html")


def staff_path(out: Path, id: str, name: str = "result.json") -> Path:
    return out.joinpath(STUDENTS, id, name)


def has_files(out: Path, id: str) -> bool:
    # Paths as text: pathlib would take a tenth of a regrade's time.
    paths = (f"{out}/{FEEDBACK}/{id}.html", f"{out}/{STUDENTS}/{id}/result.json")
    try:
        return all(os.stat(path).st_size for path in paths)  # noqa: PTH116
    except OSError:
        return False


def remove_files(out: Path, id: str) -> None:
    feedback_path(out, id).unlink(missing_ok=True)
    if (out / STUDENTS / id).exists():
        shutil.rmtree(out / STUDENTS / id)


def remove_partial_files(out: Path) -> None:
    """Those that a killed run was writing."""
    for folder in (".", FEEDBACK, f"{STUDENTS}/*"):
        for file in list(out.glob(f"{folder}/.*.partial")):
            file.unlink()
