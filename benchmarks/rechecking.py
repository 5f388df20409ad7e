"""How much sooner `grader check --watch` answers an edit than a cold `grader check` does.

Both run in a kit of the signal lab, on its reference. An edit is timed from its save.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAB, FILE = "signal_reconstruction", "reconstruction.py"
SMALL_FUNCTIONS = [
    *("difference_matrix", "quadratic_penalty", "total_variation"),
    *("soft_threshold", "deblur_objective"),
]
GRADER = [sys.executable, "-m", "grader"]
REPEATS = 7


def cold_seconds(kit: Path) -> float:
    start = time.perf_counter()
    subprocess.run([*GRADER, "check"], cwd=kit, check=True, capture_output=True)
    return time.perf_counter() - start


def wait_for_verdicts(watch: subprocess.Popen[str], function: str) -> tuple[float, float]:
    """When the function's own verdict came, and when that on the whole lab did."""
    own, text = 0.0, ""
    for line in watch.stdout:
        text += line
        if line.split()[:2] == ["passed", function]:
            own = own or time.perf_counter()
        if line.startswith("Checked at"):
            break
    assert "8 / 8" in text, text
    return own, time.perf_counter()


def edit_seconds(watch: subprocess.Popen[str], path: Path, function: str) -> list[float]:
    """Each edit adds a statement, so that no version of the function has been seen before."""
    head, name, rest = path.read_text("utf-8").partition(f"def {function}(")
    draft = path.with_suffix(".draft")
    draft.write_text(head + name + rest.replace(":\n", ":\n    pass\n", 1), "utf-8")
    time.sleep(0.3)
    start = time.perf_counter()
    draft.replace(path)
    return [end - start for end in wait_for_verdicts(watch, function)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kit = Path(folder, "kit")
        subprocess.run([*GRADER, "kit", "--lab", LAB, "--course", ROOT, "--out", kit], check=True)
        shutil.copy(ROOT / "reference" / LAB / FILE, kit)
        command, environment = [*GRADER, "check", "--watch"], {**os.environ, "PYTHONUTF8": "1"}
        cold, edits = [], {function: [] for function in SMALL_FUNCTIONS}
        with subprocess.Popen(
            command, cwd=kit, env=environment, stdout=subprocess.PIPE, encoding="utf-8"
        ) as watch:
            try:
                wait_for_verdicts(watch, "")
                for _ in range(REPEATS):  # in turns, so that other load falls on both alike
                    cold.append(cold_seconds(kit))
                    for function, seconds in edits.items():
                        seconds.append(edit_seconds(watch, kit / FILE, function))
            finally:
                watch.terminate()
    print(f"A cold check: {statistics.median(cold):.2f} s (medians of {REPEATS})")
    for function, seconds in edits.items():
        own, whole = map(statistics.median, zip(*seconds, strict=True))
        ratio = statistics.median(cold) / own
        print(f"{function:18} {own:.3f} s, {ratio:4.1f} times sooner; all tasks in {whole:.3f} s")


if __name__ == "__main__":
    main()
