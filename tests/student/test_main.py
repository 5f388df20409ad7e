import os
import subprocess
import sys

from helpers import LAB, REFERENCE, RIGHT, write

from grader.lab.fixtures import read_fixture


def run_main(kit, encoding="utf-8"):
    done = subprocess.run(
        [sys.executable, kit / "main.py"],
        cwd=kit.parent,
        env={**os.environ, "MPLBACKEND": "Agg", "PYTHONIOENCODING": encoding},
        capture_output=True,
        encoding=encoding,
        check=False,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_stubs_skip_every_figure(kit):
    output = run_main(kit, "ascii")
    assert "0 / 6" in output
    assert output.count("Skipped") == 4
    assert not (kit / "figures").exists()


def test_one_module_draws_them_all(kit):
    assert "6 / 6" in run_main(write(kit, {"content.py": RIGHT}))
    assert len(list(kit.glob("figures/*.png"))) == 4


def test_an_endless_loop_costs_only_its_figure(kit):
    write(kit, {path.name: path.read_bytes() for path in REFERENCE.glob("*.py")})
    loop = "def model_selection(x_train, y_train, x_val, y_val, M_values):\n    while True: pass\n"
    output = run_main(write(kit, {"model_selection.py": loop}))
    assert "finish model_selection first" in output
    assert output.count("Saved") == 3


def test_the_main_that_the_first_release_gave_out_still_runs(kit):
    fixture = read_fixture(kit / "fixtures" / LAB / "public.pkl")
    first = fixture.interfaces["python"].given["main.py"][0]
    assert "grader.student.console import show" in first
    assert "6 / 6" in run_main(write(kit, {"content.py": RIGHT, "main.py": first}))
