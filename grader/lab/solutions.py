"""The reference, read in the two ways that grading needs: as functions, and as source."""

import ast
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.modules import blamed_on, importable
from grader.syntax import needed_by, unannotated


def reference_functions(folders: LabFolders, files: Mapping[str, str]) -> SimpleNamespace:
    """The reference's function for each task in `files`."""
    functions = SimpleNamespace()
    with importable(folders.reference()):
        for task, file in files.items():
            with blamed_on(folders.reference() / file, task):
                setattr(functions, task, getattr(import_module(Path(file).stem), task))
    return functions


def stand_in(folders: LabFolders, files: Mapping[str, str], task: str) -> str:
    """A module that defines a right `task` and holds nothing that it does not need.

    It is cut from `right/stand_in.py` where the lab has one: that lets a lab whose reference
    needs scipy work under an interpreter that has numpy alone.
    """
    preferred = folders.fixtures / "right" / "stand_in.py"
    sources = [preferred] if preferred.is_file() else _solution_files(folders, files)
    needed = needed_by([task], merged_statements(sources))
    later = list(files)[list(files).index(task) + 1 :]
    for statement in needed:
        if isinstance(statement, ast.FunctionDef) and statement.name in later:
            raise GraderError(
                f"{sources[0].parent} (task {task}): it calls {statement.name}, a later task, "
                "whose solution would then reach students' code: reorder the tasks"
            )
    return "\n".join(map(ast.unparse, needed))


def _solution_files(folders: LabFolders, files: Mapping[str, str]) -> list[Path]:
    return [folders.reference() / file for file in dict.fromkeys(files.values())]


def merged_statements(paths: list[Path]) -> list[ast.stmt]:
    """The statements of several modules as one, without their imports of each other."""
    modules = {path.stem for path in paths} | {"__future__"}
    return [
        unannotated(statement)
        for path in paths
        for statement in ast.parse(path.read_bytes(), str(path)).body
        if not (isinstance(statement, ast.ImportFrom) and statement.module in modules)
    ]
