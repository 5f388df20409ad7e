"""Right MATLAB code earns full marks, or is held where Octave is the cause."""

import re

import pytest
from helpers import LAB, ROOT, changed, needs, run_grader, statuses
from solutions import LAST, TASKS

pytestmark = needs("octave-cli")


@pytest.mark.parametrize(
    "code",
    [
        'disp("degree " + M + " of " + "many");',
        'label = "degree " + num2str(M);',
        "label = string(M);",
        'label = "degree"; label = label + ": ";',
    ],
)
def test_matlabs_strings_never_cost_points(grade, starting, code):
    result = grade(starting(code))
    assert (result.score, result.hold) == (None, "octave") or result.score == 6
    assert result.full_marks or "Octave lacks" in result.reason


@pytest.mark.parametrize(
    "slip", ["n = lenght(xTrain);", "[1 2 3] + [1 2];", 'disp("degree"); xTrain(0);']
)
def test_a_students_own_slip_is_graded(grade, starting, slip):
    result = grade(starting(slip))
    assert (result.score, result.hold, statuses(result)) == (5, None, {LAST: "error"})


def test_a_missing_task_that_a_text_file_appears_to_define_is_held(grade, files):
    files["task6.txt"] = files.pop(f"{LAST}.m")
    result = grade(files)
    assert (result.score, result.hold) == (None, "files")
    assert "task6.txt" in result.reason


def test_pythons_names_for_the_parameters_break_no_rule(grade, files):
    names = {"xTrain": "x_train", "yTrain": "y_train", "xVal": "x_val", "yVal": "y_val"}
    names |= {"Mvalues": "M_values", "lambdas": "lambda_values"}
    files["regularized_least_squares.m"] = re.sub(
        "lambda", "regularization_lambda", files["regularized_least_squares.m"]
    )
    result = grade(
        {
            file: re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)
            for file, text in files.items()
        }
    )
    assert (result.score, result.violations) == (6, ())


def test_names_that_no_kit_had_still_break_the_rule(grade, files):
    files["design_matrix.m"] = files["design_matrix.m"].replace("xTrain", "points")
    result = grade(files)
    assert (result.score, result.earned) == (0, 6)


def test_an_edited_copy_of_a_given_file_breaks_no_rule(grade, files):
    main = (ROOT / "student_template" / "matlab" / LAB / "main.m").read_text("utf-8")
    copy = changed(main, "function main()", "function main_2()\n    disp(1);")
    result = grade(files | {"main.m": main, "main_2.m": copy})
    assert (result.score, result.violations) == (6, ())


def test_the_handout_shows_the_names_of_its_own_stubs(tmp_path):
    kit = tmp_path / "kit"
    done = run_grader("kit", "--lab", LAB, "--course", ROOT, "--language", "matlab", "--out", kit)
    assert done.returncode == 0, done.stderr
    handout = (kit / "handout.html").read_text("utf-8")
    for name in TASKS:
        header = (kit / f"{name}.m").read_text("utf-8").splitlines()[0]
        assert set(re.findall(rf"\b{name}\([^)]*\)", handout)) == {header.partition("= ")[2]}
    assert not re.search(r"[xy]_train|[xy]_val|M_values|lambda_values", handout)
