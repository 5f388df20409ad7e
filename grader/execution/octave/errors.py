"""Octave's errors in a teaching assistant's words. A cause that Python has too has its name."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from grader.execution.octave.messages import Problem
from grader.execution.octave.outline import NOT_WRITTEN
from grader.execution.octave.program import Unit
from grader.execution.session import Raised
from grader.results import Frame


class Known(NamedTuple):
    name: str
    pattern: str
    advice: str
    """May use the pattern's groups, as \\1."""


KNOWN = (
    Known(
        "syntax_error",
        "^syntax error",
        "The file cannot be read. Look at this line and the one before it for an unclosed bracket "
        "or quote, and check that every if, for and function has its end.",
    ),
    Known(
        "matrix_power",
        r"for (x\^y|x\^A|A\^b), ",
        "^ is the power of a square matrix. To raise each element, write .^ instead.",
    ),
    Known(
        "matrix_product_shapes",
        r"operator \*: nonconformant arguments \(op1 is (\w+), op2 is \1\)",
        r"* is the matrix product, and both sides are \1. Write .* to multiply element by element, "
        "or transpose one side with ' for an inner product.",
    ),
    Known(
        "matrix_product_shapes",
        r"operator \*: nonconformant arguments \(op1 is (\w+), op2 is (\w+)\)",
        r"A matrix product needs as many columns on the left as rows on the right, but here \1 "
        r"meets \2. Check the order and the transposes, or write .* for element by element.",
    ),
    Known(
        "division_shapes",
        r"operator [/\\]: nonconformant arguments",
        r"A \\ b solves A*x = b, and b / A solves x*A = b. To divide element by element, write ./.",
    ),
    Known(
        "assignment_shapes",
        r"^=: nonconformant arguments|A\(I,J,...\) = X: dimensions mismatch|A\(I\) = X: X must",
        "The right side does not have the size of the place that it is stored in. To keep vectors "
        "of several lengths, use a cell array: models{i} = w.",
    ),
    Known(
        "elementwise_shapes",
        r"nonconformant arguments \(op1 is (\w+), op2 is (\w+)\)",
        r"An operation on each element needs matching sizes, but here \1 meets \2. A polynomial of "
        "degree M has M+1 weights; size() shows what each side is.",
    ),
    Known(
        "concatenation_shapes",
        "(vertical|horizontal) dimensions mismatch",
        "The pieces inside [ ] do not fit: a comma joins columns of one height, and a semicolon "
        "stacks rows of one width.",
    ),
    Known(
        "index_zero",
        r"\((?:_,)*0(?:,_)*\): (?:out of bound|subscripts must)",
        "Indices start at 1 in MATLAB. What belongs to the power or the degree k has index k+1.",
    ),
    Known(
        "not_an_integer",
        "subscripts must be|conversion of .* to (?:int|octave_idx_type)",
        "An index or a size must be a positive whole number. Check that a value is not used where "
        "its position is due, and that * is written out: a(b) is indexing.",
    ),
    Known(
        "index_out_of_range",
        "out of bound",
        "The index is past the end. A vector of n elements has the indices 1 to n, and "
        "A(i, j) is row i, column j.",
    ),
    Known(
        "not_square",
        "must be a square matrix",
        "Only a square matrix has an inverse. Check which product is being inverted.",
    ),
    Known(
        "wrong_brackets",
        r"'\{' undefined|cannot be indexed with \{|wrong type argument 'cell|for 'cell' by"
        r"|by 'cell' operations",
        "Braces are for cell arrays: c{i} is the content of a cell, and c(i) is still a cell. "
        "A matrix takes round brackets.",
    ),
    Known(
        "wrong_outputs",
        "called with too many outputs|element number \\d+ undefined in return list",
        "More results are asked for than the function gives. Keep the list of outputs in its "
        "first line as the template has it.",
    ),
    Known(
        "wrong_arguments",
        r"called with too many inputs|^Invalid call to",
        "A function is called with arguments that it does not take. Compare the call with the "
        "function's first line or its help.",
    ),
    Known(
        "endless_recursion",
        "max_recursion_depth exceeded",
        "A function calls itself without end. Check that it does not use its own name by mistake.",
    ),
    Known(
        "asks_for_input",
        r"^(\w+)\(\) was called, but nobody",
        r"Graded functions get all they need as arguments. Remove the call to \1.",
    ),
    Known(
        "exits",
        "^(exit|quit) was called",
        "The code asks to end the whole program. Use return to leave a function.",
    ),
    Known(
        "not_permitted",
        "^(system|popen2?|fork): |invalid stream number = -1",
        "Graded code may use only its own working folder, with no network and no other programs.",
    ),
)

