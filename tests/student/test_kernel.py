"""`grader.check()` and `grader.pack()` in a cell work on what the kernel has now."""

import ast
import shutil
import threading
import zipfile

import nbformat
import pytest
from helpers import LAB, RIGHT, ROOT, changed, write
from kernels import opened

import grader
from grader.authoring.kit import write_kit
from grader.lab.course import Course

FUNCTIONS = {getattr(node, "name", ""): ast.unparse(node) for node in ast.parse(RIGHT).body}
MATRIX = FUNCTIONS["design_matrix"]
HEADER = "def design_matrix(x_train, M):\n"
WRONG = f"{HEADER}    return x_train"
SCALED = changed(MATRIX, "return ", "return ONE * ")
CHECK = 'grader.check("design_matrix")'


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    kit = tmp_path_factory.mktemp("notebook")
    write_kit(Course(ROOT).lab(LAB), kit, notebook=True)
    with opened(kit / f"{LAB}.ipynb") as notebook:
        notebook.run_cell(notebook.index_of("grader.start("))
        assert notebook.run(CHECK).error.startswith("grader: no task is defined yet")
        for name in filter(None, FUNCTIONS):
            notebook.cells[:] = [
                c for c in notebook.cells if not c.source.startswith(f"def {name}")
            ]
        notebook.cells.append(nbformat.v4.new_code_cell(RIGHT))
        yield notebook


@pytest.fixture
def notebook(running):
    """With a right solution in its last cell, which has been run, checked and saved."""
    running.cells[-1].source = RIGHT
    running.run_cell(len(running.cells) - 1)
    running.save()
    assert "6 / 6" in running.run("grader.check()").text
    return running


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ([WRONG], "wrong"),
        ([WRONG, MATRIX], "passed"),
        ([f"{HEADER}    raise NotImplementedError"], "missing"),
        (["del design_matrix"], "missing"),
        ([f"\n\n1 / 0\n{WRONG}"], "passed"),
        ([f"\n\n{WRONG}\n1 / 0"], "wrong"),
        ([f"{WRONG}\nx = (1,"], "passed"),
        ([f"%%time\n{WRONG}"], "wrong"),
        (["design_matrix = lambda x_train, M: x_train"], "wrong"),
        (["from math import pi as design_matrix"], "passed"),
        ([WRONG, "design_matrix = 3"], "wrong"),
        (["ONE = 1", SCALED, "ONE = 2"], "wrong"),
        (["ONE = 0", SCALED, "ONE += 1"], "passed"),
        (["ONE = 0", "for k in [1]: ONE += k", SCALED], "passed"),
        (["a = 1", "def f(): return a", "ONE = f()", "a = 2", SCALED], "passed"),
        ([WRONG, "kept = design_matrix(1, 1)", MATRIX], "passed"),
    ],
)
def test_the_verdict_is_on_what_the_kernel_has(notebook, cells, status):
    for code in cells:
        notebook.run(code)
    assert notebook.run(f"print({CHECK}.tasks[0].status)").text == status


def test_a_task_may_be_given_as_its_function(notebook):
    code = "print(grader.check(design_matrix).max_score, len(grader.case(design_matrix).arguments))"
    assert notebook.run(code).text == "1.0 2"


def test_code_below_the_check_has_not_run_yet(notebook):
    assert notebook.run(f"{WRONG}\nprint({CHECK}.score)\n{MATRIX}").text == "0.0"
    assert notebook.run(f"print({CHECK}.score)").text == "1.0"


def test_the_code_runs_in_a_worker(notebook):
    notebook.run("calls = []\n" + changed(MATRIX, "    return", "    calls.append(M)\n    return"))
    assert notebook.run(f"print({CHECK}.score, calls)").text == "1.0 []"


def test_one_task_is_blocked_by_those_that_it_calls_and_hides_the_rest(notebook):
    notebook.run(WRONG)
    shown = notebook.run('grader.check("least_squares")').html
    assert "blocked" in shown
    assert "design_matrix" in shown
    assert "mean_squared_error" not in shown


def test_a_renamed_parameter_is_not_hidden_by_the_earlier_version(notebook):
    notebook.run(MATRIX.replace("x_train", "x"))
    assert "must be (x_train, M), not (x, M)" in notebook.run(CHECK).html


