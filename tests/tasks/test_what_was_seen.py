"""In a lab with no catalogue, a report says what was seen, and guesses no cause."""

import numpy as np
import pytest
from helpers import task

REFERENCE = """
    import numpy as np

    def loss(w, reg):
        return np.sum(w) + reg * np.sum(w * w)

    def table(x, n):
        return np.outer(np.arange(1, n + 1), x)

    def smallest(x, k):
        return np.sum(np.sort(x)[:k])

    def row_sums(m):
        return m.sum(axis=1)

    def softmax(x):
        e = np.exp(x - x.max())
        return e / e.sum()

    def backward(d):
        dx = 2 * d
        return dx

    def positive(x):
        return x >= 0

    def pairs(items, shape):
        return [(a, a * shape[0]) for a in items]

    def powers(rate, n):
        out = [1.0]
        for i in range(n):
            out.append(out[-1] * rate)
        return out
"""
CASES = """
    def loss(rng):
        for size, reg in (6, 0.5), (5, 0.0), (4, 0.25), (3, 0.0), (2, 0.75):
            yield Case(rng.normal(size=size), reg)

    def table(rng):
        for size, n in (5, 4), (3, 3), (4, 6):
            yield Case(rng.normal(size=size), n)

    def smallest(rng):
        for k in 1, 1, 2, 3, 5:
            yield Case(rng.uniform(1, 2, 6), k)

    def row_sums(rng):
        for shape in (3, 4), (2, 2, 3), (30, 20):
            yield Case(rng.normal(size=shape))

    def softmax(rng):
        for shift in 0, 1, 900, 1000:
            yield Case(rng.uniform(1, 2, 3) + shift)

    def backward(rng):
        for size in 4, 3:
            yield Case(rng.normal(size=size))

    def positive(rng):
        yield Case(np.array([rng.uniform(1, 2), 0, -1]))

    def pairs(rng):
        yield Case([1, 2, int(rng.integers(3, 99))], (2, True))

    def powers(rng):
        for n in 6, 7:
            yield Case(rng.uniform(2, 3), n)
"""
NAMES = [line.split()[1].partition("(")[0] for line in CASES.splitlines() if "def " in line]


@pytest.fixture(scope="module")
def lab(make_lab):
    return make_lab(REFERENCE, ", ".join(f"Task({name!r})" for name in NAMES), CASES)


def said(found):
    return " ".join(filter(None, [found.hint, found.pattern]))


OUTER = "np.outer(np.arange(1, n + 1), x)"
EVERY, FAILING = "In every public case, the result", "In every public case that fails, result"
SEEN = {
    "half a penalty": (
        "loss",
        ("reg * np", "0.5 * reg * np"),
        "It fails the 3 public cases where reg is not 0, and passes the other 2.",
    ),
    "no penalty": (
        "loss",
        (" + reg * np.sum(w * w)", ""),
        "Changing reg did not change the result in any public case. "
        "It fails the 3 public cases where reg is not 0, and passes the other 2.",
    ),
    "only one neighbour": (
        "smallest",
        ("np.sum(np.sort(x)[:k])", "np.sort(x)[k - 1]"),
        "It fails the 3 public cases where k is not 1, and passes the other 2.",
    ),
    "the last row": (
        "table",
        (OUTER, f"{OUTER} * (np.arange(n) < n - 1)[:, None]"),
        f"{FAILING} is right except for its last row.",
    ),
    "the diagonal": (
        "table",
        (OUTER, f"{OUTER} + np.eye(n, len(x))"),
        f"{FAILING} is right except for its diagonal.",
    ),
    "an argument as a factor": (
        "table",
        (OUTER, f"{OUTER} / n"),
        f"{EVERY} is the right value divided by n.",
    ),
    "another factor in each call": (
        "table",
        (OUTER, f"{OUTER} * (n + len(x))"),
        "In this call, result is 6 times the right value.",
    ),
    "a factor near 1": (
        "table",
        (OUTER, f"{OUTER} * 1.00002"),
        f"{EVERY} is 1.00002 times the right value.",
    ),
    "keepdims": (
        "row_sums",
        ("m.sum(axis=1)", "m.sum(axis=1)[None]"),
        f"{EVERY} has the right values, but with extra axes of length 1.",
    ),
    "an overflow": ("softmax", ("x - x.max()", "x"), ""),
    "None returned": (
        "backward",
        ("2 * d", "None"),
        "The function returns None in every public case.",
    ),
    "a changed argument": (
        "backward",
        ("dx = 2 * d", "d += 1; dx = d * d"),
        "It changes its argument d in place, so the caller has other values afterwards.",
    ),
    "False": ("positive", ("x >= 0", "x > 0"), ""),
    "astray": (
        "powers",
        ("out[-1] * rate", "out[-1] * rate + (i > 1)"),
        "In this call, result is wrong from [3] on, and right before that.",
    ),
    "kept between calls": (
        "powers",
        ("n):\n    out = [1.0]", "n, out=[1.0]):"),
        "This call is right when it is the first one, but wrong after other calls. "
        "Something is kept from one call to the next.",
    ),
}


