"""The functions of a .m file, and the names that each one sets and uses."""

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
