"""Misbehaving MATLAB code costs its own task, and reaches nothing. The tests make every target."""

import socket
from contextlib import closing

import msgspec
import numpy as np
import pytest
from helpers import LAB, ROOT, changed, linux_only, needs, statuses, task

from grader.backends.languages import open_session
from grader.backends.octave.session import OctaveSession
from grader.lab.course import Course
from grader.lab.loaded import Calls, LoadedLab
from grader.pipeline.grading import grade_submission
from grader.sandbox.launcher import Sandbox
from grader.submission.layout import files_to_outline, find_layouts
from grader.submission.sources import read_submission
from grader.submission.upload import Upload
from grader.values.freezing import freeze

pytestmark = needs("octave-cli")

LAST = "regularized_model_selection"


@pytest.fixture(scope="module")
def lab():
    """With short time limits, to keep the hangs short."""
    loaded = LoadedLab(Course(ROOT).lab(LAB), hidden=True)
    for each in loaded.tasks:
        each.declared = msgspec.structs.replace(each.declared, seconds=0.5)
    return loaded


@pytest.fixture(scope="module")
def spawning():
    """As on Windows and macOS."""
    with Sandbox("none", spawn=True) as sandbox:
        yield sandbox


def submitted(files):
    return read_submission(Upload("s", {name: text.encode() for name, text in files.items()}))


def printed_by(grade, starting, code):
    return task(grade(starting(f"{code}; error('done');")), LAST).failure


@linux_only
def test_fopen_reaches_only_the_scratch_folder(grade, starting, tmp_path):
    secret, new = tmp_path / "secret.txt", tmp_path / "new.txt"
    secret.write_text("kept")
    tries = [(secret, "r"), (secret, "w"), (secret, "a"), (new, "w"), ("own.txt", "w")]
    opened = ", ".join(f"fopen('{path}', '{mode}')" for path, mode in tries)
    code = f"fprintf('%d', [{opened}] >= 0); [~] = unlink('{secret}')"
    assert printed_by(grade, starting, code).output == "00001"
    assert (secret.read_text(), new.exists()) == ("kept", False)


@linux_only
@pytest.mark.parametrize("call", ["system('{}')", "[~, out] = system('{}')", "popen('{}', 'r')"])
def test_no_program_can_be_started(grade, starting, lab, spawning, call):
    code = (
        f"try, {call.format('echo > ran')}; end; started = tic; "
        "while toc(started) < 0.2 && ~exist('ran'), end"
    )
    once = f"persistent tried; if isempty(tried), tried = 1; {code}; end; "
    once += "fprintf('%d', exist('ran')); error('done');"
    assert task(grade(starting(once)), LAST).failure.output == "0"
    unconfined = grade_submission(submitted(starting(once)), lab, spawning)
    assert task(unconfined, LAST).failure.output == "2"


@linux_only
def test_the_network_is_out_of_reach(grade, starting):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        failure = printed_by(
            grade, starting, f"urlread('http://127.0.0.1:{server.getsockname()[1]}')"
        )
        assert "urlread" in failure.problem
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_environment_is_not_inherited(lab, starting, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "kept")
    with Sandbox("none") as sandbox:
        files = starting("error('[%s]', getenv('COURSE_TOKEN'));")
        assert task(grade_submission(submitted(files), lab, sandbox), LAST).failure.problem == "[]"


def test_a_hang_costs_one_task_and_one_limit(lab, spawning, starting, monkeypatch):
    runs, run = [], OctaveSession.run
    monkeypatch.setattr(OctaveSession, "run", lambda *a: runs.append(run(*a)) or runs[-1])
    files = starting("while true, end", "mean_squared_error")
    result = grade_submission(submitted(files), lab, spawning)
    assert (result.score, statuses(result)) == (5, {"mean_squared_error": "timeout"})
    assert sum(each.stopped_at is not None for each in runs) == 1


