"""A student's loaded function, whose code is replaced by that of its edited tree."""

from __future__ import annotations

import ast
import gc
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType
from typing import Any

from grader.backends.python.worker.loading import Importer
from grader.backends.python.worker.parsing import FLAGS
from grader.backends.python.worker.rules import with_hooks
from grader.edits.finding import Edit, Slot, repairs
from grader.edits.variants import Scope, with_fields
from grader.syntax import first_line


class Editable:
    def __init__(self, node: ast.FunctionDef, top: Any, code: CodeType) -> None:
        """`top` is the function itself, or the class of a method."""
        self.node, self.path = node, code.co_filename
        self.code = code
        self._top = top if top is node else with_fields(top, body=[node])
        # Every alias and every decorator's wrapper leads to one of these.
        self._functions = [each for each in gc.get_referrers(code) if type(each) is FunctionType]

    def edits(self, lines: set[int]) -> Iterator[Edit]:
        """`lines` are those that ran."""
        scope = Scope(self.node, self._functions[0].__globals__ if self._functions else {})
        return repairs(Slot(self.node, "body", None, self.node), scope, lines)

    def reload(self, *, has_rules: bool) -> None:
        """Raises if the tree is not valid Python."""
        if has_rules:
            code = with_hooks(self._top, self.path)
        else:
            code = compile(ast.Module([self._top], []), self.path, "exec", FLAGS, True)
        for definition in dict.fromkeys([self._top, self.node]):
            inner = (each for each in code.co_consts if isinstance(each, CodeType))
            code = next(each for each in inner if each.co_name == definition.name)
        self.install(code)

    def install(self, code: CodeType) -> None:
        for function in self._functions:
            function.__code__ = code
        self.code = code


def editables(task: str, ran: Collection[CodeType], importer: Importer) -> Iterator[Editable]:
    """The functions and methods that ran, but not those of other tasks."""
    plan = importer.plan
    others = {
        (plan.modules[at.module], at.line) for each, at in plan.locations.items() if each != task
    }
    for code in sorted(ran, key=lambda code: (code.co_filename, code.co_firstlineno)):
        for top, _ in importer.parse(code.co_filename).statements:
            for node in top.body if isinstance(top, ast.ClassDef) else [top]:
                if isinstance(node, ast.FunctionDef) and _is_code_of(node, code):
                    places = {(code.co_filename, each.lineno) for each in (top, node)}
                    if others.isdisjoint(places):
                        yield Editable(node, top, code)


def _is_code_of(node: ast.FunctionDef, code: CodeType) -> bool:
    return (node.name, first_line(node)) == (code.co_name, code.co_firstlineno)
