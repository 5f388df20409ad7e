"""Running the peers: unconfined, a process a submission, on our cases and as many cores."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from classes import LAB

from grader.lab.loaded import LoadedLab
from grader.pipeline.parallel import core_count

# Cached bytecode, and none of the pytest plug-ins that only we have installed.
FAIR = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}
# numpy starts a thread a core, and they spin for a while. A harness's author may know to stop that.
TUNED = {"OPENBLAS_NUM_THREADS": "1"}
# As long as we give one task. The peers have no limit of their own, and would wait for ever:
# a few mistakes put infinities into lstsq, which then never returns.
SECONDS = 2


class Peers:
    def __init__(self, folder: Path, *, hidden: bool, tuned: bool = True) -> None:
        self.environment = os.environ | FAIR | (TUNED if tuned else {})
        self.hangs = 0
        self.folder = Path(shutil.copytree(Path(__file__).with_name("peers"), folder))
        for name in ("polynomial.py", "utils.py"):
            shutil.copy(LAB.reference() / "polynomial.py", folder / name)
        cases = [
            (
                task.name,
                case.arguments,
                case.expected,
                [case.allowed(n) for n in range(len(case.expected))],
            )
            for task in LoadedLab(LAB, hidden=hidden).tasks
            for each in (task.public, task.hidden)
            for case in (each.cases if each else ())
        ]
        (folder / "cases.pkl").write_bytes(pickle.dumps(cases))

    def gradescope_utils(self, student: Path) -> bool:
        report = self._run(student, "with_gradescope_utils.py", f"{student.name}.json")
        return bool(report) and all(test["status"] == "passed" for test in report["tests"])

    def pytest(self, student: Path) -> bool:
        plugins = ["-p", "pytest_jsonreport.plugin", "-p", "no:cacheprovider"]
        options = ["-q", "--tb=line", "--json-report", f"--json-report-file={student.name}.json"]
        report = self._run(student, "-m", "pytest", *plugins, *options, "with_pytest.py")
        return bool(report) and report["exitcode"] == 0

    def _run(self, student: Path, *arguments: str) -> dict | None:
        environment = self.environment | {"SUBMISSION": str(student), "CASES": "cases.pkl"}
        command = [sys.executable, *arguments]
        try:
            subprocess.run(
                command, cwd=self.folder, env=environment, capture_output=True, timeout=SECONDS
            )
        except subprocess.TimeoutExpired:
            self.hangs += 1
            return None
        return json.loads((self.folder / f"{student.name}.json").read_bytes())


def on_all_cores(harness, students: Path) -> list[bool]:
    """Whether each student passed every case."""
    with ThreadPoolExecutor(core_count()) as pool:
        return list(pool.map(harness, sorted(students.iterdir())))
