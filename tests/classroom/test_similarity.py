"""Similar submissions: disguises do not hide a copy, and what everyone has does not make one."""

import ast
import random
import re
import time
import timeit
import tracemalloc

import numpy as np
import pytest
from helpers import LAB, REFERENCE, RIGHT, ROOT, TEMPLATE, changed
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.pages.similar import handed_out, similarity_page
from grader.classroom.rows import Row, TaskRow
from grader.classroom.similarity.matching import find_matches
from grader.classroom.similarity.outsiders import Outsider
from grader.classroom.similarity.sketching import MAX_HASHES, runs, sketch
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.submission.sources import Source, Submission

NOTHING = np.empty(0, np.uint32)

# Ways to write each piece. As in a real class, the first ways are the most common.
WAYS = {
    "size": ["len(@)", "@.shape[0]", "@.size", "np.shape(@)[0]", "np.size(@, 0)"],
    "error": [
        "return np.mean((y - polynomial(x, w)) ** 2)",
        "d = y - polynomial(x, w)\nreturn np.sum(<square d>) / <size x>",
        "n = <size y>\np = polynomial(x, w)\nd = p - y\nreturn (<square d>).sum() / n",
        "s = 0\nfor i in range(<size x>):\n    d = y[i, 0] - polynomial(x[i, 0], w)\n"
        "    s += <square d>\nreturn s / <size y>",
    ],
    "square": ["@ ** 2", "np.square(@)", "@ * @", "np.power(@, 2)", "abs(@) ** 2"],
    "powers": ["range(M + 1)", "range(0, M + 1)", "np.arange(M + 1)", "range(1 + M)"],
    "design": [
        "return np.hstack([x_train ** k for k in <powers>])",
        "a = np.zeros((<size x_train>, M + 1))\nfor k in <powers>:\n"
        "    a[:, k] = x_train[:, 0] ** k\nreturn a",
        "n = <size x_train>\na = np.ones([n, M + 1])\nfor i in range(n):\n    for k in <powers>:\n"
        "        a[i][k] = pow(x_train[i][0], k)\nreturn a",
        "return np.array([[v[0] ** k for k in <powers>] for v in x_train])",
    ],
    "turned": ["a.T", "a.transpose()", "np.transpose(a)"],
    "times": ["<turned> @ @", "np.dot(<turned>, @)", "<turned>.dot(@)", "np.matmul(<turned>, @)"],
    "solve": [
        "w = np.linalg.inv(g) @ <turned> @ y_train",
        "w = np.linalg.solve(g, <times y_train>)",
        "h = np.linalg.inv(g)\nb = <times y_train>\nw = h.dot(b)",
    ],
    "unit": ["np.eye(M + 1)", "np.identity(M + 1)", "np.eye(<size g>)", "np.eye(a.shape[1])"],
    "ridge": ["g = g + regularization_lambda * <unit>", "g += <unit> * regularization_lambda"],
    "finish": [
        "return w, mean_squared_error(x_train, y_train, w)",
        "e = mean_squared_error(x_train, y_train, w)\nreturn (w, e)",
    ],
    "huge": ["np.inf", "float('inf')", "1e300"],
    "better": ["v < best[2]", "best[2] > v", "v <= best[2]"],
    "choose": [
        "best = (None, None, <huge>)\nfor p in ALL:\n    w, t = FIT\n    v = CHECK\n"
        "    if <better>:\n        best = (w, t, v MORE)\nreturn best",
        "found = []\nfor p in ALL:\n    w, t = FIT\n    found.append((w, t, CHECK MORE))\n<least>",
        "found = list()\nfor i in range(len(ALL)):\n    p = ALL[i]\n    r = FIT\n    w = r[0]\n"
        "    v = CHECK\n    found += [(w, r[1], v MORE)]\n<least>",
    ],
    "least": [
        "return min(found, key=lambda m: m[2])",
        "found.sort(key=lambda m: m[2])\nreturn found[0]",
        "k = np.argmin([m[2] for m in found])\nreturn found[k]",
    ],
}
FIT = "a = design_matrix(x_train, M)\ng = <times a>\n{}<solve>\n<finish>"
DATA = "x_train, y_train"


def independent_solution(seed):
    """A right solution, with each piece written in a way chosen at random."""
    chance = random.Random(seed)

    def piece(match):
        ways = WAYS[match[1]]
        (way,) = chance.choices(ways, [1 / (n + 2) for n in range(len(ways))])
        return written(re.sub(r"@(?! [@<])", match[2], way) if match[2] else way)

    def written(text):
        return re.sub(r"<(\w+) ?(\w*)>", piece, text)

    def choosing(values, fit, more):
        text = written("<choose>").replace("ALL", values).replace("FIT", fit)
        return text.replace(" MORE", more).replace("CHECK", "mean_squared_error(x_val, y_val, w)")

    bodies = {
        "mean_squared_error(x, y, w)": written("<error>"),
        "design_matrix(x_train, M)": written("<design>"),
        f"least_squares({DATA}, M)": written(FIT.format("")),
        f"regularized_least_squares({DATA}, M, regularization_lambda)": written(
            FIT.format("<ridge>\n")
        ),
        f"model_selection({DATA}, x_val, y_val, M_values)": choosing(
            "M_values", f"least_squares({DATA}, p)", ""
        ),
        f"regularized_model_selection({DATA}, x_val, y_val, M, lambda_values)": choosing(
            "lambda_values", f"regularized_least_squares({DATA}, M, p)", ", p"
        ),
    }
    functions = [f"def {head}:\n{body}".replace("\n", "\n    ") for head, body in bodies.items()]
    return "\n\n\n".join(["import numpy as np\nfrom utils import polynomial", *functions]) + "\n"


