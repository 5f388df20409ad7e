import re
import shutil
import subprocess
from typing import NamedTuple

import pytest
from helpers import LAB, ROOT, write

from grader import Grader
from grader.authoring.kit import write_kit
from grader.lab.course import Course

RIGHT = ROOT / "fixtures" / LAB / "right" / "matlab_inverse"


@pytest.fixture
def files():
    """A full-marks MATLAB submission, to be edited."""
    return {path.name: path.read_text() for path in sorted(RIGHT.glob("*.m"))}


@pytest.fixture
def starting(files):
    """The submission with `code` as the first line of one function: line 2 of its file."""

    def with_code(code, task="regularized_model_selection"):
        return files | {f"{task}.m": files[f"{task}.m"].replace("\n", f"\n{code}\n", 1)}

    return with_code


class Verdicts(NamedTuple):
    tasks: list
    """Each one's name, status and score."""
    score: float
    violations: list


class MatlabKit:
    def __init__(self, lab, folder):
        self.folder, self._stubs = folder, write_kit(lab, folder, language="matlab")
        self.grader = Grader(course=folder, hidden=False)

    def holding(self, files):
        """With these files in place of the stubs. One that is None is deleted."""
        for path in self.folder.glob("*.m"):
            path.unlink()
        stubs = {name: text for name, text in self._stubs.items() if name.endswith(".m")}
        write(self.folder, {name: text for name, text in (stubs | files).items() if text})
        return self

    def run(self, code="labgrader.check"):
        """In Octave alone: no Python is on the path."""
        command = [shutil.which("octave-cli"), "--norc", "--quiet", "--no-history", "--eval", code]
        options = {"env": {"PATH": ""}} if code == "labgrader.check" else {}
        ran = subprocess.run(command, cwd=self.folder, capture_output=True, check=False, **options)
        assert ran.returncode == 0, ran.stderr.decode()
        return ran.stdout.decode()

    def by_octave(self):
        text = self.run()
        rows = re.findall(r"(?m)^  (\w+) +(\w+) +([\d.]+) / [\d.]+$", text)
        return Verdicts(
            [(name, status, float(score)) for name, status, score in rows],
            float(re.search(r": ([\d.]+) / ", text)[1]),
            sorted(re.findall(r"(?m)^  (\w+\.m)(?:, line \d+)?: (th[ei]s? .*|a given.*)", text)),
        )

    def by_check(self):
        result = self.grader.grade(self.folder)
        return Verdicts(
            [(task.name, task.status, round(task.score, 2)) for task in result.tasks],
            round(result.score, 2),
            sorted((each.file, each.message.partition(": ")[2]) for each in result.violations),
        )


@pytest.fixture(scope="session")
def make_kit(tmp_path_factory):
    kits = []

    def make(lab):
        kits.append(MatlabKit(lab, tmp_path_factory.mktemp("matlab kit")))
        return kits[-1]

    yield make
    for kit in kits:
        kit.grader.close()


@pytest.fixture(scope="session")
def matlab_kit(make_kit):
    return make_kit(Course(ROOT).lab(LAB))
