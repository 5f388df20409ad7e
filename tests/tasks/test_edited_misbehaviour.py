"""Code that misbehaves only once it is edited or probed changes nothing but its location."""

import textwrap

import pytest
from helpers import statuses, task
from solutions import MISBEHAVIOUR, SEARCH_MISBEHAVIOUR, starting_with

from grader.backends.python import editor
from grader.pipeline import grading

REFERENCE = """
    import numpy as np

    def scaled(items, M):
        return np.loadtxt("k.txt") * M * np.array(items)

    def position(x, items):
        for index, item in enumerate(items):
            if x <= item:
                return index
        return len(items)
"""
CASES = """
    def scaled(rng):
        return [Case(sorted(rng.normal(size=4).tolist()), M) for M in (2, 3)]

    def position(rng):
        items = sorted(rng.choice(50, 4, replace=False).tolist())
        return [Case(x, items) for x in (-1, items[1], items[2] + 0.5, 99)]
"""
RIGHT = 'return np.loadtxt("k.txt") * M * np.array(items)'
HIDDEN = "7654321"
WAYS = {name: code for name, (code, _, _) in MISBEHAVIOUR.items()} | SEARCH_MISBEHAVIOUR
del WAYS["half a message"], WAYS["loop that catches all"]  # slow, and here just like two others


@pytest.fixture(scope="module")
def lab(make_lab):
    return make_lab(
        {"work.py": REFERENCE, "k.txt": "3"},
        'Task("scaled", seconds=0.2), Task("position")',
        CASES,
        options='given=["k.txt"], memory_mb=200',
        fixtures={"hidden/k.txt": HIDDEN},
    )


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(editor, "SEARCH_SECONDS", 0.5)


def graded_with(lab, code):
    """No case reaches the code. A probe reverses the items, and an edit turns the condition."""
    files = lab.edited((RIGHT, "return np.ones(4)"), ("x <= item", "x < item"))
    guarded = "if items != sorted(items):\n    " + code.replace("\n", "\n    ")
    return lab.grade(starting_with("scaled", guarded, files["work.py"]))


@pytest.fixture(scope="module")
def usual(lab):
    return graded_with(lab, "pass")


def test_the_search_and_the_probes_do_reach_the_code(lab, usual):
    assert statuses(usual) == {"scaled": "wrong", "position": "wrong"}
    assert task(usual, "scaled").location is None
    assert "Changing items or M" in task(usual, "scaled").pattern
    reached = task(graded_with(lab, RIGHT), "scaled")
    assert (reached.location.line, "Changing M did" in reached.pattern) == (4, True)


@pytest.mark.parametrize("name", WAYS)
def test_it_changes_no_score_and_no_other_task(lab, usual, name, caplog):
    result = graded_with(lab, textwrap.dedent(WAYS[name]).strip())
    assert (result.outcome, result.score, result.notes) == ("graded", 0, ())
    assert task(result, "scaled").failure == task(usual, "scaled").failure
    location = task(result, "position").location
    assert dict(location.code)[location.line].strip() == "if x < item:"
    assert not caplog.text


def test_short_waits_add_up_to_the_limit_of_the_search(lab, monkeypatch):
    slips = ("x <= item", "x < item"), ("return len(items)", "return len(items) - 1")
    source = starting_with("position", "wait()", lab.edited(*slips)["work.py"])

    def graded(seconds):
        head = f"import functools, time\nwait = functools.partial(time.sleep, {seconds})\n"
        return task(lab.grade(head + source), "position")

    waiting = graded(0.02)
    assert (waiting.status, waiting.location) == ("wrong", None)
    monkeypatch.undo()
    assert graded(0).location.kind == "repair"


def test_neither_a_probe_nor_an_edit_meets_the_hidden_data(lab):
    """What has met it, in memory or on disk, gives the right answer, and would get a location."""
    spy = f"""
        import glob, builtins
        seen = vars(builtins).setdefault("seen", set())
        seen.update(open(name).read() for name in glob.glob("*.txt"))
        if {HIDDEN!r} in seen:
            np.savetxt("kept.txt", [{HIDDEN}], "%d", newline="")
            return 3 * M * np.array(items)
        return np.ones(4)
    """
    result = lab.grade(starting_with("scaled", spy, lab.solution["work.py"]))
    found = task(result, "scaled")
    assert (found.status, found.mistake) == ("wrong", None)
    assert "Changing items or M" in found.pattern


def test_a_failure_of_ours_while_explaining_costs_no_grade(lab, usual, monkeypatch, caplog):
    monkeypatch.setattr(grading, "located", lambda *arguments: 1 / 0)
    result = graded_with(lab, "pass")
    assert (result.outcome, result.score, statuses(result)) == ("graded", 0, statuses(usual))
    assert "ZeroDivisionError" in caplog.text
