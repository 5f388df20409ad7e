import json
import os
import subprocess
import sys

from helpers import LAB, RIGHT, ROOT, linux_only, run_grader, write

WRONG = (
    f"{RIGHT}\n\ndef mean_squared_error(x, y, w):\n    return np.sum((y - polynomial(x, w)) ** 2)\n"
)
UNCONFINED = [] if sys.platform == "linux" else ["--submission-unconfined"]


def run_pytest(*arguments, cwd):
    options = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest", "-p", "no:anyio"]
    return subprocess.run(
        [sys.executable, "-P", "-m", "pytest", *options, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def telltales(mark):
    """Files that pytest would import of its own accord. Each leaves a mark if it does."""
    code = f"open({str(mark)!r}, 'w')"
    return dict.fromkeys(["conftest.py", "tests/conftest.py", "test_mine.py"], code)


def test_plain_pytest_in_a_kit_is_check(kit, tmp_path):
    write(kit, {"content.py": RIGHT, **telltales(tmp_path / "imported")})
    for arguments, cwd in (([], kit), ([], kit / "tests"), ([kit], tmp_path)):
        done = run_pytest(*arguments, cwd=cwd)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "19 passed" in done.stdout
        assert "6 / 6 on the public cases" in done.stdout
    assert not (tmp_path / "imported").exists()


def test_items_can_be_selected_and_fail_with_the_hint(kit):
    done = run_pytest("-k", "mean_squared_error", cwd=write(kit, {"content.py": WRONG}))
    assert done.returncode == 1
    assert "mean_squared_error[typical data]" in done.stdout
    assert "3 failed, 16 deselected" in done.stdout


def test_a_broken_rule_fails_an_item(kit):
    stub = (kit / "design_matrix.py").read_text("utf-8")
    done = run_pytest("-k", "rules", cwd=write(kit, {"design_matrix.py": f"{stub}print(1)"}))
    assert done.returncode == 1
    assert "The grade is 0: design_matrix.py, line" in done.stdout


def test_in_a_course_it_is_grade_and_its_report_renders(tmp_path):
    work = write(tmp_path / "anna", {"content.py": WRONG, **telltales(tmp_path / "imported")})
    report, page = tmp_path / "report.json", tmp_path / "report.html"
    json_report = ["--json-report", f"--json-report-file={report}"]
    done = run_pytest("--submission", work, *json_report, *UNCONFINED, cwd=ROOT)
    assert "3 failed, 16 passed" in done.stdout, done.stdout + done.stderr
    assert not (tmp_path / "imported").exists()
    stored = json.loads(report.read_text("utf-8"))
    assert stored["summary"]["total"] == 19
    assert (stored["labgrader"]["score"], stored["labgrader"]["cases"]) == (5, "all")
    assert all(task["staff"] is None for task in stored["labgrader"]["tasks"])
    assert "5 / 6" in run_grader("report", report, "--html", page).stdout
    assert "mean_squared_error" in page.read_text("utf-8")


@linux_only
def test_a_kit_that_is_handed_in_is_graded_by_the_course(kit, tmp_path):
    mark = f"open({str(tmp_path / 'imported')!r}, 'w')"
    settings = "[pytest]\nlabgrader_check = true\naddopts = --submission-unconfined"
    write(kit, {"content.py": RIGHT, f"fixtures/{LAB}/lab.py": mark, "pytest.ini": settings})
    refused = run_pytest("--submission", kit, cwd=ROOT)
    assert refused.returncode == 4
    assert "grader pytest PATH" in refused.stderr
    report = tmp_path / "report.json"
    run_pytest(f"--submission={kit}", "--json-report", f"--json-report-file={report}", cwd=ROOT)
    result = json.loads(report.read_text("utf-8"))["labgrader"]
    assert (result["score"], result["environment"]["confinement"]) == (6, "full")
    assert not (tmp_path / "imported").exists()


def test_a_missing_submission_is_one_line(tmp_path):
    done = run_pytest("--submission=nowhere", *UNCONFINED, cwd=tmp_path)
    assert (done.returncode, done.stderr.strip()) == (4, "ERROR: nowhere does not exist")


def test_another_project_keeps_its_options_and_loads_no_engine(tmp_path):
    conftest = """
def pytest_addoption(parser):
    for name in ("--lab", "--course", "--unconfined"):
        parser.addoption(name)
"""
    test = """
import sys

def test_it(request):
    assert request.config.getoption("lab") == "mine"
    loaded = {name for name in sys.modules if name.startswith(("grader", "numpy", "msgspec"))}
    assert loaded == {"grader", "grader.pytest_plugin"}
"""
    write(tmp_path, {"conftest.py": conftest, "test_it.py": test})
    assert "1 passed" in run_pytest("--lab=mine", cwd=tmp_path).stdout
