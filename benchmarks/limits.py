"""`python benchmarks/limits.py`: input just inside and just past each size limit, under caps."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from helpers import LAB, RIGHT, write, zipped
from solutions import starting_with

MB = 1 << 20
MEMORY, SECONDS = 2048 * MB, 30
LINES = 50_000 - RIGHT.count("\n") - 1
FULL = ",6,6,graded"


def notebook(*cells: str, output: str = "") -> dict[str, str]:
    cells = [{"cell_type": "code", "source": cell} for cell in (RIGHT, *cells)]
    return {"a.ipynb": json.dumps({"cells": cells, "metadata": output})}


def beside(entries: dict[str, str | bytes]) -> dict[str, bytes]:
    return {"a.zip": zipped({"a.py": RIGHT, **entries})}


def nested(depth: int) -> dict[str, str | bytes]:
    return {"a.zip": zipped(nested(depth - 1))} if depth else {"a.py": RIGHT}


def returning(value: str) -> dict[str, str]:
    return {"a.py": starting_with("design_matrix", f"return {value}")}


def staff(name: str, letter: str, size: int) -> dict[str, str]:
    return {"a.py": RIGHT, f"../../{name}": letter * size}


# Each input's files, and words that are due in the grades or the error.
INPUTS = {
    "a file of 1 MB": (lambda: {"a.py": RIGHT.encode().ljust(MB)}, FULL),
    "  and a byte": (lambda: {"a.py": RIGHT.encode().ljust(MB + 1)}, "larger than 1 MB"),
    "50,000 statements": (lambda: {"a.py": RIGHT + "a = 1\n" * LINES}, FULL),
    "50,000 syntax errors": (lambda: {"a.py": RIGHT + "a = (\n" * LINES}, FULL),
    "50,000 imports": (
        lambda: {"a.py": RIGHT + "".join(f"import q{n}\n" for n in range(LINES))},
        FULL,
    ),
    "50,000 cells": (lambda: notebook(*["a = 1"] * LINES), FULL),
    "  and a line": (lambda: {"a.py": RIGHT + "\n" * (LINES + 1)}, "50,000 lines"),
    "4 MB of code": (lambda: notebook("#" * (4 * MB - len(RIGHT))), FULL),
    "  and a letter": (lambda: notebook("#" * (4 * MB - len(RIGHT) + 1)), "exceeds 4 MB"),
    "a notebook of 49.9 MB": (lambda: notebook(output="A" * (50 * MB - 9000)), FULL),
    "  of over 50 MB": (lambda: notebook(output="A" * 50 * MB), "larger than 50 MB"),
    "a zip of over 300 MB": (lambda: {"a.zip": bytes(300 * MB + 1)}, "larger than 300 MB"),
    "392 MB once unpacked": (
        lambda: beside({f"{n}.ipynb": bytes(49 * MB) for n in range(8)}),
        FULL,
    ),
    "  441 MB": (lambda: beside({f"{n}.ipynb": bytes(49 * MB) for n in range(9)}), "400 MB"),
    "100,000 files": (lambda: beside({f"{n}.png": "" for n in range(99_998)}), FULL),
    "  and one": (lambda: beside({f"{n}.png": "" for n in range(99_999)}), "100,000 files"),
    "500 code files": (lambda: beside({f"m{n}.py": "" for n in range(499)}), FULL),
    "  and another": (lambda: beside({f"m{n}.py": "" for n in range(500)}), "500 code files"),
    "zips 3 deep": (lambda: nested(3), FULL),
    "  4 deep": (lambda: nested(4), "more than 3 deep"),
    "folders 100 deep": (lambda: beside({"d/" * 100 + "b.png": ""}), FULL),
    "  101 deep": (lambda: beside({"d/" * 101 + "b.png": ""}), "more than 100 deep"),
    "a result of 2,000,000 elements": (lambda: returning("np.ones(2_000_000)"), ",5,6,"),
    "  of one more": (lambda: returning("np.ones(2_000_001)"), ",5,6,"),
    "adjustments of 50 MB": (lambda: staff("out/adjustments.yaml", "#", 50 * MB), FULL),
    "  and a sign": (lambda: staff("out/adjustments.yaml", "#", 50 * MB + 1), "than 50 MB"),
    "a gradebook of 50 MB": (lambda: staff("book.csv", ",", 50 * MB), "neither a Moodle"),
    "  and a comma": (lambda: staff("book.csv", ",", 50 * MB + 1), "than 50 MB"),
}


def outcome(folder: Path) -> str:
    options = ["--gradebook", "book.csv"] if (folder / "book.csv").exists() else []
    try:
        done = subprocess.run(
            [sys.executable, "-m", "grader", "batch", "class", "--out=out", "--lab", LAB, *options],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
        )
    except subprocess.TimeoutExpired:
        return "out of time"
    return done.stderr or (folder / "out/grades.csv").read_text("utf-8").splitlines()[1]


if __name__ == "__main__":
    faults = 0
    for name, (files, due) in INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "class/s"), files())
            started = time.perf_counter()
            found = outcome(Path(folder))
        faults += due not in found
        fault = "" if due in found else f"  {due!r} is not in {found[:200]!r}"
        print(f"{name:32}{time.perf_counter() - started:6.1f} s{fault}", flush=True)
    sys.exit(faults > 0)
