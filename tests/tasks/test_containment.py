"""Misbehaviour costs a driver's task or a variable at most, and nothing hidden leaks from them."""

import textwrap

import pytest
from helpers import linux_only, statuses, task
from solutions import MISBEHAVIOUR

from grader import render_html
from grader.backends.python import session
from grader.results import redacted, to_json

pytestmark = linux_only

REFERENCE = """
    import numpy as np

    def other(x):
        return x + 1

    def fitted(M):
        pass
        return np.full((M + 1, 1), float(open("k.txt").read())), 1.0, 2.0, 3.0
"""
DRIVER = "def drive(code, M):\n    return code.fitted(M)"
CASES = """
    def other(rng):
        yield Case(rng.normal())

    def fitted(rng):
        yield Case(2)
        yield Case(int(rng.integers(3, 99)))
"""
PUBLIC, HIDDEN = "1.5", "7654.25"
DATA = {"options": 'given=["k.txt"]', "fixtures": {"hidden/k.txt": HIDDEN}}
SECONDS = 1


@pytest.fixture(scope="module", params=["driver", "variable"])
def lab(request, make_lab):
    """Its last task is the result of `fitted`."""
    if request.param == "driver":
        source, last = REFERENCE, f'Task("fitted", run=drive, seconds={SECONDS})'
    else:
        source, last = (
            f"{REFERENCE}\n    answer = fitted(2)\n",
            f'Task("answer", seconds={SECONDS})',
        )
    reference = {"work.py": source, "k.txt": PUBLIC}
    return make_lab(reference, f'Task("other"), {last}', CASES, head=DRIVER, **DATA)


def grade_starting_with(lab, code):
    body = textwrap.indent(textwrap.dedent(code).strip("\n"), "    ")
    return lab.grade_with("    pass", body, staff=True)


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_misbehaviour_costs_its_own_task(lab, name, monkeypatch):
    code, status, words = MISBEHAVIOUR[name]
    for limit in ("LOAD_SECONDS", "NEEDED_LOAD_SECONDS") if status == "timeout" else ():
        monkeypatch.setattr(session, limit, 0.2)  # only to wait less
    result = grade_starting_with(lab, code)
    last = result.tasks[-1]
    assert (statuses(result), result.score) == ({last.name: status}, 1)
    assert words.removesuffix(" of 2 s") in last.failure.problem
    assert len(to_json(result)) < 30_000


def assert_kept_from_the_student(result, secret):
    assert secret not in to_json(redacted(result)).decode()
    assert secret not in render_html(result)


@pytest.mark.parametrize(
    "leak",
    [
        "raise ValueError(secret)",
        "print(secret); return None",
        "return np.full((M + 1, 1), 0.0), secret, 2.0, 3.0",
        "return {secret: 1}",
        "return type(secret, (), {})()",
        "__import__('absent_' + secret)",
        "import sys; sys.exit(secret)",
    ],
)
def test_nothing_of_a_hidden_run_reaches_the_student(lab, leak):
    code = f"secret = open('k.txt').read()\nif secret != {PUBLIC!r}:\n    {leak}"
    result = grade_starting_with(lab, code)
    assert result.tasks[-1].score == 0
    assert result.tasks[-1].staff.hidden_failure
    assert_kept_from_the_student(result, "7654")


def test_hidden_data_cannot_be_read_during_public_cases(lab):
    code = f"""
        import pathlib
        found = []
        for path in [*pathlib.Path().rglob("*"), {str(lab.folders.hidden_data / "k.txt")!r}]:
            try:
                found.append(open(path).read())
            except OSError:
                found.append("refused")
        raise ValueError(found)
    """
    result = grade_starting_with(lab, code)
    assert f"['{PUBLIC}', 'refused']" in result.tasks[-1].failure.problem
    assert_kept_from_the_student(result, "7654")


@pytest.mark.parametrize(
    ("definition", "declared", "value"),
    [
        ("def first():\n    return 8765.5", 'Task("first", run=one)', "first()"),
        ("first = 8765.5", 'Task("first")', "first"),
    ],
    ids=["driver", "variable"],
)
def test_nothing_of_a_stand_in_reaches_the_student(make_lab, definition, declared, value):
    body = f"return x + 0 * {value}"
    lab = make_lab(
        f"{definition}\ndef other(x):\n    {body}\n",
        f'{declared}, Task("other")',
        CASES,
        head="def one(code):\n    return code.first()",
    )
    telling = f"print({value}); raise ValueError({value})"
    result = lab.grade(lab.edited(("8765.5", "1.0"), (body, telling)), staff=True)
    assert task(result, "other").regraded_with == ("first",)
    assert task(result, "other").failure.problem == "ValueError: 1.0"
    assert_kept_from_the_student(result, "8765")
