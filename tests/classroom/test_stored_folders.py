"""An output folder that release 0.1.0 wrote goes on working.

That release made `data/format1/graded/out`, in /tmp/course and with `data/format1/course`, by

    grader batch class --out out --course private --gradebook gradebook.csv
        --column "Second try" --adjustments decisions.yaml
"""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from classes import DOUBLES, SCALING, column, contents, grades, rows, run_batch
from helpers import DATA, changed, linux_only, run_grader, write
from msgspec import msgpack

import grader
from grader import GraderError

pytestmark = linux_only

STORED = DATA / "format1" / "graded"
GRADES = {
    "Ełk, Żaneta_5505": "2.5/4",
    "adamskaala_5501": "4/4",
    "borekjan_5502": "2/4",
    "cichaewa_5503": "3/4",
    "dudaola_5504": "1/4",
}
JAN = "class/borekjan_5502_880012_scaling.py"


@pytest.fixture
def folder(tmp_path):
    """A copy that remembers its own files in place of those in /tmp/course."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "out" / ".labgrader.sqlite")) as database, database:
        run = msgpack.decode(database.execute("SELECT data FROM runs").fetchone()[0])
        for option in ("gradebook", "adjustments"):
            run[option] = changed(run[option], "/tmp/course", str(tmp_path))
        database.execute("UPDATE runs SET data = ?", [msgpack.encode(run)])
    return tmp_path


def upgrade(folder):
    """With the two options that the release did not remember."""
    return run_batch(folder, "--python", sys.executable)


def test_its_options_decisions_and_scores_survive(folder):
    out = folder / "out"
    for name in ("grades.csv", "gradebook.csv", "feedback/borekjan_5502.html"):
        (out / name).unlink()
    upgrade(folder)
    assert grades(out) == GRADES
    assert rows(out / "gradebook.csv") == rows(STORED / "out" / "gradebook.csv")
    for new, old in zip(rows(out / "grades.csv"), rows(STORED / "out/grades.csv"), strict=True):
        assert list(new.items())[: len(old)] == list(old.items())
    assert "Zażółć gęślą jaźń." in (out / "feedback" / "borekjan_5502.html").read_text("utf-8")
    assert "0 graded, 5 reused" in run_batch(folder, course=None)
    assert grades(out) == GRADES


def test_an_unchanged_class_is_reported_as_unchanged(folder):
    assert "Changes since the last run" not in upgrade(folder)


def test_new_work_is_compared_with_its_scores_and_replaces_the_grade_that_it_uploaded(folder):
    uploaded = (folder / "out" / "gradebook.csv").read_text("utf-8-sig")
    after_an_appeal = changed(uploaded, "5503,A,,15", "5503,A,,18")
    write(folder, {JAN: DOUBLES, "gradebook.csv": after_an_appeal})
    assert "borekjan_5502: 2/4 -> 3/4, because the submission" in upgrade(folder)
    filled = column(folder / "out" / "gradebook.csv", "Second try (9)")
    assert filled == ["20", "20", "15", "18", "5", "12.5"]


def test_it_asks_for_the_course_that_it_did_not_remember(folder):
    before = contents(folder / "out")
    run = run_grader("batch", "class", "--out", "out", cwd=folder)
    assert (run.returncode, "give --course once" in run.stderr) == (2, True)
    assert contents(folder / "out") == before
    upgrade(folder)
    assert grades(folder / "out") == GRADES


def test_it_asks_for_the_python_if_another_one_graded_it(folder):
    for path in folder.glob("out/students/*/result.json"):
        path.write_bytes(path.read_bytes().replace(b'"numpy": "2.4.6"', b'"numpy": "1.23.5"'))
    with pytest.raises(GraderError, match=r"numpy 1\.23\.5.*--python"):
        grader.batch(folder / "class", folder / "out", course=SCALING)


def test_it_is_not_replaced_by_another_class(folder):
    write(folder, {"other/nowakola_7701_990011_scaling.py": DOUBLES})
    with pytest.raises(GraderError, match="--fresh"):
        grader.batch(folder / "other", folder / "out", course=SCALING, python=sys.executable)
    assert grades(folder / "out") == GRADES


def test_a_file_that_someone_may_have_edited_is_copied_before_it_is_replaced(folder):
    edited = (folder / "out/grades.csv").read_bytes() + b"my own row"
    write(folder, {"out/grades.csv": edited})
    upgrade(folder)
    assert (folder / "out/before-upgrade/grades.csv").read_bytes() == edited


@pytest.mark.parametrize(
    ("name", "status"), [("students/borekjan_5502/appeal.txt", 0), ("canvas-feedback.zip", 2)]
)
def test_a_file_that_the_release_never_wrote_is_still_the_instructors(folder, name, status):
    write(folder / "out", {name: "mine"})
    options = ["--course", SCALING, "--python", sys.executable]
    run = run_grader("batch", "class", "--out", "out", *options, cwd=folder)
    assert (run.returncode, name in run.stderr) == (status, status == 2)
    assert (folder / "out" / name).read_bytes() == b"mine"


def test_its_results_can_be_shown():
    run = run_grader("report", STORED / "out" / "students" / "borekjan_5502" / "result.json")
    assert "2 / 4" in run.stdout
    assert "You square" in run.stdout


def test_a_result_that_was_edited_to_have_no_score_is_bad_input(tmp_path):
    stored = (STORED / "out" / "students" / "borekjan_5502" / "result.json").read_text("utf-8")
    write(tmp_path, {"result.json": changed(stored, '"score": 2.0', '"score": null')})
    run = run_grader("report", "result.json", cwd=tmp_path)
    assert (run.returncode, "result.json" in run.stderr) == (2, True)
