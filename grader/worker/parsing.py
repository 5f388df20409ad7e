"""Compiling a student's file statement by statement, so that a syntax error spoils only its own."""

from __future__ import annotations
import __future__

import ast
import re
from types import CodeType
from typing import NamedTuple

# Annotations are never evaluated: a wrong one must not cost points.
FLAGS = __future__.annotations.compiler_flag
STATEMENT_START = re.compile(r"(?!(else|elif|except|finally|return)\b)[^\s#)\]}]")
DEFINED_NAME = re.compile(r"^(?:def|class)\s+(\w+)|\A(\w+)\s*=(?!=)", re.MULTILINE)
UNFINISHED = re.compile("never closed|unterminated triple|EOF")
LOOKAHEAD = 40
MAX_ERRORS = 200
COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Statement(NamedTuple):
    node: ast.stmt
    code: CodeType


class Broken(NamedTuple):
    """A statement that does not compile, and the name that it meant to define."""

    name: str | None
    line: int
    kind: str
    message: str


class Parsed(NamedTuple):
    statements: list[Statement]
    broken: list[Broken]


def parse(path: str, text: str) -> Parsed:
    try:
        return Parsed(_compile(path, text, 0), [])
    except COMPILE_ERRORS:
        return _salvage(path, text.split("\n"))


def _compile(path: str, text: str, lines_before: int) -> list[Statement]:
    tree = ast.parse(text, path)
    if lines_before:
        ast.increment_lineno(tree, lines_before)
    try:
        return [
            Statement(node, compile(ast.Module([node], []), path, "exec", FLAGS, True))
            for statement in tree.body
            for node in _simplified(statement, in_package="/" in path)
        ]
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) - lines_before
        raise


def _simplified(node: ast.stmt, *, in_package: bool) -> list[ast.stmt]:
    """One import a statement, so that they fail one by one."""
    if isinstance(node, ast.ImportFrom) and node.level and not in_package:
        node.level = 0
        if node.module is None:
            node = ast.copy_location(ast.Import(node.names), node)
    if isinstance(node, ast.Import) and len(node.names) > 1:
        return [ast.copy_location(ast.Import([name]), node) for name in node.names]
    return [node]


def _salvage(path: str, lines: list[str]) -> Parsed:
    starts = [
        number
        for number, line in enumerate(lines)
        if number == 0 or (STATEMENT_START.match(line) and not lines[number - 1].startswith("@"))
    ]
    ends = [*starts[1:], len(lines)]
    parsed = Parsed([], [])
    first = 0
    while first < len(starts) and len(parsed.broken) < MAX_ERRORS:
        start, errors = starts[first], []
        # A string or a bracket can run on through lines that look like new statements.
        for last in range(first, min(first + LOOKAHEAD, len(starts))):
            try:
                parsed.statements.extend(
                    _compile(path, "\n".join(lines[start : ends[last]]), start)
                )
            except COMPILE_ERRORS as error:
                errors.append(error)
                if UNFINISHED.search(str(error)):
                    continue
            else:
                first, errors = last, []
            break
        if errors:
            parsed.broken.append(_broken(errors[0], lines[start : ends[first]], start))
        first += 1
    return _without_cut_functions(parsed, lines)


def _broken(error: Exception, lines: list[str], lines_before: int) -> Broken:
    name = DEFINED_NAME.search("\n".join(lines))
    line = min(getattr(error, "lineno", None) or 1, len(lines)) + lines_before
    message = re.sub(
        r"(?<=line )\d+",
        lambda number: str(int(number[0]) + lines_before),
        getattr(error, "msg", None) or str(error),
    )
    return Broken(name[1] or name[2] if name else None, line, type(error).__name__, message)


def _without_cut_functions(parsed: Parsed, lines: list[str]) -> Parsed:
    """A line that lost its indent cuts a function short: the error after it is that function's."""
    broken = []
    for error in parsed.broken:
        before = [each for each in parsed.statements if each.node.lineno < error.line]
        is_body = lines[error.line - 1].startswith((" ", "\t", "return"))
        is_own = error.name and re.search(rf"(def|class)\s+{error.name}\b", "\n".join(lines))
        if is_body and not is_own and before and isinstance(before[-1].node, ast.FunctionDef):
            error = error._replace(name=before[-1].node.name)
            parsed.statements.remove(before[-1])
        broken.append(error)
    return Parsed(parsed.statements, broken)
