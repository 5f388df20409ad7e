import json
import shutil
import zipfile

import pytest
from helpers import LAB, REFERENCE, RIGHT, ROOT, changed, linux_only, run_grader, write, zipped

import grader
from grader import GraderError
from grader.classroom.folder import DATABASE
from grader.classroom.pool import FEW
from grader.cli import grader as command
from grader.lab.fixtures import read_fixture
from grader.sandbox.confinement import CannotConfineError
from grader.sandbox.fork_server import ForkServer

WRONG = RIGHT + "\n\ndef mean_squared_error(x, y, w):\n    return 1.0\n"
RENAMED = changed(RIGHT, "design_matrix(x_train, M):", "design_matrix(x, M):\n    x_train = x")
HEADER = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission)\n"


def scores(summary):
    return {row.id: row.score for row in summary.rows}


def test_from_moodles_download_to_the_uploads(tmp_path, table):
    work = {
        "Żaneta Łoś": ("lab.zip", zipped({"lab/content.py": RIGHT})),
        "Łukasz Późny": ("content.py", RIGHT),
        "=1+1": ("content.py", RENAMED),
        "Ucięty Plik": ("lab.zip", zipped({"content.py": RIGHT})[:100]),
        "Nagłe Wyjście": ("content.py", RIGHT + "\ndef model_selection(*a):\n    exit()\n"),
    }
    download = {
        f"{name}_{n}_assignsubmission_file/{file}": data
        for n, (name, (file, data)) in enumerate(work.items())
    }
    sheet = HEADER + "".join(
        f"Participant {n},{name},{'Submitted' if name in work else 'No submission'},"
        f'{"1.00" if n in (3, 5) else ""},12.00,"Monday, {5 + (n == 1)} May 2026, 2:30 PM"\n'
        for n, name in enumerate([*work, "Nikt Nieobecny", "Ewa Ustna"])
    )
    decisions = (
        "late: {deadline: 2026-05-05, time_zone: Europe/Warsaw, penalty: 25%}\n"
        "students:\n  Ewa Ustna: {score: 3}\n  4: {waive: yes, comment: <b>x</b>}"
    )
    write(tmp_path, {"d.zip": zipped(download), "Oceny.csv": sheet, "a.yaml": decisions})
    out = tmp_path / "out"
    options = ["--gradebook", tmp_path / "Oceny.csv", "--adjustments", tmp_path / "a.yaml"]
    options += ["--course", "bundled"]
    run = run_grader("batch", tmp_path / "d.zip", "--out", out, "--unconfined", *options)

    assert run.returncode == 0, run.stderr
    filled = [row[3] for row in table(out / "Oceny.csv")[1:]]
    assert filled == ["12", "9", "0", "1.00", "10", "1.00", "6"]
    for words in ("6 graded, 0 reused", "Ucięty Plik_3: lab.zip cannot", "Nikt Nieobecny"):
        assert words in run.stdout
    grades = table(out / "grades.csv")
    assert grades[0][:6] == ["id", "name", "score", "max_score", "outcome", "mean_squared_error"]
    assert grades[1][:5] == ["'=1+1_2", "'=1+1", "0", "6", "graded"]
    with zipfile.ZipFile(out / "moodle-feedback.zip") as feedback:
        assert len(feedback.namelist()) == 5
        late, waived = (
            feedback.read(f"{who}_assignsubmission_file_/feedback.html").decode()
            for who in ("Łukasz Późny_1", "Nagłe Wyjście_4")
        )
    assert "1 day after the deadline 2026-05-05 23:59: 1.5 points taken off" in late
    assert "&lt;b&gt;x" in waived
    assert "Żaneta Łoś" in (out / "index.html").read_text("utf-8")
    record = json.loads((out / "students" / "Łukasz Późny_1" / "result.json").read_bytes())
    assert (record["score"], record["earned"]) == (4.5, 6)


def test_forked_processes_share_the_downloads_zip(tmp_path, batch):
    files = {f"s{n}/content.py": f"# {n}\n{(RIGHT, WRONG)[n % 2]}" for n in range(10 * FEW)}
    write(tmp_path, {"class.zip": zipped(files)})
    assert scores(batch("class.zip", jobs=2)) == {f"s{n}": 6 - n % 2 for n in range(10 * FEW)}


