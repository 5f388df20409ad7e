"""What Python's and numpy's common errors mean. None guesses how the code came to raise it."""

from grader.backends.python.worker import old_numpy
from grader.backends.session import KnownError

LIBRARY_NOT_INSTALLED = "library_not_installed"
KNOWN_ERRORS = (
    *(KnownError(*row) for row in old_numpy.ADVICE),
    KnownError(
        "array_where_number_is_due",
        "converted to Python scalars|setting an array element with a sequence",
        "An array or a list stands where one number is due.",
    ),
    KnownError(
        "syntax_error",
        r"^(SyntaxError|IndentationError|TabError)",
        "Python cannot read the code. It names the line where it noticed, and the slip may be on "
        "another.",
    ),
    KnownError(
        "matrix_product_shapes",
        r"matmul: Input operand \d has a mismatch|shapes .* not aligned",
        "The sizes in a matrix product do not fit: the left factor needs as many columns as the "
        "right one has rows. Print both shapes.",
    ),
    KnownError(
        "elementwise_shapes",
        "could not be broadcast|could not broadcast|non-broadcastable",
        "Arrays meet element by element, or one is stored in another, and their shapes do not fit.",
    ),
    KnownError(
        "not_square",
        "must be square|expected square matrix",
        "This operation needs a square matrix, and is given another. Print its shape.",
    ),
    KnownError(
        "singular_matrix",
        "[Ss]ingular matrix",
        "The matrix here is singular: it has no inverse. Print it.",
    ),
    KnownError(
        "empty_array",
        "with size 0|empty sequence|zero-size array|iterable argument is empty",
        "An array or a list is empty here, so it has no element to take.",
    ),
    KnownError(
        "number_as_array",
        "unsized object|iteration over a 0-d|is 0-dimensional|'numpy.float64' has no len",
        "A single number is used as if it were an array.",
    ),
    KnownError(
        "division_by_zero",
        "^ZeroDivisionError: .*by zero",
        "The divisor is 0 in this call.",
    ),
    KnownError(
        "list_as_array",
        r"'(list|tuple)' object has no attribute '(?:shape|size|ndim|T|dot|sum|mean|reshape)'"
        r"|operand type.* for (?:[-*/@]|unary).*'(list|tuple)'",
        r"A value here is a plain \1\2, which lacks this operation of a numpy array.",
    ),
    KnownError(
        "cannot_reshape",
        "cannot reshape array|must match exactly|same number of dimensions",
        "The sizes here do not make up the shape that is asked for. Print the shapes.",
    ),
    KnownError(
        "index_out_of_range",
        "^IndexError: (?!Replacement).*(out of bounds|out of range)",
        "An index is outside its array or list. Positions go from 0 to the length minus 1.",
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
        r"Cannot interpret '(\d+)' as a data type",
        r"The number \1 stands where numpy takes a type. A shape is one argument: (rows, columns).",
    ),
    KnownError(
        "caret_is_not_a_power",
        r"bitwise_xor|operand type\(s\) for \^",
        "In Python ^ is the exclusive or of integers. A power is written **.",
    ),
    KnownError(
        "unpacking",
        "values to unpack|cannot unpack non-iterable (?!NoneType)",
        "The number of names differs from the number of values that are unpacked into them.",
    ),
    KnownError(
        "none_used",
        "NoneType",
        "A value is None here. Find out which one, and where it was last set.",
    ),
    KnownError(
        "undefined_name",
        r"^NameError: name '(\w+)'",
        r"Nothing is named \1 when this line runs.",
    ),
    KnownError(
        "unassigned_variable",
        "^UnboundLocalError",
        "The function sets this variable somewhere, but it has no value yet when this line runs.",
    ),
    KnownError(
        LIBRARY_NOT_INSTALLED,
        r"^ModuleNotFoundError: No module named '([\w.]+)'",
        r"There is no module \1 here. Hand it in if it is yours, or else do without it.",
    ),
    KnownError(
        "module_called",
        "'module' object is not callable",
        "What is called here is a module, not a function inside it.",
    ),
    KnownError(
        "no_constructor",
        r"^TypeError: (\w+)\(\) takes no arguments$",
        r"\1 is given arguments, but has no __init__. That name has two underscores on each side.",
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
        "Calls nest deeper than Python allows, as when a function keeps calling itself.",
    ),
    KnownError(
        "asks_for_input",
        r"input\(\) was called",
        "Graded code cannot ask for input. Remove the call to input().",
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
