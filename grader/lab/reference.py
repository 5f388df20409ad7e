"""The reference, read in the two ways that grading needs: as functions, and as source."""

import ast
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from grader.errors import GraderError
from grader.lab.author_code import importable, reported_at
from grader.lab.course import LabFolders
from grader.lab.fixtures import Interface
from grader.syntax import ANY_NAME, free_names, needed_by, unannotated


def reference_functions(folders: LabFolders, files: Mapping[str, str]) -> SimpleNamespace:
    """The reference's function for each task in `files`."""
    functions = SimpleNamespace()
    with importable(folders.reference()):
        for task, file in files.items():
            with reported_at(folders.reference() / file, task):
                setattr(functions, task, getattr(import_module(Path(file).stem), task))
    return functions


def stand_in_modules(folders: LabFolders, interface: Interface, task: str) -> dict[str, str]:
    """The source of a right `task`, module by module, with nothing that it does not need.

    It is cut from `right/stand_in.py` where the lab has one: that lets a lab whose reference
    needs scipy work under an interpreter that has numpy alone.
    """
    preferred = folders.fixtures / "right" / "stand_in.py"
    paths = [
        folders.reference() / file for file in (interface.files[task], *interface.files.values())
    ]
    paths = [preferred] if preferred.is_file() else paths
    texts = {path.stem: path.read_bytes() for path in paths}
    texts |= {n[:-3]: each[-1].encode() for n, each in interface.given.items() if n.endswith(".py")}
    needed = _needed_statements(texts, paths[0].stem, task)
    later = list(interface.files)[list(interface.files).index(task) + 1 :]
    for statement in (each for statements in needed.values() for each in statements):
        if isinstance(statement, ast.FunctionDef) and statement.name in later:
            raise GraderError(
                f"{paths[0].parent} (task {task}): it calls {statement.name}, a later task, "
                "whose solution would then reach students' code: reorder the tasks"
            )
    return {module: "\n".join(map(ast.unparse, each)) for module, each in needed.items()}


def _needed_statements(
    texts: Mapping[str, bytes], module: str, task: str
) -> dict[str, list[ast.stmt]]:
    """Follows imports from one of these modules to the others."""
    wanted, needed = {module: {task}}, {}
    waiting = [module]
    while waiting:
        module = waiting.pop()
        needed[module] = needed_by(wanted[module], _statements(texts[module]))
        for source, names in _taken_from_others(needed[module]):
            if source in texts and not (source in wanted and names <= wanted[source]):
                wanted.setdefault(source, set()).update(names)
                waiting.append(source)
    return needed


def _statements(text: bytes) -> list[ast.stmt]:
    """With one name to an import, so that each can be left out."""
    statements: list[ast.stmt] = []
    for node in unannotated(ast.parse(text)).body:
        if not isinstance(node, ast.ImportFrom):
            statements.append(node)
        elif node.module != "__future__":
            statements += [ast.ImportFrom(node.module, [name], node.level) for name in node.names]
    return statements


def _taken_from_others(statements: list[ast.stmt]) -> Iterator[tuple[str, set[str]]]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    variables = {name for statement in statements for name in free_names(statement)}
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, attributes) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = {alias.name for alias in node.names}
            yield node.module, variables if ANY_NAME in names else names