def test_an_error_names_the_cell_by_the_number_that_it_ran_under(notebook):
    number = notebook.run(f"{HEADER}    return 1 / 0\nprint(len(In) - 1)").text
    assert f"cell {number}, line 2" in notebook.run(CHECK).html


def test_the_report_is_compact_and_the_students_text_stays_text(notebook):
    assert len(notebook.run(CHECK).html) < 500
    notebook.run(f"{HEADER}    raise ValueError('<script>alert(1)</script>')")
    output = notebook.run("grader.check()")
    assert "&lt;script&gt;" in output.html
    assert "<script" not in output.html
    assert max(len(output.html), len(output.text)) < 3000
    assert len(notebook.run("print(grader.check())").text) < 250


def test_case_gives_the_case_that_the_kernels_code_fails(notebook):
    notebook.run(changed(MATRIX, "M + 1", "max(M, 1) + 1"))
    assert "grader.case(&#34;design_matrix&#34;)" in notebook.run(CHECK).html
    assert notebook.run('print(grader.case("design_matrix").arguments[1])').text == "0"


def test_an_unknown_task_gets_one_line(notebook):
    error = notebook.run('grader.check("desing_matrix")').error
    assert error.startswith(f"grader: {LAB} has no task 'desing_matrix': its tasks are mean")
    assert "Traceback" not in error


def test_an_interrupted_check_spoils_no_later_one(notebook):
    notebook.run(f"{HEADER}    import time; time.sleep(60)")
    timer = threading.Timer(1, notebook.interrupt)
    timer.start()
    assert "KeyboardInterrupt" in notebook.run(CHECK).error
    notebook.run(MATRIX)
    assert "6 / 6" in notebook.run("grader.check()").text


def differing(notebook):
    text = notebook.run("grader.pack()").text
    return text.partition("ran or checked, in ")[2].partition(". The zip")[0]


def test_pack_warns_where_the_saved_file_differs(notebook):
    notebook.run(f"# only a comment is new\n{MATRIX}")
    notebook.run("experiment = 3")
    assert differing(notebook) == ""
    new = changed(FUNCTIONS["model_selection"], "    return", "    pass\n    return")
    notebook.run(new)
    assert differing(notebook) == "model_selection"  # run, but not saved
    notebook.cells[-1].source += f"\n{new}"
    notebook.save()
    assert differing(notebook) == "model_selection"  # saved, but not checked
    notebook.run("grader.check()")
    assert differing(notebook) == ""
    notebook.cells[-1].source = RIGHT
    notebook.save()
    assert differing(notebook) == "model_selection"  # saved, but not run


def test_pack_takes_the_pictures_that_an_answer_shows(notebook):
    write(notebook.path.parent, {"figures/my fit.png": "a", "figures/other.png": "b"})
    notebook.cells[notebook.index_of("## Question 3")].source += "![](figures/my%20fit.png)"
    notebook.save()
    assert "questions 1, 2, 4," in notebook.run("grader.pack()").html
    with zipfile.ZipFile(notebook.path.parent / f"{LAB}-hand-in.zip") as archive:
        assert [n for n in archive.namelist() if "figures" in n] == ["figures/my fit.png"]


def test_a_notebook_that_defines_no_task_checks_the_files(kit, tmp_path):
    write(kit, {"content.py": RIGHT})
    nbformat.write(nbformat.v4.new_notebook(), kit / "scratch.ipynb")
    other = shutil.copytree(ROOT / "student_template" / LAB, tmp_path / "other")
    with opened(kit / "scratch.ipynb") as notebook:
        assert (
            "6 / 6"
            in notebook.run(
                "import grader\nfrom design_matrix import design_matrix\ngrader.check()"
            ).html
        )
        assert "1 / 1" in notebook.run(CHECK).html
        assert "0 / 6" in notebook.run(f"grader.check({str(other)!r})").html


@pytest.mark.parametrize("name", ["content.py", "design_matrix.py"])
def test_check_cells_in_an_exported_notebook_break_no_rule(grade, name):
    checks = f"import grader\n{CHECK}\nfrom grader import pack as p\nprint(p())\n"
    result = grade({name: f"{RIGHT}\n{checks}"})
    assert (result.score, result.violations, result.notes) == (6, (), ())


def test_outside_a_notebook_the_cells_functions_say_so():
    with pytest.raises(grader.GraderError, match="no kernel is running"):
        grader.pack()
