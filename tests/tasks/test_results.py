"""A result is any tree of plain values, and a mismatch names its place."""

import pytest
from helpers import statuses, task

TREES = """
    import numpy as np
    import scipy.sparse

    def spectrum(x):
        return np.fft.fft(x)

    def gaps(x):
        return np.array([x[0], np.nan, np.inf])

    def report(x):
        cache = {"mean": (1.0, 2.0, x.mean())}
        return {"name": "ok", "is_big": bool(x.sum() > 0), "rest": None, "cache": cache}

    def letters(x):
        return {"a", "b", int(x[0] * 1000)}

    def diagonal(x):
        return scipy.sparse.diags(x).tocsr()

    def scaled(x, factor=1, shift=0):
        return x * factor + shift

    def constants():
        return [2.0, 3.0]

    def above(x):
        return np.array([x[0], x[1]])

    def column(x):
        return (x * 2).reshape(-1, 1)

    def lenient(x):
        return (x * 3).reshape(-1, 1)

    def bonus(x):
        return x.max()

    def sign(x):
        return np.sign(x[0]) * x[1]
"""
TASKS = """
    Task("spectrum"), Task("gaps"), Task("report"), Task("letters"), Task("diagonal"),
    Task("scaled"), Task("constants", show_answer=True),
    Task("above", check=all_given, any_length=True),
    Task("column"), Task("lenient", any_orientation=True), Task("bonus", points=0),
    Task("sign", groups={"positive": 1, "negative": 0}),
"""
CHECK = """
    def all_given(result, expected, x):
        return None if np.isin(result, x).all() else "a value is not from x"
"""
CASES = """
    def spectrum(rng):
        yield Case(rng.uniform(1, 2, 4))

    gaps = report = letters = diagonal = above = column = lenient = bonus = spectrum

    def scaled(rng):
        yield Case(rng.uniform(1, 2, 4), shift=5.0)

    def sign(rng):
        yield Case(rng.uniform(1, 2, 4))
        yield Case(-rng.uniform(1, 2, 4), group="negative")
"""


@pytest.fixture(scope="module")
def lab(make_lab):
    return make_lab(TREES, TASKS, CASES, head=CHECK)


def test_the_same_values_in_other_types_pass(lab):
    files = lab.edited(
        ("np.fft.fft(x)", "[complex(z) for z in np.fft.fft(x)]"),
        ("np.array([x[0], np.nan, np.inf])", "[x[0], float('nan'), float('inf')]"),
        ('"name": "ok", "is_big": bool(x.sum() > 0)', '"is_big": x.sum() > 0, "name": "ok"'),
        ('{"a", "b", int(x[0] * 1000)}', "frozenset([np.int64(x[0] * 1000), 'b', 'a'])"),
        ("scipy.sparse.diags(x).tocsr()", "np.diag(x)"),
        ("[2.0, 3.0]", "np.array([2, 3])"),
        ("np.array([x[0], x[1]])", "x"),
        ("(x * 2).reshape(-1, 1)", "x * 2"),
        ("(x * 3).reshape(-1, 1)", "(x * 3).reshape(1, -1)"),
    )
    result = lab.grade(files)
    assert (statuses(result), result.score, result.max_score) == ({}, 11, 11)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("spectrum", "fft(x)", "fft(x).conj()", "j, but should be"),
        ("spectrum", "fft(x)", "fft(x).real", "result[1] is"),
        ("gaps", "np.nan", "0", "result[1] is 0, but should be np.nan"),
        ("gaps", "np.inf", "-np.inf", "result[2] is -np.inf, but should be np.inf"),
        ("gaps", "[x[0], np.nan", "[np.nan, np.nan", "result[0] is np.nan"),
        ("report", '"ok"', '"OK"', "result['name'] is 'OK', but should be 'ok'"),
        ("report", "sum() > 0", "sum() < 0", "result['is_big'] is False, but should be True"),
        ("report", "bool(x.sum() > 0)", "'yes'", "is text, but should be True or False"),
        ("report", '"rest": None', '"rest": 0', "result['rest'] is 0, but should be None"),
        ("report", '"rest": None, ', "", "result lacks the key 'rest'"),
        ("report", '"rest": None', '"rest": None, 1: 2', "should not have the key 1"),
        ("report", "x.mean()", "x.sum()", "result['cache']['mean'][2] is"),
        ("report", "1.0, 2.0, x", "1.0, x", "['mean'] has 2 items, but should have 3"),
        ("letters", '"a", "b"', '"a"', "result lacks 'b'"),
        ("letters", '"a", "b"', '"a", "b", "c"', "should not hold 'c'"),
        ("diagonal", "diags(x)", "diags(x * [1, 1, 2, 1])", "result[2, 2]"),
        ("scaled", "x * factor + shift", "x * factor", "off by 5"),
        ("constants", "[2.0, 3.0]", "[2.0, 4.0]", "result[1] is 4, but should be 3"),
        ("above", "[x[0], x[1]]", "[x[0], x[1], 0]", "a value is not from x"),
        ("column", "2).reshape(-1, 1)", "2).reshape(1, -1)", "shape (1, 4)"),
        ("lenient", "3).reshape(-1, 1)", "3).reshape(2, 2)", "shape (2, 2)"),
        ("lenient", "3).reshape(-1, 1)", "3)[::-1].reshape(1, -1)", "4 of 4 values are off"),
    ],
)
def test_a_mismatch_names_its_place(lab, name, old, new, words):
    result = lab.grade_with(old, new)
    assert (statuses(result), result.score) == ({name: "wrong"}, 10)
    assert words in task(result, name).failure.problem


