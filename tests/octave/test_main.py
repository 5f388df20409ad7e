"""A MATLAB kit's `main` needs no Python, and agrees with `grader check`."""

from itertools import zip_longest

import pytest
from helpers import LAB, ROOT, changed, needs, run_grader, write

from grader.backends.octave.literals import PortableLiterals
from grader.lab.course import Course
from grader.lab.fixtures import ANY_OF, RAISED, UNSTABLE
from grader.lab.loaded import LoadedLab
from grader.values.kinds import CellArray
from grader.values.thawing import thaw

pytestmark = needs("octave-cli")

LOADED = LoadedLab(Course(ROOT).lab(LAB), hidden=False)
SOLUTIONS = [LOADED.folders.reference("matlab"), *LOADED.folders.fixtures.glob("right/matlab_*")]
MATRIX = "design_matrix.m"
BODY = "Phi = xTrain .^ (0:M);\n"
HEADER = "function Phi = design_matrix(xTrain, M)\n"


def files_in(folder):
    return {path.name: path.read_text() for path in folder.glob("*.m")}


@pytest.mark.parametrize("folder", SOLUTIONS, ids=lambda folder: folder.name)
def test_right_solutions_pass(matlab_kit, folder):
    kit = matlab_kit.holding(files_in(folder))
    assert kit.by_octave() == kit.by_check()
    assert kit.by_octave().score == 6


def test_the_stubs_are_missing(matlab_kit):
    kit = matlab_kit.holding({MATRIX: None})
    assert kit.by_octave() == kit.by_check()
    assert "Start with mean_squared_error.\n  It is not written yet." in kit.run("main")


def replaying(task, results):
    """A function that returns on each public case what a catalogued mistake returns."""
    parameters = ", ".join(LOADED.interfaces["matlab"].parameters[task.name])
    lines = [f"function varargout = {task.name}({parameters})"]
    for case, result in zip(task.public.cases, results, strict=True):
        result = result[ANY_OF][0] if isinstance(result, dict) and ANY_OF in result else result
        action = "error('it raises');"
        if result != RAISED:
            parts = thaw(case.frozen.expected if result == UNSTABLE else result)
            is_split = result == UNSTABLE or (
                len(task.parts) > 1 and isinstance(parts, tuple | list)
            )
            action = f"varargout = {PortableLiterals().cell(parts if is_split else [parts])};"
        inputs = PortableLiterals().of(CellArray(map(thaw, case.frozen.arguments)))
        lines.append(f"if isequal({{{parameters}}}, {inputs})\n{action}\nend")
    return "\n".join([*lines, "end\n"])


def test_every_catalogued_mistake_gets_the_verdict_of_check(matlab_kit):
    """The replays call nothing, so each run can hold a mistake in every task."""
    catalogues = [
        [{f"{task.name}.m": replaying(task, each)} for each in task.public.mistakes.values()]
        for task in LOADED.tasks
    ]
    caught = 0
    for mistakes in zip_longest(*catalogues, fillvalue={}):
        kit = matlab_kit.holding({name: text for each in mistakes for name, text in each.items()})
        verdicts = kit.by_octave()
        assert verdicts == kit.by_check()
        caught += sum(status in ("wrong", "error") for _, status, _ in verdicts.tasks)
    assert caught == sum(map(len, catalogues)) > 50


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (f"clear all\n{HEADER}{BODY}end\n", 1),
        (f"{HEADER}{BODY}end\ndisp(1)\n\nx = [1, 2];\n", 2),
        (f"function Phi = matrix(xTrain, M)\n{BODY}end\n", 1),
        (f"function Phi = design_matrix(x, M)\nxTrain = x;\n{BODY}end\n", 1),
        (f"function Phi = design_matrix(xTrain, M, more)\n{BODY}end\n", 1),
        (f"function Phi = design_matrix(xTrain, M, more)\nif nargin < 3, end\n{BODY}end\n", 0),
        (f"function P = design_matrix(x_train, ... it's M\n M)\nP = x_train .^ (0:M);\nend", 0),  # noqa: F541
        (f"{HEADER}{BODY}\nfunction helper()\nif true\nend\n", 0),
        (
            f"%{{\nclear all\n%}}\n{HEADER}s.end = 'end'; t = \"if\"; a = xTrain(end)';\n{BODY}end",
            0,
        ),
        (f"\ufeff% błąd\r\n{HEADER}for k = 1:2, {BODY}end\r\nend % end\r\n".encode(), 0),
        (f"% błąd\n{HEADER}{BODY}end\n".encode("cp1250"), 0),
    ],
    ids=range(11),
)
def test_the_zero_point_rule(matlab_kit, files, text, count):
    kit = matlab_kit.holding(files | {MATRIX: text})
    verdicts = kit.by_octave()
    assert verdicts.violations == kit.by_check().violations
    assert (len(verdicts.violations), verdicts.score) == (count, 0 if count else 6)


