"""Files as students really write them, and the errors that they really meet."""

import pytest
from helpers import LAB, ROOT, TEMPLATE, changed, needs, statuses, task

pytestmark = needs("octave-cli")

LAST = "regularized_model_selection"
GIVEN = ROOT / "student_template" / "matlab" / LAB


@pytest.mark.parametrize(
    "code",
    [
        "keyboard; pause; pause(60); dbstop if error",
        "figure; hold on; h = plot(xTrain, 'o'); set(h, 'Color', 'r'); title('x'); close all; clc",
        "fclose all; fclose('all'); format long; warning('on', 'all'); warning('careful')",
        "fprintf('\\n@labgrader  values\\n'); fprintf(2, 'x'); fwrite(1, 0:255); fflush(stdout);",
        "cd('C:/Users/me'); addpath('C:/Users/me'); pkg load statistics",
        "assignin('base', 'count', 1); evalin('caller', 'clear task'); clear functions",
    ],
)
def test_habits_cost_nothing(grade, starting, code):
    assert grade(starting(code, "design_matrix")).score == 6


def test_clear_all_after_the_work_is_done_spoils_nothing(grade, starting):
    tidy = "function tidy()\nclear all\nend\n"
    assert grade(starting("tidy();") | {"tidy.m": tidy}).score == 6


def test_printing_a_matrix_for_each_element_costs_no_points(grade, files):
    files["design_matrix.m"] = """function Phi = design_matrix(xTrain, M)
        Phi = zeros(numel(xTrain), M + 1)
        for i = 1:numel(xTrain)
            for k = 0:M
                Phi(i, k + 1) = xTrain(i) ^ k
            end
            disp(Phi)
        end
    """
    assert grade(files).score == 6


def test_what_a_failing_case_printed_is_shown(grade, starting):
    result = grade(starting("disp('zażółć'); fprintf('%d', M); error('my own');"))
    failure = task(result, LAST).failure
    assert (failure.problem, failure.output) == ("my own", "zażółć\n2")


def test_windows_files_under_a_platforms_names(grade, starting, files):
    files = starting("% zażółć gęślą jaźń, błąd średniokwadratowy\nM = sameValue(M);")
    files["sameValue.m"] = "function x = sameValue(x)\n"
    saved = {
        f"lab 1/{name[:-2]}-1.m": text.replace("\n", "\r\n").encode("cp1250")
        for name, text in files.items()
    }
    result = grade(saved)
    assert (result.score, result.violations) == (6, ())
    assert "lab 1/design_matrix-1.m was graded as design_matrix.m." in result.notes


def test_local_and_nested_functions_and_octaves_dialect(grade, files):
    files["design_matrix.m"] = """function Phi = design_matrix(xTrain, M)
        Phi = [];  # "end"
        function add(k), Phi(:, end + 1) = raised(xTrain, k); end
        for k = 0:M add(k); endfor
    endfunction
    function y = raised(x, k) y = x .^ k; endfunction
    """
    assert grade(files).score == 6


def test_one_file_for_all_functions_confines_a_syntax_error(grade, files):
    text = changed("".join(files.values()), "eye(M + 1))", "eye(M + 1)")
    result = grade({"solution.m": text})
    assert (result.score, statuses(result)) == (5, {"regularized_least_squares": "error"})


def test_files_that_shadow_built_ins_change_no_verdict(grade, files):
    names = ["sum", "size", "fwrite", "fread", "numel", "abs", "isequal", "feval", "dbstack"]
    shadows = {f"{n}.m": f"function y = {n}(varargin)\ny = 1;\nend\n" for n in names}
    result = grade(files | shadows)
    assert result.score == 6
    assert "Left out: sum.m, which would hide the built-in sum." in result.notes
    files["design_matrix.m"] = changed(files["design_matrix.m"], "^ k", "^ (M - k)")
    assert grade(files | shadows).score == 5


def test_a_helper_named_like_a_library_function_serves_its_author_alone(grade, files):
    files["design_matrix.m"] = """function Phi = design_matrix(xTrain, M)
        Phi = fliplr(xTrain, M) + 0 * rot90(ones(M + 1, numel(xTrain)));
    """
    files["fliplr.m"] = "function Phi = fliplr(x, M)\nPhi = x .^ (0:M);\n"
    assert grade(files).score == 6


