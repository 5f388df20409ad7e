"""`python benchmarks/features.py [SECTION ...]`: drivers, a 50 MB data file and `--mutate`."""

import os
import resource
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from run import GRADER, fresh, run, show, timed

import grader

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
STUDENTS = 30
DATA_LAB = {
    "reference/rain/rain.py": """\
import numpy as np

RAIN = np.load("rain.npy")


def total(column):
    return RAIN[:, column].sum()


def wet_share(limit):
    return (RAIN[:, 0] > limit).mean()
""",
    "fixtures/rain/lab.py": """\
from grader.lab import Lab, Task

lab = Lab(title="Rain", given=["rain.npy"], tasks=[Task("total"), Task("wet_share")])
""",
    "fixtures/rain/cases.py": """\
from grader.lab import Case


def total(rng):
    return [Case(int(column)) for column in rng.choice(100, 3)]


def wet_share(rng):
    return [Case(limit) for limit in rng.random(3)]
""",
}


def measure(work: str, action: Callable[[], object], repeats: int = 3) -> None:
    before = cpu_seconds()
    seconds = timed(action, repeats)
    show(work, seconds, f"{(cpu_seconds() - before) / repeats:.2f} s of CPU")


def cpu_seconds() -> float:
    """Of this process, and of those that it or they have waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def through_each_interface(course: Path, lab: str, slip: tuple[str, str]) -> None:
    """Every third student of the batch has the slip."""
    named, students = ["--course", course, "--lab", lab], fresh()
    (code,) = (course / "reference" / lab).glob("*.py")
    for number in range(STUDENTS):
        (students / f"s{number}").mkdir(parents=True)
        text = code.read_text("utf-8")
        text = text if number % 3 else text.replace(*slip)
        (students / f"s{number}" / code.name).write_text(text, "utf-8")
    wrong, right = students / "s0", students / "s1"
    measure(f"{lab}: grader build", lambda: run(GRADER, "build", *named))
    measure("  grader validate", lambda: run(GRADER, "validate", *named))
    measure("  grader kit", lambda: run(GRADER, "kit", *named, "--out", fresh()))
    measure("  grader check", lambda: run(GRADER, "check", right, *named))
    plugin = [
        sys.executable,
        "-m",
        "pytest",
        f"--submission={right}",
        f"--submission-course={course}",
    ]
    measure("  pytest --submission", lambda: run(*plugin))
    check = partial(grader.check, course=course, lab=lab)
    measure("  API: check()", lambda: check(right))
    measure("  API: check(), with a slip to locate", lambda: check(wrong))
    batch = partial(run, GRADER, "batch", students, *named, "--out")
    measure(f"  grader batch of {STUDENTS}", lambda: batch(fresh()), 1)
    measure("  API: batch()", lambda: grader.batch(students, fresh(), course=course, lab=lab), 1)
    out = fresh()
    batch(out)
    measure("  grader batch, again with no change", lambda: batch(out))


def drivers() -> None:
    through_each_interface(shutil.copytree(EXAMPLES, fresh()), "drivers", ("w -= ", "w += "))


def data() -> None:
    course = fresh()
    for name, text in DATA_LAB.items():
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(text, "utf-8")
    np.save(course / "reference/rain/rain.npy", np.random.default_rng(0).random((65_536, 100)))
    through_each_interface(course, "rain", ("> limit", "< limit"))


def mutate() -> None:
    for course, lab in ("bundled", "polynomial_regression"), (EXAMPLES, "drivers"):
        command = [GRADER, "validate", "--course", course, "--lab", lab]
        measure(f"{lab}: grader validate", partial(run, *command), 1)
        measure("  with --mutate", partial(run, *command, "--mutate"), 1)


SECTIONS = {each.__name__: each for each in (drivers, data, mutate)}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            SECTIONS[section]()
