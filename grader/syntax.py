"""Which top-level statements of a module a function depends on."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
MUTATORS = {"append", "extend", "insert", "update", "add", "sort", "reverse", "fill", "setdefault"}


def bound_names(node: ast.AST) -> set[str]:
    """The module-level names that a statement sets or changes in place."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(node, ast.Tuple):
        return _root_name(node)
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in MUTATORS:
        return _root_name(node.func)
    if isinstance(node, (ast.comprehension, ast.Lambda)):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def _root_name(node: ast.AST) -> set[str]:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred)):
        node = node.value
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def free_names(node: ast.AST) -> set[str]:
    """The names that a statement reads, less a function's own parameters and variables."""
    inside = list(ast.walk(node))
    names = [child for child in inside if isinstance(child, ast.Name)]
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    if not isinstance(node, ast.FunctionDef):
        return read
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own |= {child.arg for child in inside if isinstance(child, ast.arg)}
    shared = {name for child in inside if isinstance(child, ast.Global) for name in child.names}
    defaults = {name for default in node.args.defaults for name in free_names(default)}
    return (read - own) | shared | defaults


def unannotated(tree: Node) -> Node:
    """Strips the annotations of the functions in a tree, which may name what is not there."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree


def needed_by(names: Iterable[str], statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that it takes to define `names`, in their order."""
    binders: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        for name in bound_names(statement):
            binders.setdefault(name, []).append(statement)
    kept: set[ast.stmt] = set()
    wanted = [*names, "*"]
    while wanted:
        for statement in binders.pop(wanted.pop(), []):
            kept.add(statement)
            wanted.extend(free_names(statement))
    return [statement for statement in statements if statement in kept]