def renamed(code):
    """With other names, docstrings and comments, and the functions in the opposite order."""
    tree = ast.parse(code)
    nodes = list(ast.walk(tree))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.arg for n in nodes if isinstance(n, ast.arg)} | {"np"}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in own:
            node.id = f"mój_{node.id[::-1]}"
        elif isinstance(node, ast.arg):
            node.arg = f"mój_{node.arg[::-1]}"
        elif isinstance(node, ast.FunctionDef):
            node.body.insert(0, ast.Expr(ast.Constant("All my own work.\n# def f(x): it's mine")))
    tree.body.reverse()
    return ast.unparse(tree).replace(")\n", ')  # it\'s "mine"\n\n').replace("    ", "\t")


def reworked(code):
    """Renamed, with a line added and the first function written anew."""
    tree = ast.parse(code)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    functions[0].body = ast.parse("return np.average((polynomial(x, w) - y) ** 2)").body
    functions[2].body.insert(1, ast.parse("assert M >= 0").body[0])
    return renamed(ast.unparse(tree))


def hashes(code, path="content.py"):
    return sketch([Source(path, code)])


def row(id, code, *tasks):
    code = hashes(code) if isinstance(code, str) else code
    return Row(id, id, "graded", 6, 6, 6, tasks=tasks, sketch=code.tobytes())


def varied_class(size):
    return [row(f"s{n:03}", independent_solution(n)) for n in range(size)]


def who(match):
    return {each.id for each in (*match.first, *match.second)}


def test_the_varied_solutions_are_real_ones(grade):
    assert [grade(independent_solution(seed)).score for seed in range(12)] == [6] * 12


@pytest.mark.parametrize("name", ["inverse", "loops", "qr", "solve"])
def test_names_comments_layout_and_order_leave_no_trace(name):
    code = (ROOT / "fixtures" / LAB / "right" / f"{name}.py").read_text("utf-8")
    assert len(hashes(code)) > 50
    assert hashes(renamed(code)).tolist() == hashes(code).tolist()


def test_which_name_goes_where_does_leave_a_trace():
    code = "def f(a, b):\n    return (a - b) * (a + {}) / 2\n"
    one, other = (set(runs([Source("f.py", code.format(name))]).hashes) for name in "ab")
    assert one != other


def test_matlab_is_read_with_its_own_comments_strings_and_transposes():
    code = "function w = fit(x, y)\nA = x';\nfor k = 1:3\nw = (A' * A) \\ (A' * y) + k;\nend\nend\n"
    copy = (
        "%{\nit's mine\n%}\nfunction v = fit(p, q) % it's the fit\n  B = p';\n  for j = 1:3\n"
        "    v = (B' * B) \\ ... go on\n (B' * q) + j\n  endfor\nendfunction\n"
    )
    original, copied, other = (
        runs([Source("fit.m", text)]).hashes.tolist()
        for text in (code, copy, changed(code, "' * A)", "' + A)"))
    )
    assert copied == original != other


def ranks_of_copies(size, disguise):
    """Sixteen students are copied from, one at a time."""
    rows, ranks = varied_class(size), []
    for n in range(16):
        matches = find_matches([*rows, row("copy", disguise(independent_solution(n)))], NOTHING)
        ranks.append([who(match) for match in matches].index({"copy", rows[n].id}) + 1)
    return ranks


def padded(code):
    return (
        renamed(code) + "\n" + (ROOT / "fixtures" / LAB / "right" / "loops.py").read_text("utf-8")
    )


@pytest.mark.parametrize(("size", "disguise"), [(20, reworked), (200, renamed), (200, padded)])
def test_a_disguised_copy_ranks_first(size, disguise):
    assert ranks_of_copies(size, disguise) == [1] * 16


def test_a_reworked_copy_ranks_in_the_first_ten_of_20000_pairs():
    assert max(ranks_of_copies(200, reworked)) <= 10


def test_a_much_copied_solution_is_one_match_and_no_idiom():
    rows = varied_class(50) + [row(f"twin{n}", hashes(RIGHT)) for n in range(300)]
    matches = find_matches([*rows, row("sly", reworked(RIGHT))], NOTHING)
    assert who(matches[0]) == {f"twin{n}" for n in range(300)}
    assert who(matches[1]) == who(matches[0]) | {"sly"}