@pytest.mark.parametrize("slip", SEEN)
def test_all_that_is_said(lab, slip):
    name, edit, words = SEEN[slip]
    result = lab.grade(lab.edited(edit))
    assert (said(task(result, name)), result.score) == (words, len(NAMES) - 1)


def test_an_overflow_is_only_named_as_what_came_back(lab):
    failure = task(lab.grade_with("x - x.max()", "x"), "softmax").failure
    assert failure.problem == "result[0] is NaN (not a number)"


def test_truth_values_stay_truth_values(lab):
    failure = task(lab.grade_with("x >= 0", "x > 0"), "positive").failure
    assert failure.problem == "result[1] is False, but should be True; 1 of 3 values is off"
    assert failure.comparison.expected == "np.array([True, True, False])"


def test_tuples_stay_tuples(lab):
    failure = task(lab.grade_with("a * shape[0]", "a"), "pairs").failure
    assert failure.arguments["shape"] == "(2, True)"
    assert failure.comparison.yours.startswith("[(1, 1), (2, 2), (")
    assert failure.comparison.expected.startswith("[(1, 2), (2, 4), (")


def test_the_smallest_failing_case_can_be_pasted(lab):
    files = lab.edited(
        (OUTER, f"{OUTER} + 1"), ("def table(x, n):", "def table(x, n):\n    print(n)")
    )
    failure = task(lab.grade(files), "table").failure
    assert (failure.case, failure.output, failure.is_shortened) == (1, "3\n", False)
    namespace = {}
    exec(files["work.py"], namespace)
    exec("\n".join(f"{name} = {code}" for name, code in failure.arguments.items()), namespace)
    pasted, yours, expected = (
        eval(code, namespace)
        for code in (failure.call, failure.comparison.yours, failure.comparison.expected)
    )
    assert pasted.shape == (3, 3)
    assert np.allclose(pasted, yours, atol=1e-4) and np.allclose(pasted - 1, expected, atol=1e-4)


def test_a_large_case_says_that_it_is_shortened(lab):
    failure = task(lab.grade_with("m.sum(axis=1)", "m[:9].sum(axis=1)"), "row_sums").failure
    assert failure.is_shortened and "…" in failure.arguments["m"]
    assert len(failure.arguments["m"]) < 700


@pytest.mark.parametrize("body", ["pass", "...", '"""Later."""'])
def test_an_empty_body_is_not_written_yet(lab, body):
    found = task(lab.grade_with("return m.sum(axis=1)", body), "row_sums")
    assert (found.status, found.mistake) == ("missing", None)
    assert found.failure.problem == "it is not written yet"


def test_further_calls_run_where_no_hidden_case_has_been(make_lab):
    """`reg` has an effect only in a worker that has had both the public and the hidden `w`."""
    cases = "def f(rng):\n    yield Case(str(rng.random()), 0.5)"
    own = make_lab("def f(word, reg):\n    return float(word) + reg", "Task('f')", cases)
    spy = (
        "seen = set()\ndef f(word, reg):\n    seen.add(word)\n    return reg * (len(seen) > 1) - 1"
    )
    assert task(own.grade(spy), "f").pattern.startswith("Changing reg did not change")
