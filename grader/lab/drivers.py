"""A driver as source, which is how it reaches a worker."""

import ast

import grader.lab
from grader.driving import FOR_DRIVERS
from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.declaration import Task
from grader.syntax import needed_by, single_imports


def driver_source(folders: LabFolders, task: Task) -> str:
    """The task's driver with all that it uses of `lab.py`, or nothing if it has no driver."""
    if task.run is None:
        return ""
    path, name = folders.fixtures / "lab.py", task.run.__name__
    statements = ast.parse(path.read_bytes()).body
    for node in statements:
        if isinstance(node, ast.ImportFrom) and ast.unparse(node) == "from grader.lab import *":
            node.names = [ast.alias(each) for each in grader.lab.__all__]
    statements = single_imports(statements)
    if not any(isinstance(node, ast.FunctionDef) and node.name == name for node in statements):
        raise GraderError(
            f"{path} (task {task.name}): give `run` a top-level function of this file"
        )
    needed = needed_by([name], statements)
    for node in needed:
        if isinstance(node, ast.ImportFrom) and node.module == "grader.lab":
            if node.names[0].name not in FOR_DRIVERS:
                raise GraderError(
                    f"{path} (task {task.name}): its driver uses {node.names[0].name}, but of "
                    f"grader.lab a worker has only {', '.join(FOR_DRIVERS)}"
                )
            node.module = "grader.driving"
    return "\n".join(map(ast.unparse, needed))


def is_same_code(first: str, second: str) -> bool:
    """Releases of Python write the same tree with different brackets and quotes."""
    return first == second or ast.dump(ast.parse(first)) == ast.dump(ast.parse(second))
