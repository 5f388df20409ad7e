"""A course over the years: copying labs, adding tasks, handouts and CI."""

import re

import pytest
import yaml
from helpers import ROOT, changed, run_grader, statuses, write

import grader
from grader import GraderError
from grader.authoring.building import build
from grader.authoring.new_lab import start_lab
from grader.authoring.validating import validate
from grader.lab.course import Course
from grader.lab.fixtures import read_fixture

EXAMPLES = Course(ROOT / "examples").labs()
CASES = "def double(rng):\n    yield Case(rng.normal())\n"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return start_lab(tmp_path_factory.mktemp("course"), "first")


def test_new_copies_an_own_lab_with_its_data_and_a_new_seed(make_lab):
    reference = {"work.py": "def double(x):\n    return x * int(open('k').read())\n", "k": "2"}
    hidden = {"hidden/k": "3"}
    old = make_lab(reference, 'Task("double")', CASES, options='given=["k"]', fixtures=hidden)
    course = old.folders.course
    assert run_grader("new", "next", "--from", "own", "--course", course).returncode == 0
    seeds = {read_fixture(lab.fixtures / "hidden.pkl").seed for lab in Course(course).labs()}
    assert len(seeds) == 2
    for files, score in ((old.solution, 1), ("def double(x):\n    return x * 2", 0)):
        result = grader.grade(old.submission(files), lab="next", course=course, unconfined=True)
        assert result.score == score


def test_new_writes_a_workflow_with_its_engine_and_keeps_an_edited_one(first):
    path = first.course / ".github" / "workflows" / "validate.yml"
    (job,) = yaml.safe_load(path.read_bytes())["jobs"].values()
    commands = "\n".join(step.get("run", "") for step in job["steps"])
    assert commands.endswith("grader validate --course .")
    assert len(list(first.course.glob(re.search(r"\S+\.whl", commands)[0]))) == 1
    path.write_text("mine")
    start_lab(first.course, "other")
    assert path.read_text() == "mine"


def test_a_task_is_added_to_a_copy_in_three_files(first):
    copy = start_lab(first.course, "second", "first")
    for path, more in (
        (copy.reference() / "scores.py", "def double(x):\n    return 2 * x\n"),
        (copy.fixtures / "cases.py", CASES),
    ):
        path.write_text(f"{path.read_text('utf-8')}\n\n{more}", "utf-8")
    declared = (copy.fixtures / "lab.py").read_text("utf-8")
    write(copy.fixtures, {"lab.py": changed(declared, "points=2),", 'points=2), Task("double"),')})
    build(copy)
    assert validate(copy).faults == []
    assert "def double(x):" in (copy.template() / "scores.py").read_text("utf-8")
    result = grader.grade(first.reference(), lab="second", course=copy.course, unconfined=True)
    assert (statuses(result), result.score, result.max_score) == ({"double": "missing"}, 3, 4)


def test_the_handouts_table_comes_from_the_lab(make_lab):
    lab = make_lab(
        "def double(x):\n    return 2 * x\n\nfour = double(2)\n",
        'Task("double", points=2.5), Task("four")',
        CASES,
        fixtures={"handout.md": "Before\n\n<!-- tasks -->\n\nAfter\n"},
    )
    page = lab.kit()[1]["handout.html"].decode()
    text = " ".join(re.sub(r"<[^>]+>", " ", page).split())
    assert "Before Task Points double(x) 2.5 four 1 In all 3.5 After" in text


def test_a_slow_reference_is_reported_with_its_time_and_the_setting(make_lab):
    reference = """
        import time

        def double(x):
            until = time.process_time() + 0.2
            while time.process_time() < until:
                pass
            return 2 * x
    """
    lab = make_lab(reference, 'Task("double", seconds=0.1)', CASES)
    faults = "\n".join(validate(lab.folders).faults)
    assert re.search(r"takes \d+\.\d s on double, over its limit of 0.1 s: raise `seconds`", faults)


@pytest.mark.parametrize("lab", EXAMPLES, ids=lambda lab: lab.name)
def test_an_example_needs_at_most_40_lines_beyond_its_solution(lab):
    texts = [(lab.fixtures / name).read_text("utf-8") for name in ("lab.py", "cases.py")]
    assert sum(bool(line.strip()) for text in texts for line in text.split("\n")) <= 40


def test_a_data_file_may_change_its_line_ends_but_not_its_content(make_lab):
    files = {"work.py": "total = sum(map(int, open('k.txt')))", "k.txt": "1\n2\n"}
    lab = make_lab(files, 'Task("total")', options='given=["k.txt"]')
    data = lab.folders.reference() / "k.txt"
    data.write_bytes(b"1\r\n2\r\n")
    lab.kit()
    data.write_bytes(b"1\r\n33\r\n")
    with pytest.raises(GraderError, match="grader build"):
        lab.kit()
