"""No command replaces or deletes a file that the grader did not write."""

import json
import shutil

import pytest
from classes import DOUBLES, SCALING, SQUARES, contents, grades
from helpers import DATA, LAB, linux_only, run_grader, write, zipped

import grader
from grader import GraderError

pytestmark = linux_only

CLASS = {f"{name}/a.py": DOUBLES for name in ("ala", "ewa", "jan")}
MOODLE = {"Ala_1_assignsubmission_file/a.py": DOUBLES}
WORKSHEET = "Identifier,Full name,Grade,Maximum Grade\nParticipant 1,Ala,,10\n"
THEIRS = b"An evening's work.\n"


def batch(folder, **options):
    grader.batch(folder / "class", folder / "out", course=SCALING, **options)
    return folder / "out"


@pytest.mark.parametrize(
    "name",
    [
        "grades.csv",
        "index.html",
        "similar.html",
        "sheet.csv",
        "moodle-feedback.zip",
        "feedback/Ala_1.html",
        "students/Ala_1/result.json",
        "students/Ala_1/code.html",
    ],
)
def test_a_batch_stops_before_it_would_replace_the_instructors_file(tmp_path, name):
    write(tmp_path / "class", MOODLE)
    write(tmp_path, {"sheet.csv": WORKSHEET, f"out/{name}": THEIRS})
    with pytest.raises(GraderError, match=f"{name}.*did not write"):
        batch(tmp_path, gradebook=tmp_path / "sheet.csv", fresh=True)
    assert contents(tmp_path / "out") == {name: THEIRS}


def test_the_instructors_other_files_outlast_every_run(tmp_path):
    names = ["students/jan/thesis.txt", "students/ola/result.json", "feedback/ola.html"]
    theirs = dict.fromkeys([*names, "moodle-feedback.zip", "notes.partial"], THEIRS)
    theirs["adjustments.yaml"] = b"# Nothing yet.\n"
    write(tmp_path / "out", theirs)
    write(tmp_path / "class", CLASS)
    batch(tmp_path)
    shutil.rmtree(tmp_path / "class" / "jan")
    left = contents(batch(tmp_path, fresh=True))
    assert {name: left.get(name) for name in theirs} == theirs
    assert [name for name in left if "jan" in name] == ["students/jan/thesis.txt"]


@pytest.mark.parametrize("name", ["grades.csv", "feedback/ala.html"])
def test_a_file_of_ours_that_someone_edited_is_theirs(tmp_path, name):
    write(tmp_path / "class", CLASS)
    out = batch(tmp_path)
    edited = (out / name).read_bytes() + THEIRS
    write(tmp_path, {f"out/{name}": edited, "class/ala/a.py": SQUARES})
    with pytest.raises(GraderError, match=f"{name}.*edited"):
        batch(tmp_path)
    assert (out / name).read_bytes() == edited
    (out / name).unlink()
    assert grades(batch(tmp_path))["ala"] == "0/1"


def test_an_edited_report_stays_when_its_student_leaves(tmp_path):
    write(tmp_path / "class", CLASS)
    out = write(batch(tmp_path), {"feedback/jan.html": THEIRS})
    shutil.rmtree(tmp_path / "class" / "jan")
    assert "jan" not in grades(batch(tmp_path))
    assert (out / "feedback" / "jan.html").read_bytes() == THEIRS


def test_an_edited_upload_stays_when_another_gradebook_is_given(tmp_path):
    write(tmp_path / "class", MOODLE)
    write(tmp_path, {"first.csv": WORKSHEET, "second.csv": WORKSHEET})
    out = write(batch(tmp_path, gradebook=tmp_path / "first.csv"), {"first.csv": THEIRS})
    batch(tmp_path, gradebook=tmp_path / "second.csv")
    assert (out / "first.csv").read_bytes() == THEIRS


@pytest.mark.parametrize("is_broken", [False, True])
def test_the_instructors_link_is_neither_followed_nor_replaced(tmp_path, is_broken):
    write(tmp_path, {"class/ala/a.py": DOUBLES, "out/notes.txt": THEIRS})
    target = tmp_path / ("unplugged.csv" if is_broken else "out/notes.txt")
    (tmp_path / "out" / "grades.csv").symlink_to(target)
    with pytest.raises(GraderError, match=r"grades\.csv"):
        batch(tmp_path)
    assert (tmp_path / "out" / "grades.csv").readlink() == target
    assert contents(tmp_path / "out")["notes.txt"] == THEIRS


@pytest.mark.parametrize(
    ("command", "option", "content"),
    [
        (["grade", "a.py", "--course", SCALING], "--json", '{"format": 1, "marks": [5]}'),
        (["check", "a.py", "--course", SCALING], "--html", "<!doctype html><p>My notes"),
        (["report", DATA / "format1" / "result.json"], "--html", DOUBLES),
    ],
    ids=["grade", "check", "report"],
)
def test_a_report_does_not_take_the_place_of_another_file(tmp_path, command, option, content):
    write(tmp_path, {"a.py": DOUBLES, "mine": content})
    run = run_grader(*command, option, "mine", cwd=tmp_path)
    assert (run.returncode, "mine exists" in run.stderr) == (2, True)
    assert (tmp_path / "mine").read_text("utf-8") == content


def test_a_report_takes_the_place_of_an_earlier_report(tmp_path):
    options = ["--course", SCALING, "--json", "r.json", "--html", "r.html"]
    for code, score in ((DOUBLES, 1), (SQUARES, 0)):
        run = run_grader("grade", "a.py", *options, cwd=write(tmp_path, {"a.py": code}))
        assert run.returncode == 0, run.stderr
        assert json.loads((tmp_path / "r.json").read_bytes())["score"] == score
    assert "You square" in (tmp_path / "r.html").read_text("utf-8")


def test_the_demo_runs_again_but_spares_a_sample_that_was_edited(tmp_path):
    def demo():
        return run_grader("demo", "--course", tmp_path / "course", "--out", tmp_path)

    run_grader("new", "first", "--course", tmp_path / "course").check_returncode()
    write(tmp_path, {"class/notes.txt": THEIRS, "index.html": THEIRS})
    assert [demo().returncode, demo().returncode] == [0, 0]
    sample = min(tmp_path.glob("class/first/*/*.py"))
    sample.write_bytes(THEIRS)
    run = demo()
    assert (run.returncode, sample.name in run.stderr) == (2, True)
    for path in (sample, tmp_path / "class" / "notes.txt", tmp_path / "index.html"):
        assert path.read_bytes() == THEIRS


@pytest.mark.parametrize(
    "command", [["export", "gradescope"], ["kit"]], ids=lambda command: command[0]
)
def test_an_export_or_kit_does_not_take_the_place_of_another_zip(tmp_path, command):
    theirs = zipped({"setup.sh": "# mine", "run_autograder": "# mine"})
    out = write(tmp_path, {"lab.zip": theirs}) / "lab.zip"
    run = run_grader(*command, "--lab", LAB, "--course", "bundled", "--out", out)
    assert (run.returncode, "lab.zip exists" in run.stderr) == (2, True)
    assert out.read_bytes() == theirs
