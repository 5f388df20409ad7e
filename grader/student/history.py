"""From all the cells that a kernel has run to the few that make what it has now."""

import ast
import warnings
from collections.abc import Container, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from grader.backends.python.worker.parsing import parse
from grader.backends.python.worker.protocol import File
from grader.notebooks import Cell
from grader.syntax import (
    ANY_NAME,
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    bound_names,
    first_line,
    free_names,
    needed_by,
    reachable,
)


def read_statements(text: str) -> tuple[ast.stmt, ...]:
    """Without calls of the grader. A cell with a syntax error has run none of its statements."""
    with warnings.catch_warnings(action="ignore"):
        parsed = parse("cell", File(text, cells=(1,)))
    return () if parsed.broken else tuple(node for node, _ in parsed.statements)


statements_of = cache(read_statements)
"""For cells, which are read again at each check."""


def current_cells(history: Sequence[Cell], is_set: Container[str] | None = None) -> list[Cell]:
    """The cells whose work no later one has replaced, with one definition of each function.

    `is_set` has the names that exist at the end. By default all do.
    """
    statements = [node for cell in history for node in statements_of(cell.text)]
    uses: dict[str, set[str]] = {}
    for definition in (node for node in statements if isinstance(node, DEFINITIONS)):
        uses.setdefault(definition.name, set()).update(_effects(definition).reads_later)
    # Going back in time: the names whose values nothing that comes later will see.
    unseen = {name for name in _set_by(statements) if is_set is not None and name not in is_set}
    unseen.discard(ANY_NAME)
    latest: dict[str, Cell] = {}
    kept: list[Cell] = []
    for cell in reversed(history):
        nodes = statements_of(cell.text)
        names = _set_by(nodes) | set(filter(None, map(_object_called_on, nodes)))
        # A cell that sets nothing can only have changed the objects that it read.
        read = {name for node in nodes for name in _effects(node).reads}
        if not nodes or (names <= unseen if names else read & unseen):
            continue
        lines, borrowed = cell.text.split("\n"), []
        for node in reversed(nodes):
            if isinstance(node, DEFINITIONS):
                span = slice(first_line(node) - 1, node.end_lineno)
                if node.name in unseen or node.name in latest:
                    # What used the old definition uses the latest, as it will when graded.
                    borrowed += [latest[node.name]] if node.name not in unseen else []
                    lines[span] = [""] * len(lines[span])
                else:
                    only = "\n" * span.start + "\n".join(lines[span])
                    latest[node.name] = replace(cell, text=only)
            read = reachable(_effects(node).reads, lambda name: uses.get(name, ()))
            # As in grading, only another definition takes the place of a function or a class.
            lasting = () if isinstance(node, DEFINITIONS) else uses
            unseen = (unseen | _effects(node).replaces.difference(lasting)) - read
        kept += [replace(cell, text="\n".join(lines)), *borrowed]
    return kept[::-1]


def code_of_task(task: str, cells: Sequence[Cell]) -> frozenset[str]:
    """The statements that make a task, in a form that ignores comments and layout."""
    name, by_cell = task.partition(".")[0], [statements_of(cell.text) for cell in cells]
    statements = needed_by([name], [node for nodes in by_cell for node in nodes])
    for nodes in by_cell:
        # Any statement of its cell may change a variable, as `plt.plot` does a figure.
        if name in _set_by(node for node in nodes if not isinstance(node, DEFINITIONS)):
            statements += nodes
    return frozenset(map(ast.dump, statements))


def defined_names(cells: Iterable[Cell]) -> set[str]:
    """The names that these cells set in any way but by an import."""
    nodes = (node for cell in cells for node in statements_of(cell.text))
    return _set_by(node for node in nodes if not isinstance(node, IMPORTS))


class Effects(NamedTuple):
    """What running a statement does with names."""

    sets: set[str]
    """It may set these, or change them in place."""
    replaces: set[str]
    """It gives these new values."""
    reads: set[str]
    """It needs their earlier values."""
    reads_later: set[str]
    """A function that it defines needs these when it is called."""


@cache
def _effects(node: ast.stmt) -> Effects:
    names, free = bound_names(node), free_names(node)
    if isinstance(node, FUNCTIONS):
        reads = {name for each in (node.args, *node.decorator_list) for name in free_names(each)}
        return Effects(names, names, reads, free)
    if isinstance(node, ast.For):
        replaces, reads = bound_names(node.target), free_names(node.iter)
        for inner in map(_effects, [*node.body, *node.orelse]):
            reads |= inner.reads - replaces
            replaces |= inner.replaces
        return Effects(names, replaces, reads, set())
    updated = [each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign)]
    deleted = node.targets if isinstance(node, ast.Delete) else []
    reads = free | {each.id for each in (*updated, *deleted) if isinstance(each, ast.Name)}
    is_sure = isinstance(node, (ast.Assign, ast.AnnAssign, ast.ClassDef, *IMPORTS))
    return Effects(names, names - {ANY_NAME} if is_sure else set(), reads, free)


def _set_by(statements: Iterable[ast.stmt]) -> set[str]:
    return {name for node in statements for name in _effects(node).sets}


def _object_called_on(node: ast.stmt) -> str | None:
    """A statement such as `axes.plot(x, y)` may change its object."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(value=target))):
            while isinstance(target, ast.Attribute | ast.Subscript):
                target = target.value
            return target.id if isinstance(target, ast.Name) else None
    return None
