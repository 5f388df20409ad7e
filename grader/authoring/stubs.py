"""The template of a Python file or notebook: the reference with its solutions taken out.

Where the author has marked solutions, only those go. Otherwise all goes but the tasks' stubs.
"""

import ast
import json
import re
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from grader import ipython
from grader.errors import GraderError
from grader.files import decode
from grader.lab.fixtures import Interface
from grader.lab.reference import module_name, notebook_cells
from grader.notebooks import SOLUTION_MARK, SOLUTION_TAG, Cell
from grader.syntax import (
    attribute_names,
    bound_names,
    first_line,
    free_names,
    needed_by,
    reachable,
    task_definitions,
    unannotated,
)

HELPERS_START = "# ---- Your imports, constants and helper functions go below this line."
HELPERS_END = "# ---- End of that block."
BODY = """\
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
"""
PROMPT, ANSWER_PROMPT = "# YOUR CODE HERE", "YOUR ANSWER HERE"
REGION_MARK = re.compile(r"(BEGIN|END) (SOLUTION|MARK SCHEME|IGNORE)( NO PROMPT)?")
LINE_MARK = re.compile(r"# ?(SOLUTION|SOLUTION NO PROMPT|IGNORE|BEGIN PROMPT|END PROMPT)\s*$")
IGNORED_CELL = re.compile(r"\s*(# *ignore|## *ignore *##) *(\n|$)", re.IGNORECASE)


def python_stub(path: Path, interface: Interface, driven: Collection[str] = ()) -> str:
    tasks = [task for task, file in interface.files.items() if file == path.name]
    unmarked = set(tasks)
    if path.suffix == ".ipynb":
        template = _notebook_stub(path, tasks, unmarked)
    elif SOLUTION_MARK.search(text := path.read_text("utf-8-sig")):
        template = _without_solutions(text, tasks, unmarked, str(path))
    else:
        return _module_stub(text, tasks, interface, driven)
    for task in (task for task in tasks if task in unmarked):
        raise GraderError(
            f"{path} (task {task}): its solution is not marked, so students would get it: put it "
            "between the lines ### BEGIN SOLUTION and ### END SOLUTION"
        )
    return template


def _module_stub(
    solution: str, tasks: list[str], interface: Interface, driven: Collection[str]
) -> str:
    tree = ast.parse(solution)
    stubs = list(_stubs(tree.body, tasks, solution))
    names = {task.partition(".")[0] for task in tasks}
    # A driver may reach a task's methods through a subclass, which is then given.
    stubs += [
        _class_stub(node, (), solution)
        for node in tree.body
        if isinstance(node, ast.ClassDef)
        and node.name in set(driven) - names
        and names.intersection(map(ast.unparse, node.bases))
    ]
    # A class's given methods may need what the file has above them.
    classes = [
        node for stub in stubs for node in ast.parse(stub).body if isinstance(node, ast.ClassDef)
    ]
    names |= {node.name for node in classes}
    others = [node for node in tree.body if not bound_names(node) & names]
    needed = (
        needed_by({name for node in classes for name in free_names(node)}, others)
        if classes
        else []
    )
    own = set(map(module_name, (*interface.files.values(), *interface.given)))
    # Any import but numpy and the lab's own modules would hint at the solution.
    imports = [n for n in tree.body if isinstance(n, ast.ImportFrom) and n.module in own]
    lines = dict.fromkeys(["import numpy as np", *map(ast.unparse, [*imports, *needed])])
    block = "\n".join([HELPERS_START, *lines, "", HELPERS_END])
    head = "\n".join(filter(None, [_docstring(tree, solution), block])) + "\n"
    return "\n\n".join([head, *stubs])


def _stubs(statements: list[ast.stmt], tasks: Collection[str], source: str) -> Iterator[str]:
    """For the tasks that these statements define, in their order."""
    variables = set(tasks)
    for node in statements:
        if isinstance(node, ast.FunctionDef) and node.name in tasks:
            yield _function_stub(node, source)
        elif isinstance(node, ast.ClassDef) and any(
            t.partition(".")[0] == node.name for t in tasks
        ):
            yield _class_stub(node, tasks, source)
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            yield from (
                f"{name} = ...\n" for name in tasks if name in bound_names(node) & variables
            )
        variables -= bound_names(node)


def _function_stub(node: ast.FunctionDef, source: str) -> str:
    indent = " " * node.col_offset
    head = f"{indent}def {node.name}({ast.unparse(unannotated(node.args))}):\n"
    return head + _docstring(node, source) + textwrap.indent(BODY, indent)


def _class_stub(node: ast.ClassDef, tasks: Collection[str], source: str) -> str:
    """A class that is a task has only stubs. Otherwise the methods that are no tasks are given."""
    methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
    public = {name for name in methods if not name.startswith("_") or name.endswith("__")}
    stubbed = public if node.name in tasks else {n for n in methods if f"{node.name}.{n}" in tasks}
    given = reachable(
        public - stubbed, lambda name: (attribute_names(methods[name]) & methods.keys()) - stubbed
    )
    lines = source.split("\n")
    head, pieces = "".join(f"@{ast.unparse(each)}\n" for each in node.decorator_list), []
    bases = ", ".join(map(ast.unparse, [*node.bases, *node.keywords]))
    head += f"class {node.name}({bases}):\n" if bases else f"class {node.name}:\n"
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name in stubbed:
            decorators = lines[first_line(member) - 1 : member.lineno - 1]
            pieces.append(
                "".join(f"{line}\n" for line in decorators) + _function_stub(member, source)
            )
        elif not isinstance(member, ast.FunctionDef) or member.name in given:
            pieces.append("\n".join(lines[first_line(member) - 1 : member.end_lineno]) + "\n")
    return head + "\n".join(pieces)