def test_a_large_earlier_class_shows_its_copier_and_crowds_nobody_out():
    earlier = [
        Outsider(str(n), hashes(independent_solution(n)).tobytes(), None) for n in range(30, 330)
    ]
    rows = [*varied_class(30), row("copy", reworked(independent_solution(31)))]
    pairs = [match.pair() for match in find_matches(rows, NOTHING, earlier)]
    assert ("copy", "31") in [(first.name, second.name) for first, second in pairs[:10]]
    assert all(isinstance(first, Row) for first, _ in pairs)
    assert sum(isinstance(second, Row) for _, second in pairs) >= 10


def test_code_that_the_whole_class_has_makes_no_match():
    common = (ROOT / "fixtures" / LAB / "right" / "loops.py").read_text("utf-8")
    alone = find_matches(varied_class(30), NOTHING)
    with_common = [row(f"s{n:03}", independent_solution(n) + common) for n in range(30)]
    assert max(m.overlap for m in find_matches(with_common, NOTHING)) < alone[0].overlap + 0.05


def test_a_rare_mistake_counts_and_a_common_one_does_not():
    rare = TaskRow("design_matrix", "wrong", 0, 1, fingerprint="odd")
    common = TaskRow("mean_squared_error", "wrong", 0, 1, mistake="missing_mean")
    rows = [row(f"s{n:03}", independent_solution(n), common) for n in range(2, 30)]
    for n, faults in enumerate([(common,), (common, rare)]):
        code = independent_solution(n)
        rows += [row(f"a{n}", code, *faults), row(f"b{n}", reworked(code), *faults)]
    matches = {min(who(match)): match for match in find_matches(rows, NOTHING)[:2]}
    assert list(matches) == ["a1", "a0"]
    assert (matches["a1"].mistakes, matches["a0"].mistakes) == ([(rare, 2)], [])


def similar_page(students):
    rows = [
        Row(id, id, "graded", 6, 6, 6, sketch=sketch(sources).tobytes())
        for id, sources in students.items()
    ]
    code = {id: Submission(id, {s.path: s for s in sources}) for id, sources in students.items()}
    lab = LoadedLab(Course(ROOT).lab(LAB), hidden=False)
    return similarity_page(lab, find_matches(rows, runs(handed_out(lab)).hashes), code.get)


def files_in(folder):
    return [Source(path.name, path.read_text("utf-8")) for path in sorted(folder.glob("*.py"))]


def test_the_template_and_given_files_make_no_match():
    students = {"a": files_in(TEMPLATE), "b": files_in(TEMPLATE), "c": files_in(REFERENCE), "d": []}
    assert "No submissions stand out" in similar_page(students)


def test_the_shared_lines_are_marked_across_files_and_cells():
    notebook = Source("lab.ipynb", f"x = 1\n\n{renamed(RIGHT)}", cells=((1, 2), (3, 5)))
    students = {"a": [*files_in(TEMPLATE), Source("z.py", RIGHT)], "b": [notebook]}
    page = similar_page(students)
    assert '<li class="same">    phi = design_matrix(x_train, M)' in page
    assert '<li class="same">\tmój_ihp = design_matrix(' in page
    assert set(re.findall(r"</span><code>(.*?)<", page)) == {"z.py", "lab.ipynb, cell 5"}


@given(st.text("ab1.'\"#%{}\\\n (;é\ud800") | st.text(), st.sampled_from(["a.py", "a.m"]))
def test_any_text_keeps_its_line_count(text, path):
    after = Source("b.py", "f(a, b, c, d, e, g)")
    assert runs([Source(path, text), after]).last_lines[-1] == text.count("\n") + 1


@pytest.mark.parametrize("path", ["a.py", "a.m"])
@pytest.mark.parametrize("unit", ["'", '"""x', "'\\", "%{\n", " ", "\n ", "a", "(", "x.y1+"])
def test_huge_odd_code_is_sketched_quickly(unit, path):
    start = time.process_time()
    assert len(hashes(unit * (1_000_000 // len(unit)), path)) <= MAX_HASHES
    assert time.process_time() - start < 1


def test_time_grows_with_the_class_and_not_with_its_square():
    def seconds(size):
        chance = np.random.default_rng(0)
        # From idioms that all have to hashes that few have; a tenth of the class is identical.
        drawn = (chance.random((size, 200)) ** 4 * 40 * size).astype(np.uint32)
        drawn[: size // 10] = drawn[0]
        rows = [row(str(n), np.unique(each)) for n, each in enumerate(drawn)]
        assert len(find_matches(rows, NOTHING)[0].first) == size // 10
        # The best of a few, since a first run pays for memory that is new to the process.
        return min(
            timeit.repeat(
                lambda: find_matches(rows, NOTHING), timer=time.process_time, number=1, repeat=3
            )
        )

    assert seconds(10_000) < 30 * seconds(1000)


def test_the_search_takes_little_memory_for_each_student():
    rows = varied_class(400)
    tracemalloc.start()
    try:
        assert find_matches(rows, NOTHING)
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()
