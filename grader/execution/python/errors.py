"""Python's and numpy's common errors, in a teaching assistant's words."""

import re
from functools import lru_cache
from typing import NamedTuple

from grader.execution.runner import version_tuple
from grader.execution.session import Raised
from grader.results import Frame

NEWER_NUMPY = "it crashes on numpy"
"""How the reason begins for a result that an older numpy might pass."""


class Known(NamedTuple):
    name: str
    pattern: str
    advice: str
    """May use the pattern's groups, as \\1."""
    since_numpy: tuple[int, int] | None = None
    """The numpy release from which on this is an error."""


def _removed(version: tuple[int, int], names: str) -> Known:
    return Known(
        "removed_from_numpy",
        rf"(?:module 'numpy' has no attribute '|`np\.|cannot import name ')({names})['`]",
        r"np.\1 is gone from this numpy. Use its current name, such as float, np.float64, np.inf, "
        "np.nan, np.asmatrix, np.prod or np.vstack.",
        version,
    )


KNOWN = (
    Known(
        "array_as_scalar",
        "an array with one element was used as a number",
        "A row of a column vector, such as x[i], is an array with one element, and numpy no longer "
        "takes it for a number. Pick the number out with x[i, 0] or .item().",
        (2, 4),
    ),
    Known(
        "ragged_array",
        "inhomogeneous shape",
        "An array is being built from pieces of different shapes, such as numbers mixed with "
        "one-element arrays, or weight vectors of several lengths. Give the pieces one shape, or "
        "keep them in a plain list.",
        (1, 24),
    ),
    Known(
        "iterator_to_stack",
        "arrays to stack must be passed as a",
        "numpy's stacking functions need a list or a tuple, not a generator or a map.",
        (1, 25),
    ),
    _removed((1, 24), "float|int|bool|object|complex|str"),
    _removed(
        (2, 0),
        "float_|complex_|Inf|Infinity|infty|PINF|NINF|NaN|NAN|mat|asfarray|product|cumproduct|"
        "alltrue|sometrue|round_|math",
    ),
    _removed((2, 4), "trapz|in1d"),
    _removed((2, 5), "row_stack"),
    Known(
        "removed_from_numpy",
        r"`(itemset|ptp)` was removed from the ndarray class",
        r"Arrays no longer have the method \1. Use indexing, or the function of that name.",
        (2, 0),
    ),
    Known(
        "array_where_number_is_due",
        "converted to Python scalars|setting an array element with a sequence",
        "A whole array stands where one number is due. float(), the math module and a single cell "
        "each take one number; numpy's own functions take arrays.",
    ),
    Known(
        "syntax_error",
        r"^(SyntaxError|IndentationError|TabError)",
        "Python cannot read a line. Look at it and at the one before for a missing bracket, "
        "colon or quote, and for uneven indentation.",
    ),
    Known(
        "matrix_product_shapes",
        "matmul: Input operand|not aligned",
        "The sizes in a matrix product do not fit: the left factor needs as many columns as the "
        "right one has rows. Print both shapes, and check the order and the transposes.",
    ),
    Known(
        "elementwise_shapes",
        "could not be broadcast|could not broadcast|non-broadcastable",
        "Two arrays of different shapes meet element by element. Print both shapes. Remember that "
        "* is not the matrix product (@ is), and that (N,) is not the column (N, 1).",
    ),
    Known(
        "not_square",
        "must be square|expected square matrix",
        "Only a square matrix can be inverted or solved with. Check which matrix the formula "
        "inverts.",
    ),
    Known(
        "singular_matrix",
        "[Ss]ingular matrix",
        "The matrix being inverted is singular. Check how it is built: the order of its factors, "
        "and columns that repeat or stay zero.",
    ),
    Known(
        "empty_array",
        "with size 0|empty sequence|zero-size array|iterable argument is empty",
        "An array or a list is empty here, so it has no element to take. Find out for which "
        "inputs that happens.",
    ),
    Known(
        "axis_squeezed_away",
        "unsized object|iteration over a 0-d|is 0-dimensional|'numpy.float64' has no len",
        "This is a single number, not an array. Squeezing drops every axis of length 1, also one "
        "that was needed.",
    ),
    Known(
        "division_by_zero",
        "^ZeroDivisionError",
        "The divisor is 0 for this call. Check what the formula divides by.",
    ),
    Known(
        "list_as_array",
        "'(list|tuple)' object has no attribute|multiply sequence|operand.*'(list|tuple)'",
        "A plain list or tuple is used as if it were an array or a number. Check what this value "
        "is: a function may return several, and np.array turns a list into an array.",
    ),
    Known(
        "cannot_reshape",
        "cannot reshape array|must match exactly|same number of dimensions",
        "The pieces do not add up to the shape that is asked for. Print their shapes.",
    ),
    Known(
        "index_out_of_range",
        "^IndexError: .*(out of bounds|out of range)",
        "An index runs past the end. Positions go from 0 to the length minus 1, and a value from a "
        "list is not a position in it.",
    ),
    Known(
        "too_many_indices",
        "too many indices|invalid index to scalar",
        "The array has fewer dimensions than it is given indices. Print its shape.",
    ),
    Known(
        "not_an_integer",
        "cannot be interpreted as an integer|indices must be integers|only integers, slices",
        "A size or an index has to be a whole number, and here it is something else.",
    ),
    Known(
        "shape_not_a_tuple",
        r"Cannot interpret '\d+' as a data type",
        "A shape is one argument: write np.zeros((rows, columns)), with both pairs of brackets.",
    ),
    Known(
        "caret_is_not_a_power",
        r"bitwise_xor|operand type\(s\) for \^",
        "In Python ^ is not a power. Use **.",
    ),
    Known(
        "unpacking",
        "values to unpack|cannot unpack non-iterable (?!NoneType)",
        "The number of names on the left differs from the number of values on the right. Check "
        "what the called function returns.",
    ),
    Known(
        "none_used",
        "NoneType",
        "A value is None here. A function without return gives None, and so does a variable that "
        "was set to None and never updated.",
    ),
    Known(
        "undefined_name",
        r"^NameError: name '(\w+)'",
        r"\1 is not defined here. Check its spelling, and that this file imports it.",
    ),
    Known(
        "unassigned_variable",
        "^UnboundLocalError",
        "A variable is used before it has a value: the branch or loop that sets it did not run.",
    ),
    Known(
        "library_not_installed",
        r"^ModuleNotFoundError: No module named '([\w.]+)'",
        r"There is no module \1 here. Hand it in if it is yours, or else do without it.",
    ),
    Known(
        "module_called",
        "'module' object is not callable",
        "This name is a module, not the function inside it. Write `from name import name`.",
    ),
    Known(
        "wrong_arguments",
        r"missing \d+ required positional|positional arguments? but|unexpected keyword",
        "A function is called with other arguments than it takes. Compare the call with its "
        "definition.",
    ),
    Known(
        "endless_recursion",
        "^RecursionError",
        "A function keeps calling itself, directly or through another.",
    ),
    Known(
        "asks_for_input",
        r"input\(\) was called",
        "Graded functions get all they need as arguments. Remove the call to input().",
    ),
    Known(
        "exits",
        "^SystemExit",
        "The code asks to end the whole program. Use return to leave a function.",
    ),
    Known(
        "not_permitted",
        "^PermissionError",
        "Graded code may use only its own working folder, with no network and no other programs.",
    ),
)


@lru_cache(maxsize=64)  # a task's cases tend to raise alike
def explain(message: str, frames: tuple[Frame, ...], numpy_version: str) -> Raised:
    for known in KNOWN:
        if known.since_numpy and version_tuple(numpy_version) < known.since_numpy:
            continue
        if match := re.search(known.pattern, message):
            review = _review(known.since_numpy, numpy_version) if known.since_numpy else None
            return Raised("error", message, frames, known.name, match.expand(known.advice), review)
    return Raised("error", message, frames)


def _review(since: tuple[int, int], version: str) -> str:
    return (
        f"{NEWER_NUMPY} {version}, but numpy accepted its code before {since[0]}.{since[1]}: "
        "staff can grade it with --python and an interpreter that has numpy 1.23"
    )