def test_the_results_are_the_staffs_and_the_feedback_is_redacted(tmp_path):
    cases = read_fixture(ROOT / "fixtures" / LAB / "public.pkl").tasks["design_matrix"].cases
    fails_when_hidden = f"""
import numpy as np
def design_matrix(x_train, M, calls=[]):
    calls.append(M)
    assert len(calls) <= {len(cases)}, "SEC" + "RET"
    return x_train ** np.arange(M + 1)
"""
    write(tmp_path / "class", {"ala/a.py": fails_when_hidden, "jan/content.py": RIGHT})
    results = grader.batch(tmp_path / "class", tmp_path / "out", lab=LAB, unconfined=True)
    assert [result.submission for result in results] == ["ala", "jan"]
    assert results[-1:] == [results[1]]
    assert "SECRET" in results[0].tasks[1].staff.hidden_failure.problem
    assert "SECRET" not in (tmp_path / "out/feedback/ala.html").read_text("utf-8")


def test_a_regrade_grades_what_changed_and_says_why(tmp_path, batch):
    write(tmp_path / "class", {f"{name}/content.py": WRONG for name in ("ala", "ewa", "jan")})
    assert batch().graded == 3
    write(tmp_path / "class", {"ala/content.py": RIGHT, "ewa/content.py": WRONG, "ola.py": RIGHT})
    shutil.rmtree(tmp_path / "class/jan")
    summary = batch()
    assert summary.graded == 2
    assert summary.changes == [
        "ala: 5/6 -> 6/6, because the submission changed",
        "ola.py: new",
        "jan: no longer in the download",
    ]
    assert not list((tmp_path / "out").rglob("jan*"))
    assert (batch().graded, batch().changes) == (0, [])
    (tmp_path / "out/feedback/ewa.html").unlink()
    assert batch().graded == 0
    assert "Start with" in (tmp_path / "out/feedback/ewa.html").read_text("utf-8")
    assert batch(fresh=True).graded == 3


def test_an_unchanged_class_starts_no_server_and_reads_no_result(tmp_path, batch, monkeypatch):
    # No copy of the course's solutions, since the similarity page reads the code that it shows.
    own = "def design_matrix(x_train, M):\n    return x_train ** range(M + 1)\n"
    write(tmp_path / "class", {"ala.py": own, "jan.rar": "?"})
    before = batch().rows
    monkeypatch.setattr("grader.sandbox.launcher.ForkServer", None)
    monkeypatch.setattr("grader.classroom.store.Store.raw_result", None)
    write(tmp_path, {"out/students/ala.py/result.json": "unreadable"})
    assert batch().rows == before


@linux_only
def test_one_change_starts_one_server(tmp_path, batch, monkeypatch):
    def counted(python, libraries):
        servers.append(libraries)
        return ForkServer(python, libraries)

    servers = []
    write(tmp_path / "class/ala", {"content.py": WRONG, "plot.py": "import matplotlib"})
    batch()
    write(tmp_path / "class/ala", {"content.py": RIGHT})
    monkeypatch.setattr("grader.sandbox.launcher.ForkServer", counted)
    assert (batch().graded, len(servers)) == (1, 1)


def test_work_that_still_has_no_grade_is_not_listed_as_a_change(tmp_path, batch):
    write(tmp_path, {"class/ala.py": RIGHT, "class/jan.py": "print('no task')"})
    assert scores(batch()) == {"ala.py": 6, "jan.py": None}
    write(tmp_path, {"out/adjustments.yaml": "drop: {model_selection: yes}"})
    assert [line[:20] for line in batch().changes] == ["ala.py: 6/6 -> 5/5, "]


