"""`python benchmarks/soak.py [COUNT]`: classes in which a fifth misbehave, quiet and then busy.

COUNT students hand in the polynomial lab, and a twentieth as many each lab of `examples`.
"""

import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil
from classes import polynomial_solutions

import grader
from grader.authoring.mutants import changes
from grader.lab.course import Course, LabFolders
from grader.pipeline.parallel import core_count

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from engine.test_archives import seven_zipped, tarred
from helpers import LAB, ROOT, write, zipped
from reviews import QUESTIONS, answers
from solutions import HARMLESS, MISBEHAVIOUR, SEARCH_MISBEHAVIOUR, TASKS, notebook, starting_with

Files = dict[str, str]

IN_PYTHON = [
    *(code for code, _, _ in MISBEHAVIOUR.values()),
    *HARMLESS.values(),
    # These run only once the search for a fault has turned the condition.
    *(
        "if len(__name__) < 0:\n" + textwrap.indent(code, "    ") + "\nreturn 0"
        for code in SEARCH_MISBEHAVIOUR.values()
    ),
]
IN_MATLAB = [
    "while true, fprintf('%1000d', 1); end",
    "z = ones(2e4);",
    "builtin('quit');",
    "fgetl(stdin);",
    "clear all; clc;",
]
FORMS = [
    lambda files: files,
    lambda files: {"lab.zip": zipped(files)},
    lambda files: {"lab.tar.gz": tarred(files)},
    lambda files: files,
    lambda files: {"lab.7z": seven_zipped(files)},
    lambda files: files,
    lambda files: {"lab.zip": zipped({"inner.tar.xz": tarred(files, "xz")})},
]


def polynomial_class(count: int) -> Iterator[Files]:
    ways, tasks = itertools.cycle(IN_PYTHON), itertools.cycle(TASKS[2:])
    for number, source in enumerate(polynomial_solutions(count, seed=1)):
        code = source if number % 5 else starting_with(next(tasks), next(ways), source)
        written = answers(rest=f"Odpowiedź {number}.")
        if number % 4 == 1:
            yield {"lab.ipynb": notebook(*code.split("\n\n\n")), "answers.md": written}
        else:
            yield {"content.py": code, "answers.md": written}


def example_class(lab: LabFolders, count: int) -> Iterator[Files]:
    """Of every five, one misbehaves and up to three have a random slip."""
    rng = random.Random(lab.name)
    paths = [*lab.reference().glob("*.*"), *lab.reference("matlab").glob("*.m")]
    right = {path.name: path.read_text("utf-8") for path in sorted(paths)}
    names = [name for name in right if name.endswith((".py", ".ipynb", ".m"))]
    for number in range(count):
        name = rng.choice(names)
        edit = slipped if number % 5 else misbehaving
        text = right[name]
        if name.endswith(".ipynb"):
            document = json.loads(text)
            cell = rng.choice([c for c in document["cells"] if c["cell_type"] == "code"][1:])
            cell["source"] = edit("".join(cell["source"]), ".py", rng)
            text = json.dumps(document)
        elif number % 5 != 1:
            text = edit(text, Path(name).suffix, rng)
        yield right | {name: text}


def slipped(code: str, suffix: str, rng: random.Random) -> str:
    if suffix == ".m":
        return code.replace(*rng.choice([(" 2", " 1"), ("+", "-"), ("sum", "prod"), (")", "")]), 1)
    return rng.choice([each.source for each in changes(code)] or [code])


def misbehaving(code: str, suffix: str, rng: random.Random) -> str:
    """At the start of a function, or else at the top level."""
    if suffix == ".m":
        return code.replace("\n", f"\n{rng.choice(IN_MATLAB)}\n", 1)
    headers = [(m.end(), m[1] + "    ") for m in re.finditer(r"^( *)def .*\n", code, re.MULTILINE)]
    place, indentation = rng.choice(headers or [(0, "")])
    way = textwrap.indent(textwrap.dedent(rng.choice(IN_PYTHON)), indentation)
    return f"{code[:place]}{way}\n{code[place:]}"


def marks(count: int) -> Files:
    rows = (f"s{n:05},{each.name},0.{n % 10}\n" for n in range(count) for each in QUESTIONS)
    return {
        "marks/a.csv": "id,question,points\n" + "".join(rows),
        "adjustments.yaml": "review_max: 4",
    }


def graded(folder: Path, labs: list[LabFolders], run: str, jobs: int) -> dict[str, object]:
    """What must not depend on the load, by student."""
    found, counts, started = {}, Counter(), time.perf_counter()
    for lab in labs:
        students, out = folder / "class" / lab.name, folder / run / lab.name
        for result in grader.batch(students, out, course=lab.course, lab=lab.name, jobs=jobs):
            tasks = [(task.score, task.status, task.location) for task in result.tasks]
            found[f"{lab.name}/{result.submission}"] = (result.outcome, result.score, tasks)
            counts[result.outcome] += 1
            counts["locations"] += sum(bool(task.location) for task in result.tasks)
    print(
        f"{run}, --jobs {jobs}: {time.perf_counter() - started:.0f} s, {dict(counts)}", flush=True
    )
    assert not counts["grader_error"]
    return found


def main(count: int) -> None:
    classes = {Course.bundled().lab(LAB): polynomial_class(count)}
    classes |= {
        lab: example_class(lab, count // 20) for lab in Course(ROOT / "examples").labs(None)
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for lab, students in classes.items():
            for number, (files, form) in enumerate(zip(students, itertools.cycle(FORMS))):
                write(folder / "class" / lab.name / f"s{number:05}", form(files))
        for run in ("quiet", "busy"):
            write(folder / run / LAB, marks(count))
        scratch = folder / "scratch"
        scratch.mkdir()
        tempfile.tempdir = str(scratch)
        descriptors = psutil.Process().num_fds()

        quiet = graded(folder, list(classes), "quiet", jobs=1)
        spin = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
        rivals = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(core_count())]
        try:
            busy = graded(folder, list(classes), "busy", jobs=core_count())
        finally:
            for rival in rivals:
                rival.kill()
                rival.wait()

        differing = [student for student in quiet if quiet[student] != busy[student]]
        for student in differing:
            print(student, quiet[student], busy[student], sep="\n  ")
        homes = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
        left = {
            "grades or locations that differ": len(differing),
            "processes left": sum(home.startswith(str(scratch)) for home in homes),
            "descriptors left": psutil.Process().num_fds() - descriptors,
            "scratch files left": len(list(scratch.iterdir())),
        }
    print(left)
    sys.exit(any(left.values()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
