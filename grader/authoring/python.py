"""A lab's Python reference: the names and kinds of its tasks."""

import ast
from pathlib import Path

from grader.errors import GraderError
from grader.lab.declaration import Lab, Task
from grader.lab.fixtures import Interface, Kind
from grader.lab.reference import ReferenceFile
from grader.syntax import IMPORTS, task_definitions


def python_interface(folder: Path, lab: Lab) -> Interface:
    paths = sorted([*folder.glob("[!.]*.py"), *folder.glob("[!.]*.ipynb")])
    files = [ReferenceFile(path) for path in paths if path.name not in lab.given]
    interface = Interface({}, {}, {})
    for task in lab.tasks:
        found = [
            (file.path.name, node)
            for file in files
            for node in task_definitions(task.name, file.statements)
            if not isinstance(node, IMPORTS)
        ]
        if not found:
            remark = (
                " (files in subfolders are not searched)" if any(folder.glob("*/**/*.py")) else ""
            )
            raise GraderError(
                f"{folder} (task {task.name}): no file defines this name; write it there, or "
                f"correct its name in lab.py{remark}"
            )
        functions = [each for each in found if isinstance(each[1], ast.FunctionDef | ast.ClassDef)]
        interface.files[task.name], node = (functions or found)[-1]
        is_function = isinstance(node, ast.FunctionDef)
        arguments = (
            [*node.args.posonlyargs, *node.args.args] if isinstance(node, ast.FunctionDef) else []
        )
        interface.parameters[task.name] = [argument.arg for argument in arguments]
        if "." in task.name or not is_function:
            interface.kinds[task.name] = _kind(task, node, folder)
    for task_name in interface.tasks_of_kind("variable"):
        file = next(each for each in files if each.path.name == interface.files[task_name])
        if (cell := file.cell(file.setting(task_name)[-1])) in file.code.marked:
            interface.solution_cells[task_name] = file.code.marked.index(cell) + 1
    for name in lab.given:
        if name.endswith(".py"):
            if not (folder / name).is_file():
                raise GraderError(f"{folder / name} is missing: add it, or drop it from `given`")
            interface.given[name] = [(folder / name).read_text("utf-8-sig")]
    return interface


def _kind(task: Task, node: ast.stmt, folder: Path) -> Kind:
    kind: Kind = (
        "method" if "." in task.name else "class" if isinstance(node, ast.ClassDef) else "variable"
    )
    if kind != "variable" and task.run is None:
        raise GraderError(
            f"{folder} (task {task.name}): it is a {kind}, so give it a driver in lab.py (`run=`) "
            "that makes an object and returns what is to be compared"
        )
    return kind
