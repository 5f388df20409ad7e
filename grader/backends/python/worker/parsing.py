"""Compiling a student's file statement by statement, so that a syntax error spoils only its own."""

from __future__ import annotations
import __future__

import ast
import re
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from grader import ipython
from grader.backends.python.worker.protocol import Error, File
from grader.syntax import DEFINITIONS, INVISIBLE, bound_names, free_names, statements_in

# Annotations are never evaluated: a wrong one must not cost points.
FLAGS = __future__.annotations.compiler_flag
COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

# These patterns only cut up text that the parser has refused.
STATEMENT_START = re.compile(r"(?!(else|elif|except|finally|return)\b)[^\s#)\]}]")
DEFINED_NAME = re.compile(r"^(?:def|class)\s+(\w+)|\A(\w+)\s*=(?!=)", re.MULTILINE)
METHOD = re.compile(r"(\s+)def\s+(\w+)")
LAZY = re.compile(r"^(\s*)lazy\s+(?=import\s|from\s)")
"""Python 3.15's word for a delayed import. An ordinary import gives the same results."""
BROKEN_METHODS = "__broken_methods__"
"""In a module: by its line, what a method that does not compile calls instead."""
UNFINISHED = re.compile("never closed|triple|EOF")
MAX_JOINED_PIECES = 40
MAX_REPAIRS = 50
MAX_ERRORS = 200


class Statement(NamedTuple):
    node: ast.stmt
    code: CodeType

    @property
    def place(self) -> tuple[str, int]:
        return self.code.co_filename, self.node.lineno


class Broken(NamedTuple):
    """A statement that does not compile, and the name that it meant to define."""

    name: str | None
    line: int
    error: Error


class Parsed(NamedTuple):
    statements: list[Statement]
    broken: list[Broken]


def parse(path: str, file: File) -> Parsed:
    lines = ipython.restored_cells(file.text).split("\n")
    starts = [line - 1 for line in file.cells] or [0]
    parsed = Parsed([], [])
    for start, end in zip(starts, [*starts[1:], len(lines)]):
        cell = _parse_cell(path, lines[start:end], start, is_notebook=bool(file.cells))
        parsed.statements.extend(cell.statements)
        parsed.broken.extend(cell.broken)
        if len(parsed.broken) >= MAX_ERRORS:
            break
    if "grader" in file.text:
        parsed.statements[:] = _without_checks(parsed.statements)
    return parsed


def _without_checks(statements: list[Statement]) -> list[Statement]:
    """A notebook's calls of the grader, such as `grader.check()`, are no part of the work."""
    names = {"grader"}
    kept = []
    for statement in statements:
        node = statement.node
        if _imports_grader(node):
            names |= bound_names(node)
        elif isinstance(node, DEFINITIONS) or not free_names(node) & names:
            # From here on such a name is the student's own, unless a `try` has just imported it.
            if not any(map(_imports_grader, statements_in([node]))):
                names -= bound_names(node)
            kept.append(statement)
    return kept


def _imports_grader(node: ast.AST) -> bool:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names] == ["grader"]
    return isinstance(node, ast.ImportFrom) and node.module == "grader"


def _parse_cell(path: str, lines: list[str], offset: int, *, is_notebook: bool) -> Parsed:
    """`offset` is the number of lines before these. Valid Python is compiled as it stands."""
    try:
        return Parsed(_compile(path, lines, offset), [])
    except COMPILE_ERRORS:
        if is_notebook and not ipython.is_python_cell(lines):
            return Parsed([], [])
        return _salvage(path, ipython.unindented(lines) if is_notebook else lines, offset)


def _compile(path: str, lines: list[str], offset: int) -> list[Statement]:
    """A `SyntaxError` from here counts its line within `lines`."""
    tree = ast.parse("\n".join(lines), path)
    if offset:
        ast.increment_lineno(tree, offset)
    try:
        return [
            Statement(node, compile(ast.Module([node], []), path, "exec", FLAGS, True))
            for statement in tree.body
            for node in _simplified(path, statement)
        ]
    except SyntaxError as error:
        error.lineno = (error.lineno or 1) - offset
        raise


def _simplified(path: str, node: ast.stmt) -> list[ast.stmt]:
    """One import a statement, so that they fail one by one, and exported magics unwrapped."""
    if magic := ipython.exported_magic(node):
        cell = _parse_cell(path, magic.split("\n"), 0, is_notebook=True)
        for inner in (each for statement in cell.statements for each in ast.walk(statement.node)):
            ast.copy_location(inner, node)
        return [statement.node for statement in cell.statements]
    if isinstance(node, ast.ImportFrom) and node.level and "/" not in path:
        node.level = 0
        if node.module is None:
            node = ast.copy_location(ast.Import(node.names), node)
    if isinstance(node, ast.Import) and len(node.names) > 1:
        return [ast.copy_location(ast.Import([name]), node) for name in node.names]
    if isinstance(node, ast.ImportFrom) and len(node.names) > 1:
        imports = (ast.ImportFrom(node.module, [name], node.level) for name in node.names)
        return [ast.copy_location(each, node) for each in imports]
    return [node]