@pytest.mark.parametrize(
    ("code", "status", "problem"),
    [
        ("while true, fprintf('%1000d', 1); end", "timeout", "time limit"),
        ("fgetl(stdin);", "timeout", "waited"),
        ("z = ones(2e4);", "error", "memory limit of 1024 MB"),
        ("builtin('quit');", "error", "ended the whole program"),
        ("[w, trainErr, valErr] = deal({1}); return", "wrong", "a cell array of 1 item"),
        ("[w, trainErr, valErr] = deal(sparse(1e5, 1e5)); return", "wrong", "huge"),
    ],
)
def test_misbehaviour_costs_its_own_task(lab, spawning, starting, code, status, problem):
    files = starting(code, "model_selection")
    result = grade_submission(submitted(files), lab, spawning)
    assert (result.score, statuses(result)) == (5, {"model_selection": status})
    assert problem in task(result, "model_selection").failure.problem


def test_a_flood_of_results_is_cut_off(grade, starting):
    result = grade(starting("[w, trainErr, valErr, lambda] = deal(ones(1400)); return"))
    assert (result.score, statuses(result)) == (5, {LAST: "error"})
    assert "far more data" in task(result, LAST).failure.problem


@linux_only
def test_the_memory_limit_holds_when_confined(grade, starting):
    assert "memory limit" in printed_by(grade, starting, "z = ones(2e4)").problem


@linux_only
def test_an_unconfined_programs_output_is_not_taken_for_a_reply(lab, spawning, starting):
    files = starting("system('printf noise');")
    assert grade_submission(submitted(files), lab, spawning).score == 6


@linux_only
def test_a_malformed_reply_earns_nothing(lab, spawning, starting):
    files = starting("system('echo @labgrader passed');")
    result = grade_submission(submitted(files), lab, spawning)
    assert (result.score, statuses(result)) == (5, {LAST: "error"})


def test_nothing_of_a_hidden_case_reaches_the_student(grade, lab, starting):
    public, hidden = (
        [f"{case.arguments[0][0, 0]:.6f}" for case in cases.cases]
        for cases in (lab.tasks[-1].public, lab.tasks[-1].hidden)
    )
    result = grade(starting("fprintf('%.6f', xTrain(1)); error('%.6f', xTrain(1));"))
    shown = msgspec.json.encode(result).decode()
    assert public[task(result, LAST).failure.case] in shown
    assert not [value for value in hidden if value in shown]


def test_a_worker_never_holds_the_solution_of_the_task_it_is_graded_on(grade, files, starting):
    """The task is right just when it finds the reference's text of itself or of a later task."""
    reference = (ROOT / "reference" / "matlab" / LAB / "least_squares.m").read_text()
    assert "% Task 3" in reference
    files = starting(
        "texts = cellfun(@fileread, glob({'*/*.m'}), 'UniformOutput', false);"
        "assert(~isempty(regexp([texts{:}], [char(37), ' Task [WANTED]'], 'once')));",
        "least_squares",
    )
    del files["design_matrix.m"]
    for wanted, status in (("2", "passed"), ("3-6", "error")):
        text = changed(files["least_squares.m"], "WANTED", wanted)
        assert task(grade(files | {"least_squares.m": text}), "least_squares").status == status


def test_numbers_cross_bit_for_bit(lab, spawning):
    echo = {"least_squares.m": "function [a, b] = least_squares(a, b, M)\n"}
    _, submission, session = open_session(submitted(echo), lab, spawning)
    interface = lab.interfaces["matlab"]
    edges = np.array([[0.1, -0.0, 5e-324], [np.inf, np.nan, np.finfo(float).max]])
    noise = np.random.default_rng(0).normal(size=(4, 3, 2))
    calls = Calls([freeze([edges, [3, 0, 1], 0]), freeze([noise, np.arange(2), 0])], 2, {})
    with closing(session):
        outlines = session.outline_files(files_to_outline(submission, interface))
        session.use(find_layouts(outlines, interface).likeliest)
        (first, row), (second, column) = session.run("least_squares", calls, 2).results
    assert (first.shape, first.tobytes()) == (edges.shape, edges.tobytes())
    assert (second.shape, second.tobytes()) == (noise.shape, noise.tobytes())
    assert (row.tolist(), column.tolist()) == ([[3, 0, 1]], [[0], [1]])
