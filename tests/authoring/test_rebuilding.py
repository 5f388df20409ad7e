"""A lab is never graded from outdated fixtures, and a new build forgets no earlier kit."""

import shutil

import pytest
from classes import DOUBLES, grades
from helpers import changed, linux_only, run_grader, write

import grader
from grader import GraderError

pytestmark = linux_only

CASES = "from grader.lab import Case\n\n\ndef double(rng):\n    yield Case(rng.normal(size=3))\n"
FIRST_GIVEN, SECOND_GIVEN = "UNIT = 'm'\n", "UNIT = 'cm'\n"
DECLARATION = """\
from grader.lab import Lab, Task

lab = Lab("Scaling", [Task("double")], given=["units.py"], zero_rule=True)
"""


def build(course):
    return run_grader("build", "--course", course)


@pytest.fixture(scope="module")
def built_twice(tmp_path_factory):
    """A course whose given file changed after the first kits went out."""
    files = {
        "fixtures/scaling/lab.py": DECLARATION,
        "fixtures/scaling/cases.py": CASES,
        "reference/scaling/scaling.py": DOUBLES,
    }
    course = write(tmp_path_factory.mktemp("course"), files)
    for given in (FIRST_GIVEN, SECOND_GIVEN):
        run = build(write(course, {"reference/scaling/units.py": given}))
        assert run.returncode == 0, run.stderr
    return course


@pytest.fixture
def course(built_twice, tmp_path):
    return shutil.copytree(built_twice, tmp_path / "course")


def score_with(given, course):
    work = write(course.parent / "ala", {"scaling.py": DOUBLES, "units.py": given})
    return grader.grade(work, course=course).score


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fixtures/scaling/cases.py", changed(CASES, "size=3", "size=4")),
        ("fixtures/scaling/seed.txt", "12\n"),
        ("reference/scaling/scaling.py", changed(DOUBLES, "2 * x", "3 * x")),
    ],
    ids=["cases", "seed", "reference"],
)
def test_an_edit_stops_the_grading_until_the_lab_is_built(tmp_path, course, name, text):
    def batch():
        grader.batch(tmp_path / "class", tmp_path / "out", course=course)

    write(tmp_path, {"class/ala/a.py": DOUBLES})
    batch()
    write(course, {name: text})
    for call in (batch, lambda: grader.grade(tmp_path / "class" / "ala", course=course)):
        with pytest.raises(GraderError, match="changed: run `grader build`"):
            call()
    build(course)
    batch()
    assert grades(tmp_path / "out") == {"ala": "0/1" if "reference" in name else "1/1"}


def test_cases_saved_with_other_line_endings_are_no_edit(course):
    write(course, {"fixtures/scaling/cases.py": CASES.replace("\n", "\r\n")})
    assert score_with(SECOND_GIVEN, course) == 1


def test_only_given_files_that_a_kit_had_are_accepted(course):
    assert [score_with(given, course) for given in (FIRST_GIVEN, "UNIT = 'km'\n")] == [1, 0]


@pytest.mark.parametrize("name", ["public.pkl", "hidden.pkl"])
def test_earlier_given_files_outlast_one_damaged_fixture(course, name):
    path = course / "fixtures" / "scaling" / name
    path.write_bytes(path.read_bytes()[:40])
    assert build(course).returncode == 0
    assert score_with(FIRST_GIVEN, course) == 1


def test_a_build_stops_at_two_damaged_fixtures_and_says_what_deleting_them_loses(course):
    fixtures = course / "fixtures" / "scaling"
    conflict = b"<<<<<<< HEAD\n"
    write(fixtures, {"public.pkl": conflict, "hidden.pkl": conflict})
    run = build(course)
    assert (run.returncode, "public.pkl cannot be read" in run.stderr) == (2, True)
    for path in list(fixtures.glob("*.pkl")):
        assert path.read_bytes() == conflict
        path.unlink()
    run = build(course)
    assert (run.returncode, "earlier fixtures are gone" in run.stdout) == (0, True)


def test_a_build_does_not_replace_a_template_that_was_edited(course):
    path = course / "student_template" / "scaling" / "scaling.py"
    edited = path.read_bytes() + b"# A hint of my own.\n"
    path.write_bytes(edited)
    run = build(course)
    assert (run.returncode, "scaling.py was edited" in run.stderr) == (2, True)
    assert path.read_bytes() == edited
