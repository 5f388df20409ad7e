"""An author's error is one line with the file, the task where there is one, and the remedy."""

import pytest
from helpers import run_grader, write

from grader import GraderError, grade
from grader.authoring.building import build

TASK = 'Task("standardize", points=2)'
CASE = "Case(scale * rng.uniform(-1, 4, 9))"
BODY = "return (x - np.mean(x)) / spread(x)"
IMPORT = "from grader.lab import "


def task(options):
    return "lab.py", TASK, f'Task("standardize", {options})'


def figure(marks):
    return task(f'figure=Figure("z", lambda z, x: {marks})')


def lab_with(option):
    return "lab.py", "    tasks=[", f"    {option},\n    tasks=["


def case(arguments):
    return "cases.py", CASE, f"Case({arguments})"


ABOUT_A_TASK = [
    (*task("points=-1"), "0 or more"),
    (*task('points="2"'), "0 or more"),
    (*task('seconds=float("inf")'), "must be a positive number"),
    (*task('groups=["a", "b"]'), "maps each group's name"),
    (*task('needs="spread"'), "put the name in brackets"),
    (*task("needs=[print]"), "lists of names"),
    (*task('needs=["sprad"]'), "correct the name or the order"),
    (*task('returns=["a", "b"]'), "as many values as `returns` names"),
    (*task('check="close"'), "`check` is a function"),
    (*task("check=lambda z, expected: None"), "check(result, expected, *arguments) must take"),
    (*task("check=lambda z, expected, x: z[99]"), "line 9 (task standardize): IndexError"),
    (*task("check=lambda z, expected, x: True"), "None for a right result"),
    (*task('check=lambda z, expected, x: "no"'), "mend the check or the reference"),
    (*task("objective=sum"), "write `objective=Objective(function)`"),
    (*task("objective=Objective(sum, gap=0)"), "`gap` is a positive number"),
    (*task("figure=print"), "write `figure=Figure("),
    (*figure("Line(x, z)"), "a list of Points, Line or Image"),
    (*figure("[Line(x, z[1:])]"), "as many x as y"),
    (*figure('[Line(x, z, "pink")]'), "colors blue, red"),
    (*figure("[Image(z)]"), "two-dimensional"),
    (*figure("1 / 0"), "draw(result, *arguments) must take"),
    ("lab.py", TASK, f"{TASK}, {TASK}", "declared twice: remove one"),
    ("cases.py", "def standardize", "def standardise", "add `def standardize(rng):`"),
    ("cases.py", CASE, "rng.normal(size=3)", "yield each case as Case("),
    ("cases.py", f"yield {CASE}", f"return {CASE}", "yield each case as Case("),
    ("cases.py", "standardize(rng)", "standardize()", "def standardize(rng):"),
    (*case("rng.normal(size=3), 2"), "(too many positional arguments): give (x)"),
    (*case("rng.normal(size=3), grup='a'"), "unexpected keyword argument 'grup'"),
    (*case("[1.0, 2.0]"), "yield one that is drawn from `rng`"),
    (*case("print"), "Function(f) for a function"),
    (*case("[print]"), "an argument of its own"),
    (*case("Function(lambda x: x)"), "defines at its top level"),
    (*case("Function(2.0)"), "the function itself"),
    (*case('rng.normal(size=3), group="other"'), "use one of ['typical inputs']"),
    (*case("rng.normal(size=3), tolerance=1e-6"), "write the tolerance as Tolerance("),
    (*case("rng.normal(size=3), tolerance=Tolerance(relative=-1)"), "not negative"),
    (*case("rng.normal(size=3), tolerance=[Tolerance()] * 2"), "give one tolerance"),
    (*case("rng.normal(size=3), tolerance=Tolerance.for_condition(1e15)"), "better conditioned"),
    (*case("rng.normal(size=3), lower_bound=0"), "write `lambda point: ...`"),
    (*case("rng.norml()"), "line 16 (task standardize): AttributeError"),
    ("scores.py", BODY, "return x[99]", "line 21 (task standardize): IndexError"),
    ("scores.py", BODY, "pass", "it gives None: add a return"),
    ("scores.py", BODY, "return x * np.nan", "nothing but NaN"),
    ("scores.py", BODY, "raise SystemExit", "mend that line"),
    ("mistakes.py", '"""Only the mean', '# """', "give it a docstring"),
    ("mistakes.py", "brackets_missing(x)", "brackets_missing(x, y)", "the task's parameters"),
]
ABOUT_A_FILE = [
    ("lab.py", "lab = Lab(", "my_lab = Lab(", "must set `lab = Lab("),
    ("lab.py", "points=2)", "points=2 2)", "line 9: SyntaxError"),
    ("lab.py", "points=2", "pionts=2", "line 9: TypeError: Unexpected keyword argument 'pionts'"),
    ("lab.py", TASK, '"standardize"', "(task number 2): write each task as Task("),
    ("lab.py", TASK, "Task(print)", "(task number 2): write each task as Task("),
    ("lab.py", '"Standard scores"', "None", "the title comes first"),
    (*lab_with('given="main.py"'), "put the name in brackets"),
    (*lab_with('aliases={"a.py": "b.py"}'), "a file that `given` lists"),
    (*lab_with('memory_mb="1 GB"'), "positive whole number"),
    ("cases.py", "RIGHT_SOLUTIONS = 1", "import absent", "line 5: ModuleNotFoundError"),
    ("cases.py", "RIGHT_SOLUTIONS = 1", 'RIGHT_SOLUTIONS = "1"', "must be a whole number"),
    ("scores.py", BODY, "return (", "line 21: SyntaxError"),
    ("mistakes.py", '@mistake("spread")', "@mistake", "line 9: name the task"),
    ("mistakes.py", '@mistake("spread")', '@mistake("sprad")', "lab.py has no such task"),
    ("mistakes.py", "def brackets_missing", "def root_missing", "rename one"),
    ("seed.txt", "\n", "x", "run `grader build --seed N`"),
]