@pytest.mark.parametrize(
    ("code", "cause", "advice"),
    [
        ("z = xTrain ^ 2;", "matrix_power", ".^"),
        ("z = xTrain * yTrain;", "matrix_product_shapes", ".*"),
        ("z = xTrain + [1; 2];", "elementwise_shapes", "8x1 meets 2x1"),
        ("z = xTrain \\ [1; 2];", "division_shapes", "A \\ b"),
        ("z = xTrain(0);", "index_zero", "start at 1"),
        ("z(1, 0) = 1;", "index_zero", "start at 1"),
        ("z = xTrain(0.5);", "not_an_integer", "whole number"),
        ("z = xTrain(99);", "index_out_of_range", "outside the array"),
        ("z(1) = xTrain;", "assignment_shapes", "stored in"),
        ("z = [xTrain, 1];", "concatenation_shapes", "comma"),
        ("z = inv(xTrain);", "not_square", "square"),
        ("z = xTrain{1};", "wrong_brackets", "Braces"),
        ("z = size();", "wrong_arguments", "arguments"),
        ("z = mean();", "wrong_arguments", "arguments"),
        ("[y, z] = design_matrix(xTrain, M);", "wrong_outputs", "outputs"),
        ("z = valErr;", "unassigned_variable", "valErr has no value"),
        ("table(1) = table(1) + 1;", "unassigned_variable", "table has no value"),
        ("z = mse + 1;", "undefined_name", "Nothing is named mse"),
        ("z = max(1, (2);", "syntax_error", "cannot read"),
        ("clear all; z = M;", "cleared_variable", "uses clear"),
        ("z = input('M? ');", "asks_for_input", "input"),
        ("exit(0);", "exits", "return"),
        ("z = 1 +;", "syntax_error", "cannot read"),
        ("z = 'open;", "syntax_error", "cannot read"),
        (f"{LAST}(1, 2, 3, 4, 5, 6);", "endless_recursion", "itself"),
    ],
)
def test_an_error_is_explained_at_its_line(grade, starting, code, cause, advice):
    result = grade(starting(code))
    found = task(result, LAST)
    assert (result.score, found.status, found.mistake) == (5, "error", cause)
    assert advice in found.hint
    frame = found.failure.traceback[-1]
    assert (frame.place, frame.function, frame.code) == (f"{LAST}.m, line 2", LAST, code)
    assert "labgrader" not in found.failure.problem


def test_an_output_that_is_never_set_is_named(grade, starting):
    found = task(grade(starting("w = 1; return")), LAST)
    assert (found.mistake, found.score) == ("no_result", 0)
    assert "its output trainErr" in found.hint


def test_a_traceback_has_the_lines_of_the_files_as_handed_in(grade, starting):
    files = starting("first();")
    files[f"{LAST}.m"] = f"% a\n\n{files[f'{LAST}.m']}\nfunction first()\n\nsecond();\nend\n"
    files["second.m"] = "% b\nfunction second()\nerror('here');\n"
    frames = task(grade(files), LAST).failure.traceback
    assert [(each.place, each.function, each.code) for each in frames] == [
        (f"{LAST}.m, line 4", LAST, "first();"),
        (f"{LAST}.m, line 17", "first", "second();"),
        ("second.m, line 3", "second", "error('here');"),
    ]


@pytest.mark.parametrize("code", ["immse(1, 1);", "fitlm(xTrain, yTrain);", "nnz(1, 'all');"])
def test_what_octave_lacks_is_left_to_the_instructor(grade, starting, code):
    result = grade(starting(code))
    assert (result.outcome, result.score) == ("needs_review", None)
    assert "Octave lacks" in result.reason
    assert task(result, LAST).failure.traceback[-1].code == code


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("= design_matrix", "= designMatrix", "line 1: the function design_matrix was renamed"),
        ("xTrain", "x", "line 1: the parameters of design_matrix must be (xTrain, M)"),
        ("function", "% a\nclear all\nfunction", "line 2: this statement stands outside"),
        ("\nend\n", "\nend\ndesign_matrix(1, 2)\n", "line 7: this statement stands outside"),
    ],
)
def test_the_rule_gives_zero_and_shows_what_was_earned(grade, files, old, new, message):
    result = grade(files | {"design_matrix.m": files["design_matrix.m"].replace(old, new)})
    assert (result.score, result.earned) == (0, 6)
    assert [message in each.message for each in result.violations] == [True]


def test_an_end_too_many_is_a_syntax_error_and_no_violation(grade, starting):
    result = grade(starting("end"))
    assert (result.score, task(result, LAST).mistake) == (5, "syntax_error")


def test_a_changed_given_file_is_a_violation_and_is_not_run(grade, files):
    text = changed((GIVEN / "polynomial.m").read_text(), "+ w(k)", "- w(k)")
    result = grade(files | {"polynomial.m": text})
    assert (result.score, result.earned) == (0, 6)
    assert [each.code for each in result.violations] == ["y = y .* x - w(k);"]


def test_untouched_python_stubs_beside_it_are_no_second_solution(grade, starting):
    stubs = {path.name: path.read_text("utf-8") for path in TEMPLATE.glob("*.py")}
    assert grade(starting("z = 1;") | stubs).score == 6
