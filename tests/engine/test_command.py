"""`check`, `grade` and `report`, as a user runs them."""

import inspect
import json
import shutil

import pytest
from helpers import DATA, LAB, REFERENCE, RIGHT, ROOT, TEMPLATE, run_grader, write
from solutions import LAST, MISSING_MEAN, starting_with

from grader import batch, check, term
from grader.lab.declaration import Task
from grader.lab.fixtures import read_fixture
from grader.results import read_result, to_json
from grader.student.figures import check_and_draw
from grader.values.thawing import thaw


@pytest.mark.parametrize(
    ("function", "first"), [(batch, "path"), (term, "folders"), (check_and_draw, "folder")]
)
def test_public_functions_can_be_inspected(function, first):
    assert next(iter(inspect.signature(function).parameters)) == first


def test_exit_statuses():
    assert run_grader("check", REFERENCE).returncode == 0
    assert run_grader("check", TEMPLATE).returncode == 1
    assert run_grader("grade", TEMPLATE).returncode == 0
    assert run_grader("check", "--no-such-option").returncode == 2


def test_the_record_and_the_page(tmp_path):
    write(tmp_path, {"s017/content.py": MISSING_MEAN})
    run = run_grader("grade", "s017", "--json", "r.json", "--html", "a.html", cwd=tmp_path)
    record = json.loads((tmp_path / "r.json").read_bytes())
    fixed = {"format": 1, "lab": LAB, "submission": "s017", "score": 5.0, "max_score": 6.0}
    assert record.items() >= (fixed | {"outcome": "graded", "violations": []}).items()
    first = {"status": "wrong", "score": 0.0, "max_score": 1.0, "mistake": "missing_mean"}
    assert record["tasks"][0].items() >= first.items()
    assert run_grader("report", "r.json", "--html", "b.html", cwd=tmp_path).stdout == run.stdout
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_the_summary_fits_a_screen_and_obeys_no_student(tmp_path):
    source = RIGHT.replace("):\n", "):\n    raise ValueError('\\x1b[2J\\n' * 500)\n", 4)
    lines = run_grader("check", write(tmp_path, {"a.py": source}), env={"COLUMNS": "80"}).stdout
    assert "ValueError" in lines
    assert "\x1b" not in lines
    assert len(lines.splitlines()) <= 24
    assert max(map(len, lines.splitlines())) <= 80


def test_the_same_grade_under_an_ascii_locale(tmp_path):
    write(tmp_path, {"żółć/a.py": starting_with(LAST, "print('żółć')", MISSING_MEAN)})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = run_grader("check", tmp_path, "--html", tmp_path / "r.html", env=ascii_only)
    assert (run.returncode, run.stderr) == (1, "")
    assert "5 / 6" in run.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "nowhere"], "nowhere does not exist"),
        (["grade", "empty"], "holds no code"),
        (["grade", REFERENCE, "--lab", "chemistry"], "no lab named 'chemistry'"),
        (["grade", REFERENCE, "--course", "empty"], "is not a course"),
        (["check", REFERENCE, "--course", "damaged"], "public.pkl is damaged"),
        (["grade", REFERENCE, "--course", "damaged"], "use `grader check`"),
        (["report", "nowhere"], "nowhere: No such file"),
        (["report", REFERENCE / "main.py"], "neither a result"),
        (["report", "future.json"], "newer labgrader"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, words):
    (tmp_path / "empty").mkdir()
    write(tmp_path, {f"damaged/fixtures/{LAB}/public.pkl": "x", "future.json": '{"format": 2}'})
    shutil.copy(ROOT / "fixtures" / LAB / "lab.py", tmp_path / "damaged/fixtures" / LAB)
    run = run_grader(*arguments, cwd=tmp_path)
    assert run.returncode == 2
    (line,) = run.stderr.splitlines()
    assert words in line


def test_a_check_says_that_it_ran_public_cases_only():
    assert check(REFERENCE).cases == "public"


def test_ten_tenths_are_exactly_one():
    assert sum(Task("f", groups=dict.fromkeys("abcdefghij", 0.1)).group_points().values()) == 1


def test_a_stored_result_of_format_1_opens_whole():
    path = DATA / "format1" / "result.json"

    def is_kept(stored, read):
        if isinstance(stored, dict):
            return all(is_kept(value, read[key]) for key, value in stored.items())
        if isinstance(stored, list):
            return len(stored) == len(read) and all(map(is_kept, stored, read, strict=True))
        return stored == read

    assert is_kept(json.loads(path.read_bytes()), json.loads(to_json(read_result(path))))
    assert "5 / 6" in run_grader("report", path).stdout


def test_stored_fixtures_of_format_1_still_grade(tmp_path):
    course = DATA / "format1" / "course"
    (case, *_) = read_fixture(course / "fixtures/scaling/hidden.pkl").tasks["double"].cases
    assert (2 * thaw(case.arguments)[0] == thaw(case.expected)[0]).all()
    write(tmp_path, {"a.py": "def double(x): return x * x"})
    assert "1 / 1" in run_grader("grade", course / "reference/scaling", "--course", course).stdout
    assert "You square" in run_grader("grade", tmp_path, "--course", course).stdout
