"""A lab's Python reference: its names, and the template that is cut from it."""

import ast
from collections.abc import Iterator
from pathlib import Path

from grader.errors import GraderError
from grader.lab.author_code import reported_at
from grader.lab.declaration import Lab
from grader.lab.fixtures import Interface
from grader.syntax import unannotated

HELPERS_START = "# ---- Your imports, constants and helper functions go below this line."
HELPERS_END = "# ---- End of that block."
BODY = """\
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
"""


def python_stub(solution: str, interface: Interface) -> str:
    tree = ast.parse(solution)
    imports = list(_harmless_imports(tree, interface))
    block = "\n".join([HELPERS_START, *imports, "", HELPERS_END])
    head = "\n".join(filter(None, [_docstring(tree, solution), block])) + "\n"
    functions = [
        f"def {node.name}({ast.unparse(unannotated(node.args))}):\n"
        f"{_docstring(node, solution)}{BODY}"
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and node.name in interface.files
    ]
    return "\n\n".join([head, *functions])


def _harmless_imports(tree: ast.Module, interface: Interface) -> Iterator[str]:
    """numpy and the lab's own modules. Any other import would hint at the solution."""
    yield "import numpy as np"
    own = {Path(name).stem for name in (*interface.files.values(), *interface.given)}
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module in own:
            yield ast.unparse(node)


def _docstring(node: ast.Module | ast.FunctionDef, solution: str) -> str:
    if ast.get_docstring(node) is None:
        return ""
    first = node.body[0]
    return f"{' ' * first.col_offset}{ast.get_source_segment(solution, first)}\n"


def python_interface(folder: Path, lab: Lab) -> Interface:
    files, parameters = {}, {}
    for path in sorted(folder.glob("*.py")):
        with reported_at(path):
            body = [] if path.name in lab.given else ast.parse(path.read_bytes(), str(path)).body
        for node in body:
            if isinstance(node, ast.FunctionDef):
                files[node.name] = path.name
                parameters[node.name] = [argument.arg for argument in node.args.args]
    for task in lab.tasks:
        if task.name not in files:
            raise GraderError(
                f"{folder} (task {task.name}): no file defines this function; write it there, or "
                "correct its name in lab.py"
            )
    for name in lab.given:
        if not (folder / name).is_file():
            raise GraderError(f"{folder / name} is missing: add it, or drop it from `given`")
    return Interface(
        {task.name: files[task.name] for task in lab.tasks},
        {task.name: parameters[task.name] for task in lab.tasks},
        {name: [(folder / name).read_text("utf-8-sig")] for name in lab.given},
    )
