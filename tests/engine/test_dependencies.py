"""One mistake costs once."""

import shutil

import pytest
from helpers import LAB, REFERENCE, RIGHT, ROOT, changed, statuses, task, write
from solutions import MISSING_MEAN, SIX_FILES, TASKS, starting_with

from grader import GraderError, check
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.lab.reference import stand_in_source
from grader.reports.terminal import summary
from grader.results import to_json

WRONG_MATRIX = changed(SIX_FILES["design_matrix.py"], ", increasing=True", "")


def test_a_missing_mean_costs_one_point_and_is_named_first(grade):
    result = grade(MISSING_MEAN)
    assert result.score == 5
    assert task(result, "mean_squared_error").mistake == "missing_mean"
    assert "1/N is missing" in summary(result).splitlines()[1]
    assert task(result, "model_selection").regraded_with == ("mean_squared_error",)


@pytest.mark.parametrize(
    "statement",
    [
        "from design_matrix import *",
        "from design_matrix import design_matrix as phi\ndesign_matrix = phi",
        "import design_matrix as module\nphi = module.design_matrix",
        "import importlib\nphi = importlib.import_module('design_' + 'matrix').design_matrix",
        "from .design_matrix import design_matrix",
        "from helpers import phi",
        WRONG_MATRIX,
    ],
)
def test_every_way_of_importing_gets_the_right_version(grade, statement):
    caller = changed(
        SIX_FILES["least_squares.py"], "from design_matrix import design_matrix", statement
    )
    if "phi" in statement:
        caller = changed(caller, "lstsq(design_matrix(", "lstsq(phi(")
    helpers = "from design_matrix import design_matrix\nphi = lambda *a: design_matrix(*a)"
    files = {"design_matrix.py": WRONG_MATRIX, "least_squares.py": caller, "helpers.py": helpers}
    assert statuses(grade(SIX_FILES | files)) == {"design_matrix": "wrong"}


@pytest.mark.parametrize("name", TASKS)
def test_a_missing_file_costs_its_own_point(grade, name):
    result = grade({file: text for file, text in SIX_FILES.items() if file != f"{name}.py"})
    assert statuses(result) == {name: "missing"}
    assert (result.score, result.violations) == (5, ())


def test_a_function_left_out_of_a_single_module_costs_its_own_point(grade):
    start, end = RIGHT.index("def design_matrix"), RIGHT.index("def least_squares")
    assert statuses(grade(RIGHT[:start] + RIGHT[end:])) == {"design_matrix": "missing"}


def test_a_fault_of_its_own_still_costs(grade):
    result = grade(changed(MISSING_MEAN, "np.eye(M + 1)", "np.ones(M + 1)"))
    assert set(statuses(result)) == {"mean_squared_error", "regularized_least_squares"}
    assert "a fault of its own" in task(result, "regularized_least_squares").note


def test_calling_a_later_task_earns_nothing(grade):
    lazy = starting_with("regularized_least_squares", "raise NotImplementedError")
    lazy = starting_with(
        "least_squares", "return regularized_least_squares(x_train, y_train, M, 0)", lazy
    )
    result = grade(starting_with("design_matrix", "return None", lazy))
    assert task(result, "least_squares").score == 0


def test_only_pass_or_fail_leaves_the_second_worker(grade):
    spy = "if design_matrix(x_train, M) is not None: s = 'IN' + 'SIDE'; print(s); raise KeyError(s)"
    source = starting_with("least_squares", spy, starting_with("design_matrix", "return None"))
    result = grade(source, staff=True)
    assert task(result, "least_squares").regraded_with == ("design_matrix",)
    assert b"INSIDE" not in to_json(result)


def test_a_stand_in_holds_no_later_task():
    for folders in Course(ROOT).labs():
        interface = LoadedLab(folders, hidden=False).interfaces["python"]
        files = interface.files
        for position, name in enumerate(files):
            source = "\n".join(stand_in_source(folders, interface, name).modules.values())
            assert f"def {name}(" in source
            assert not any(f"def {later}(" in source for later in list(files)[position + 1 :])


@pytest.mark.parametrize("sought", TASKS[1:])
def test_the_second_worker_has_the_stand_in_and_no_other_right_version(grade, sought):
    """This least_squares works only if it finds a function of that name which is not its own."""
    search = f"""
        import gc, types
        functions = [each for each in gc.get_objects() if isinstance(each, types.FunctionType)]
        files = {{f.__code__.co_filename for f in functions if f.__code__.co_name == {sought!r}}}
        assert files - {{"content.py"}}
    """
    source = starting_with("least_squares", search, starting_with("design_matrix", "return None"))
    assert task(grade(source), "least_squares").score == (sought == "design_matrix")


def test_a_kit_names_the_function_to_fix_first(tmp_path):
    kit = write(tmp_path, {"content.py": MISSING_MEAN})
    (kit / "fixtures" / LAB).mkdir(parents=True)
    for name in ("lab.py", "public.pkl"):
        shutil.copy(ROOT / "fixtures" / LAB / name, kit / "fixtures" / LAB)
    result = check(kit, course=kit)
    assert task(result, "mean_squared_error").mistake == "missing_mean"
    assert task(result, "least_squares").status == "blocked"
    assert task(result, "model_selection").blocked_by[0] == "mean_squared_error"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("range(M + 1)])", "range(M + 1)]"),
        ("def design_matrix(x_train, M):", "def design_matrix(x_train, M)"),
        ("    return np.hstack", "return np.hstack"),
        ("    return np.hstack", "    a = 1\nreturn np.hstack"),
        ("    return np.hstack", "    a = 1\n  return np.hstack"),
        ("    return np.hstack", '    """never closed\n    return np.hstack'),
        ("    return np.hstack", "    print 'x'\n    return np.hstack"),
        ("    return np.hstack", "    break\n    return np.hstack"),
    ],
)
def test_a_syntax_error_costs_only_its_function(grade, old, new):
    source = changed(RIGHT, old, new)
    result = grade(source)
    assert statuses(result) == {"design_matrix": "error"}
    broken = task(result, "design_matrix")
    assert broken.mistake == "syntax_error"
    line = int(broken.failure.traceback[-1].place.rpartition(" ")[2])
    first = source[: source.index("def design_matrix")].count("\n") + 1
    assert first <= line <= first + 2


def test_a_syntax_error_in_its_own_file_is_no_violation(grade):
    broken = changed(SIX_FILES["design_matrix.py"], '"""The matrix', "The matrix")
    result = grade(SIX_FILES | {"design_matrix.py": broken})
    assert (result.score, result.violations) == (5, ())


def test_a_failing_import_costs_only_its_users(grade):
    source = starting_with("model_selection", "fancy.go()", "import os, fancy, math\n" + RIGHT)
    result = grade(starting_with("design_matrix", "math.sqrt(2)", source))
    assert statuses(result) == {"model_selection": "error"}
    failure = task(result, "model_selection").failure
    assert failure.problem == "ModuleNotFoundError: No module named 'fancy'"
    assert failure.traceback[-1].code == "import os, fancy, math"


def test_an_edited_reference_never_stands_in(tmp_path):
    for folder in ("reference", "fixtures"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    assert check(REFERENCE, course=tmp_path).score == 6
    write(tmp_path / "reference" / LAB, {"design_matrix.py": WRONG_MATRIX})
    with pytest.raises(GraderError, match="run `grader build`"):
        check(REFERENCE, course=tmp_path)
