"""From Octave's error to the student's own line, its cause, and whose fault it is."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from grader.backends.octave.messages import OctaveError
from grader.backends.octave.parsing import NOT_WRITTEN, WORD, MatlabFunction
from grader.backends.octave.program import Unit
from grader.backends.session import KnownError, explained, frame_at
from grader.judge.runs import Raised
from grader.results import Frame, Hold, HoldReason

KNOWN_ERRORS = (
    KnownError(
        "syntax_error",
        "^syntax error",
        "Octave cannot read the code. The slip may be on another line than the one shown.",
    ),
    KnownError(
        "matrix_power",
        r"for (x\^y|x\^A|A\^b), ",
        "^ is the power of a square matrix. To raise each element, write .^ instead.",
    ),
    KnownError(
        "matrix_product_shapes",
        r"operator \*: nonconformant arguments \(op1 is (\w+), op2 is \1\)",
        r"* is the matrix product, which does not fit two sides of size \1. The product element by "
        "element is .*, and ' transposes.",
    ),
    KnownError(
        "matrix_product_shapes",
        r"operator \*: nonconformant arguments \(op1 is (\w+), op2 is (\w+)\)",
        r"A matrix product needs as many columns on the left as rows on the right, but here \1 "
        r"meets \2.",
    ),
    KnownError(
        "division_shapes",
        r"operator [/\\]: nonconformant arguments",
        r"The sizes do not fit. A \\ b solves A*x = b, b / A solves x*A = b, and ./ divides "
        "element by element.",
    ),
    KnownError(
        "assignment_shapes",
        r"^=: nonconformant arguments|A\(I,J,...\) = X: dimensions mismatch|A\(I\) = X: X must",
        "The right side does not have the size of the place that it is stored in.",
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
        "An index is 0 here, but indices start at 1 in MATLAB.",
    ),
    KnownError(
        "not_an_integer",
        "subscripts must be|conversion of .* to (?:int|octave_idx_type)",
        "An index or a size must be a positive whole number, and here it is something else.",
    ),
    KnownError(
        "index_out_of_range",
        "out of bound",
        "The index is outside the array. A vector of n elements has the indices 1 to n, and "
        "A(i, j) is row i, column j.",
    ),
    KnownError(
        "not_square",
        "must be a square matrix",
        "This operation needs a square matrix, and is given another. size() shows what it is.",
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
        "More outputs are asked for than the function gives.",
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
        "Calls nest deeper than Octave allows, as when a function keeps calling itself.",
    ),
    KnownError(
        "asks_for_input",
        r"^(\w+)\(\) was called, but nobody",
        r"Graded code cannot ask for input. Remove the call to \1.",
    ),
    KnownError(
        "exits",
        "^(exit|quit) was called",
        "The code asks to end the whole program. Use return to leave a function.",
    ),
    KnownError(
        "not_permitted",
        "^(system|popen2?|fork): ",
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


UNDEFINED = re.compile(r"'(\w+)' undefined")
# The wording differs between releases of Octave.
PARSE_ERROR = re.compile(
    r"(?P<new>.*) near line (?P<line>\d{1,9})(?:, column \d+)? (?:of|in) file (?P<file>.*)"
    r"\s*(?P<old>.*)"
)
NOT_RETURNED = re.compile(r"element number (\d{1,9}) undefined|value on the right hand side")
OWN_FILE = re.compile(r"[/\\]student[/\\](?:private[/\\])?(\w+)\.m$")
NOISE = re.compile(r" near line \d+, column \d+|\n[\s\S]*")
SAYS_LACKING = re.compile(r"octave\.org/missing\.html|Octave Forge")
NEWER_OPTION = re.compile(r""",\s*['"](?:all|omitnan|includenan|omitmissing)['"]""")
REFUSES_OPTION = re.compile("unrecognized|unknown|wrong type argument '|Invalid call|DIM ")
JOINED_STRINGS = re.compile(r'" \+|\+ "')
NAMED_ARGUMENT = re.compile(r"\w \(.*, [A-Z]\w+ = ")
DECIDE = "staff can run it in MATLAB and set its points as `code`"


class Cause(NamedTuple):
    name: str | None = None
    advice: str | None = None
    hold_reason: HoldReason | None = None


class UnitLine(NamedTuple):
    unit: Unit
    line: int
    """In the file as it was handed in."""

    @property
    def function(self) -> MatlabFunction | None:
        before = (each for each in self.unit.functions if each.line <= self.line)
        return max(before, key=lambda function: function.line, default=None)

    def frame(self) -> Frame:
        source, name = self.unit.source, self.function.name if self.function else ""
        return frame_at(source, self.line, name)