def test_a_changed_lab_grader_or_environment_regrades(tmp_path, batch, monkeypatch):
    for folder in ("fixtures", "reference", "student_template"):
        shutil.copytree(ROOT / folder / LAB, tmp_path / "course" / folder / LAB)
    write(tmp_path, {"class/ala.py": RENAMED, "package/grading.py": "1"})
    monkeypatch.setattr("grader.classroom.cache_keys.PACKAGE", tmp_path / "package")
    options = {"course": tmp_path / "course"}
    batch(**options)
    lab = tmp_path / "course/fixtures" / LAB / "lab.py"
    lab.write_text(changed(lab.read_text("utf-8"), "zero_rule=True", "zero_rule=False"), "utf-8")
    assert batch(**options).changes == ["ala.py: 0/6 -> 6/6, because the lab changed"]
    write(tmp_path, {"package/grading.py": "2"})
    assert batch(**options).graded == 1
    write(tmp_path, {"site-packages/numpy-9.dist-info/METADATA": ""})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert batch(**options).graded == 1
    monkeypatch.setattr("grader.classroom.cache_keys.find_octave", lambda: lab)
    assert [batch(**options).graded for _ in range(2)] == [1, 0]


def test_adjustments_come_and_go_without_running_code(tmp_path, batch):
    write(tmp_path, {"class/ala.py": RENAMED})
    assert [each.topic for each in batch().rows[0].decisions] == ["zero_rule"]
    report = tmp_path / "out/feedback/ala.py.html"
    original = report.read_text("utf-8")
    write(tmp_path, {"out/adjustments.yaml": "waive: yes"})
    summary = batch()
    assert (summary.graded, scores(summary), summary.rows[0].decisions) == (0, {"ala.py": 6}, ())
    assert "The zero-point rule applies" in original
    assert "The zero-point rule applies" not in report.read_text("utf-8")
    assert (tmp_path / "out/adjustments.yaml").read_text() == "waive: yes"
    write(tmp_path, {"out/adjustments.yaml": ""})
    assert batch().graded == 0
    assert report.read_text("utf-8") == original


def test_a_score_set_by_hand_outlasts_new_work_and_a_forgotten_option(tmp_path, batch):
    write(tmp_path, {"class/ala.py": WRONG, "mine.yaml": "students:\n  ala:\n    score: 2,5"})
    batch(adjustments=tmp_path / "mine.yaml")
    write(tmp_path, {"class/ala.py": RIGHT})
    summary = batch()
    assert scores(summary) == {"ala.py": 2.5}
    assert "set by hand stand" in summary.changes[0]
    write(tmp_path, {"out/adjustments.yaml": "students: {ala: {score: 3}}"})
    with pytest.raises(GraderError, match="score is set differently"):
        batch()


def test_canvas_late_marks_are_flagged(tmp_path, batch, table):
    book = "Student,ID,Section,Lab (9)\nPoints Possible,,,3\nAla,501,A,\nJan,502,A,\n"
    files = {"ala_LATE_501_9001_content-1.py": RIGHT, "jan_502_9002_content.py": WRONG}
    write(tmp_path / "class", {**files, "book.csv": book})
    summary = batch(gradebook=tmp_path / "class/book.csv")
    assert [bool(row.decisions) for row in summary.rows] == [True, False]
    assert [row[3] for row in table(tmp_path / "out/book.csv")[2:]] == ["3", "2.5"]
    write(tmp_path / "class", {"jan_502_9002_content.py": RIGHT})
    batch()  # the filled copy never falls behind
    assert table(tmp_path / "out/book.csv")[3][3] == "3"


def test_our_own_failure_is_status_3_and_is_never_reused(tmp_path, batch, monkeypatch):
    write(tmp_path, {"class/ala.py": RIGHT, "class/jan.py": RIGHT})
    arguments = ["batch", str(tmp_path / "class"), "--out", str(tmp_path / "out"), "--unconfined"]
    with monkeypatch.context() as patch:
        patch.setattr("grader.pipeline.grading._grade", None)
        assert command.main(arguments, standalone_mode=False) == 3
    record = json.loads((tmp_path / "out/students/jan.py/result.json").read_bytes())
    assert (record["outcome"], record["score"]) == ("grader_error", None)
    assert "The grader failed" in (tmp_path / "out/index.html").read_text("utf-8")
    assert scores(batch(unconfined=True)) == {"ala.py": 6, "jan.py": 6}


@pytest.mark.parametrize("out", ["class/out", "class/results/lab1"])
def test_the_output_folder_is_not_a_student(tmp_path, batch, out):
    write(tmp_path, {"class/ala.py": RIGHT, f"{out}/adjustments.yaml": ""})
    assert [scores(batch(out=out)) for _ in range(2)] == [{"ala.py": 6}] * 2


