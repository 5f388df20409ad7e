"""Small classes and courses, for tests that run many batches."""

import csv
import shutil

from helpers import DATA, LAB, ROOT, changed, run_grader, write

SCALING = DATA / "format1" / "course"
"""A course of one lab, whose only task is `double`, for one point."""
DOUBLES = "def double(x):\n    return 2 * x\n"
SQUARES = "def double(x):\n    return x * x\n"


def private_course(folder):
    """The polynomial lab under its own name, but with 5 of 10 points for the first task."""
    for kind in ("fixtures", "reference", "reference/matlab"):
        shutil.copytree(ROOT / kind / LAB, folder / kind / LAB)
    declaration = (folder / "fixtures" / LAB / "lab.py").read_text("utf-8")
    first = 'returns=["the error"],'
    return write(
        folder, {f"fixtures/{LAB}/lab.py": changed(declaration, first, f"{first} points=5,")}
    )


def run_batch(folder, *options, path="class", course=SCALING, env=None):
    """What `grader batch PATH --out out` prints in that folder. It must succeed."""
    named = ["--course", course] if course else []
    run = run_grader("batch", path, "--out", "out", *named, *options, cwd=folder, env=env)
    assert run.returncode == 0, run.stderr
    return run.stdout


def rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def column(path, title, delimiter=","):
    return [row[title] for row in rows(path, delimiter)]


def grades(out):
    """As "5/6" by id, and as "/6" for a student who has no grade yet."""
    return {
        row["id"]: f"{row['score']}/{row['max_score']}"
        for row in rows(out / "grades.csv")
        if row["outcome"] not in ("not_submitted", "excused")
    }


def contents(folder):
    """All files but an output folder's database, which changes whenever it is opened."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".sqlite"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
