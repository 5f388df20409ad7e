"""Edits to a call that undo a slip: a look-alike function, a forgotten option, a wrong bracket."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from grader.edits.changes import RANGES, TWINS
from grader.edits.variants import (
    Scope,
    Topic,
    Variant,
    altered,
    called_name,
    filled,
    renamed,
    template,
    with_fields,
)

LOOK_ALIKES = [
    line.split()
    for line in """
        min max argmin argmax minimum maximum
        sum mean prod cumsum norm max
        mean median std var
        zeros ones eye empty identity
        zeros_like ones_like
        dot matmul multiply outer inner kron
        log log2 log10 log1p exp
        sqrt square abs sign
        floor ceil round int float
        hstack vstack column_stack concatenate stack
        sort argsort sorted reversed
        append extend insert remove pop index count
        inv pinv transpose
        arange linspace range
        tile repeat
        diff gradient cumsum
        tril triu diag trace
        len size
        list tuple set sorted
        flip fliplr flipud
    """.strip().splitlines()
]
AXES = ["axis=0", "axis=1", "axis=-1", "keepdims=True"]
OPTIONS = {
    name: options
    for names, options in [
        ("sum mean max min argmax argmin norm prod", AXES),
        ("diff cumsum concatenate stack argsort append", AXES[:3]),
        ("std var", [*AXES, "ddof=1"]),
        ("array asarray arange full zeros_like ones_like full_like empty_like", ["dtype=float"]),
        ("reshape ravel flatten", ["order='F'"]),
        ("sort sorted", ["reverse=True"]),
        ("convolve correlate", ["mode='valid'", "mode='same'"]),
        ("solve_triangular cho_factor solveh_banded", ["lower=True"]),
        ("vander", ["increasing=True"]),
        ("linspace", ["endpoint=False"]),
    ]
    for name in names.split()
}
"""What each function is often called without."""


def call_repairs(node: Any, parent: ast.AST, scope: Scope) -> Iterator[Variant]:
    if isinstance(node, ast.Attribute) and node.attr in ("size", "ndim"):
        yield from (template(Topic.AXIS, 2, f"A.shape[{axis}]", node.value) for axis in (0, 1))
    if not isinstance(node, ast.Call):
        return
    name, arguments = called_name(node), node.args
    others = [each for group in LOOK_ALIKES if name in group for each in group]
    for other in dict.fromkeys(others):
        if other not in (name, TWINS.get(name)):
            yield altered(Topic.FUNCTION, 3, node, func=renamed(node.func, other))
    if isinstance(node.func, ast.Name) and name in scope.functions:
        for other in (each for each in scope.functions if each != name):
            yield altered(Topic.FUNCTION, 3, node, func=renamed(node.func, other))
    if scope.numpy and name and getattr(getattr(node.func, "value", None), "id", "") != scope.numpy:
        yield altered(Topic.FUNCTION, 3, node, func=filled(f"{scope.numpy}.{name}"))
        for other in others if isinstance(node.func, ast.Name) else ():
            yield altered(Topic.FUNCTION, 4, node, func=filled(f"{scope.numpy}.{other}"))
    for option in OPTIONS.get(name, ()):
        keywords = [*node.keywords, *filled(f"f({option})").keywords]
        topic = Topic.AXIS if option in AXES else Topic.ARGUMENTS
        yield altered(topic, 2, node, keywords=keywords)
    yield from _other_arguments(node, scope)
    if isinstance(node.func, ast.Attribute):
        yield template(Topic.FUNCTION, 3, "A", node.func.value)
        if name == "reshape":
            yield template(Topic.AXIS, 2, "A.T", node.func.value)
    if not arguments:
        yield template(Topic.FUNCTION, 3, "A", node.func)
        return
    first = arguments[0]
    yield template(Topic.BRACKETS, 4, "A[B]", node.func, first)
    if len(arguments) > 1:
        yield template(Topic.FUNCTION, 4, "A", first)
    if name == "set":
        yield template(Topic.ORDER, 3, "dict.fromkeys(A)", first)
    if name == "len":
        yield from (template(Topic.AXIS, 2, text, first) for text in ("A.size", "A.shape[1]"))
    if isinstance(first, ast.BinOp):
        for side in ("left", "right"):
            narrowed = with_fields(node, args=[getattr(first, side), *arguments[1:]])
            yield altered(Topic.BRACKETS, 2, first, **{side: narrowed})
    if isinstance(first, ast.Call) and first.args:
        inner = with_fields(node, args=[first.args[0], *arguments[1:]])
        yield altered(Topic.ORDER, 3, first, args=[inner, *first.args[1:]])


def _other_arguments(call: ast.Call, scope: Scope) -> Iterator[Variant]:
    arguments = call.args
    if len(arguments) > 1:
        yield altered(Topic.ARGUMENTS, 2, call, args=arguments[1:])
        yield altered(Topic.BRACKETS, 3, call, args=[ast.Tuple(arguments, ast.Load())])
    yield from (altered(Topic.ARGUMENTS, 2, call, args=each) for each in _other_data(call, scope))
    if called_name(call) == "norm":
        yield altered(Topic.ARGUMENTS, 2, call, args=[*arguments[:1], ast.Constant(1)])
    if len(arguments) > 2:
        yield altered(Topic.ARGUMENTS, 4, call, args=arguments[::-1])
    if called_name(call) in RANGES:
        if len(arguments) == 1:
            yield altered(Topic.BOUNDS, 2, call, args=[ast.Constant(1), *arguments])
    elif called_name(call) not in ("len", "print"):
        for name in scope.variables:
            added = [*arguments, filled("A", name)]
            yield altered(Topic.ARGUMENTS, scope.cost_of(name, 7) + 1, call, args=added)


def _other_data(call: ast.Call, scope: Scope) -> Iterator[list[ast.expr]]:
    """The arguments with another ending throughout, as x_train, y_train for x_val, y_val."""
    endings = sorted({name.rpartition("_")[2] for name in scope.variables if "_" in name})
    for old, new in permutations(endings, 2):
        names = [getattr(each, "id", "").removesuffix(f"_{old}") + f"_{new}" for each in call.args]
        if sum(name in scope.variables for name in names) > 1:
            pairs = zip(names, call.args)
            yield [filled("A", name) if name in scope.variables else kept for name, kept in pairs]
