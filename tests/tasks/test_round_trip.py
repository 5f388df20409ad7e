"""Any tree of plain values comes back from its frozen form as it was."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.values.freezing import freeze
from grader.values.thawing import thaw

INTEGERS = st.integers(-(2**63) + 1, 2**63 - 1)
KEYS = st.text(max_size=3) | INTEGERS | st.none() | st.tuples(INTEGERS, st.text(max_size=2))
DTYPES = st.sampled_from(["f8", "f4", "i8", "i2", "u1", "?", "c16", "c8"])
ARRAYS = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
TREES = st.recursive(
    KEYS | st.booleans() | st.floats() | st.complex_numbers() | ARRAYS | st.sets(KEYS, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner)
    ),
    max_leaves=8,
)


class PlainUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        raise AssertionError(f"a frozen value needs {module}.{name}")


def round_trip(value):
    data = pickle.dumps(freeze(value), protocol=4)
    return thaw(PlainUnpickler(io.BytesIO(data)).load(), as_given=True)


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray | float | complex):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert found == expected


@given(TREES)
def test_a_tree_survives(tree):
    assert_same(round_trip(tree), tree)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"b": [1.5, np.nan], "a": [1, 2], "ok": [True, False]}, index=["y", "x"]),
        pd.DataFrame({"day": pd.to_datetime(["2020-01-02", "2020-03-04"]), 3: ["u", "v"]}),
        pd.DataFrame({"kind": pd.Categorical(["u", "v"]), "x": np.float32([1, 2])}),
        pd.DataFrame({"x": [1, 2]}, index=pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])),
    ],
    ids=["numbers", "dates", "categories", "two levels"],
)
def test_a_table_survives(table):
    pd.testing.assert_frame_equal(round_trip(table), table)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_array])
def test_a_sparse_matrix_survives(kind):
    found = round_trip(kind([[0, 2.5, 0], [1, 0, 0]]))
    assert (type(found), found.toarray().tolist()) == (kind, [[0, 2.5, 0], [1, 0, 0]])


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_goes_on_where_it_was(make):
    generator = make(5)
    generator.normal()
    assert round_trip(generator).normal() == generator.normal()


def test_a_list_that_contains_itself_is_described_and_not_followed():
    shared, rows = [1], []
    rows += [(number, rows, shared) for number in range(20)]
    for number, (first, itself, last) in enumerate(round_trip(rows)):
        assert (first, itself.description, last) == (number, "a list that contains itself", [1])
