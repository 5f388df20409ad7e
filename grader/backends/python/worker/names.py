"""What a submission's statements import and call, read without running them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType

from grader.backends.python.worker.parsing import Statement
from grader.syntax import DEFINITIONS, IMPORTS, bound_names, reachable, statements_in


def imported_modules(statements: Iterable[Statement]) -> Iterator[str]:
    """Every name that may be an imported module, at the top level or inside a function."""
    for node in statements_in(statement.node for statement in statements):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = [node.module] if node.module else []
            yield from package
            yield from (".".join([*package, alias.name]) for alias in node.names)


def mentioned_names(code: CodeType) -> set[str]:
    """Global names and attributes, and strings too, which `getattr` may look up."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= mentioned_names(constant)
        elif isinstance(constant, str):
            names.add(constant)
    return names


def task_calls(
    statements: Iterable[Statement], functions: Mapping[str, str]
) -> dict[str, list[str]]:
    """For each task, the others that it may call. `functions` has each task's function name."""
    mentions = {task: {name} for task, name in functions.items()}
    for node, code in statements:
        used = {node.names[0].name} if isinstance(node, ast.ImportFrom) else mentioned_names(code)
        for name in bound_names(node):
            mentions.setdefault(name, set()).update(used)
    return {
        task: [other for other, name in functions.items() if other != task and name in found]
        for task in functions
        for found in [reachable([task], lambda name: mentions.get(name, ()))]
    }


def suits_its_uses(name: str, value: object, statements: Sequence[Statement]) -> bool:
    """Whether the functions can do with `value` what they do with the global `name`."""
    for statement, code in statements:
        if not isinstance(statement, DEFINITIONS) or name not in mentioned_names(code):
            continue
        for node in ast.walk(statement):
            if getattr(getattr(node, "func", None), "id", None) == name and not callable(value):
                return False
            is_member = isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == name
            if is_member and not hasattr(value, getattr(node, "attr", "")):
                return False
    return True


def is_quick(node: ast.stmt) -> bool:
    """Whether a statement runs next to none of the student's code."""
    is_plain_function = isinstance(node, ast.FunctionDef) and not node.decorator_list
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_plain_function or is_text or isinstance(node, IMPORTS)
