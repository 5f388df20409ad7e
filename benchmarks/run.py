"""The benchmark: `python benchmarks/run.py [SECTION ...]`. Run it on a quiet Linux machine."""

import compileall
import itertools
import json
import os
import platform
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from classes import COURSE, LAB, other_solutions, polynomial_solutions, write_class
from harnesses import Peers, on_all_cores

import grader
from grader.pipeline.parallel import core_count

GRADER = Path(sys.executable).with_name("grader")
SEED = int(os.environ.get("SEED") or secrets.randbelow(10**6))
names = map(str, itertools.count())


def timed(action: Callable[[], object], repeats: int = 1) -> float:
    """The median, in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def fresh() -> Path:
    return Path(next(names)).absolute()


def new_class(count: int, form: str = "module", head: str = "") -> Path:
    return write_class(fresh(), polynomial_solutions(count, SEED, head), form)


def batch_time(students: Path, repeats: int = 3) -> float:
    """Each run has a new output folder, so that nothing is reused."""
    return timed(lambda: run(GRADER, "batch", students, "--out", fresh()), repeats)


def show(work: str, seconds: float, remark: str = "") -> None:
    print(f"{work:52}{seconds:9.3f} s  {remark}", flush=True)


def batch() -> None:
    students, peers, out = new_class(200), Peers(fresh(), hidden=True), fresh()
    run(GRADER, "batch", students, "--out", out)
    results = [json.loads(path.read_bytes()) for path in sorted(out.glob("students/*/result.json"))]
    untuned = Peers(fresh(), hidden=True, tuned=False)
    harnesses = {
        "gradescope-utils as installed": untuned.gradescope_utils,
        "gradescope-utils, one BLAS thread": peers.gradescope_utils,
        "pytest, one BLAS thread": peers.pytest,
    }
    for name, harness in harnesses.items():
        started = time.perf_counter()
        passed = on_all_cores(harness, students)
        theirs = time.perf_counter() - started
        ours = batch_time(students)  # beside each peer, since a shared machine's speed drifts
        same = sum(p == (r["score"] == 6) for p, r in zip(passed, results, strict=True))
        remark = f"{theirs / ours:.1f} times our {ours:.2f} s; same verdict on {same} of 200"
        show(f"batch of 200: {name}", theirs, remark)
    print(f"  submissions that never end: {untuned.hangs}")


def check() -> None:
    student, peers = new_class(2) / "s00001", Peers(fresh(), hidden=False)
    cold = timed(lambda: run(GRADER, "check", student), 15)
    theirs = timed(lambda: peers.pytest(student), 15)
    show("check, cold", cold)
    show("  pytest harness", theirs, f"{theirs / cold:.1f} times ours")
    command = [GRADER, "check", student, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:

        def verdict() -> None:
            next(line for line in watcher.stdout if "6 / 6" in line)

        def save() -> None:
            with (student / "content.py").open("a") as file:
                file.write("# saved\n")
            verdict()

        verdict()
        warm = statistics.median(time.sleep(0.5) or timed(save) for _ in range(15))
        watcher.terminate()
    show("check --watch, from save to verdict", warm, f"{cold / warm:.1f} times faster than cold")


def regrade() -> None:
    students, out = new_class(2000), fresh()
    first = timed(lambda: run(GRADER, "batch", students, "--out", out))

    def change_one() -> None:
        with (students / "s01000" / "content.py").open("a") as file:
            file.write("# changed\n")
        run(GRADER, "batch", students, "--out", out)

    again = timed(change_one, 5)
    show("batch of 2,000", first)
    show("  regrade with one change", again, f"{first / again:.1f} times faster")


def peak_memory(*command: object) -> int:
    """Of the command's main process, in MB. `getrusage` would give that of its largest child."""
    peak = 0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text("utf-8")
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.01)
    assert process.returncode == 0
    return peak >> 10


def scale() -> None:
    for count in (1000, 10_000):
        command = [GRADER, "batch", new_class(count), "--out", fresh()]
        for work in (f"batch of {count:,}", "  again, with no change"):
            started, peak = time.perf_counter(), peak_memory(*command)
            show(work, time.perf_counter() - started, f"main process at most {peak} MB")


def kinds() -> None:
    for form in ("module", "zip", "notebook"):
        show(f"batch of 200, each a {form}", batch_time(new_class(200, form)))
    for library in ("scipy.linalg", "matplotlib.pyplot"):
        students = new_class(200, head=f"import {library}\n")
        show(f"batch of 200 that import {library}", batch_time(students))
    for lab in COURSE.lab_names():
        if lab != LAB.name:
            students = write_class(fresh(), other_solutions(lab, 30, SEED))
            show(f"batch of 30, {lab}", batch_time(students, 1))


def octave() -> None:
    students, count = fresh(), 60
    solutions = [LAB.reference("matlab"), *filter(Path.is_dir, LAB.right_solutions())]
    for number, solution in zip(range(count), itertools.cycle(solutions)):
        shutil.copytree(solution, students / f"s{number}")
    bare = timed(lambda: run("octave-cli", "--no-history", "--eval", "1;"), 15)
    each = timed(lambda: run(GRADER, "batch", students, "--out", fresh(), "--jobs", 1), 3) / count
    show("a MATLAB submission in a batch on one core", each, f"{each / bare:.1f} bare starts")


def interfaces() -> None:
    students = new_class(200)
    student = students / "s00001"
    show("grader --help", timed(lambda: run(GRADER, "--help"), 9))
    show("grader grade", timed(lambda: run(GRADER, "grade", student), 9))
    plugin = [sys.executable, "-m", "pytest", f"--submission={student}"]
    show("pytest --submission", timed(lambda: run(*plugin), 5))
    show("API: grade()", timed(lambda: grader.grade(student), 9))
    with grader.Grader() as warm:
        show("API: Grader.grade(), warm", timed(lambda: warm.grade(student), 51))
    show("API: batch() of 200", timed(lambda: grader.batch(students, fresh()), 3))
    course = fresh()
    for folder in COURSE.folders():
        shutil.copytree(folder, course / folder.name)
    for command in ("build", "validate"):
        show(
            f"grader {command}, all labs",
            timed(lambda c=command: run(GRADER, c, "--course", course)),
        )


SECTIONS = {f.__name__: f for f in (batch, check, regrade, scale, kinds, octave, interfaces)}

if __name__ == "__main__":
    compileall.compile_dir(Path(grader.__file__).parent, quiet=1)  # as installing does
    versions = f"Python {platform.python_version()}, numpy {np.__version__}"
    print(f"{core_count()} cores, {versions}, SEED={SEED}")
    for section in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            SECTIONS[section]()
