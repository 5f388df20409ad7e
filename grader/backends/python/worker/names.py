"""What a submission's statements import and call, read without running them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType

from grader.backends.python.worker.parsing import Statement
from grader.syntax import (
    DEFINITIONS,
    IMPORTS,
    bound_names,
    free_names,
    mentioned_names,
    reachable,
    statements_in,
)


def imported_modules(statements: Iterable[Statement]) -> Iterator[str]:
    """Every name that may be an imported module, at the top level or inside a function."""
    for node in statements_in(statement.node for statement in statements):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = [node.module] if node.module else []
            yield from package
            yield from (".".join([*package, alias.name]) for alias in node.names)


def task_calls(
    statements: Iterable[Statement], functions: Mapping[str, str], drivers: Mapping[str, set[str]]
) -> dict[str, list[str]]:
    """For each task, the others that it may call.

    `functions` has the name of each task's definition, and `drivers` what its driver mentions.
    A method goes by its bare name, since the type of the object that it is called on is not known.
    """
    bare = {task: name.rpartition(".")[2] for task, name in functions.items()}
    mentions = {task: {name} for task, name in bare.items()}
    for node, code in statements:
        used = {node.names[0].name} if isinstance(node, ast.ImportFrom) else mentioned_names(code)
        if isinstance(node, ast.ClassDef) and node.name not in functions.values():
            methods = [method for body in _nested(code) for method in _nested(body)]
            for method in methods:
                mentions.setdefault(method.co_name, set()).update(mentioned_names(method))
            used = {*code.co_names, *(m.co_name for m in methods if m.co_name.startswith("__"))}
        for name in bound_names(node):
            mentions.setdefault(name, set()).update(used)
    return {
        task: [other for other, name in bare.items() if other != task and name in found]
        for task in functions
        for found in [
            reachable([bare[task], *drivers.get(task, ())], lambda n: mentions.get(n, ()))
        ]
    }


def taken_from_outside(statements: Iterable[Statement]) -> set[str]:
    """What these statements mention before they set it themselves. Other cells reuse names."""
    taken, own = set[str](), set[str]()
    for node, code in statements:
        own |= bound_names(node) - free_names(node)
        taken |= mentioned_names(code) - own
    return taken


def _nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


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
