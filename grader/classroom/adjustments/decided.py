"""Markers' decisions, in the form of an adjustments file."""

from collections.abc import Iterable

from grader.classroom.adjustments.yaml_tree import Node
from grader.classroom.marks.decisions import CHOICE_OF_MARK, Decision


def as_trees(decisions: Iterable[Decision]) -> list[Node]:
    """One tree, or none if nothing was decided. Each setting keeps its own file and line."""
    top: dict[str, Node] = {}
    for decision in decisions:
        if decision.key == CHOICE_OF_MARK:
            continue
        student = ["students", decision.id] if decision.id else []
        *parents, last = filter(None, [*student, decision.key, decision.subject])
        path, number, nodes = decision.line.path, decision.line.number, top
        for key in parents:
            inner = nodes.setdefault(key, Node(path, number, key, {})).value
            if isinstance(inner, str):
                raise decision.line.error(f"{key} takes one value: remove {decision.subject}")
            nodes = inner
        nodes[last] = Node(path, number, last, decision.value)
    return [Node(first.path, first.line, "the top", top) for first in list(top.values())[:1]]
