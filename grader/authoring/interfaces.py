"""The names that students must keep, read from the reference."""

import ast

from grader.authoring.matlab import matlab_interface
from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.declaration import Lab
from grader.lab.fixtures import Interface
from grader.lab.modules import blamed_on


def read_interfaces(folders: LabFolders, lab: Lab) -> dict[str, Interface]:
    interfaces = {"python": _python_interface(folders, lab)}
    if folders.reference("matlab").is_dir():
        interfaces["matlab"] = matlab_interface(folders.reference("matlab"), lab)
    return interfaces


def _python_interface(folders: LabFolders, lab: Lab) -> Interface:
    folder = folders.reference()
    files, parameters = {}, {}
    for path in sorted(folder.glob("*.py")):
        with blamed_on(path):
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
