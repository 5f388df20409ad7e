"""Edits that undo a slip in a statement, or in how the statements of a block are arranged."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any

from grader.edits.changes import alike
from grader.edits.variants import (
    Scope,
    Topic,
    Variant,
    altered,
    called_name,
    filled,
    stored_names,
    template,
    with_fields,
)

LOOPS = (ast.For, ast.While)
NESTING = (*LOOPS, ast.If, ast.With)
JUMPS = (ast.Return, ast.Break, ast.Continue)
NEUTRAL_VALUES = ["0", "[]", "False", "True"]


def statement_repairs(node: Any, parent: ast.AST, scope: Scope) -> Iterator[Variant]:
    if isinstance(node, ast.Assign) and not isinstance(node.targets[0], (ast.Tuple, ast.List)):
        for text in ("A += B", "A -= B", "A *= B"):
            yield template(Topic.ASSIGNMENT, 2, text, node.targets[0], node.value)
        yield Variant(Topic.ASSIGNMENT, 2, partial(ast.Expr, node.value))
    elif isinstance(node, ast.AugAssign):
        target, value = node.target, node.value
        yield template(Topic.ASSIGNMENT, 2, "A = B", target, value)
        result = ast.BinOp(filled("A", target), node.op, value)
        yield template(Topic.COPY, 1, "A = B", target, result)
        yield template(Topic.TYPE, 3, "A += [B]", target, value)
        yield from (altered(Topic.OPERATOR, 3, node, op=op()) for op in (ast.Add, ast.Mult))
    elif isinstance(node, ast.Expr):
        yield from _results_kept(node.value)
    elif isinstance(node, ast.Break):
        yield Variant(Topic.FLOW, 2, ast.Continue)
    elif isinstance(node, ast.Continue):
        yield Variant(Topic.FLOW, 2, ast.Break)
    elif isinstance(node, ast.Return):
        yield from (Variant(Topic.FLOW, 3, jump) for jump in (ast.Continue, ast.Break))
        for value in _results(scope):
            yield altered(Topic.RETURN, 5 if node.value else 2, node, value=value)
    elif isinstance(node, (ast.If, ast.While)) and not node.orelse:
        other = ast.While if isinstance(node, ast.If) else ast.If
        yield Variant(Topic.FLOW, 4, partial(other, node.test, node.body, []))


def _results_kept(value: ast.expr) -> Iterator[Variant]:
    """For an expression whose result is dropped."""
    if isinstance(value, ast.Constant):
        return
    if isinstance(value, ast.Call) and called_name(value) == "print" and value.args:
        yield template(Topic.RETURN, 1, "return A", value.args[-1])
        return
    if isinstance(value, ast.Compare):
        yield template(Topic.ASSIGNMENT, 1, "A = B", value.left, value.comparators[0])
    yield template(Topic.RETURN, 2, "return A", value)
    for name in dict.fromkeys(each.id for each in ast.walk(value) if isinstance(each, ast.Name)):
        yield template(Topic.ASSIGNMENT, 2, "A = B", name, value)


def _results(scope: Scope) -> list[ast.expr]:
    """What a function may have meant to return."""
    names = scope.variables[::-1]
    lengths = [filled("len(A)", name) for name in scope.parameters]
    return [*(filled("A", name) for name in names), *lengths, *map(filled, NEUTRAL_VALUES)]


def block_repairs(block: list[Any], parent: ast.AST, scope: Scope) -> Iterator[Variant]:
    def replacing(start: int, end: int, topic: Topic, cost: int, new: Any, at: Any) -> Variant:
        return Variant(topic, cost, lambda: [*block[:start], *new, *block[end:]], at)

    for index, statement in enumerate(block):
        for topic, cost, new, at in _in_place_of(statement):
            yield replacing(index, index + 1, topic, cost, new, at)
        if index:
            for topic, cost, new, at in _in_place_of_both(block[index - 1], statement):
                yield replacing(index - 1, index + 1, topic, cost, new, at)
        if len(block) > index + 2 and isinstance(statement, NESTING):
            rest = block[index + 1 :]
            rest = rest[:-1] if isinstance(rest[-1], ast.Return) else rest
            nested = with_fields(statement, body=[*statement.body, *rest])
            yield replacing(index, index + 1 + len(rest), Topic.INDENTATION, 4, [nested], rest[0])
    if not isinstance(block[-1], JUMPS):
        for topic, cost, added in _forgotten_at_end(block, parent, scope):
            at = parent if isinstance(parent, ast.While) else _last_in(block)
            yield replacing(len(block), len(block), topic, cost, [added], at)
    start = int(_is_text(block[0]))
    for name in _never_initialised(block, scope) if parent is scope.function else ():
        for value in NEUTRAL_VALUES[:2]:
            yield replacing(start, start, Topic.START, 3, [filled(f"A = {value}", name)], parent)
    for name in scope.parameters if parent is scope.function else ():
        for value in NEUTRAL_VALUES[:3]:
            guard = filled(f"if len(A) == 0: return {value}", name)
            yield replacing(start, start, Topic.EMPTY_INPUT, 5, [guard], parent)


def _never_initialised(body: list[Any], scope: Scope) -> list[str]:
    """The variables that only branches and loops set."""
    is_set = stored_names(each for each in body if isinstance(each, ast.Assign))
    return [name for name in scope.variables if name not in (*is_set, *scope.parameters)]


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _last_in(block: list[Any]) -> Any:
    inner = getattr(block[-1], "orelse", None) or getattr(block[-1], "body", None)
    return _last_in(inner) if inner else block[-1]


Replacement = tuple[Topic, int, list[Any], ast.stmt]
"""The topic, the cost, the new statements and the one to point at."""


def _in_place_of(statement: Any) -> Iterator[Replacement]:
    if not _is_text(statement):
        yield Topic.STATEMENT, 3, [ast.Pass()], statement
    call: Any = getattr(statement, "value", None)
    if isinstance(statement, ast.Return) and isinstance(getattr(call, "func", None), ast.Attribute):
        # Methods such as `sort` work in place, and return None.
        yield Topic.RETURN, 2, [ast.Expr(call), ast.Return(call.func.value)], statement
    if not isinstance(statement, NESTING):
        return
    body, otherwise = statement.body, getattr(statement, "orelse", [])
    for count in range(1, min(len(body), 4)):
        shorter = with_fields(statement, body=body[:-count])
        yield Topic.INDENTATION, 1 + count, [shorter, *body[-count:]], body[-count]
    if len(body) > 1:
        yield Topic.INDENTATION, 3, [body[0], with_fields(statement, body=body[1:])], body[0]
    if otherwise:
        yield Topic.FLOW, 3, [with_fields(statement, orelse=[]), *otherwise], otherwise[0]
        yield Topic.FLOW, 4, [with_fields(statement, orelse=[])], otherwise[0]
    if isinstance(statement, ast.If):
        yield Topic.CONDITION, 4, body, statement
    elif isinstance(body[-1], ast.If) and (late := body[-1].orelse):
        # An `else` that gives up on the first round belongs after the loop.
        rounds = with_fields(statement, body=[*body[:-1], with_fields(body[-1], orelse=[])])
        yield Topic.INDENTATION, 2, [rounds, *late], late[0]


def _in_place_of_both(first: Any, second: Any) -> Iterator[Replacement]:
    yield Topic.ORDER, 3, [second, first], second
    if isinstance(first, ast.Assign) and isinstance(second, ast.Assign):
        targets = ast.Tuple([first.targets[0], second.targets[0]], ast.Store())
        values = ast.Tuple([first.value, second.value], ast.Load())
        yield Topic.UPDATE, 3, [with_fields(second, targets=[targets], value=values)], second
    if isinstance(first, NESTING):
        yield Topic.INDENTATION, 2, [with_fields(first, body=[*first.body, second])], second
    if isinstance(first, ast.If) and not first.orelse:
        yield Topic.FLOW, 3, [with_fields(first, orelse=[second])], second
    if isinstance(second, LOOPS) and isinstance(first, ast.Assign):
        yield Topic.INDENTATION, 3, [with_fields(second, body=[first, *second.body])], first


def _forgotten_at_end(
    block: list[Any], parent: ast.AST, scope: Scope
) -> Iterator[tuple[Topic, int, ast.stmt]]:
    if parent is scope.function:
        yield from ((Topic.RETURN, 2, ast.Return(value)) for value in _results(scope))
        return
    yield Topic.FLOW, 4, ast.Break()
    tested = getattr(parent, "test", None)
    # What a condition tests, or a `for` loop reads and never sets, may be meant to change.
    read = [tested] if tested else block
    names = {each.id for node in read for each in ast.walk(node) if isinstance(each, ast.Name)}
    names -= set() if tested else {*scope.parameters}
    stored = stored_names(block)
    for name in (each for each in scope.variables if each not in stored):
        is_likely = name in names
        yield Topic.UPDATE, 3 if is_likely else 7, filled("A += 1", name)
        for other in scope.variables if is_likely else alike(name, scope):
            yield Topic.UPDATE, 4 if is_likely else 6, filled("A = B", name, other)
