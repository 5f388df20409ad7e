"""A lab as one notebook: its handout, its stubs with their checks, its figures and questions."""

import ast
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from grader import ipython
from grader.authoring.handout import embedded, handout_parser, handout_text, images_in, tasks_table
from grader.authoring.stubs import HELPERS_END, HELPERS_START
from grader.lab.loaded import LoadedLab
from grader.lab.reference import module_name
from grader.notebooks import SET_UP_CELL
from grader.syntax import IMPORTS, first_line, task_definitions

Cell = dict[str, Any]
"""As a notebook's file stores it."""

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
QUESTIONS_BELOW = "Each question has a cell near the end of this notebook."
FIGURES = "## Figures\n\nThis cell draws with the tasks that you have finished."
HAND_IN = "## Hand in\n\nSave the notebook, and then run this cell. Do both again after any change."


def kit_notebook(lab: LoadedLab, stubs: Mapping[str, str], rendered: Callable[[str], str]) -> str:
    """`stubs` has the template of each task's file. `rendered` fills one of the kit's templates."""
    work, imported = list[Cell](), set[str]()
    for name, text in stubs.items():
        tasks = [task for task, file in lab.interfaces["python"].files.items() if file == name]
        if name.endswith(".ipynb"):
            cells = json.loads(text)["cells"]
        else:
            cells = list(_module_cells(text, tasks, {*map(module_name, stubs)}, imported))
        work += _with_checks(cells, tasks)
    set_up = _code(rendered(SET_UP_CELL.name))
    set_up["metadata"] = {"cellView": "form", "jupyter": {"source_hidden": True}}
    cells = [_markdown(rendered("introduction.md.jinja")), set_up, *_handout_cells(lab), *work]
    if "main.py" in lab.declared.given or any(task.figure for task in lab.declared.tasks):
        cells += [_markdown(FIGURES), _code("grader.draw()")]
    lines = {line for cell in work for line in "".join(cell["source"]).splitlines()}
    cells += [
        _markdown(question.blank_answer())
        for question in lab.declared.questions
        if question.heading() not in lines
    ]
    cells += [_markdown(HAND_IN), _code("grader.pack()")]
    notebook = {"cells": cells, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _markdown(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def _code(text: str) -> Cell:
    cell = _markdown(text.strip("\n"))
    return cell | {"cell_type": "code", "execution_count": None, "outputs": []}


def _handout_cells(lab: LoadedLab) -> Iterator[Cell]:
    """A cell for each section, with formulas' numbers and images as notebooks can show them."""
    path = lab.folders.fixtures / "handout.md"
    questions = QUESTIONS_BELOW * bool(lab.declared.questions)
    text = handout_text(path, tasks_table(lab, "python"), questions)
    tokens, lines = handout_parser().parse(text), text.split("\n")
    for token in tokens:
        if token.type == "math_block_label" and token.map:
            last = token.map[1] - 1
            lines[last] = f"{lines[last].rpartition('$$')[0]}\\tag{{{token.info}}} $$"
    starts = [t.map[0] for t in tokens if t.type == "heading_open" and t.tag == "h2" and t.map]
    addresses = {str(image.attrs["src"]) for image in images_in(tokens)}
    for start, end in pairwise([0, *starts, len(lines)]):
        if section := "\n".join(lines[start:end]).strip():
            yield _markdown(_with_images(section, addresses, path))


def _with_images(text: str, addresses: Collection[str], handout: Path) -> str:
    def replaced(link: re.Match[str]) -> str:
        address = handout_parser().normalizeLink(link[2].strip("<>"))
        return link[1] + embedded(address, handout) if address in addresses else link[0]

    return re.sub(r"(\]\(|\]: *)(<[^>\n]+>|[^\s)]+)", replaced, text)


def _module_cells(
    text: str, tasks: list[str], own_modules: Collection[str], imported: set[str]
) -> Iterator[Cell]:
    """A cell for each statement that defines a task, and one for what lies between two of those.

    All tasks share the notebook, so imports of each other and those in `imported` are left out.
    """
    tree, lines = ast.parse(text), text.split("\n")
    if docstring := ast.get_docstring(tree):
        yield _markdown(f"## {docstring}")
    unwanted = [tree.body.pop(0)] if docstring else []
    for node in (each for each in tree.body if isinstance(each, IMPORTS)):
        is_own = isinstance(node, ast.ImportFrom) and node.module in own_modules
        if (is_own and not any(name.asname for name in node.names)) or ast.dump(node) in imported:
            unwanted.append(node)
        imported.add(ast.dump(node))
    dropped = {n for node in unwanted for n in range(node.lineno - 1, node.end_lineno or 0)}
    dropped |= {n for n, line in enumerate(lines) if line in (HELPERS_START, HELPERS_END)}
    defining = {node for task in tasks for node in task_definitions(task.split(".")[0], tree.body)}
    starts = [
        _start_of(node, lines)
        for before, node in pairwise([None, *tree.body])
        if node in defining or before in defining
    ]
    for start, end in pairwise([0, *starts, len(lines)]):
        code = "\n".join(lines[n] for n in range(start, end) if n not in dropped)
        if code.strip():
            yield _code(code)


def _start_of(node: ast.stmt | None, lines: list[str]) -> int:
    """The index of a statement's first line, or of the comments just above it."""
    assert node is not None
    index = first_line(node) - 1
    while index and lines[index - 1].startswith("#"):
        index -= 1
    return index


def _with_checks(cells: list[Cell], tasks: list[str]) -> Iterator[Cell]:
    """Each task's check follows the last cell that defines it. Solution cells come first."""
    statements = [
        ast.parse(ipython.as_python("".join(cell["source"]))).body if is_code else []
        for cell in cells
        for is_code in [cell["cell_type"] == "code"]
    ]

    def home(task: str) -> int:
        found = [n for n, body in enumerate(statements) if task_definitions(task, body)]
        marked = [n for n in found if cells[n]["metadata"].get("tags")]
        return (marked or found or [len(cells) - 1])[-1]

    homes = {task: home(task) for task in tasks}
    for index, cell in enumerate(cells):
        yield cell
        yield from (_code(f'grader.check("{task}")') for task in tasks if homes[task] == index)
