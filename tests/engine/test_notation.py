"""A value that a report shows whole is the same value once it is pasted."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.judge.matlab_notation import MATLAB
from grader.judge.notation import MAX_WHOLE, PYTHON, size_of
from grader.values.freezing import freeze

NUMBERS = st.floats(allow_nan=False) | st.integers(-(2**62), 2**62) | st.booleans()
ARRAYS = arrays.arrays(
    st.sampled_from(["float64", "float32", "int64", "uint8", "bool"]),
    arrays.array_shapes(min_side=0, max_side=3),
).filter(lambda array: not np.isnan(array).any())
VALUES = st.recursive(
    NUMBERS | ARRAYS | st.text(max_size=8) | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(VALUES)
def test_python_reads_it_back(value):
    assume(size_of(value) <= MAX_WHOLE)
    assert freeze(eval(PYTHON.literal(value), {"np": np})) == freeze(value)


def test_matlab_gets_columns_rows_cells_and_structs():
    value = {"x": np.array([1.5, np.inf]), "k": [1, 2], "c": ["it's", True], "m": np.eye(2)}
    assert MATLAB.literal(value) == (
        "struct('x', [1.5; Inf], 'k', [1, 2], 'c', {{'it''s', true}}, 'm', [1, 0;\n 0, 1])"
    )
