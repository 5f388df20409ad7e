"""Naming mistakes, above all those that no catalogue lists."""

import msgspec
import pytest
from helpers import LAB, RIGHT, ROOT, changed, statuses, task, write
from solutions import starting_with

from grader import check
from grader.authoring.samples import mistake_sources
from grader.lab.course import Course
from grader.lab.fixtures import read_fixture
from grader.results import Result, to_json

CATALOGUE = {name: rest for name, *rest in mistake_sources(Course(ROOT).lab(LAB))}


def altered(name, expression):
    """The right solution, with `expression` of its result `r` returned instead."""
    header = next(line for line in RIGHT.splitlines() if line.startswith(f"def {name}("))
    call = header.removeprefix(f"def {name}").removesuffix(":")
    return f"{RIGHT}\n_right = {name}\n{header}\n    r = _right{call}\n    return {expression}\n"


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_known_mistake_costs_its_own_task_and_is_named(grade, name):
    """On top of the explicit inverse, though the catalogue was frozen with another solver."""
    culprit, source = CATALOGUE[name]
    result = grade(f"{RIGHT}\n{source}")
    assert list(statuses(result)) == [culprit]
    assert task(result, culprit).mistake == name


@pytest.mark.parametrize(
    ("name", "expression", "mistake", "words"),
    [
        ("mean_squared_error", "3 * r", "constant_factor", "3 times"),
        ("mean_squared_error", "r / len(x)", "factor_of_n", "1/N times"),
        ("mean_squared_error", "r**2", "squared", "square"),
        ("mean_squared_error", "round(r, 4)", "rounded", "4 decimal"),
        ("mean_squared_error", "np.float32(r)", "single_precision", "32-bit"),
        ("mean_squared_error", "None", "no_result", "None"),
        ("mean_squared_error", "(y - polynomial(x, w)) ** 2", "missing_mean_of_terms", "mean"),
        ("design_matrix", "r.T", "transposed", "transpose"),
        ("design_matrix", "r.astype(int)", "cut_to_integers", "without its fraction"),
        ("design_matrix", "r[::-1]", "reversed", "reverse"),
        ("design_matrix", "r[:-1]", "missing_last_row", "last row"),
        ("design_matrix", "np.hstack([r, x_train])", "extra_last_column", "extra last column"),
        ("design_matrix", "r.ravel()", "flattened", "one dimension"),
        ("least_squares", "-r[0], r[1]", "wrong_sign", "w has the wrong sign"),
        ("least_squares", "r[0], r[1] ** 0.5", "square_root", "err is the square root"),
        ("least_squares", "r[1], r[0]", "swapped_results", "(err, w)"),
        ("least_squares", "r[0] + 0 * r[0].ravel(), r[1]", "broadcast", "on its diagonal"),
        ("regularized_least_squares", "r[0]", "result_incomplete", "lacks err"),
        ("model_selection", "*r, 3", "result_too_long", "one more value"),
        ("model_selection", "r[0], r[2], r[1]", "swapped_results", "(w, val_err, train_err)"),
    ],
)
def test_a_general_pattern(grade, name, expression, mistake, words):
    found = task(grade(altered(name, expression)), name)
    assert found.mistake == mistake
    assert words in found.hint


@pytest.mark.parametrize("expression", ["r + np.sin(r)", "3 * r if len(x) < 20 else 2 * r"])
def test_no_hint_is_better_than_a_false_one(grade, expression):
    found = task(grade(altered("mean_squared_error", expression)), "mean_squared_error")
    assert (found.status, found.mistake, found.hint) == ("wrong", None, None)


def test_hidden_cases_veto_a_hint_that_the_public_ones_allow(grade, tmp_path):
    public = read_fixture(ROOT / "fixtures" / LAB / "public.pkl").tasks["mean_squared_error"].cases
    counting = f"r * len(x) if len(calls) < {len(public)} and not calls.append(0) else 0"
    code = "calls = []\n" + altered("mean_squared_error", counting)
    checked = check(write(tmp_path, {"content.py": code}))
    assert task(checked, "mean_squared_error").mistake == "missing_mean"
    found = task(grade(code), "mean_squared_error")
    assert (found.status, found.mistake) == ("wrong", None)


