"""Every small change to a Python file: one operator, constant, bound, argument or variable.

mutmut and cosmic-ray are built around running a test suite, and each would add a tree of
dependencies to every install. Here a mutant only has to be the text of a submission.
"""

import ast
import copy
import difflib
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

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
# Nothing in these decides a result.
IDLE_NODES = (ast.Raise, ast.Assert, ast.JoinedStr, ast.arg)
IDLE_FIELDS = ("annotation", "returns", "decorator_list")


class Change(NamedTuple):
    line: int
    before: str
    after: str
    source: str
    """The whole file, changed."""


def changes(source: str) -> Iterator[Change]:
    tree, data = ast.parse(source), source.encode()
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    seen = {ast.dump(tree)}
    for statement in tree.body:
        variables = _variables(statement)
        for node in _walk(statement):
            start = starts[node.lineno - 1] + node.col_offset
            end = starts[node.end_lineno - 1] + node.end_col_offset
            for variant in _variants(node, variables):
                after = ast.unparse(variant)
                # Later lines keep their places, and so do a notebook's cells.
                padded = after + "\n" * (node.end_lineno - node.lineno)
                text = padded if isinstance(node, ast.stmt | ast.Slice) else f"({padded})"
                changed = (data[:start] + text.encode() + data[end:]).decode()
                try:
                    shape = ast.dump(ast.parse(changed))
                except SyntaxError:
                    continue
                if shape not in seen:
                    seen.add(shape)
                    yield Change(node.lineno, ast.unparse(node), after, changed)


def _walk(node: ast.AST) -> Iterator[Any]:
    if isinstance(node, IDLE_NODES):
        return
    if isinstance(node, ast.expr | ast.stmt):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in IDLE_FIELDS:
                yield from _walk(child)


def _variables(statement: ast.stmt) -> list[str]:
    nodes = list(ast.walk(statement))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return sorted({*stored, *(node.arg for node in nodes if isinstance(node, ast.arg))} - {"_"})


def _variants(node: Any, variables: list[str]) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(node.op), ()))
            if isinstance(node, ast.BinOp) and isinstance(node.op, ORDER_MATTERS):
                yield _with(node, left=node.right, right=node.left)
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                for other in OPERATORS[type(op)]:
                    yield _with(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
        case ast.UnaryOp(operand=inner) | ast.Attribute(value=inner, attr="T"):
            yield inner
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (ast.Constant(value + step) for step in (1, -1))
        case ast.Constant(value=float(value)):
            yield from map(ast.Constant, (2 * value, value / 2) if value else (1.0,))
        case ast.Slice():
            for side in ("lower", "upper"):
                if bound := getattr(node, side):
                    yield from (_with(node, **{side: each}) for each in (None, *_shifted(bound)))
        case ast.Call():
            yield from _call_variants(node)
        case ast.Return(value=ast.Tuple(elts=members)):
            yield from (ast.Return(ast.Tuple(order)) for order in _swapped(members))
        case ast.Name(id=name, ctx=ast.Load()) if name in variables:
            # People confuse names that look alike, such as x_train with y_train and x_val.
            others = [other for other in variables if other != name]
            alike = difflib.get_close_matches(name, others, 3, 0.45)
            yield from map(ast.Name, alike or difflib.get_close_matches(name, others, 1, 0))


def _call_variants(call: ast.Call) -> Iterator[ast.AST]:
    arguments, keywords = call.args, call.keywords
    field = "attr" if isinstance(call.func, ast.Attribute) else "id"
    name = getattr(call.func, field, "")
    if name in TWINS:
        yield _with(call, func=_with(call.func, **{field: TWINS[name]}))
    yield from (_with(call, args=order) for order in _swapped(arguments))
    yield from (_with(call, keywords=[k for k in keywords if k is not each]) for each in keywords)
    if len(arguments) > 1:
        yield _with(call, args=arguments[:-1])
    if name in ("range", "arange"):
        for index, bound in enumerate(arguments):
            for each in _shifted(bound):
                yield _with(call, args=[*arguments[:index], each, *arguments[index + 1 :]])
    elif len(arguments) == 1:
        yield arguments[0]


def _shifted(bound: ast.expr) -> list[ast.expr]:
    """A bound that holds a number is shifted when that number is changed."""
    if any(isinstance(node, ast.Constant) for node in ast.walk(bound)):
        return []
    return [ast.BinOp(bound, op, ast.Constant(1)) for op in (ast.Add(), ast.Sub())]


def _swapped(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for index in range(len(items) - 1):
        yield [*items[:index], items[index + 1], items[index], *items[index + 2 :]]


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
