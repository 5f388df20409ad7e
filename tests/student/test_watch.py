import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading

from helpers import RIGHT, ROOT, changed, run_grader, write

HANGS = f"{RIGHT}\n\ndef regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values):\n    while True: pass\n"  # noqa: E501


@contextlib.contextmanager
def watching(path):
    """Gives a function that waits for a line with some text in it."""
    command = [sys.executable, "-m", "grader", "check", "--watch", path]
    environment = {**os.environ, "PYTHONUTF8": "1"}
    lines = queue.Queue()

    def wait_for(text):
        while text not in lines.get(timeout=60):
            pass

    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as p:
        reader = threading.Thread(target=lambda: list(map(lines.put, p.stdout)))
        reader.start()
        try:
            yield wait_for
        finally:
            p.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            reader.join()
    assert p.returncode == 0 or sys.platform == "win32"


def replace(path, text):
    """As vim and PyCharm save."""
    draft = path.with_name(f"{path.name}~")
    draft.write_text(text, "utf-8")
    draft.replace(path)


def test_each_save_gets_a_verdict(kit):
    with watching(kit) as wait_for:
        wait_for(": 0 / 6")
        write(kit, {"content.py": RIGHT})
        wait_for(": 6 / 6")
        replace(kit / "content.py", HANGS)
        wait_for("time limit")
        replace(kit / "content.py", RIGHT)
        wait_for(": 6 / 6")
        write(kit, {"second/content.py": HANGS})
        wait_for("keep one")
        (kit / "second").rename(kit.parent / "second")
        wait_for(": 6 / 6")


def test_one_file_may_vanish_and_return(kit):
    file = write(kit, {"content.py": RIGHT}) / "content.py"
    with watching(file) as wait_for:
        wait_for(": 6 / 6")
        file.unlink()
        wait_for("does not exist")
        replace(file, RIGHT)
        wait_for(": 6 / 6")


def test_what_no_save_can_mend_ends_it(kit):
    for arguments, cause in ((["nowhere"], "does not exist"), (["--lab", "x"], "no lab named")):
        done = run_grader("check", "--watch", *arguments, cwd=kit)
        assert cause in done.stderr
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_a_small_function_gets_its_verdict_ahead_of_the_solver_that_calls_it(tmp_path):
    code = (ROOT / "reference/signal_reconstruction/reconstruction.py").read_text("utf-8")
    file = write(tmp_path, {"reconstruction.py": code}) / "reconstruction.py"
    with watching(file) as wait_for:
        wait_for(": 8 / 8")
        replace(file, changed(code, "return v - np.clip", "return +v - np.clip"))
        wait_for(": 1 / 1")
        wait_for("Checking the other tasks")
        wait_for(": 8 / 8")
