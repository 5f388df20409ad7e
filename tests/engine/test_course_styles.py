"""Faults that showed when real courses' assignments were made into labs."""

import sys

from helpers import needs, run_grader, task, write

from grader import grade


def build_lab(course, reference, tasks, cases, drivers="", more=None):
    head = "import numpy as np\nfrom grader.lab import Case, Lab, Task\n"
    files = {
        "fixtures/one/lab.py": f"{head}{drivers}\nlab = Lab('One', [{tasks}])\n",
        "fixtures/one/cases.py": head + cases,
        **({"reference/one/work.py": reference} if reference else {}),
    }
    return run_grader("build", cwd=write(course, files | (more or {})))


def graded_in(folder, code, *lab):
    built = build_lab(folder / "course", *lab)
    assert built.returncode == 0, built.stderr
    work = write(folder / "student", {"work.py": code})
    return grade(work, course=folder / "course", unconfined=sys.platform != "linux")


VECTORS = "def f(rng):\n    return [Case(rng.normal(size=4)), Case(np.zeros(4))]\n"


def hint_for(folder, right, wrong):
    code = "def f(x):\n    return {}\n".format
    return task(graded_in(folder, code(wrong), code(right), "Task('f')", VECTORS), "f").hint


def test_zeros_from_a_strict_comparison_are_not_called_a_starting_value(tmp_path):
    hint = hint_for(tmp_path, "1.0 * (x >= 0)", "1.0 * (x > 0)")
    assert hint == "In every public case that fails, the result is exactly 0."


def test_a_row_for_a_flat_array_is_not_said_to_be_transposed(tmp_path):
    assert "extra axes of length 1" in hint_for(tmp_path, "x + 1", "x[None] + 1")


def test_an_index_past_the_end_gets_no_guess_at_its_origin(tmp_path):
    assert hint_for(tmp_path, "x + 1", "x[4]").endswith("the length minus 1.")


def test_an_array_used_as_a_number_is_not_said_to_come_from_a_column(tmp_path):
    assert "column" not in (hint_for(tmp_path, "x + 1", "int(x.argsort()[:1])") or "")


CHAINED = (
    "def forward(x):\n    return x * x, x\n\ndef backward(cache):\n    return 2 * cache\n",
    "Task('forward', run=out), Task('backward', run=back)",
    "def forward(rng):\n    yield Case(rng.normal(size=4))\nbackward = forward\n",
    "def out(code, x):\n    return code.forward(x)[0]\n"
    "def back(code, x):\n    return code.backward(code.forward(x)[1])\n",
)


def test_an_absent_task_is_missing_though_its_driver_calls_a_wrong_one(tmp_path):
    backward = task(graded_in(tmp_path, "def forward(x):\n    return x, x\n", *CHAINED), "backward")
    assert (backward.status, backward.note) == ("missing", None)


def test_a_task_that_reads_its_own_cache_is_not_said_to_have_a_fault(tmp_path):
    code = "def forward(x):\n    return x, 2 * x\n\ndef backward(cache):\n    return cache[:3]\n"
    assert "fault of its own" not in task(graded_in(tmp_path, code, *CHAINED), "backward").note


def test_a_driver_with_a_starred_parameter_shows_all_arguments(tmp_path):
    code = "def f(x, y):\n    return x {} y\n".format
    cases = "def f(rng):\n    yield Case(rng.normal(size=4), 2)\n"
    driver = "def run(code, *a):\n    return code.f(*a)\n"
    result = graded_in(tmp_path, code("-"), code("+"), "Task('f', run=run)", cases, driver)
    assert task(result, "f").failure.call == "run(code, a[0], a[1])"


INHERITED = (
    "class Base:\n    def f(self, x):\n        return self.k * x\n\n"
    "class Twice(Base):\n    k = 2\n\nclass Secret(Base):\n    k = 3\n",
    "Task('Base.f', run=run)",
    "def Base_f(rng):\n    yield Case(rng.normal(size=4))\n",
    "def run(code, x):\n    return code.Twice().f(x)\n",
)


def test_the_template_has_the_subclass_that_a_driver_uses_and_no_other(tmp_path):
    build_lab(tmp_path, *INHERITED)
    template = (tmp_path / "student_template/one/work.py").read_text("utf-8")
    assert "class Twice(Base):\n    k = 2" in template
    assert "Secret" not in template
    assert "self.k" not in template


def test_a_known_mistake_in_a_method_reaches_subclasses(tmp_path):
    mistakes = (
        "from grader.lab import mistake\n@mistake('Base.f')\n"
        "def added(self, x):\n    'It adds.'\n    return self.k + x\n"
    )
    code = INHERITED[0].replace("*", "+")
    result = graded_in(tmp_path, code, *INHERITED, {"fixtures/one/mistakes.py": mistakes})
    assert task(result, "Base.f").mistake == "added"


@needs("octave")
def test_matlab_outputs_have_their_own_names(tmp_path):
    code = "function [J, grad] = f(x)\n    J = sum(x);\n    grad = x {} 1;\nend\n".format
    course = tmp_path / "course"
    build_lab(course, "", "Task('f')", VECTORS, more={"reference/matlab/one/f.m": code("+")})
    work = write(tmp_path / "student", {"f.m": code("-")})
    result = grade(work, course=course, unconfined=sys.platform != "linux")
    assert task(result, "f").failure.problem.startswith("grad")


def test_a_reference_in_a_package_is_told_why_it_is_not_found(tmp_path):
    package = {"reference/one/pack/work.py": "def f(x):\n    return x\n"}
    assert "subfolders" in build_lab(tmp_path, "", "Task('f')", VECTORS, more=package).stderr


@needs("octave")
def test_an_ungraded_matlab_output_causes_no_hold(tmp_path):
    def files(folder, value):
        return {
            f"{folder}f.m": f"function [a, b] = f(x)\n    a = {value};\n    b = 0;\nend\n",
            f"{folder}g.m": f"function c = g(x)\n    c = f(x) + {value};\nend\n",
        }

    course, tasks = tmp_path / "course", "Task('f', returns=['a']), Task('g')"
    build_lab(course, "", tasks, VECTORS + "g = f\n", more=files("reference/matlab/one/", "x + 1"))
    work = write(tmp_path / "student", files("", "x"))
    assert grade(work, course=course, unconfined=sys.platform != "linux").score == 0
