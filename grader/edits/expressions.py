"""Edits to an expression that undo a slip: they add what was forgotten, or regroup its parts."""

from __future__ import annotations

import ast
import builtins
import difflib
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from grader.edits.changes import OPERATORS, RANGES
from grader.edits.variants import (
    Scope,
    Topic,
    Variant,
    altered,
    called_name,
    filled,
    swapped,
    template,
    with_fields,
)

ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.MatMult, ast.FloorDiv)
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
WRITTEN_OPERATOR = re.compile(r" (?:[-+*/@]|\*\*) ")
VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.ListComp)
# What may have been left off around a value. Those with `np` need numpy.
AROUND_A_VALUE = [
    (Topic.OPERATOR, 3, ["-A"]),
    (Topic.FORMULA, 3, ["A + 1", "A - 1", "A / 2", "2 * A", "A ** 2", "abs(A)"]),
    (Topic.FORMULA, 4, ["np.sqrt(A)", "np.sum(A)", "np.mean(A)"]),
    (Topic.FORMULA, 6, ["A ** 0.5", "1 / A", "1 - A", "np.sign(A)", "np.exp(A)", "np.log(A)"]),
    (Topic.FORMULA, 6, ["np.maximum(A, 0)", "np.max(A)", "sum(A)", "max(A)"]),
    (Topic.AXIS, 3, ["np.transpose(A)", "np.ravel(A)", "np.reshape(A, (-1, 1))"]),
    (Topic.INDEX, 4, ["A[0]", "A[1]"]),
    (Topic.INDEX, 6, ["A[-1]", "A[1:]", "A[:-1]"]),
    (Topic.ORDER, 4, ["A[::-1]"]),
    (Topic.COPY, 3, ["A.copy()"]),
    (Topic.TYPE, 4, ["np.array(A, float)", "list(A)", "len(A)"]),
    (Topic.TYPE, 6, ["int(A)", "tuple(A)", "[A]", "(A,)"]),
]
WITH_A_VARIABLE = [(6, "A * B"), (6, "A / B"), (6, "A / len(B)"), (7, "A + B"), (7, "A - B")]
WITH_A_VARIABLE += [(8, "A * len(B)"), (8, "A[B]"), (8, "A[:B]")]
CONSTANTS = ["0", "1", "-1", "2", "True", "False", "float('inf')", "-float('inf')"]


def expression_repairs(node: Any, parent: ast.AST, scope: Scope) -> Iterator[Variant]:
    if not isinstance(node, ast.expr) or isinstance(node, (ast.Starred, ast.Slice)):
        return
    if isinstance(node, ast.Name):
        yield from _other_names(node, parent, scope)
    elif isinstance(node, ast.Subscript):
        yield from _other_indexing(node)
    elif isinstance(node, ast.Tuple):
        yield from (altered(Topic.ORDER, 2, node, elts=order) for order in swapped(node.elts))
    if isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
        return
    if isinstance(node, ast.BinOp):
        yield from _regrouped(node, scope)
        yield from () if isinstance(parent, ast.BinOp) else _retyped(node)
    elif isinstance(node, (ast.Compare, ast.BoolOp)):
        yield from _other_conditions(node)
    elif isinstance(node, (ast.Constant, ast.List, ast.Tuple)):
        yield from _other_literals(node, scope)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.BinOp):
        inner = node.operand
        yield altered(Topic.BRACKETS, 2, inner, left=with_fields(node, operand=inner.left))
    elif isinstance(node, ast.Attribute) and node is not getattr(parent, "func", None):
        yield template(Topic.FUNCTION, 2, "A()", node)
    if node is getattr(parent, "test", None):
        yield template(Topic.CONDITION, 3, "not A", node)
    if node is getattr(parent, "iter", None):
        for text in ("range(A)", "range(len(A))", "enumerate(A)", "reversed(A)"):
            yield template(Topic.BOUNDS, 2, text, node)
    if _is_value(node, parent, scope):
        yield from _additions(node, parent, scope)


