"""What every source of edits is written with."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache, partial
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

MAX_FUNCTIONS = 20


class Topic(Enum):
    """What a student is told to look at. It must not give the edit away."""

    ARGUMENTS = "the arguments of the call"
    ASSIGNMENT = "what is stored, and where"
    AXIS = "shapes and axes"
    BOUNDS = "where the range or the slice starts and ends"
    BRACKETS = "the brackets, and what is computed first"
    CONDITION = "the condition"
    COPY = "whether a value is shared or copied"
    EMPTY_INPUT = "what happens with an empty input"
    FLOW = "what runs next, and when the loop ends"
    FORMULA = "each term and factor of the formula"
    FUNCTION = "which function is called, and how"
    INDENTATION = "the indentation: which block each statement belongs to"
    INDEX = "the indexing"
    NUMBER = "the numbers and other constants"
    OPERATOR = "the operators and signs"
    ORDER = "the order"
    RETURN = "what is returned, and when"
    START = "the value that each variable starts with"
    STATEMENT = "whether the statement does what you need"
    TYPE = "the types of the values"
    UPDATE = "what has to be updated here"
    VARIABLE = "which variables are used"


class Variant(NamedTuple):
    """Something to put in place of a node, or of a block of statements."""

    topic: Topic
    cost: int
    """From 1 for a common slip to 9 for a far-fetched one."""
    make: Callable[[], Any]
    """Most variants are never tried, so they are built on demand."""
    at: ast.stmt | None = None
    """For a block: the statement to point at."""


def template(topic: Topic, cost: int, text: str, *nodes: Any) -> Variant:
    """`text` is an expression or a statement, in which A, B and C stand for the nodes."""
    return Variant(topic, cost, partial(filled, text, *nodes))


def altered(topic: Topic, cost: int, node: ast.AST, **fields: object) -> Variant:
    return Variant(topic, cost, partial(with_fields, node, **fields))


def filled(text: str, *nodes: Any) -> Any:
    return _filled(_parsed(text), dict(zip("ABC", nodes)))


@cache
def _parsed(text: str) -> ast.AST:
    (statement,) = ast.parse(text).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def _filled(pattern: Any, nodes: dict[str, Any]) -> Any:
    if isinstance(pattern, list):
        return [_filled(each, nodes) for each in pattern]
    if isinstance(pattern, ast.Name) and pattern.id in nodes:
        node = nodes[pattern.id]
        node = ast.Name(node, ast.Load()) if isinstance(node, str) else node
        return with_fields(node, ctx=pattern.ctx) if hasattr(node, "ctx") else node
    if isinstance(pattern, ast.AST):
        return type(pattern)(**{n: _filled(each, nodes) for n, each in ast.iter_fields(pattern)})
    return pattern


def with_fields(node: ast.AST, **fields: object) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def renamed(function: ast.expr, name: str) -> ast.expr:
    field = "attr" if isinstance(function, ast.Attribute) else "id"
    changed: ast.expr = with_fields(function, **{field: name})
    return changed


def swapped(items: list[Any]) -> list[list[Any]]:
    """The list with each pair of neighbours exchanged."""
    return [
        [*items[:index], items[index + 1], items[index], *items[index + 2 :]]
        for index in range(len(items) - 1)
    ]


def stored_names(nodes: Iterable[ast.AST]) -> list[str]:
    """In the order in which they are first met."""
    names = (
        each.arg if isinstance(each, ast.arg) else each.id
        for node in nodes
        for each in ast.walk(node)
        if isinstance(each, ast.arg) or (isinstance(each, ast.Name) and _is_stored(each))
    )
    return [name for name in dict.fromkeys(names) if name != "_"]


def _is_stored(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


class Scope:
    """The names that an edit to one top-level statement can use."""

    def __init__(self, statement: ast.stmt, outside: Mapping[str, object] = {}) -> None:
        """`outside` has the globals of a loaded function."""
        self.variables = stored_names([statement])
        self.outside = {name for name in outside if not name.startswith("__")}
        self.numpy = next((n for n, each in outside.items() if each is np), "")
        """The name under which the code has imported it, if it has."""
        self.functions = [
            name
            for name, each in outside.items()
            if isinstance(each, FunctionType)
            and not str(each.__module__).startswith(("numpy", "scipy"))
            and name != getattr(statement, "name", "")
        ][:MAX_FUNCTIONS]
        self.function = statement
        signature = getattr(statement, "args", None)
        self.parameters = [each.arg for each in signature.args] if signature else []
        used = {
            node.id
            for node in ast.walk(statement)
            if isinstance(node, ast.Name) and not _is_stored(node)
        }
        self.unused = [name for name in self.variables if name not in used]

    def cost_of(self, variable: str, cost: int) -> int:
        """A variable that nothing reads is likely to be the one that was meant."""
        return 1 if variable in self.unused else cost