def _compile_repaired(path: str, lines: list[str], offset: int) -> list[Statement]:
    """Compiles, and mends each refused line: IPython's, a lazy import, an invisible character."""
    for _ in range(MAX_REPAIRS):
        try:
            return _compile(path, lines, offset)
        except SyntaxError as error:
            index = max(min(error.lineno or 1, len(lines)), 1) - 1
            repaired = [line.translate(INVISIBLE) for line in lines]
            repaired[index] = LAZY.sub(r"\1", repaired[index])
            if (python := ipython.translated(repaired[index])) is not None:
                last = index
                while (
                    python.endswith("pass") and repaired[last].endswith("\\") and lines[last + 1 :]
                ):
                    last += 1
                repaired[index : last + 1] = [python, *[""] * (last - index)]
            if repaired == lines:
                raise
            lines = repaired
    return _compile(path, lines, offset)


def _salvage(path: str, lines: list[str], offset: int) -> Parsed:
    """Cuts the text at each line that may start a statement, and compiles the pieces."""
    starts = [
        number
        for number, line in enumerate(lines)
        if number == 0 or (STATEMENT_START.match(line) and not lines[number - 1].startswith("@"))
    ]
    ends = [*starts[1:], len(lines)]
    parsed = Parsed([], [])
    done = 0
    for piece, start in enumerate(starts):
        if start < done or len(parsed.broken) >= MAX_ERRORS:
            continue
        errors: list[Exception] = []
        for end in _possible_ends(lines, ends, piece, errors):
            try:
                parsed.statements.extend(_compile_repaired(path, lines[start:end], offset + start))
            except COMPILE_ERRORS as error:
                errors.append(error)
            else:
                done = end
                break
        else:
            broken = lines[start : ends[piece]]
            if not _add_class(parsed, path, errors[0], broken, offset + start):
                _add_broken(parsed, path, errors[0], broken, offset + start)
    return parsed


def _possible_ends(
    lines: list[str], ends: list[int], piece: int, errors: list[Exception]
) -> Iterator[int]:
    """A string or a bracket can run on through later pieces. The caller adds to `errors`."""
    yield ends[piece]
    for later in range(piece + 1, len(ends)):
        problem = str(errors[-1])
        if not UNFINISHED.search(problem) or len(errors) >= MAX_JOINED_PIECES:
            return
        text = "".join(lines[ends[later - 1] : ends[later]])
        if "triple" not in problem or '"""' in text or "'''" in text:
            yield ends[later]


def _add_class(parsed: Parsed, path: str, error: Exception, lines: list[str], offset: int) -> bool:
    """Adds a class with each method that does not compile made to raise that error, if it can."""
    headers = [(n, found) for n, line in enumerate(lines) if (found := METHOD.match(line))]
    headers = [(n, found) for n, found in headers if found[1] == headers[0][1][1]]
    lines, failures = lines.copy(), Parsed([], [])
    for _ in headers if any(line.startswith("class ") for line in lines) else ():
        index = (getattr(error, "lineno", None) or 1) - 1
        start, header = max(
            (each for each in headers if each[0] <= index),
            default=headers[0],
            key=lambda each: each[0],
        )
        end = next((n for n, _ in headers if n > start), len(lines))
        while lines[end - 1].lstrip().startswith("@"):
            end -= 1
        _add_broken(failures, path, error, lines, offset)
        line = offset + start + 1
        failure = failures.broken.pop().error
        failure.frames = [(*failure.frames[0][:2], header[2])]
        failures.broken.append(Broken(None, line, failure))
        raising = f"{header[1]}def {header[2]}(*given, **named): {BROKEN_METHODS}[{line}]()"
        lines[start:end] = [raising, *[""] * (end - start - 1)]
        try:
            parsed.statements.extend(_compile_repaired(path, lines, offset))
        except COMPILE_ERRORS as next_error:
            error = next_error
        else:
            parsed.broken.extend(failures.broken)
            return True
    return False


def _add_broken(parsed: Parsed, path: str, error: Exception, lines: list[str], offset: int) -> None:
    index = max(min(getattr(error, "lineno", None) or 1, len(lines)), 1) - 1
    found = DEFINED_NAME.search("\n".join(lines))
    name, first = found and (found[1] or found[2]), offset + 1
    # A line that lost its indent cuts a function short: the error after it is that function's.
    is_body = lines[index].startswith((" ", "\t", "return")) and not (found and found[1])
    before = parsed.statements[-1].node if parsed.statements else None
    if is_body and isinstance(before, ast.FunctionDef):
        name, first = before.name, before.lineno
        parsed.statements.pop()
    message = re.sub(
        r"(?<=line )\d+",
        lambda number: str(int(number[0]) + offset),
        getattr(error, "msg", None) or str(error),
    )
    place = (path, offset + index + 1, name or "")
    failure = Error(type(error).__name__, message, [place], (first, offset + len(lines)))
    parsed.broken.append(Broken(name, first, failure))