def _is_value(node: ast.expr, parent: ast.AST, scope: Scope) -> bool:
    """Not a module or a function, and not a call whose result is dropped."""
    if node is getattr(parent, "func", None) or isinstance(parent, ast.Expr):
        return False
    if isinstance(node, ast.Name):
        return node.id in scope.variables
    if isinstance(node, ast.Attribute):
        return getattr(node.value, "id", None) not in scope.outside
    return isinstance(node, VALUES) and not (
        isinstance(node, ast.Call) and called_name(node) in RANGES[:1]
    )


def _additions(node: ast.expr, parent: ast.AST, scope: Scope) -> Iterator[Variant]:
    # What is left off is more often around a whole term than around one name.
    extra = int(isinstance(node, ast.Name) and not isinstance(parent, ast.stmt))
    for topic, cost, texts in AROUND_A_VALUE:
        for text in texts:
            if scope.numpy or "np." not in text:
                yield template(
                    topic,
                    cost + extra * (topic is not Topic.OPERATOR),
                    text.replace("np.", f"{scope.numpy}."),
                    node,
                )
    for name in scope.variables:
        for cost, text in WITH_A_VARIABLE:
            cost = cost - 3 * (name in scope.unused) - (name in scope.parameters) + 2 * extra
            yield template(Topic.FORMULA, cost, text, node, name)
        if not isinstance(node, ast.Name):
            yield template(Topic.VARIABLE, 7, "A", name)
    for name in scope.parameters if isinstance(node, ast.Name) else ():
        yield template(Topic.INDEX, 4, "B[A]", node, name)
    for name in scope.functions:
        yield template(Topic.FUNCTION, 5 + extra, "B(A)", node, name)
    if isinstance(node, ast.Attribute):
        yield template(Topic.FORMULA, 3, "A", node.value)


def _other_names(name: ast.Name, parent: ast.AST, scope: Scope) -> Iterator[Variant]:
    known = {*scope.variables, *scope.outside, *vars(builtins)}
    if name.id not in known:
        for other in difflib.get_close_matches(name.id, sorted(known), 3):
            yield altered(Topic.VARIABLE, 1, name, id=other)
        if scope.numpy:
            yield template(Topic.FUNCTION, 1, f"{scope.numpy}.{name.id}")
    if name.id not in scope.outside or name.id in scope.variables:
        is_function = name is getattr(parent, "func", None) and name.id not in scope.variables
        for other in () if is_function else scope.variables:
            if other != name.id:
                yield altered(Topic.VARIABLE, scope.cost_of(other, 3) + 1, name, id=other)
    if name.id in scope.variables and isinstance(name.ctx, ast.Load):
        yield from (template(Topic.NUMBER, 7, text) for text in CONSTANTS[:2])


def _other_indexing(node: ast.Subscript) -> Iterator[Variant]:
    whole, index, everything = node.value, node.slice, ast.Slice(None, None, None)
    if isinstance(index, ast.Tuple):
        yield from (altered(Topic.INDEX, 3, node, slice=each) for each in index.elts)
    else:
        yield altered(Topic.INDEX, 3, node, slice=ast.Tuple([everything, index], ast.Load()))
    if isinstance(index, ast.Slice):
        lower, upper, step = index.lower, index.upper, index.step
        one, last = ast.Constant(1), ast.Constant(-1)
        for bounds in [(upper, lower), (lower or one, upper), (lower, upper or last)]:
            yield altered(Topic.BOUNDS, 3, node, slice=ast.Slice(*bounds, step))
        for each in filter(None, (lower, upper)):
            yield altered(Topic.INDEX, 4, node, slice=each)
    elif not isinstance(index, ast.Tuple):
        for bounds in [(None, index), (index, None)]:
            yield altered(Topic.INDEX, 4, node, slice=ast.Slice(*bounds, None))
    if isinstance(node.ctx, ast.Load):
        yield template(Topic.INDEX, 3, "A", whole)
        if not isinstance(index, (ast.Slice, ast.Tuple)):
            yield template(Topic.INDEX, 3, "A", index)
            yield template(Topic.BRACKETS, 3, "A(B)", whole, index)


