"""Edits that change or remove one thing. They make a slip as readily as they undo one."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterator
from typing import Any

from grader.edits.variants import (
    Scope,
    Topic,
    Variant,
    altered,
    called_name,
    filled,
    renamed,
    swapped,
    template,
)

OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
ORDER_MATTERS = (ast.Sub, ast.Div, ast.Pow, ast.MatMult)
PAIRS = "min max, minimum maximum, argmin argmax, sum mean, zeros ones, sin cos, any all"
TWINS = {a: b for pair in map(str.split, PAIRS.split(",")) for a, b in (pair, pair[::-1])}
RANGES = ("range", "arange")


def changes(node: Any, scope: Scope) -> Iterator[Variant]:
    if isinstance(node, (ast.BinOp, ast.AugAssign, ast.BoolOp)):
        for other in OPERATORS.get(type(node.op), ()):
            yield altered(Topic.OPERATOR, 1, node, op=other())
        if isinstance(node, ast.BinOp) and isinstance(node.op, ORDER_MATTERS):
            yield altered(Topic.ORDER, 2, node, left=node.right, right=node.left)
    elif isinstance(node, ast.Compare):
        for index, op in enumerate(node.ops):
            for other in OPERATORS[type(op)]:
                ops = [*node.ops[:index], other(), *node.ops[index + 1 :]]
                yield altered(Topic.CONDITION, 1, node, ops=ops)
    elif isinstance(node, ast.UnaryOp):
        yield template(Topic.OPERATOR, 1, "A", node.operand)
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield template(Topic.AXIS, 1, "A", node.value)
    elif isinstance(node, ast.Constant):
        yield from (altered(Topic.NUMBER, 1, node, value=each) for each in _near(node.value))
    elif isinstance(node, ast.Slice):
        for side in ("lower", "upper"):
            if bound := getattr(node, side):
                for each in (None, *_shifted(bound)):
                    yield altered(Topic.BOUNDS, 1, node, **{side: each})
    elif isinstance(node, ast.Call):
        yield from _call_changes(node)
    elif isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
        for order in swapped(node.value.elts):
            yield altered(Topic.ORDER, 1, node, value=ast.Tuple(order, ast.Load()))
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        for name in alike(node.id, scope) if node.id in scope.variables else ():
            yield altered(Topic.VARIABLE, scope.cost_of(name, 2), node, id=name)


def alike(name: str, scope: Scope) -> list[str]:
    """People confuse names that look alike, such as x_train with y_train and x_val."""
    others = sorted({*scope.variables} - {name})
    close = difflib.get_close_matches(name, others, 3, 0.45)
    return close or difflib.get_close_matches(name, others, 1, 0)


def _near(value: object) -> list[object]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value - 1]
    if isinstance(value, float):
        return [2 * value, value / 2] if value else [1.0]
    return []


def _call_changes(call: ast.Call) -> Iterator[Variant]:
    arguments, keywords, name = call.args, call.keywords, called_name(call)
    if name in TWINS:
        yield altered(Topic.FUNCTION, 1, call, func=renamed(call.func, TWINS[name]))
    yield from (altered(Topic.ARGUMENTS, 2, call, args=order) for order in swapped(arguments))
    for each in keywords:
        yield altered(Topic.ARGUMENTS, 2, call, keywords=[k for k in keywords if k is not each])
    if len(arguments) > 1:
        yield altered(Topic.ARGUMENTS, 2, call, args=arguments[:-1])
    if name in RANGES:
        for index, bound in enumerate(arguments):
            for other in _shifted(bound):
                bounds = [*arguments[:index], other, *arguments[index + 1 :]]
                yield altered(Topic.BOUNDS, 1, call, args=bounds)
    elif len(arguments) == 1:
        yield template(Topic.FUNCTION, 2, "A", arguments[0])


def _shifted(bound: ast.expr) -> list[ast.expr]:
    """A bound that is or ends in a number is shifted when that number is changed."""
    if isinstance(bound, ast.Constant) or isinstance(getattr(bound, "right", None), ast.Constant):
        return []
    return [filled("A + 1", bound), filled("A - 1", bound)]
