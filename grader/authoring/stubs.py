"""The template: the reference with its bodies and helpers taken out."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.authoring.matlab import matlab_stub
from grader.lab.course import LabFolders
from grader.lab.fixtures import Interface
from grader.syntax import unannotated

HELPERS_START = "# ---- Your imports, constants and helper functions go below this line."
HELPERS_END = "# ---- End of that block."
BODY = """\
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
"""


def template_files(folders: LabFolders, interfaces: Mapping[str, Interface]) -> dict[Path, str]:
    files: dict[Path, str] = {}
    for language, interface in interfaces.items():
        texts = {name: versions[-1] for name, versions in interface.given.items()}
        for name in dict.fromkeys(interface.files.values()):
            solution = (folders.reference(language) / name).read_text("utf-8-sig")
            texts[name] = STUBBERS[language](solution, interface)
        files |= {folders.template(language) / name: text for name, text in texts.items()}
    return files


def _python_stub(solution: str, interface: Interface) -> str:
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


STUBBERS = {"python": _python_stub, "matlab": matlab_stub}
