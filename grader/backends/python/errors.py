"""Python's and numpy's common errors, in a teaching assistant's words."""

from grader.backends.python.worker import old_numpy
from grader.backends.session import KnownError

KNOWN_ERRORS = (
    *(KnownError(*row) for row in old_numpy.ADVICE),
    KnownError(
        "array_where_number_is_due",
        "converted to Python scalars|setting an array element with a sequence",
        "A whole array stands where one number is due. float(), the math module and a single cell "
        "each take one number; numpy's own functions take arrays.",
    ),
    KnownError(
        "syntax_error",
        r"^(SyntaxError|IndentationError|TabError)",
        "Python cannot read a line. Look at it and at the one before for a missing bracket, "
        "colon or quote, and for uneven indentation.",
    ),
    KnownError(
        "matrix_product_shapes",
        "matmul: Input operand|not aligned",
        "The sizes in a matrix product do not fit: the left factor needs as many columns as the "
        "right one has rows. Print both shapes, and check the order and the transposes.",
    ),
    KnownError(
        "elementwise_shapes",
        "could not be broadcast|could not broadcast|non-broadcastable",
        "Two arrays of different shapes meet element by element. Print both shapes. Remember that "
        "* is not the matrix product (@ is), and that (N,) is not the column (N, 1).",
    ),
    KnownError(
        "not_square",
        "must be square|expected square matrix",
        "Only a square matrix can be inverted or solved with. Check which matrix the formula "
        "inverts.",
    ),
    KnownError(
        "singular_matrix",
        "[Ss]ingular matrix",
        "The matrix being inverted is singular. Check how it is built: the order of its factors, "
        "and columns that repeat or stay zero.",
    ),
    KnownError(
        "empty_array",
        "with size 0|empty sequence|zero-size array|iterable argument is empty",
        "An array or a list is empty here, so it has no element to take. Find out for which "
        "inputs that happens.",
    ),
    KnownError(
        "axis_squeezed_away",
        "unsized object|iteration over a 0-d|is 0-dimensional|'numpy.float64' has no len",
        "This is a single number, not an array. Squeezing drops every axis of length 1, also one "
        "that was needed.",
    ),
    KnownError(
        "division_by_zero",
        "^ZeroDivisionError",
        "The divisor is 0 for this call. Check what the formula divides by.",
    ),
    KnownError(
        "list_as_array",
        "'(list|tuple)' object has no attribute|multiply sequence|operand.*'(list|tuple)'",
        "A plain list or tuple is used as if it were an array or a number. Check what this value "
        "is: a function may return several, and np.array turns a list into an array.",
    ),
    KnownError(
        "cannot_reshape",
        "cannot reshape array|must match exactly|same number of dimensions",
        "The pieces do not add up to the shape that is asked for. Print their shapes.",
    ),
    KnownError(
        "index_out_of_range",
        "^IndexError: .*(out of bounds|out of range)",
        "An index runs past the end. Positions go from 0 to the length minus 1.",
    ),
    KnownError(
        "too_many_indices",
        "too many indices|invalid index to scalar",
        "The array has fewer dimensions than it is given indices. Print its shape.",
    ),
    KnownError(
        "not_an_integer",
        "cannot be interpreted as an integer|indices must be integers|only integers, slices",
        "A size or an index has to be a whole number, and here it is something else.",
    ),
    KnownError(
        "shape_not_a_tuple",
        r"Cannot interpret '\d+' as a data type",
        "A shape is one argument: write np.zeros((rows, columns)), with both pairs of brackets.",
    ),
    KnownError(
        "caret_is_not_a_power",
        r"bitwise_xor|operand type\(s\) for \^",
        "In Python ^ is not a power. Use **.",
    ),
    KnownError(
        "unpacking",
        "values to unpack|cannot unpack non-iterable (?!NoneType)",
        "The number of names on the left differs from the number of values on the right. Check "
        "what the called function returns.",
    ),
    KnownError(
        "none_used",
        "NoneType",
        "A value is None here. A function without return gives None, and so does a variable that "
        "was set to None and never updated.",
    ),
    KnownError(
        "undefined_name",
        r"^NameError: name '(\w+)'",
        r"\1 is not defined here. Check its spelling, and that this file imports it.",
    ),
    KnownError(
        "unassigned_variable",
        "^UnboundLocalError",
        "A variable is used before it has a value: the branch or loop that sets it did not run.",
    ),
    KnownError(
        "library_not_installed",
        r"^ModuleNotFoundError: No module named '([\w.]+)'",
        r"There is no module \1 here. Hand it in if it is yours, or else do without it.",
    ),
    KnownError(
        "module_called",
        "'module' object is not callable",
        "This name is a module, not the function inside it. Write `from name import name`.",
    ),
    KnownError(
        "wrong_arguments",
        r"missing \d+ required positional|positional arguments? but|unexpected keyword",
        "A function is called with other arguments than it takes. Compare the call with its "
        "definition.",
    ),
    KnownError(
        "endless_recursion",
        "^RecursionError",
        "A function keeps calling itself, directly or through another.",
    ),
    KnownError(
        "asks_for_input",
        r"input\(\) was called",
        "Graded functions get all they need as arguments. Remove the call to input().",
    ),
    KnownError(
        "exits",
        "^SystemExit",
        "The code asks to end the whole program. Use return to leave a function.",
    ),
    KnownError(
        "not_permitted",
        "^PermissionError",
        "Graded code may use only its own working folder, with no network and no other programs.",
    ),
)