UNDEFINED = re.compile(r"'(\w+)' undefined")
PARSE_ERROR = re.compile(r"parse error near line (\d{1,9}) of file (.*)\n\s*(.*)")
OWN_FILE = re.compile(r"[/\\]student[/\\](?:private[/\\])?(\w+)\.m$")
NOISE = re.compile(r" near line \d+, column \d+|\n[\s\S]*")
# Octave knows most of the functions that it lacks, and says so. These it may not know.
LACKING = {
    *("mse", "immse", "rmse", "mae", "mape", "sse", "sumsqr", "meansqr", "fit", "fittype", "ridge"),
    *("x2fx", "pagemtimes", "pagetranspose", "pagemldivide", "decomposition", "dictionary", "mink"),
    *("maxk", "allfinite", "anynan", "clip", "createArray", "combinations", "resize", "paddata"),
}
SAYS_LACKING = re.compile(r"function (?:is not yet implemented|belongs to the|is part of the)")
NEWER_OPTION = re.compile(r""",\s*['"](?:all|omitnan|includenan|omitmissing)['"]""")
REFUSES_OPTION = re.compile("unrecognized type argument|wrong type argument '|Invalid call|DIM ")
DECIDE = "run it in MATLAB and set its score by hand"


def explain(problem: Problem, task: str, units: Mapping[str, Unit]) -> Raised:
    message, stack = NOISE.sub("", problem.message)[:500], problem.stack
    if syntax := PARSE_ERROR.match(problem.message):
        message = "syntax error" + ("" if syntax[3] == "syntax error" else f": {syntax[3][:200]}")
        stack = [(syntax[2], int(syntax[1])), *stack]
    own = [
        (units[file[1]], line)
        for path, line in stack
        if (file := OWN_FILE.search(path)) and file[1] in units and line > 0
    ][:8]
    frames = tuple(dict.fromkeys(_frame(unit, line) for unit, line in reversed(own)))
    if problem.identifier == NOT_WRITTEN:
        return Raised("missing", "it is not written yet", frames)
    if undefined := UNDEFINED.match(message):
        name = undefined[1]
        if not own and name in units[task].functions[0].outputs:
            advice = f"The function ends without setting its output {name}. Assign it: {name} = …"
            frames = (_frame(units[task], 1),)
            return Raised(
                "error", f"the output {name} is not set", frames, "missing_return", advice
            )
        unit = own[0][0] if own else units[task]
        return Raised("error", message, frames, *_undefined(name, problem, unit))
    if frames and NEWER_OPTION.search(frames[-1].code) and REFUSES_OPTION.search(message):
        advice = "This Octave lacks options such as 'all' and 'omitnan'. For 'all', pass x(:)."
        review = f"it uses an option, such as 'all', that MATLAB has and Octave lacks: {DECIDE}"
        return Raised("error", message, frames, "not_in_octave", advice, review)
    for known in KNOWN:
        if match := re.search(known.pattern, message):
            return Raised("error", message, frames, known.name, match.expand(known.advice))
    return Raised("error", message, frames)


def _undefined(name: str, problem: Problem, unit: Unit) -> tuple[str, str, str | None]:
    """The cause's name, the advice, and the reason for a review."""
    if any(name in function.variables for function in unit.functions):
        if any("clear" in each.calls or "clearvars" in each.calls for each in unit.functions):
            advice = f"clear removes a function's arguments and variables, {name} too. Delete it."
            return "cleared_variable", advice, None
        advice = (
            f"{name} has no value here. Check that it is set on every path before this line, and "
            "that the functions called here set all their outputs."
        )
        return "unassigned_variable", advice, None
    if name in LACKING or SAYS_LACKING.search(problem.message):
        advice = (
            f"Octave runs your code here, and it lacks MATLAB's function {name}. Use plain matrix "
            "operations instead. If you meant a variable, set it first."
        )
        # A name from the worker could carry a hidden input, so only one from the list is shown.
        which = f"{name}, a MATLAB function" if name in LACKING else "a MATLAB function"
        return "not_in_octave", advice, f"it calls {which} that Octave lacks: {DECIDE}"
    advice = (
        f"Nothing is named {name} here. Check its spelling and its capitals; a function sees only "
        "its own arguments and variables, and a helper's file must be handed in too."
    )
    return "undefined_name", advice, None


def _frame(unit: Unit, line: int) -> Frame:
    line = unit.lines[min(line, len(unit.lines)) - 1]
    before = [function for function in unit.functions if function.line <= line]
    name = max(before, key=lambda function: function.line).name if before else ""
    return Frame(unit.source.place(line), name[:80], unit.source.code(line))
