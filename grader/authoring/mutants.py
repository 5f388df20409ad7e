"""Every small change to a Python file: one operator, constant, bound, argument or variable.

mutmut and cosmic-ray are built around running a test suite, and each would add a tree of
dependencies to every install. Here a mutant only has to be the text of a submission.
"""

import ast
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from grader.edits.finding import Slot, mutations
from grader.edits.variants import Scope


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
    for position, statement in enumerate(tree.body):
        for edit in mutations(Slot(tree, "body", position, statement), Scope(statement)):
            node = edit.at
            start = starts[node.lineno - 1] + node.col_offset
            end = starts[node.end_lineno - 1] + node.end_col_offset
            after = ast.unparse(edit.variant.make())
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
