"""`python benchmarks/soak.py [COUNT]`: a class in which a fifth misbehave, quiet and then busy."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from classes import polynomial_solutions, write_class

import grader
from grader.pipeline.parallel import core_count

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from solutions import HARMLESS, MISBEHAVIOUR, TASKS, starting_with


def grades(students: Path, out: Path, jobs: int) -> list[object]:
    started = time.perf_counter()
    results = grader.batch(students, out, jobs=jobs)
    print(f"{len(results)} submissions with --jobs {jobs}: {time.perf_counter() - started:.0f} s")
    assert {result.outcome for result in results} == {"graded"}
    return [(each.submission, each.score, [task.score for task in each.tasks]) for each in results]


def main(count: int) -> None:
    ways = itertools.cycle([*(code for code, _, _ in MISBEHAVIOUR.values()), *HARMLESS.values()])
    solutions = polynomial_solutions(count, seed=1)
    for number, task in zip(range(0, count, 5), itertools.cycle(TASKS[2:])):
        solutions[number] = starting_with(task, next(ways), solutions[number])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        students = write_class(folder / "class", solutions)
        scratch = folder / "scratch"
        scratch.mkdir()
        tempfile.tempdir = str(scratch)
        descriptors = psutil.Process().num_fds()

        quiet = grades(students, folder / "quiet", jobs=1)
        spin = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
        rivals = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(core_count())]
        try:
            busy = grades(students, folder / "busy", jobs=core_count())
        finally:
            for rival in rivals:
                rival.kill()
                rival.wait()

        homes = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
        left = {
            "grades that differ": sum(a != b for a, b in zip(quiet, busy, strict=True)),
            "processes left": sum(home.startswith(str(scratch)) for home in homes),
            "descriptors left": psutil.Process().num_fds() - descriptors,
            "scratch files left": len(list(scratch.iterdir())),
        }
    print(left)
    sys.exit(any(left.values()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