def test_keywords_arrive_by_name_and_are_shown_so(lab):
    assert lab.grade_with("factor=1, shift=0", "*, shift=0, factor=1").full_marks
    failure = task(lab.grade_with("factor + shift", "factor"), "scaled").failure
    assert (failure.call, failure.arguments["shift"]) == ("scaled(x, shift=shift)", "5.0")


def test_what_is_worth_0_is_judged_and_costs_nothing(lab):
    result = lab.grade(lab.edited(("x.max()", "x.min()"), ("np.sign(x[0]) * x[1]", "x[1]")))
    assert result.full_marks
    assert task(result, "bonus").status == "wrong"
    assert [group.passed for group in task(result, "sign").groups] == [True, False]


@pytest.fixture(scope="module")
def tables(make_lab):
    reference = """
        import pandas as pd

        def summary(table):
            groups = table.groupby("city")["rain"]
            return pd.DataFrame({"low": groups.min(), "high": groups.max()})

        def totals(table):
            return table.groupby("city")["rain"].sum()
    """
    cases = """
        import pandas as pd

        def summary(rng):
            yield Case(pd.DataFrame({"city": ["Oslo", "Brno"] * 2, "rain": rng.uniform(1, 9, 4)}))

        totals = summary
    """
    return make_lab(reference, 'Task("summary"), Task("totals")', cases)


def test_columns_and_rows_are_matched_by_label(tables):
    files = tables.edited(("max()})", 'max()})[["high", "low"]]'), (".sum()", ".sum()[::-1]"))
    assert tables.grade(files).score == 2


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("summary", "max()})", "max()}).set_axis(['high', 'low'], axis=1)", "result['low'] at '"),
        ("summary", '"high"', '"top"', "lacks the column 'high'"),
        ("summary", "max()})", "max()}).to_numpy()", "should be a table"),
        ("totals", ".sum()", ".sum().set_axis(['Oslo', 'Brno'])", "result at '"),
        ("totals", ".sum()", ".sum().rename({'Oslo': 'Graz'})", "lacks the row label 'Oslo'"),
    ],
)
def test_right_numbers_under_wrong_labels_fail(tables, name, old, new, words):
    result = tables.grade_with(old, new)
    assert statuses(result) == {name: "wrong"}
    assert words in task(result, name).failure.problem


def test_single_precision_gets_its_own_tolerance(make_lab):
    cases = "def total(rng):\n    yield Case(rng.uniform(1, 2, 999).astype('float32'))"
    reference = "def total(x):\n    assert x.dtype == 'float32'\n    return x.sum()"
    lab = make_lab(reference, 'Task("total")', cases)
    assert lab.grade_with("x.sum()", "sum(map(float, x))").score == 1
    assert lab.grade_with("x.sum()", "x[1:].sum()").score == 0


def test_jax_arrays_go_in_and_come_out(make_lab):
    cases = """
        import jax.numpy as jnp

        def cleared(rng):
            yield Case(jnp.asarray(rng.uniform(1, 2, 3)))
    """
    reference = "def cleared(x):\n    return x.at[0].set(0)"
    lab = make_lab(reference, 'Task("cleared", seconds=20)', cases, options="memory_mb=4096")
    assert lab.grade().score == 1
    wrong = task(lab.grade_with("at[0]", "at[1]"), "cleared")
    assert "2 of 3 values are off" in wrong.failure.problem