def _docstring(node: ast.Module | ast.FunctionDef, source: str) -> str:
    if ast.get_docstring(node) is None:
        return ""
    first = node.body[0]
    return f"{' ' * first.col_offset}{ast.get_source_segment(source, first)}\n"


class _Region(NamedTuple):
    """Lines that students do not get, counted from 1."""

    first: int
    last: int
    has_prompt: bool


def _regions(lines: list[str], place: str) -> Iterator[_Region]:
    opened = None
    for number, line in enumerate(lines, 1):
        mark = REGION_MARK.search(line)
        if mark and (mark[1] == "BEGIN") != (opened is None):
            raise GraderError(
                f"{place}, line {number}: each BEGIN needs its END, and none may nest"
            )
        if mark and opened:
            yield opened._replace(last=number)
            opened = None
        elif mark:
            opened = _Region(number, number, mark[2] == "SOLUTION" and not mark[3])
        elif opened is None and (mark := LINE_MARK.search(line)):
            yield _Region(number, number, mark[1] == "SOLUTION")
    if opened:
        raise GraderError(f"{place}, line {opened.first}: this BEGIN has no END")


def _whole_statements(regions: list[_Region], code: str) -> list[_Region]:
    """A mark on the first or the last line of a simple statement is for all of its lines."""
    for node in ast.walk(ast.parse(code)):
        # Otter's prompt is a string between two marks, and its lines stay.
        is_prompt = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_simple = not (is_prompt or hasattr(node, "body"))
        if isinstance(node, ast.stmt) and is_simple and node.end_lineno:
            first, last = node.lineno, node.end_lineno
            if marks := [r for r in regions if r.first == r.last and r.first in (first, last)]:
                regions = [r for r in regions if not first <= r.first <= r.last <= last]
                regions.append(_Region(first, last, marks[0].has_prompt))
    return sorted(regions)


def _without_solutions(
    text: str, tasks: list[str], unmarked: set[str], place: str, *, is_solution: bool = False
) -> str:
    """Takes the tasks whose solutions it removes out of `unmarked`. A solution cell that has no
    marks inside goes whole."""
    lines, code = text.split("\n"), ipython.as_python(text)
    statements = ast.parse(code).body
    regions = list(_regions(lines, place)) or [_Region(1, len(lines), True)] * is_solution
    for first, last, has_prompt in reversed(_whole_statements(regions, code)):
        inside = [node for node in statements if first <= node.lineno <= last]
        stubs = list(_stubs(inside, tasks, code))
        # A variable, such as a figure, may be given empty and then be filled by the next lines.
        before = [node for node in statements if (node.end_lineno or 0) < first][-1:]
        filled = [node for node in before if inside and not stubs and isinstance(node, ast.Assign)]
        for task in tasks:
            for node in task_definitions(task, statements):
                if node in filled or (node.lineno <= last and first <= (node.end_lineno or 0)):
                    unmarked.discard(task)
        prompt = _prompt(lines[first - 1 : last], stubs)
        lines[first - 1 : last] = prompt if has_prompt else []
    return "\n".join(lines)


def _prompt(removed: list[str], stubs: list[str]) -> list[str]:
    """What stands in place of these lines. `stubs` are for the tasks that begin in them."""
    code = next((line for line in removed if line.strip()[:1] not in ("", "#")), removed[0])
    indent = code[: len(code) - len(code.lstrip())]
    if len(removed) == 1 and (target := re.match(r"\s*[\w.,\[\]'\" ]+=(?!=)", code)):
        return [f"{target[0]} ..."]
    if indent:
        return [indent + PROMPT, f"{indent}raise NotImplementedError()"]
    return [PROMPT, *"".join(stubs).splitlines()]


def _notebook_stub(path: Path, tasks: list[str], unmarked: set[str]) -> str:
    """Without outputs, and without the metadata, where Otter keeps tests and widgets keep data."""
    cells = [
        _cell_stub(cell, tasks, unmarked, f"{path}, cell {cell.number}")
        for cell in notebook_cells(path)
        if not (cell.kind == "code" and IGNORED_CELL.match(cell.text))
    ]
    stored = json.loads(decode(path.read_bytes())).get("metadata", {})
    metadata = {key: stored[key] for key in ("kernelspec", "language_info") if key in stored}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _cell_stub(cell: Cell, tasks: list[str], unmarked: set[str], place: str) -> dict[str, Any]:
    stub: dict[str, Any] = {"cell_type": cell.kind, "metadata": {}}
    if cell.kind == "code":
        text = _without_solutions(cell.text, tasks, unmarked, place, is_solution=cell.is_solution)
        stub |= {"execution_count": None, "outputs": []}
    else:
        lines = cell.text.split("\n")
        regions = list(_regions(lines, place))
        if cell.is_solution and not any(region.has_prompt for region in regions):
            regions = [_Region(1, len(lines), True)]
        for first, last, has_prompt in reversed(regions):
            lines[first - 1 : last] = [ANSWER_PROMPT] * has_prompt
        text = "\n".join(lines)
        used = {k: v for k, v in (cell.attachments or {}).items() if f"attachment:{k}" in text}
        stub |= {"attachments": used} if used else {}
    stub["metadata"] = {"tags": [SOLUTION_TAG]} if cell.is_solution else {}
    return stub | {"source": re.sub(r"\n{4,}", "\n\n\n", text).rstrip().splitlines(keepends=True)}