def _regrouped(node: ast.BinOp, scope: Scope) -> Iterator[Variant]:
    left, op, right = node.left, node.op, node.right
    for other in ARITHMETIC:
        if not isinstance(op, other) and other not in OPERATORS.get(type(op), ()):
            is_common = isinstance(op, ast.Mult) and other in (ast.MatMult, ast.Pow)
            yield altered(Topic.OPERATOR, 1 if is_common else 4, node, op=other())
    if isinstance(op, ast.Pow) and scope.numpy and isinstance(right, ast.UnaryOp):
        yield template(Topic.OPERATOR, 2, f"{scope.numpy}.linalg.inv(A)", left)
    if isinstance(op, ast.Add):  # lists and texts are joined in order
        yield altered(Topic.ORDER, 5, node, left=right, right=left)
    yield from (template(Topic.FORMULA, 2, "A", kept) for kept in (left, right))
    if isinstance(left, ast.BinOp):
        yield altered(Topic.BRACKETS, 2, left, right=ast.BinOp(left.right, op, right))
    if isinstance(right, ast.BinOp):
        yield altered(Topic.BRACKETS, 2, right, left=ast.BinOp(left, op, right.left))
    for side, inner in (("left", left), ("right", right)):
        if isinstance(inner, ast.Call) and inner.args:
            widened = with_fields(node, **{side: inner.args[0]})
            yield altered(Topic.BRACKETS, 2, inner, args=[widened, *inner.args[1:]])
        elif isinstance(inner, (ast.UnaryOp, ast.Attribute)):
            field = "operand" if isinstance(inner, ast.UnaryOp) else "value"
            widened = with_fields(node, **{side: getattr(inner, field)})
            yield altered(Topic.BRACKETS, 3, inner, **{field: widened})


def _retyped(formula: ast.BinOp) -> Iterator[Variant]:
    """With one operator typed differently, which also changes what is computed first."""
    text = ast.unparse(formula)
    if "^" in text:
        yield Variant(Topic.OPERATOR, 1, partial(filled, text.replace("^", "**")))
    operators = list(WRITTEN_OPERATOR.finditer(text))
    for found in operators if len(operators) > 1 else ():
        for other in "+-*/":
            if (found[0].strip() in "+-") != (other in "+-") or found[0] == " ** ":
                retyped = f"{text[: found.start()]} {other} {text[found.end() :]}"
                yield Variant(Topic.OPERATOR, 4, partial(filled, retyped))


def _other_conditions(node: ast.Compare | ast.BoolOp) -> Iterator[Variant]:
    if isinstance(node, ast.BoolOp):
        yield from (template(Topic.CONDITION, 3, "A", kept) for kept in node.values)
        if len(node.values) == 2:
            yield from (template(Topic.OPERATOR, 4, t, *node.values) for t in ("A & B", "A | B"))
    elif len(node.ops) == 1:
        tried = (type(node.ops[0]), *OPERATORS[type(node.ops[0])])
        for other in (each for each in COMPARISONS if each not in tried):
            yield altered(Topic.CONDITION, 2, node, ops=[other()])
        sides = (node.left, node.comparators[0])
        for text in ("A[0] op B[0]", "A[1] op B[1]", "len(A) op len(B)"):
            left, right = (filled(side, *sides) for side in text.split(" op "))
            yield altered(Topic.CONDITION, 4, node, left=left, comparators=[right])


def _other_literals(node: ast.Constant | ast.List | ast.Tuple, scope: Scope) -> Iterator[Variant]:
    if isinstance(node, (ast.List, ast.Tuple)):
        other = ast.Tuple if isinstance(node, ast.List) else ast.List
        yield template(Topic.TYPE, 3, "A", other(node.elts, ast.Load()))
        yield from (template(Topic.BRACKETS, 4, "A", each) for each in node.elts)
        return
    value = node.value
    if isinstance(value, (str, bytes)):
        return
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        # Step sizes, tolerances and numbers of steps are wrong by orders of magnitude.
        others = [-value, float(value), value * 10, value * 100]
        others += [value / 10, value * 1e-3, value * 1e-6] if isinstance(value, float) else []
        yield from (altered(Topic.NUMBER, 3, node, value=each) for each in others if value)
        yield altered(Topic.TYPE, 3, node, value=float(value))
    yield from (template(Topic.NUMBER, 4, text) for text in CONSTANTS)
    for name in scope.variables:
        yield template(Topic.NUMBER, scope.cost_of(name, 4), "A", name)
        yield template(Topic.NUMBER, 5, "len(A)", name)
        yield template(Topic.NUMBER, 7, "A[0]", name)
