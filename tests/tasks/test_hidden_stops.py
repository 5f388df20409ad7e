"""A crash or a hang on a hidden case costs the groups in which it happens."""

import pytest
from helpers import linux_only

from grader.lab.fixtures import read_fixture

pytestmark = linux_only
CASES = """
    def f(rng):
        for group in "abc":
            yield Case(rng.uniform(1, 2), group, group=group)
"""


@pytest.fixture(scope="module")
def lab(make_lab):
    declared = "Task('f', points=3, groups={'a': 1, 'b': 1, 'c': 1}, seconds=0.5)"
    return make_lab("def f(x, group):\n    return 2 * x", declared, CASES)


@pytest.fixture(scope="module")
def on_hidden(lab):
    """Grades right code that first runs a statement, on the hidden cases of some groups."""
    fixture = read_fixture(lab.folders.fixtures / "public.pkl")
    public = [case.arguments[0] for case in fixture.tasks["f"].cases]

    def grade(groups, statement, result="2 * x", **options):
        condition = f"x not in {public} and group in {groups!r}"
        code = f"def f(x, group):\n    if {condition}:\n        {statement}\n    return {result}"
        return lab.grade(f"import ctypes, time\n{code}", **options).tasks[0]

    return grade


def passed(found):
    return "".join(group.name for group in found.groups if group.passed)


@pytest.mark.parametrize(
    "statement", ["while True: pass", "ctypes.string_at(0)", "bytearray(2**40)"]
)
def test_the_other_groups_keep_their_points(on_hidden, statement):
    found = on_hidden("b", statement)
    assert (passed(found), found.score) == ("ac", 2)
    assert (found.status, found.failure, found.staff) == ("wrong", None, None)
    assert found.note.endswith("but not the hidden ones of “b”.")


def test_staff_see_the_case_that_crashed(on_hidden):
    found = on_hidden("bc", "ctypes.string_at(0)", staff=True)
    assert (passed(found), found.status) == ("a", "error")
    assert found.staff.hidden_failure.arguments["group"] == "'b'"


def test_a_stop_in_a_group_that_is_already_lost_costs_no_more(on_hidden):
    assert passed(on_hidden("a", "ctypes.string_at(0)", "2 * x * (group != 'a')")) == "bc"


def test_slow_code_gains_no_time(on_hidden):
    busy = "start = time.process_time()\n"
    busy += "        while time.process_time() < start + 0.4: sum(range(9999))"
    assert passed(on_hidden("abc", busy)) == ""
