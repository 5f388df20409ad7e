"""Labs whose only reference is in MATLAB."""

import pytest
from helpers import needs, statuses, task

import grader

pytestmark = needs("octave")

AREA = "area = (b - a) / n * (sum(y) - (y(1) + y(end)) / 2);"


@pytest.fixture(scope="module")
def lab(example):
    return example("handles")


def test_a_mention_breaks_no_rule_and_a_row_may_be_a_column(lab):
    files = lab.edited(
        (AREA, f"disp('trapz for'); % trapz(y)\n{AREA}"), ("data(:, 2))", "data(:, 2))'")
    )
    assert lab.grade(files).score == 2


def test_a_wrong_use_of_the_handle_fails_and_shows_it(lab):
    result = lab.grade_with("linspace(a, b,", "linspace(0, b,")
    assert statuses(result) == {"trapezoid": "wrong"}
    assert "@(x, k) exp(x)" in task(result, "trapezoid").failure.arguments["f"]


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("area = (b - a) / n * trapz(y);", "forbidden_call"),
        ("g = @trapz; area = (b - a) / n * g(y);", "forbidden_call"),
        ("area = (b - a) / n * feval('trapz', y);", "forbidden_call"),
        (f"eval('for k = 1:1, {AREA} end');", "forbidden_call"),
        (f"for k = 1:1, {AREA} end", "forbidden_loop"),
    ],
)
def test_a_breach_costs_its_task_and_names_the_line(lab, line, mistake):
    result = lab.grade_with(AREA, line)
    assert statuses(result) == {"trapezoid": "wrong"}
    assert task(result, "trapezoid").mistake == mistake
    assert task(result, "trapezoid").failure.traceback[-1].place == "trapezoid.m, line 4"


def test_a_helper_file_does_not_hide_a_call(lab):
    helper = {"inner.m": "function s = inner(y)\n s = trapz(y);\nend\n"}
    result = lab.grade(lab.edited((AREA, "area = (b - a) / n * inner(y);")) | helper)
    assert task(result, "trapezoid").failure.traceback[-1].place == "inner.m, line 2"


def test_a_required_call(lab):
    result = lab.grade_with("cumsum(data(:, 2))", "filter(1, [1 -1], data(:, 2))")
    assert statuses(result) == {"rainfall": "wrong"}
    assert task(result, "rainfall").failure.problem == "it never uses cumsum"


def test_typed_in_data_passes_in_the_kit_and_fails_with_hidden_data(lab):
    folder, files = lab.kit()
    assert files["rain.txt"] == (lab.folders.reference("matlab") / "rain.txt").read_bytes()
    assert not any(b"9.75" in files[name] for name in files if "engine" not in name)
    assert b"linspace" not in files["trapezoid.m"]
    assert b"must not use <code>trapz</code>, loops" in files["handout.html"]
    typed = lab.edited(("load('rain.txt')", "[1 0; 2 4.5; 3 1.25; 4 7]"))
    assert grader.check(lab.submission(typed), course=folder).score == 2
    assert statuses(lab.grade(typed)) == {"rainfall": "wrong"}


@pytest.fixture(scope="module")
def trees(make_lab):
    reference = """
        function out = describe(options, items, z)
            out.name = [options.name '!'];
            out.items = {upper(items{1}), items{2} * options.factor};
            out.z = z * 1i;
            out.is_long = numel(options.name) > 2;
        end
    """
    cases = """
        def describe(rng):
            z = complex(*rng.normal(size=2))
            yield Case({"name": "abc", "factor": 2.0}, ["x", rng.normal(size=3)], z)
    """
    return make_lab({"describe.m": reference}, 'Task("describe")', cases)


def test_structs_cells_text_and_complex_numbers_go_both_ways(trees):
    assert trees.grade_with("z * 1i", "complex(-imag(z), real(z))").score == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("'!'", "'?'", "is 'abc?', but should be 'abc!'"),
        ("upper(", "lower(", "result.items{1} is 'x', but should be 'X'"),
        ("z * 1i", "conj(z * 1i)", "result.z is"),
        ("out.is_long", "out.long", "lacks the field 'is_long'"),
    ],
)
def test_a_mismatch_in_a_struct_names_its_place(trees, old, new, words):
    assert words in task(trees.grade_with(old, new), "describe").failure.problem


def test_data_reaches_both_languages_of_one_lab(make_lab):
    matlab = {"total.m": "function t = total()\n t = sum(load('x.txt'));\nend\n"}
    python = "import numpy as np\ndef total():\n    return np.loadtxt('x.txt').sum()\n"
    reference = matlab | {"work.py": python, "x.txt": "1\n2\n"}
    hidden = {"hidden/x.txt": "5\n6\n"}
    lab = make_lab(reference, 'Task("total")', options='given=["x.txt"]', fixtures=hidden)
    assert (lab.grade(matlab).score, lab.grade(python).score) == (1, 1)
    assert lab.grade({"total.m": "function t = total()\n t = 3;\nend\n"}).score == 0
    assert lab.kit("matlab")[1]["x.txt"] == b"1\n2\n"