def refusal(lab):
    """The message of a build that fails and changes nothing."""

    def contents():
        return {path: path.read_bytes() for path in lab.course.rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(GraderError) as raised:
        build(lab)
    assert contents() == before
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("error", ABOUT_A_TASK + ABOUT_A_FILE, ids=lambda error: error[2][:60])
def test_error(lab, edit, error):
    file, old, new, remedy = error
    edit("lab.py", IMPORT, f"{IMPORT}Figure, Image, Line, Objective, ")
    edit("cases.py", IMPORT, f"{IMPORT}Function, Tolerance, ")
    edit(file, old, new)
    message = refusal(lab)
    assert file in message.partition(": ")[0]
    assert remedy in message
    assert error in ABOUT_A_FILE or "(task standardize" in message


def test_task_without_a_function(lab, edit):
    edit("scores.py", "def standardize", "def standardise")
    assert "(task standardize): no file defines this name" in refusal(lab)


def test_task_that_calls_a_later_one(lab, edit):
    edit(
        "scores.py", "    return np.sqrt", "    len(x) > 999 and standardize(x)\n    return np.sqrt"
    )
    assert "(task spread): it calls standardize, a later task" in refusal(lab)


def test_module_that_a_stand_in_would_lack(lab):
    write(lab.reference(), {"tools.py": "def centre(x): ..."})
    assert "tools.py holds no task" in refusal(lab)


def test_objective_needs_a_number_and_a_bound(lab, edit):
    edit("lab.py", IMPORT, f"{IMPORT}Objective, ")
    edit(*task("objective=Objective(lambda solution, z, x: z)"))
    assert "give each case a `lower_bound`" in refusal(lab)
    edit(*case("rng.normal(size=3), lower_bound=lambda z: 0"))
    assert "value(solution, point, *arguments) must return one number" in refusal(lab)
    edit("lab.py", "x: z)", "x: z @ z)")
    assert "does not certify the optimum" in refusal(lab)


def test_check_that_raises_on_a_wrong_result(lab, edit, tmp_path, caplog):
    edit(*task("check=lambda z, expected, x: None if abs(z - expected).max() < 1e-9 else z[99]"))
    done = run_grader("validate", cwd=lab.course)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "lab.py, line 9 (task standardize): IndexError" in done.stderr

    student = write(tmp_path / "student", {"scores.py": "def standardize(x): return x"})
    result = grade(student, course=lab.course, unconfined=True)
    assert (result.outcome, result.score) == ("grader_error", None)
    assert "lab.py, line 9 (task standardize)" in caplog.text


def test_build_outside_a_course_leaves_the_bundled_one_alone(tmp_path):
    done = run_grader("build", "--lab", "absent", cwd=tmp_path)
    assert done.returncode == 2
    assert "is not a course" in done.stderr