def test_what_the_failing_cases_share(grade):
    result = grade(starting_with("design_matrix", "x_train = abs(x_train)"))
    assert "where x_train has negative values, and" in task(result, "design_matrix").pattern
    result = grade(starting_with("least_squares", "M = M or 1"))
    seen = "It fails the public case where M is 0, and passes the other 7."
    assert task(result, "least_squares").pattern.startswith(seen)
    result = grade(f"{RIGHT}\n{CATALOGUE['degree_as_index'][1]}")
    assert "where M_values is not 0, 1, 2" in task(result, "model_selection").pattern


def test_overwritten_arguments_are_named_and_cost_once(grade):
    result = grade(starting_with("mean_squared_error", "y, given = y.copy(), y; given -= 1"))
    assert [each.mistake for each in result.tasks if each.score < 1] == ["arguments_overwritten"]


def test_a_family_names_what_no_single_mistake_does(grade):
    source = changed(RIGHT, "if val_err < best[2]:", "if val_err < 0.7 * best[2]:")
    assert task(grade(source), "model_selection").mistake == "another_degree_chosen"


def test_a_blind_spot_keeps_most_of_the_point(grade):
    assert grade(f"{RIGHT}\n{CATALOGUE['degree_as_index'][1]}").score == 5.75


def test_the_first_thing_that_is_wrong(grade):
    def problem(expression):
        return task(grade(altered("least_squares", expression)), "least_squares").failure.problem

    assert problem("r[0], 'small'") == "err is text, but should be a single number"
    assert problem("r[0].T, np.nan").startswith("w is an array of shape (1, 5), but should be")
    assert problem("r[0] + 1, np.nan").startswith("err is NaN")
    assert "(off by 1, allowed " in problem("r[0] + 1, r[1]")


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        *(("mean_squared_error", f) for f in ("float(r)", "np.array(r)", "[r]", "np.array([[r]])")),
        *(("design_matrix", f) for f in ("r.tolist()", "np.matrix(r)", "np.asfortranarray(r)")),
        ("design_matrix", "r.astype(object)"),
        ("least_squares", "[r[0].ravel(), r[1]]"),
        ("least_squares", "list(r[0]), np.longdouble(r[1])"),
    ],
)
def test_harmless_forms_of_a_result(grade, name, expression):
    assert task(grade(altered(name, expression)), name).status == "passed"


@pytest.mark.parametrize(
    ("old", "new", "mistake"),
    [
        ("x_train**k", "x_train^k", "caret_is_not_a_power"),
        ("np.linalg.inv(phi.T @ phi)", "np.linalg.inv(phi.T * phi)", "elementwise_shapes"),
        ("@ phi.T @ y_train", "@ phi @ y_train", "matrix_product_shapes"),
        ("x.shape[0]", "N", "undefined_name"),
    ],
)
def test_common_exceptions_are_explained(grade, old, new, mistake):
    assert [each.mistake for each in grade(changed(RIGHT, old, new)).tasks if each.mistake] == [
        mistake
    ]


def test_a_wrong_class_is_not_taken_for_a_cut_fraction(tmp_path):
    source = "def predict(theta, X):\n    return (X @ theta >= X[:, -1]).astype(int)"
    result = check(write(tmp_path, {"a.py": source}), lab="linear_logistic_regression")
    assert (task(result, "predict").status, task(result, "predict").mistake) == ("wrong", None)


@pytest.mark.parametrize("code", [RIGHT, starting_with("least_squares", "M = M or 1")])
def test_a_result_is_written_alike_before_and_after_it_is_stored(grade, code):
    result = grade(code, staff=True)
    assert to_json(msgspec.json.decode(to_json(result), type=Result)) == to_json(result)
