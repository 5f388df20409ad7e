"""Octave's errors in a teaching assistant's words. A cause that Python has too has its name."""

from grader.backends.session import KnownError

KNOWN_ERRORS = (
    KnownError(
        "syntax_error",
        "^syntax error",
        "The file cannot be read. Look at this line and the one before it for an unclosed bracket "
        "or quote, and check that every if, for and function has its end.",
    ),
    KnownError(
        "matrix_power",
        r"for (x\^y|x\^A|A\^b), ",
        "^ is the power of a square matrix. To raise each element, write .^ instead.",
    ),
    KnownError(
        "matrix_product_shapes",
        r"operator \*: nonconformant arguments \(op1 is (\w+), op2 is \1\)",
        r"* is the matrix product, and both sides are \1. Write .* to multiply element by element, "
        "or transpose one side with ' for an inner product.",
    ),
    KnownError(
        "matrix_product_shapes",
        r"operator \*: nonconformant arguments \(op1 is (\w+), op2 is (\w+)\)",
        r"A matrix product needs as many columns on the left as rows on the right, but here \1 "
        r"meets \2. Check the order and the transposes, or write .* for element by element.",
    ),
    KnownError(
        "division_shapes",
        r"operator [/\\]: nonconformant arguments",
        r"A \\ b solves A*x = b, and b / A solves x*A = b. To divide element by element, write ./.",
    ),
    KnownError(
        "assignment_shapes",
        r"^=: nonconformant arguments|A\(I,J,...\) = X: dimensions mismatch|A\(I\) = X: X must",
        "The right side does not have the size of the place that it is stored in. To keep vectors "
        "of several lengths, use a cell array: models{i} = w.",
    ),
    KnownError(
        "elementwise_shapes",
        r"nonconformant arguments \(op1 is (\w+), op2 is (\w+)\)",
        r"An operation on each element needs matching sizes, but here \1 meets \2. "
        "size() shows what each side is.",
    ),
    KnownError(
        "concatenation_shapes",
        "(vertical|horizontal) dimensions mismatch",
        "The pieces inside [ ] do not fit: a comma joins columns of one height, and a semicolon "
        "stacks rows of one width.",
    ),
    KnownError(
        "index_zero",
        r"\((?:_,)*0(?:,_)*\): (?:out of bound|subscripts must)",
        "Indices start at 1 in MATLAB. What belongs to the power or the degree k has index k+1.",
    ),
    KnownError(
        "not_an_integer",
        "subscripts must be|conversion of .* to (?:int|octave_idx_type)",
        "An index or a size must be a positive whole number. Check that a value is not used where "
        "its position is due, and that * is written out: a(b) is indexing.",
    ),
    KnownError(
        "index_out_of_range",
        "out of bound",
        "The index is past the end. A vector of n elements has the indices 1 to n, and "
        "A(i, j) is row i, column j.",
    ),
    KnownError(
        "not_square",
        "must be a square matrix",
        "Only a square matrix has an inverse. Check which product is being inverted.",
    ),
    KnownError(
        "wrong_brackets",
        r"'\{' undefined|cannot be indexed with \{|wrong type argument 'cell|for 'cell' by"
        r"|by 'cell' operations",
        "Braces are for cell arrays: c{i} is the content of a cell, and c(i) is still a cell. "
        "A matrix takes round brackets.",
    ),
    KnownError(
        "wrong_outputs",
        "called with too many outputs|element number \\d+ undefined in return list",
        "More results are asked for than the function gives. It must set all its outputs, and "
        "list them in its first line as the template does.",
    ),
    KnownError(
        "wrong_arguments",
        r"called with too many inputs|^Invalid call to",
        "A function is called with arguments that it does not take. Compare the call with the "
        "function's first line or its help.",
    ),
    KnownError(
        "endless_recursion",
        "max_recursion_depth exceeded",
        "A function calls itself without end. Check that it does not use its own name by mistake.",
    ),
    KnownError(
        "asks_for_input",
        r"^(\w+)\(\) was called, but nobody",
        r"Graded functions get all they need as arguments. Remove the call to \1.",
    ),
    KnownError(
        "exits",
        "^(exit|quit) was called",
        "The code asks to end the whole program. Use return to leave a function.",
    ),
    KnownError(
        "not_permitted",
        "^(system|popen2?|fork): |invalid stream number = -1",
        "Graded code may use only its own working folder, with no network and no other programs.",
    ),
)

# Octave knows most of the MATLAB functions that it lacks, and says so. These it may not know.
LACKING = {
    *("mse", "immse", "rmse", "mae", "mape", "sse", "sumsqr", "meansqr", "fit", "fittype", "ridge"),
    *("x2fx", "pagemtimes", "pagetranspose", "pagemldivide", "decomposition", "dictionary", "mink"),
    *("maxk", "allfinite", "anynan", "clip", "createArray", "combinations", "resize", "paddata"),
    *("string", "strings", "compose", "table", "array2table", "lsqminnorm", "height", "width"),
    *("mustBeNumeric", "mustBeReal", "mustBeInteger", "mustBeNonnegative", "mustBeVector"),
    *("fitlm", "regress", "lsqlin", "polyfitn", "dlarray", "sym", "syms", "vpa", "isapprox"),
}
