"""Python's syntax trees: what a statement sets and reads, and what a function depends on."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
BLOCKS = {"body", "handlers", "cases", "orelse", "finalbody"}
ANY_NAME = "*"
"""Set by a statement that every function may depend on, such as `from numpy import *`."""

CHANGE_THEIR_OBJECT = {
    *("append", "extend", "insert", "update", "add", "sort", "reverse", "fill", "setdefault"),
    *("pop", "remove", "setdiag", "register", "fit"),
}
CHANGE_THEIR_ARGUMENT = {"fill_diagonal", "copyto", "put", "shuffle", "setattr"}
CHANGE_SETTINGS = {"setrecursionlimit", "set_default_dtype", "enable_x64", "exec", "globals"}


def bound_names(node: ast.AST) -> set[str]:
    """The names that a statement sets or changes in place."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(node, ast.Tuple):
        return _root_names(node)
    if isinstance(node, ast.Call):
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        is_in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        if called in CHANGE_THEIR_OBJECT or is_in_place:
            return _root_names(node.func)
        if called in CHANGE_THEIR_ARGUMENT and node.args:
            return _root_names(node.args[0])
        if called in CHANGE_SETTINGS:
            return {ANY_NAME}
    if isinstance(node, (ast.comprehension, ast.Lambda)):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def _root_names(node: ast.AST) -> set[str]:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Starred)):
        node = node.value
    names = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
    return {ANY_NAME} if names & CHANGE_SETTINGS else names


def free_names(node: ast.AST) -> set[str]:
    """The names that a statement reads, less a function's own parameters and variables."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, ast.Global):
        return set(node.names)
    names = _free_in(ast.iter_child_nodes(node))
    if isinstance(node, COMPREHENSIONS):
        variables = {name for loop in node.generators for name in bound_names(loop.target)}
        return (names - variables) | free_names(node.generators[0].iter)
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        outside = [node.args, *getattr(node, "decorator_list", ())]
        return (names - _local_names(node)) | _free_in(outside)
    return names


def _free_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes for name in free_names(node)}


def _local_names(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    local = {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}
    shared: set[str] = set()
    waiting = list(ast.iter_child_nodes(function))
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Global):
            shared.update(node.names)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            local.add(node.id)
        elif not isinstance(node, (*DEFINITIONS, ast.Lambda, ast.comprehension)):
            waiting += ast.iter_child_nodes(node)
    return local - shared


def statements_in(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These statements and all that are nested in them. Far quicker than `ast.walk`."""
    for statement in statements:
        yield statement
        for field in statement._fields:
            if field in BLOCKS:
                yield from statements_in(getattr(statement, field))


def unannotated(tree: Node) -> Node:
    """Strips the annotations of the functions in a tree, which may name what is not there."""
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree


def single_imports(statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    """Without annotations, and with one name to a `from` import so that each can be left out."""
    split: list[ast.stmt] = []
    for node in map(unannotated, statements):
        if not isinstance(node, ast.ImportFrom):
            split.append(node)
        elif node.module != "__future__":
            imports = (ast.ImportFrom(node.module, [name], node.level) for name in node.names)
            split += [ast.copy_location(each, node) for each in imports]
    return split


def task_definitions(task: str, statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    """The top-level statements that set this name, or for `Class.method` that method."""
    name, _, method = task.partition(".")
    found = [statement for statement in statements if name in bound_names(statement)]
    members = [each for node in found if isinstance(node, ast.ClassDef) for each in node.body]
    return [each for each in members if getattr(each, "name", None) == method] if method else found


def first_line(statement: ast.stmt) -> int:
    """That of its first decorator, if it has one."""
    return min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())])


def attribute_names(node: ast.AST) -> set[str]:
    return {each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)}


def needed_by(names: Iterable[str], statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that it takes to define `names`, in their order."""
    reads = {statement: free_names(statement) for statement in statements}
    # Calling a function such as `setup()` sets the global names that it sets.
    effects = {
        statement.name: reads[statement] & {n for each in statement.body for n in bound_names(each)}
        for statement in statements
        if isinstance(statement, ast.FunctionDef)
    }
    binders: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        called = reads[statement] if isinstance(statement, ast.Expr) else ()
        for name in bound_names(statement).union(*(effects.get(each, ()) for each in called)):
            binders.setdefault(name, []).append(statement)
    kept: set[ast.stmt] = set()
    wanted = [*names, ANY_NAME]
    while wanted:
        for statement in binders.pop(wanted.pop(), []):
            kept.add(statement)
            wanted.extend(reads[statement])
    return [statement for statement in statements if statement in kept]


def reachable(roots: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """The roots, and every name that following `neighbours` from them leads to."""
    found = set(roots)
    waiting = list(found)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    return found


# Copying from a web page or a chat brings these along, and they cannot be seen.
INVISIBLE = {0xFEFF: None, 0x200B: None, 0xA0: " "}


def mentioned_names(code: CodeType) -> set[str]:
    """Global names and attributes, and strings too, which `getattr` may look up."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= mentioned_names(constant)
        elif isinstance(constant, str):
            names.add(constant)
    return names
