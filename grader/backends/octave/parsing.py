"""The functions of a .m file, the names that each one sets and uses, and the file's outline."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from grader.backends.octave.statements import (
    CLOSERS,
    OPENERS,
    MatlabStatement,
    is_name,
    read_statements,
)
from grader.submission.outline import Definition, Outline

HEADER = re.compile(r"function (?:([^=(]*)= )?(\w+)(?: \(([^()]*)(\))?)?")
WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class MatlabFunction:
    def __init__(self, statements: Sequence[MatlabStatement], text: str) -> None:
        self.statements = statements
        self.line = statements[0].line
        self.text = text[statements[0].start : statements[-1].end]
        header = HEADER.match(" ".join(statements[0].tokens))
        outputs, self.name, parameters, closed = header.groups("") if header else ("",) * 4
        self.outputs: list[str] = WORD.findall(outputs)
        # Octave allows a default value after a name.
        names = [each.split()[0] for each in parameters.split(",") if each.strip()]
        self.parameters = names if statements[0].is_whole and (closed or not names) else None

    @cached_property
    def variables(self) -> list[str]:
        """In the order in which they are first set."""
        assigned = (name for each in self.statements[1:] for name in _targets(each.tokens))
        return list(dict.fromkeys([*(self.parameters or ()), *self.outputs, *assigned]))

    @cached_property
    def calls(self) -> set[str]:
        return called_names(self.statements[1:], set(self.variables))


class MatlabFile(NamedTuple):
    statements: list[MatlabStatement]
    functions: dict[str, MatlabFunction]
    strays: list[MatlabStatement]
    """The statements outside the functions."""
    is_sound: bool
    """Whether brackets, quotes and blocks all close. Only Octave can find other syntax errors."""


@lru_cache(maxsize=16)
def parse(text: str) -> MatlabFile:
    statements = read_statements(text)
    # Either every function of a file has its `end`, or none has.
    spans = _spans_by_end(statements)
    is_sound = spans is not None or _is_sound_without_end(statements)
    if spans is None:
        starts = [index for index, each in enumerate(statements) if each.tokens[0] == "function"]
        spans = list(pairwise([*starts, len(statements)]))
    functions: dict[str, MatlabFunction] = {}
    for start, end in spans:
        function = MatlabFunction(statements[start:end], text)
        functions.setdefault(function.name, function)
    inside = {index for span in spans for index in range(*span)}
    strays = [each for index, each in enumerate(statements) if index not in inside]
    return MatlabFile(
        statements, functions, strays, is_sound and all(s.is_whole for s in statements)
    )


def _nesting(statement: MatlabStatement) -> int:
    first, *rest = statement.tokens[:2]
    is_arguments = first == "arguments" and rest in ([], ["("]) and "=" not in statement.tokens
    return 1 if first in OPENERS or is_arguments else -1 if first in CLOSERS else 0


def _spans_by_end(statements: list[MatlabStatement]) -> list[tuple[int, int]] | None:
    spans, depth, start = [], 0, None
    for index, statement in enumerate(statements):
        is_function = statement.tokens[0] == "function"
        if is_function and depth == 0:
            start = index
        depth += is_function + _nesting(statement)
        if depth < 0:
            return None
        if depth == 0 and start is not None:
            spans.append((start, index + 1))
            start = None
    return None if depth else spans


def _is_sound_without_end(statements: list[MatlabStatement]) -> bool:
    depth = 0
    for statement in statements:
        depth += _nesting(statement)
        if depth < 0 or (depth and statement.tokens[0] == "function"):
            return False
    return depth == 0


def _targets(tokens: list[str]) -> list[str]:
    if "=" not in tokens:
        return []
    names = [token for token in tokens[: tokens.index("=")] if is_name(token)]
    if tokens[0] in ("if", "elseif", "while"):  # its first statement is on the same line
        return names[-1:]
    return names if tokens[0] == "[" else names[:1]


def called_names(statements: Sequence[MatlabStatement], variables: set[str]) -> set[str]:
    """Every name that may be a call, also inside strings, for `feval`. It errs towards more."""
    names = set()
    for tokens in (statement.tokens for statement in statements):
        for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
            if token[0] in "'\"":
                names.update(WORD.findall(token))
            elif is_name(token) and before != "." and (after == "(" or token not in variables):
                names.add(token)
    return names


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
