"""What a .m file defines, in the terms of the layout and the zero-point rule."""

from grader.backends.octave.parsing import MatlabFunction, parse
from grader.backends.octave.statements import CLOSERS, MatlabStatement
from grader.submission.outline import Definition, Outline

NOT_WRITTEN = "lab:notWritten"
"""The identifier of the error that the template's functions raise."""


def outline(text: str, originals: list[str]) -> Outline:
    """`originals` are the versions of the given file of this name, if it is one."""
    parsed = parse(text)
    # `1;` is how Octave is told that a file of functions is a script.
    strays = [each.line for each in parsed.strays if each.tokens != ["1"]]
    return Outline(
        # The layout takes the last function that fits for a renamed one. Here it is the first.
        {name: [_definition(each)] for name, each in reversed(parsed.functions.items()) if name},
        # What follows a syntax error may be the inside of a function, not a stray.
        list(dict.fromkeys(strays)) if parsed.is_sound else [],
        _changed_line(text, originals) if originals else None,
        {
            MatlabFunction([header], text).name: header.line
            for function in parsed.functions.values()
            for header in function.statements[1:]
            if header.tokens[0] == "function"
        },
    )


def _definition(function: MatlabFunction) -> Definition:
    header, *body = function.statements
    has_defaults = function.parameters and "=" in header.tokens[header.tokens.index("(") :]
    is_flexible = (
        has_defaults
        or "varargin" in header.tokens
        or not function.calls.isdisjoint({"nargin", "exist", "arguments"})
    )
    return Definition(
        function.line,
        " ".join(token for statement in function.statements for token in statement.tokens),
        function.parameters,
        optional=len(function.parameters or ()) if is_flexible else 0,
        is_stub=all(map(_is_placeholder, body)),
    )


def _is_placeholder(statement: MatlabStatement) -> bool:
    return statement.tokens[0] in CLOSERS or f"'{NOT_WRITTEN}'" in statement.tokens


def _changed_line(text: str, originals: list[str]) -> int | None:
    """The line of the first statement that is not as it was given."""
    found = _essence(text)
    versions = [[tokens for tokens, _ in _essence(original)] for original in originals]
    if [tokens for tokens, _ in found] in versions:
        return None
    return next((line for tokens, line in found if tokens not in versions[-1]), 1)


def _essence(text: str) -> list[tuple[list[str], int]]:
    """Each statement and its line, without the layout, the `end`s or the local variables' names."""
    parsed = parse(text)
    numbers: dict[int, dict[str, str]] = {}
    for function in parsed.functions.values():
        own = function.variables[len(function.parameters or ()) :]
        renamed = {name: f"${index}" for index, name in enumerate(own)}
        numbers |= {statement.start: renamed for statement in function.statements}
    return [
        ([numbers.get(each.start, {}).get(token, token) for token in each.tokens], each.line)
        for each in parsed.statements
        if each.tokens[0] not in CLOSERS
    ]