def test_an_earlier_output_folder_is_not_a_student_unless_it_holds_code(tmp_path, batch):
    write(tmp_path, {"class/ala/a.py": RIGHT, f"class/ala/{DATABASE}": ""})
    batch(out="class/old")
    assert scores(batch()) == {"ala": 6}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": REFERENCE}, "one submission"),
        ({"path": "one.zip"}, "one submission"),
        ({"path": "class/ala.py"}, "one submission"),
        ({"path": "nowhere"}, "does not exist"),
        ({"out": "class"}, "change --out"),
        ({"path": "students", "out": "."}, "change --out"),
        ({"gradebook": "a.yaml"}, "neither a Moodle"),
        ({"gradebook": "Grades.csv"}, "rename"),
        ({"gradebook": "book.csv", "out": "."}, "would overwrite"),
        ({"adjustments": "a.yaml"}, "matches nobody"),
        ({"adjustments": "b.yaml"}, "does not exist"),
    ],
)
def test_refusals_write_nothing(tmp_path, batch, monkeypatch, options, message):
    one = zipped({f"lab/{file.name}": file.read_bytes() for file in REFERENCE.glob("*.py")})
    files = {"class/ala.py": RIGHT, "students/ala.py": RIGHT, "one.zip": one}
    write(tmp_path, {**files, "a.yaml": "students: {jan: {score: 1}}"})
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GraderError, match=message):
        batch(**options)
    assert sorted(tmp_path.rglob("*")) == before


@linux_only
def test_the_refusal_to_confine_comes_first(tmp_path, batch, monkeypatch):
    def no_landlock(*arguments, **options):
        raise OSError("not supported")

    write(tmp_path, {"class/a.pdf": "", "class/b.py": RIGHT})
    monkeypatch.setattr("grader.sandbox.linux.ruleset", no_landlock)
    with pytest.raises(CannotConfineError):
        batch()
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("decisions", "words"),
    [
        ("late: {deadline: 2025-05-05, time_zone: UTC, penalty: 25%}", "everyone handed in 365"),
        (
            "late: {deadline: 2026-05-05, time_zone: UTC, penalty: 25%}\n"
            "students: {1: {extension: 2025-05-12}}",
            "is before the deadline",
        ),
    ],
)
def test_a_mistyped_year_zeroes_nobody(tmp_path, decisions, words):
    rows = "".join(f'Participant {n},S{n},Submitted,,6,"5 May 2026, 2:30 PM"\n' for n in range(3))
    work = {f"class/S{n}_{n}_assignsubmission_file/a.py": RIGHT for n in range(3)}
    write(tmp_path, work | {"sheet.csv": HEADER + rows, "a.yaml": decisions})
    options = {"gradebook": tmp_path / "sheet.csv", "adjustments": tmp_path / "a.yaml"}
    with pytest.raises(GraderError, match=words):
        grader.batch(tmp_path / "class", tmp_path / "out", course=ROOT, unconfined=True, **options)


def test_another_labs_download_replaces_no_grades(tmp_path):
    other = "def bubble_sort(items):\n    return items"
    write(tmp_path, {f"{n}/{s}/a.py": t for n, t in (("one", RIGHT), ("two", other)) for s in "ab"})
    first = grader.batch(tmp_path / "one", tmp_path / "out", unconfined=True)
    with pytest.raises(GraderError, match="none of the functions"):
        grader.batch(tmp_path / "two", tmp_path / "out", unconfined=True)
    assert [result.score for result in first] == [6, 6]


def test_an_outdated_filled_gradebook_is_removed(tmp_path):
    sheet = HEADER + "Participant 1,S,Submitted,,6,-\n"
    write(tmp_path, {"class/S_1_assignsubmission_file/a.py": RIGHT, "a.csv": sheet, "b.csv": sheet})
    for name in ("a.csv", "b.csv"):
        grader.batch(
            tmp_path / "class",
            tmp_path / "out",
            course=ROOT,
            gradebook=tmp_path / name,
            unconfined=True,
        )
    assert {path.name for path in (tmp_path / "out").glob("*.csv")} == {"b.csv", "grades.csv"}