def test_a_given_file_may_change_only_in_its_comments_and_layout(matlab_kit, files):
    given = files_in(SOLUTIONS[0])["polynomial.m"]
    assert matlab_kit.holding(files | {"polynomial.m": f"% mine\n\n{given}"}).by_octave().score == 6
    kit = matlab_kit.holding(files | {"polynomial.m": changed(given, "\nend", "\ndisp(1)\nend")})
    assert kit.by_octave() == kit.by_check()
    assert kit.by_octave().violations == [("polynomial.m", "a given file was changed: restore it")]


def test_an_error_shows_its_line_and_the_case_can_be_run_again(matlab_kit, files):
    text = changed(files["least_squares.m"], "Phi' * y", "Phi * y")
    shown = matlab_kit.holding(files | {"least_squares.m": text}).run()
    assert "least_squares.m, line 3: operator *" in shown
    again = shown.partition("To run this case: ")[2].strip()
    assert "operator *" in matlab_kit.run(f"try, {again}; catch e, disp(e.message); end")


@needs("gnuplot")
def test_main_saves_its_figures_and_the_folder_can_be_handed_in(
    matlab_kit, files, grader, monkeypatch
):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "6 / 6" in matlab_kit.holding(files).run("main")
    figures = (matlab_kit.folder / "figures").iterdir()
    assert [path.read_bytes()[1:4] for path in figures] == [b"PNG"] * 4
    result = grader.grade(matlab_kit.folder)
    assert (result.score, result.notes) == (6, ())


OTHER_KINDS = {
    "fixtures/kinds/lab.py": """
from grader.lab import Lab, Task
lab = Lab("Zażółć 'gęślą'", zero_rule=True, tasks=[
    Task("summary"),
    Task("constant"),
    Task("root", check=lambda found, expected, x: None if abs(found**2 - x) < 1e-6 else "no root"),
])
""",
    "fixtures/kinds/cases.py": """
from grader.lab import Case
def summary(rng):
    yield Case({"values": rng.normal(size=3) * 1j + 1, "name": "ż'a"})
def constant(rng):
    yield Case()
def root(rng):
    yield Case(rng.uniform(2, 3))
""",
    "reference/matlab/kinds/summary.m": """function s = summary(t)
s = struct('sum', sum(t.values), 'parts', {{t.name, [1, NaN; Inf, 4]}});
end
""",
    "reference/matlab/kinds/constant.m": "function c = constant()\nc = 3;\nend\n",
    "reference/matlab/kinds/root.m": "function r = root(x)\nr = sqrt(x);\nend\n",
}


def test_structs_text_and_what_only_python_can_judge(make_kit, tmp_path):
    done = run_grader("build", cwd=write(tmp_path, OTHER_KINDS))
    assert done.returncode == 0, done.stderr
    kit, right = (
        make_kit(Course(tmp_path).lab("kinds")),
        files_in(tmp_path / "reference/matlab/kinds"),
    )
    shown = kit.holding(right).run("main")
    assert "Zażółć 'gęślą': 2 / 3" in shown
    assert "only `grader check` can judge the values: root." in shown
    for old, new in (("sum(t", "prod(t"), ("t.name", "'a'"), ("NaN", "2"), ("'sum'", "'total'")):
        kit.holding(right | {"summary.m": changed(right["summary.m"], old, new)})
        assert kit.by_octave().tasks[0] == kit.by_check().tasks[0] == ("summary", "wrong", 0)
    kit.holding(right | {"root.m": changed(right["root.m"], "sqrt(x)", "[x, x]")})
    assert kit.by_octave() == kit.by_check()


def test_handles_data_files_and_rules_on_calls(make_kit):
    lab = Course(ROOT / "examples").lab("handles")
    kit, right = make_kit(lab), files_in(lab.reference("matlab"))
    rule, rain = right["trapezoid.m"], right["rainfall.m"]
    for files, score in (
        ({}, 2),
        ({"rainfall.m": changed(rain, "2));", "2))';")}, 2),
        ({"trapezoid.m": changed(rule, "\nend", "\ntrapz = 1; % trapz(y)\nend")}, 2),
        ({"trapezoid.m": changed(rule, "\nend", "\ntrapz(y);\nend")}, 1),
        (
            {
                "trapezoid.m": changed(rule, "\nend", "\nhelper();\nend"),
                "helper.m": "function helper()\nfor k = 1:2, end\nend\n",
            },
            1,
        ),
        ({"rainfall.m": changed(rain, "cumsum(", "filter(1, [1, -1], ")}, 1),
    ):
        assert kit.holding(right | files).by_octave() == kit.by_check()
        assert kit.by_octave().score == score
    assert "1 / 2" in kit.run("main")
