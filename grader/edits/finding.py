"""Finding every edit to a statement, and making one."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from grader.edits.calls import call_repairs
from grader.edits.changes import changes
from grader.edits.expressions import expression_repairs
from grader.edits.statements import block_repairs, statement_repairs
from grader.edits.variants import Scope, Variant

# Nothing in these decides a result.
IDLE_NODES = (ast.Raise, ast.Assert, ast.JoinedStr, ast.arg)
IDLE_FIELDS = ("annotation", "returns", "decorator_list")


class Slot(NamedTuple):
    """Where a node, or a whole block, is in its tree."""

    parent: Any
    field: str
    position: int | None
    statement: ast.stmt
    """The innermost one around it."""

    def get(self) -> Any:
        value = getattr(self.parent, self.field)
        return value if self.position is None else value[self.position]

    def put(self, value: Any) -> None:
        if self.position is None:
            setattr(self.parent, self.field, value)
        else:
            getattr(self.parent, self.field)[self.position] = value


class Edit(NamedTuple):
    slot: Slot
    variant: Variant

    @property
    def at(self) -> Any:
        """The node to point at."""
        return self.variant.at or self.slot.get()

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Changes the tree itself for a while, since copying it would take longer than a run."""
        old, new, at = self.slot.get(), self.variant.make(), self.at
        for node in new if isinstance(new, list) else [new]:
            _give_place(node, at)
        self.slot.put(new)
        try:
            yield
        finally:
            self.slot.put(old)


def mutations(slot: Slot, scope: Scope) -> Iterator[Edit]:
    """The edits that put a slip into right code."""
    for each in _slots(slot):
        yield from (Edit(each, variant) for variant in changes(each.get(), scope))


def repairs(slot: Slot, scope: Scope, lines: set[int]) -> Iterator[Edit]:
    """The edits that may take a slip out of a function's body, of which these `lines` ran."""
    for each in _slots(slot):
        if lines.isdisjoint(range(each.statement.lineno, (each.statement.end_lineno or 0) + 1)):
            continue
        node, parent = each.get(), each.parent
        if isinstance(node, list):
            sources = [block_repairs(node, parent, scope)]
        else:
            undoing = (expression_repairs, call_repairs, statement_repairs)
            sources = [changes(node, scope), *(find(node, parent, scope) for find in undoing)]
        yield from (Edit(each, variant) for source in sources for variant in source)


def _slots(slot: Slot) -> Iterator[Slot]:
    value = slot.get()
    if isinstance(value, list):
        if value and isinstance(value[0], ast.stmt):
            yield slot
        for position, item in enumerate(value):
            statement = item if isinstance(item, ast.stmt) else slot.statement
            yield from _slots(Slot(slot.parent, slot.field, position, statement))
    elif isinstance(value, ast.AST) and not isinstance(value, IDLE_NODES):
        if isinstance(value, (ast.expr, ast.stmt)):
            yield slot
        for field in value._fields:
            if field not in IDLE_FIELDS and isinstance(getattr(value, field, 0), (ast.AST, list)):
                yield from _slots(Slot(value, field, None, slot.statement))


def _give_place(node: ast.AST, at: ast.AST) -> None:
    """New nodes take the place in the file of the one that they replace."""
    if "lineno" in node._attributes and not hasattr(node, "lineno"):
        ast.copy_location(node, at)
    for child in ast.iter_child_nodes(node):
        _give_place(child, at)
