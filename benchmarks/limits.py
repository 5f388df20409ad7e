"""`python benchmarks/limits.py`: input just inside and just past each size limit, under caps.

With words as arguments, it runs only the inputs whose names hold one of them.
"""

import gzip
import json
import lzma
import resource
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from engine.test_archives import (
    live_script,
    seven_zipped,
    tar_header,
    tar_with_huge_header,
    tarred,
    zipped_by,
)
from helpers import LAB, RIGHT, ROOT, changed, write, zipped
from solutions import starting_with

from grader.submission.archives import BZIP2, DEFLATE64, LZMA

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


def with_zeros(megabytes: int) -> dict[str, str | bytes]:
    return {"a.py": RIGHT, "a.bin": bytes(megabytes * MB)}


def tar_of_empty_files(count: int) -> dict[str, bytes]:
    return {"a.tgz": gzip.compress(tar_header("a.png") * (count - 1) + tarred({"a.py": RIGHT}, ""))}


def tar_with_header(content: bytes, size: int) -> dict[str, bytes]:
    header = tar_header("a", type=tarfile.XHDTYPE, size=size)
    return {"a.tgz": gzip.compress(header + content + tarred({"a.py": RIGHT}, ""), 1)}


def seven_zip_of_empty_files(count: int) -> dict[str, bytes]:
    """Written byte by byte, since py7zr needs minutes for so many."""

    def number(value: int) -> bytes:
        return b"\xff" + struct.pack("<Q", value)

    empty, names = b"\xff" * -(-count // 8), b"\0" + "a.png\0".encode("utf-16-le") * count
    header = b"\x01\x05" + number(count) + b"\x0e" + number(len(empty)) + empty
    header += b"\x11" + number(len(names)) + names + b"\0\0"
    start = struct.pack("<QQL", 0, len(header), zlib.crc32(header))
    return {"a.7z": b"7z\xbc\xaf'\x1c\0\4" + struct.pack("<L", zlib.crc32(start)) + start + header}


def lying_zip(method: int) -> dict[str, bytes]:
    return {"a.zip": zipped_by(method, {"a.py": bytes(1000 * MB)}, file_size=MB)}


def answered(text: str | bytes, name: str = "answers.md") -> dict[str, str | bytes]:
    return {"a.py": RIGHT, name: text}


def text_cells(*texts: str) -> dict[str, str]:
    cells = [{"cell_type": "markdown", "source": text} for text in texts]
    return {"a.py": RIGHT, "b.ipynb": json.dumps({"cells": cells})}


def marks(rows: str, header: str = "id,question,points,comment\n") -> dict[str, str]:
    return {"a.py": RIGHT, "../../out/marks/a.csv": header + rows}


def example(lab: str, file: str, old: str, new: str) -> dict[str, str]:
    """The reference of a lab of the `examples` course, with one change."""
    path = next((ROOT / "examples/reference").rglob(f"{lab}/{file}"))
    texts = {each.name: each.read_text("utf-8") for each in path.parent.glob(f"*{path.suffix}")}
    return texts | {file: changed(texts[file], old, new)}


def driven(value: str) -> dict[str, str]:
    return example("drivers", "layers.py", "lambda t: np.exp(-rate * t)", f"lambda t: {value}")


def variable(value: str) -> dict[str, str]:
    return example("notebook", "weather.ipynb", "### END SOLUTION", f"by_city = {value}")


def in_matlab(code: str) -> dict[str, str]:
    return example("handles", "rainfall.m", "cumsum(data(:, 2));", f"cumsum(data(:, 2));\n{code}")


def with_data(size: int) -> dict[str, str | bytes]:
    """Changes the copy of the course, so that a lab has nearly this much data."""
    fixtures = ROOT / "examples/fixtures/handles"
    declaration = changed((fixtures / "lab.py").read_text("utf-8"), '"rain.txt"', '"rain.txt", "z"')
    return in_matlab("") | {
        "../../course/fixtures/handles/lab.py": declaration,
        "../../course/reference/matlab/handles/z": bytes(size - 1000),
    }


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
    "4 MB of code": (lambda: notebook("#" * (4 * MB - len(RIGHT) - 1)), FULL),
    "  and a letter": (lambda: notebook("#" * (4 * MB - len(RIGHT))), "exceeds 4 MB"),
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
    "tar: 399 MB once unpacked": (lambda: {"a.tgz": tarred(with_zeros(399))}, FULL),
    "tar: 400 MB and the code": (lambda: {"a.tgz": tarred(with_zeros(400))}, "than 400 MB"),
    "tar: 299 MB, not compressed": (lambda: {"a.tar": tarred(with_zeros(299), "")}, FULL),
    "tar: 99,999 files": (lambda: tar_of_empty_files(99_999), FULL),
    "tar: a million files": (lambda: tar_of_empty_files(10**6), "100,000 files"),
    "tar: a header of 4,000 MB": (lambda: {"a.tar.zst": tar_with_huge_header()}, "too much memory"),
    "tar: a header of digits": (lambda: tar_with_header(b"1" * MB, MB), "a.tgz cannot be read"),
    "tar: 500 archives": (lambda: {f"{n}.txz": lzma.compress(b"?") for n in range(500)}, "damaged"),
    "7z: 399 MB once unpacked": (lambda: {"a.7z": seven_zipped(with_zeros(399))}, FULL),
    "7z: 400 MB and the code": (lambda: {"a.7z": seven_zipped(with_zeros(400))}, "than 400 MB"),
    "7z: a million files": (lambda: seven_zip_of_empty_files(10**6), "100,000 files"),
    "bomb: 1,000 MB in bzip2": (lambda: lying_zip(BZIP2), "damaged"),
    "bomb: 1,000 MB in LZMA": (lambda: lying_zip(LZMA), "damaged"),
    "bomb: 1,000 MB in Deflate64": (lambda: lying_zip(DEFLATE64), "damaged"),
    "mlx: 3.9 MB of text": (lambda: {"a.py": RIGHT, "b.mlx": live_script(*[""] * 15_000)}, FULL),
    "mlx: over 4 MB": (lambda: {"b.mlx": live_script(" " * 4 * MB)}, "larger than 4 MB"),
    "a result of 2,000,000 elements": (lambda: returning("np.ones(2_000_000)"), ",5,6,"),
    "  of one more": (lambda: returning("np.ones(2_000_001)"), ",5,6,"),
    "adjustments of 50 MB": (lambda: staff("out/adjustments.yaml", "#", 50 * MB), FULL),
    "  and a sign": (lambda: staff("out/adjustments.yaml", "#", 50 * MB + 1), "than 50 MB"),
    "a gradebook of 50 MB": (lambda: staff("book.csv", ",", 50 * MB), "neither a Moodle"),
    "  and a comma": (lambda: staff("book.csv", ",", 50 * MB + 1), "than 50 MB"),
    "answers: 1 MB of headings": (lambda: answered("## Question 1\n" * (MB // 14)), FULL),
    "answers: 1 MB of signs": (lambda: answered("Q1.\n".ljust(MB // 2) + "*" * (MB // 2)), FULL),
    "answers: 1 MB of line ends": (lambda: answered("Q1.\nx".ljust(MB, "\n")), FULL),
    "answers: 1 MB of bytes": (lambda: answered(bytes(range(256)) * 4096), FULL),
    "answers: a cell of 49 MB": (lambda: text_cells("Q1.\n" + "a\n" * 16 * MB), FULL),
    "answers: 5,000,000 headings": (lambda: text_cells(*["Q1.\na\n" * 500] * 10_000), FULL),
    "answers: 500,000 cells": (lambda: text_cells(*["Q1.\na"] * 500_000), FULL),
    "answers: a report of 50 MB": (lambda: answered(bytes(50 * MB), "a.pdf"), FULL),
    "answers: 101 reports, 303 MB": (
        lambda: {"a.py": RIGHT} | {f"{n}.pdf": bytes([n]) * 3 * MB for n in range(101)},
        FULL,
    ),
    "marks: a comment of 49 MB": (lambda: marks("s,1,1," + "a" * 49 * MB), FULL),
    "marks: 50 MB and a row": (lambda: marks("s,1,1," + "a" * 50 * MB), "than 50 MB"),
    "marks: 49 MB of empty rows": (lambda: marks(",,,\n" * (49 * MB // 4)), FULL),
    "marks: 500,000 rows": (lambda: marks("s,1,,\n" * 500_000), FULL),
    "marks: 49 MB of marks": (lambda: marks("s,1,1\n" * (49 * MB // 6)), "500,000 rows"),
    "marks: 20,000 columns": (
        lambda: marks("s\n" * 20_000, "id,question,points" + ",x" * 20_000 + "\n"),
        "10,000,000 cells",
    ),
}
# The same for labs of the `examples` course.
EXAMPLES = {
    "drivers": {
        "driver: 2,000,000 elements": (lambda: driven("np.ones(2_000_000)"), ",4,5,"),
        "driver: 100,000 items": (lambda: driven("[[1.5]] * 100_000"), ",4,5,"),
        "driver: 10,000,000 items": (lambda: driven("[[1.5] * 1000] * 10_000"), ",4,5,"),
        "driver: 100 MB of text": (lambda: driven("'a' * 10**8"), ",4,5,"),
        "driver: a plot of 2,000,001 points": (
            lambda: example("drivers", "layers.py", "gy(losses)", "gy(np.ones(2_000_001))"),
            ",4,5,",
        ),
    },
    "notebook": {
        "variable: 100,000 rows": (lambda: variable("weather.iloc[[0] * 100_000]"), ",3,4,"),
        "variable: 5,000,000 rows": (lambda: variable("weather.iloc[[0] * 5_000_000]"), ",3,4,"),
        "variable: 20,000 columns": (lambda: variable("pd.DataFrame([[1] * 20_000])"), ",3,4,"),
    },
    "handles": {
        "MATLAB: 2,000,000 elements": (lambda: in_matlab("totals = ones(2e6, 1);"), ",1,2,"),
        "MATLAB: of one more": (lambda: in_matlab("totals = ones(2e6 + 1, 1);"), ",1,2,"),
        "MATLAB: 49,000 statements": (lambda: in_matlab("a = 1;\n" * 49_000), ",2,2,"),
        "MATLAB: 1 MB of brackets": (lambda: in_matlab("(" * (MB - 1000)), ",1,2,"),
        "MATLAB: 40,000 open loops": (lambda: in_matlab("while 1\n" * 40_000), ",1,2,"),
        "data: 256 MB": (lambda: with_data(256 * MB), ",2,2,"),
        "data: 257 MB": (lambda: with_data(257 * MB), "exceed 256 MB"),
    },
}


def run(folder: Path, *arguments: str) -> str:
    """The command's error, if any."""
    try:
        return subprocess.run(
            [sys.executable, "-m", "grader", *arguments],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
        ).stderr
    except subprocess.TimeoutExpired:
        return "out of time"


def outcome(folder: Path, lab: str) -> str:
    course = "--course=bundled" if lab == LAB else "--course=course"
    options = ["--gradebook=book.csv"] if (folder / "book.csv").exists() else []
    has_new_data = any(folder.glob("course/reference/matlab/*/z"))
    return (
        (has_new_data and run(folder, "build", course, "--lab", lab))
        or run(folder, "batch", "class", "--out=out", course, "--lab", lab, *options)
        or (folder / "out/grades.csv").read_text("utf-8").splitlines()[1]
    )


if __name__ == "__main__":
    faults = 0
    for lab, inputs in {LAB: INPUTS, **EXAMPLES}.items():
        for name, (files, due) in inputs.items():
            if not any(word in name for word in sys.argv[1:] or [""]):
                continue
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(ROOT / "examples", Path(folder, "course"))
                write(Path(folder, "class/s"), files())
                started = time.perf_counter()
                found = outcome(Path(folder), lab)
            faults += due not in found
            fault = "" if due in found else f"  {due!r} is not in {found[-200:]!r}"
            print(f"{name:36}{time.perf_counter() - started:6.1f} s{fault}", flush=True)
    sys.exit(faults > 0)
