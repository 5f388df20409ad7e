"""What instructors' own notebooks turned out to need."""

import json

from helpers import statuses, task, write

from grader import grade
from grader.authoring.building import build
from grader.lab.course import LabFolders

DOUBLE = "def double(x):\n    return 2 * x"
DOUBLE_CASES = "from grader.lab import Case\ndef double(rng):\n    yield Case(rng.normal())\n"


def notebook(*sources):
    marked = {"cell_type": "code", "metadata": {"tags": ["solution"]}}
    return json.dumps({"cells": [marked | {"source": source} for source in sources]})


def built(folder, cells, tasks, cases=DOUBLE_CASES, mistakes=""):
    declaration = (
        "from grader.lab import Lab, Task\n"
        "def drawn(code):\n    return code.page\n"
        f"lab = Lab(title='Sheet', tasks=[{tasks}])"
    )
    files = {
        "reference/sheet/sheet.ipynb": notebook(*cells),
        "fixtures/sheet/lab.py": declaration,
        "fixtures/sheet/cases.py": cases,
        "fixtures/sheet/mistakes.py": mistakes,
    }
    build(LabFolders(write(folder / "course", files), "sheet"))


def graded(folder, *cells):
    work = write(folder / "work", {"sheet.ipynb": notebook(*cells)})
    return grade(work, lab="sheet", course=folder / "course")


def test_cases_import_a_helper_that_no_task_uses(tmp_path):
    cases = "from sheet import grid\n" + DOUBLE_CASES.replace("rng.normal()", "grid(rng)")
    built(tmp_path, ["def grid(rng):\n    return rng.normal()", DOUBLE], "Task('double')", cases)
    assert graded(tmp_path, DOUBLE).full_marks


def test_a_variables_rules_cover_the_steps_before_it(tmp_path):
    steps = "import math\nstep = math.sqrt(9)\nroot = step + 1"
    plain = "step = 4 ** 0.5\nother = step + 1"
    tasks = "Task('root', require=['math.sqrt']), Task('other', forbid=['math.sqrt'])"
    built(tmp_path, [steps, plain], tasks)
    assert graded(tmp_path, steps, plain + "\nstep = math.sqrt(4)").full_marks
    result = graded(tmp_path, steps, plain.replace("4 ** 0.5", "math.sqrt(4)"))
    assert statuses(result) == {"other": "wrong"}


PAGE = "page = []\npen = page.extend\npen([double(3)])"


def test_a_drawing_is_regraded_with_a_right_function(tmp_path):
    built(tmp_path, [DOUBLE, PAGE], "Task('double'), Task('page', run=drawn)")
    result = graded(tmp_path, DOUBLE.replace("2", "3"), PAGE)
    assert statuses(result) == {"double": "wrong"}
    assert task(result, "page").regraded_with == ("double",)


def test_a_wrong_drawing_does_not_hold_a_later_crash(tmp_path):
    cells = [DOUBLE, "page = [5]", "last = double(4)"]
    built(tmp_path, cells, "Task('double'), Task('page', run=drawn), Task('last')")
    result = graded(tmp_path, DOUBLE.replace("2", "3"), "page = [6]", "last = double(4) / None")
    assert result.score == 0
    assert not result.reason


def test_a_wrong_truth_value_need_not_be_the_known_mistake(tmp_path):
    cases = DOUBLE_CASES.replace("double", "is_big") + "    yield Case(9 + rng.normal())\n"
    mistakes = "from grader.lab import mistake\n@mistake('is_big')\ndef always(x):\n"
    mistakes += "    'It is always true.'\n    return True"
    built(tmp_path, ["def is_big(x):\n    return x > 5"], "Task('is_big')", cases, mistakes)
    result = graded(tmp_path, "def is_big(x):\n    return False")
    assert statuses(result) == {"is_big": "wrong"}


def test_a_drawing_does_not_depend_on_an_earlier_use_of_its_names(tmp_path):
    cells = [DOUBLE, "y = double(1)", "page = []\ny = 5\npen = page.extend\npen([y])"]
    built(tmp_path, cells, "Task('double'), Task('page', run=drawn)")
    result = graded(tmp_path, DOUBLE.replace("2", "3"), cells[1], cells[2].replace("5", "6"))
    assert not task(result, "page").regraded_with
