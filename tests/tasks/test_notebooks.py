"""A notebook as the reference, with nbgrader's or Otter's marks."""

import json

import pytest
from helpers import statuses

from grader import GraderError

CASES = "def triple(rng):\n    yield Case(rng.normal())"
TASKS = 'Task("triple"), Task("nine")'
OUTPUT = {"output_type": "stream", "name": "stdout", "text": "SECRET output"}


def cell(text, kind="code", **metadata):
    ran = {"outputs": [OUTPUT], "execution_count": 3} if kind == "code" else {}
    return {"cell_type": kind, "source": text, "metadata": metadata, **ran}


def reference(*cells):
    metadata = {"otter": {"tests": "SECRET test"}, "kernelspec": {"name": "python3"}}
    return {"work.ipynb": json.dumps({"nbformat": 4, "metadata": metadata, "cells": cells})}


def triple(begin, end):
    return f"def triple(x):\n    {begin}\n    SECRET = 3\n    return SECRET * x\n    {end}"


STYLES = {
    "nbgrader": [
        cell("Triple it.", "markdown"),
        cell(triple("### BEGIN SOLUTION", "### END SOLUTION"), nbgrader={"solution": True}),
        cell("nine = triple(len('SECRET') / 2)", nbgrader={"solution": True}),
        cell(
            "assert triple(0) == 0\n### BEGIN HIDDEN TESTS\nassert 'SECRET'\n### END HIDDEN TESTS",
            nbgrader={"grade": True},
        ),
        cell("SECRET essay", "markdown", nbgrader={"solution": True}),
        cell("Why?\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ===", "markdown"),
    ],
    "otter": [
        cell("# ASSIGNMENT CONFIG\nname: SECRET", "raw"),
        cell("# SECRET\nimport otter\ngrader = otter.Notebook()"),
        cell("grader.check('SECRET')"),
        cell("# BEGIN QUESTION\nname: SECRET", "raw"),
        cell("Triple it.", "markdown"),
        cell("# BEGIN SOLUTION", "raw"),
        cell(triple("# BEGIN SOLUTION", "# END SOLUTION")),
        cell("nine = triple(len('SECRET') / 2) # SOLUTION"),
        cell("SECRET essay", "markdown"),
        cell("# END SOLUTION", "raw"),
        cell("# BEGIN TESTS", "raw"),
        cell("# HIDDEN\nassert 'SECRET'"),
        cell("# END TESTS", "raw"),
        cell("# END QUESTION", "raw"),
        cell("## Ignore ##\nprint('SECRET')"),
        cell("# ignore the sign\nassert triple(0) == 0"),
    ],
}


def template_of(lab):
    return (lab.folders.template() / "work.ipynb").read_text("utf-8")


@pytest.fixture(scope="module", params=STYLES)
def lab(request, make_lab):
    return make_lab(reference(*STYLES[request.param]), TASKS, CASES)


def test_the_template_has_the_text_and_no_solution_hidden_test_or_output(lab):
    template = template_of(lab)
    assert "SECRET" not in template
    for kept in ("Triple it.", "def triple(x):", "nine = ...", "assert triple(0) == 0", "python3"):
        assert kept in template
    _, files = lab.kit()
    assert files["work.ipynb"].decode() == template
    assert [name for name in files if b"SECRET" in files[name] and "engine" not in name] == []


def test_the_template_earns_nothing_until_it_is_filled_in(lab):
    template = template_of(lab)
    assert statuses(lab.grade({"work.ipynb": template})) == {"triple": "missing", "nine": "missing"}
    filled = template.replace("raise NotImplementedError()", "return x + x + x")
    filled = json.loads(filled.replace("nine = ...", "nine = triple(3)"))
    assert lab.grade({"work.ipynb": json.dumps(filled)}).score == 2
    filled["cells"].append(cell("def triple(x):\n    return 0\nnine = 0"))
    assert lab.grade({"work.ipynb": json.dumps(filled)}).score == 2


def test_a_slip_in_a_notebook_costs_one_task(lab):
    assert statuses(lab.grade_with("SECRET = 3", "SECRET = 4")) == {"triple": "wrong"}


def test_a_solution_mark_on_a_statement_of_several_lines_removes_them_all(make_lab):
    cells = [STYLES["nbgrader"][1], cell("nine = triple(\n    len('SECRET') / 2\n)  # SOLUTION")]
    template = template_of(make_lab(reference(*cells), TASKS, CASES))
    assert "SECRET" not in template
    assert "nine = ..." in template


def test_otters_prompt_takes_the_solutions_place(make_lab):
    prompt = '""" # BEGIN PROMPT\nnine = triple(...)\n""" # END PROMPT'
    text = f"nine = triple(3)  # SOLUTION NO PROMPT\n{prompt}"
    template = template_of(make_lab(reference(STYLES["nbgrader"][1], cell(text)), TASKS, CASES))
    assert json.loads(template)["cells"][1]["source"] == ["nine = triple(...)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nine = 9", r"work\.ipynb \(task nine\).*not marked.*BEGIN SOLUTION"),
        ("### BEGIN SOLUTION\nnine = 9", r"work\.ipynb, cell 2, line 1.*no END"),
        ("nine = 1 / 0  # SOLUTION", r"(?s)work\.ipynb, cell 2, line 1.*ZeroDivisionError"),
    ],
)
def test_a_faulty_notebook_is_refused(make_lab, text, message):
    with pytest.raises(GraderError, match=message):
        make_lab(reference(STYLES["nbgrader"][1], cell(text)), TASKS, CASES)
