"""Whatever one function does, it costs that task at most."""

import os
import subprocess
import sys

import pytest
from helpers import RIGHT, changed, linux_only, statuses, task
from solutions import HARMLESS, LAST, MISBEHAVIOUR, SIX_FILES, starting_with

from grader.results import to_json
from grader.sandbox import worker

pytestmark = linux_only


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_misbehaviour_costs_its_own_task(grade, name):
    code, status, words = MISBEHAVIOUR[name]
    result = grade(starting_with(LAST, code))
    assert statuses(result) == {LAST: status}
    assert result.score == 5
    assert words in task(result, LAST).failure.problem
    assert len(to_json(result)) < 30_000


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_habits_cost_nothing(grade, name):
    assert grade(starting_with(LAST, HARMLESS[name])).score == 6


@pytest.mark.parametrize("name", ["endless loop", "sys.exit", "os._exit", "input"])
def test_the_report_points_at_the_line(grade, name):
    code = MISBEHAVIOUR[name][0]
    (frame,) = task(grade(starting_with(LAST, code)), LAST).failure.traceback
    assert frame.code == code


def test_a_limit_that_is_noticed_later_blames_no_line(grade):
    code = """
        import time
        for n in range(1001): open(f"f{n}", "w").close()
        time.sleep(99)
    """
    found = task(grade(starting_with(LAST, code)), LAST)
    assert "scratch limit" in found.failure.problem
    assert (found.failure.traceback, found.location) == ((), None)


def test_a_hang_in_a_shared_function_spends_one_time_limit(grade, monkeypatch):
    timeouts = []

    class Counted(worker.StoppedError):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            timeouts.append(self.cause.name == "TIME")

    monkeypatch.setattr(worker, "StoppedError", Counted)
    result = grade(starting_with("design_matrix", "while True: pass"))
    assert statuses(result) == {"design_matrix": "timeout"}
    assert timeouts == [True]


def test_a_crash_in_a_shared_function_costs_only_it(grade):
    result = grade(starting_with("design_matrix", MISBEHAVIOUR["segfault"][0]))
    assert statuses(result) == {"design_matrix": "error"}


@pytest.mark.parametrize(
    "statement",
    ["import sys; sys.exit()", "M = input()", "import ctypes; ctypes.string_at(0)", "while 1: 0"],
)
def test_a_bad_top_level_statement_is_skipped(grade, statement):
    result = grade(f"{statement}\n{RIGHT}")
    assert result.score == 6
    assert result.notes[0].startswith("content.py, line 1: ")


def test_many_crashing_statements_are_skipped_together(grade):
    assert grade("import ctypes\n" + "ctypes.string_at(0)\n" * 50 + RIGHT).score == 6


def test_output_is_kept_up_to_a_limit(grade):
    result = grade(starting_with(LAST, "print('hello ' * 10**6); return None"))
    output = task(result, LAST).failure.output
    assert output.startswith("hello hello")
    assert output.endswith("[the rest is dropped]")
    assert len(output) < 2100


def test_a_traceback_has_only_the_students_lines(grade):
    files = SIX_FILES | {
        "mean_squared_error.py": changed(
            SIX_FILES["mean_squared_error.py"], "(x, w)) **", "(x, 'w')) **"
        )
    }
    (frame,) = task(grade(files), "mean_squared_error").failure.traceback
    assert frame.place.startswith("mean_squared_error.py, line ")


def test_a_busy_machine_does_not_turn_a_pass_into_a_timeout(grade):
    """The work takes 1.2 s of CPU, and far more than the 2 s limit on the clock."""
    slow = """
        import time
        if M == 2:
            until = time.process_time() + 1.2
            while time.process_time() < until: pass
    """
    spin = "import time\nend = time.time() + 60\nwhile time.time() < end: pass"
    count = 3 * len(os.sched_getaffinity(0))
    rivals = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
    try:
        assert grade(starting_with(LAST, slow)).score == 6
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_our_own_failure_is_never_a_zero(grade, monkeypatch):
    monkeypatch.setattr("grader.pipeline.tasks.judge", lambda *_: 1 / 0)
    result = grade(RIGHT)
    assert (result.outcome, result.score) == ("grader_error", None)
    assert "the grader itself failed" in result.reason


def test_an_argument_is_an_ordinary_array_that_can_be_resized(grade):
    grow_and_shrink = "x_val.resize((len(x_val) + 1, 1), refcheck=False)\nx_val = x_val[:-1]"
    assert grade(starting_with("regularized_model_selection", grow_and_shrink)).score == 6


def test_many_syntax_errors_in_a_long_file_cost_no_task(grade):
    assert grade(f"{RIGHT}#{'-' * 100_000}\n" + "a = )\n" * 200).score == 6