def explain(problem: OctaveError, task: str, units: Mapping[str, Unit]) -> Raised:
    message, places = NOISE.sub("", problem.message)[:500], _own(problem.stack, units)
    if syntax := PARSE_ERROR.match(problem.message):
        detail = (syntax["old"] or syntax["new"])[:200]
        message = detail if detail.startswith("syntax error") else f"syntax error: {detail}"
        places[:0] = map(_where_it_opened, _own([(syntax["file"], int(syntax["line"]))], units))
    header = UnitLine(units[task], units[task].lines[0])
    if not places and (unset := NOT_RETURNED.match(message)):
        names = units[task].functions[0].outputs[int(unset[1] or 1) - 1 :]
        message, places = f"'{next(iter(names), 'ans')}' undefined", [header]
    frames = tuple(dict.fromkeys(place.frame() for place in reversed(places[:8])))
    if problem.identifier == NOT_WRITTEN:
        return Raised("missing", "it is not written yet", frames)
    if undefined := UNDEFINED.match(message):
        place = places[0] if places else header
        cause: Cause | None = _undefined(
            undefined[1], place, is_matlabs=bool(SAYS_LACKING.search(problem.message))
        )
    else:
        cause = _matlab_only(message, places[0] if places else header)
    if cause is None:
        return explained(message, frames, KNOWN_ERRORS)
    return Raised("error", message, frames, *cause)


def _own(stack: list[tuple[str, int]], units: Mapping[str, Unit]) -> list[UnitLine]:
    return [
        UnitLine(unit, unit.lines[min(line, len(unit.lines)) - 1])
        for path, line in stack
        if line > 0 and (file := OWN_FILE.search(path)) and (unit := units.get(file[1]))
    ]


def _where_it_opened(place: UnitLine) -> UnitLine:
    """Octave notices an unclosed bracket or quote only on a later line."""
    statements = place.function.statements if place.function else ()
    unclosed = (statement.line for statement in statements if not statement.is_whole)
    return UnitLine(place.unit, min([place.line, *unclosed]))


def _matlab_only(message: str, place: UnitLine) -> Cause | None:
    """Syntax on the failing line that means something else in Octave, or nothing."""
    statements = place.function.statements if place.function else ()
    texts = {each.start: " ".join(each.tokens) for each in statements}
    line = max((each.line for each in statements if each.line <= place.line), default=0)
    failing = " ".join(texts[each.start] for each in statements if each.line == line)
    joined = {text.split()[0] for text in texts.values() if JOINED_STRINGS.search(text)}
    if NEWER_OPTION.search(failing.replace(", ", ",")) and REFUSES_OPTION.search(message):
        what, advice = "an option such as 'all' or 'omitnan'", "For 'all', pass x(:)."
    elif message.startswith("syntax error"):
        return None
    elif JOINED_STRINGS.search(failing) or joined & set(failing.split()[1:]):
        what, advice = "the joining of strings with +", "Use sprintf, or ['text', num2str(x)]."
    elif NAMED_ARGUMENT.search(failing):
        what, advice = "an argument written as Name=value", "Write 'Name', value."
    else:
        return None
    hold_reason = HoldReason(
        Hold.OCTAVE, f"it uses {what}, which MATLAB has and Octave lacks: {DECIDE}"
    )
    return Cause("not_in_octave", f"This Octave lacks {what}. {advice}", hold_reason)


def _undefined(name: str, place: UnitLine, *, is_matlabs: bool) -> Cause:
    function = place.function
    if function and name in function.variables:
        return _unset(name, function, place)
    is_called = re.search(rf"\b{name} *\(|@{name}\b|^[ \t]*{name} +\w", place.unit.text, re.M)
    if is_called and (is_matlabs or name in LACKING):
        lacking = f"a MATLAB function that Octave lacks: {DECIDE}"
        return Cause(
            "not_in_octave",
            f"Octave runs your code here, and it lacks MATLAB's function {name}. Use plain matrix "
            "operations instead.",
            HoldReason(Hold.OCTAVE, f"it calls {lacking}", f"it calls {name}, {lacking}"),
        )
    return Cause(
        "undefined_name",
        f"Nothing is named {name} when this line runs. A function sees only its own arguments and "
        "variables, and the functions that were handed in or given.",
    )


def _unset(name: str, function: MatlabFunction, place: UnitLine) -> Cause:
    if not function.calls.isdisjoint({"clear", "clearvars"}):
        advice = f"{name} has no value here. This function uses clear, which removes variables."
        return Cause("cleared_variable", advice)
    # For an output, Octave names the last line that ran.
    is_read = place.line > function.line and name in WORD.findall(place.frame().code.split("%")[0])
    if name in function.outputs and not is_read:
        advice = f"{function.name} ends without setting its output {name}. Assign it: {name} = …"
        return Cause("no_result", advice)
    advice = f"{name} has no value when this line runs."
    return Cause("unassigned_variable", advice)
