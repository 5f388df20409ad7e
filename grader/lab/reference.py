"""The Python reference, read in the two ways that grading needs: as values, and as source."""

import ast
import contextlib
import io
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from grader import driving, ipython
from grader.errors import GraderError
from grader.files import decode
from grader.lab.author_code import reported_at
from grader.lab.course import LabFolders
from grader.lab.fixtures import Interface
from grader.notebooks import Cell, Code, code_of, read_cells
from grader.syntax import (
    ANY_NAME,
    attribute_names,
    bound_names,
    free_names,
    needed_by,
    reachable,
    single_imports,
)

END_CELL = "from grader.driving import end_cell; end_cell()"
OTTER_CALL = re.compile(r"import otter$|grader ?= ?otter\.|grader\.(check|check_all|export)\(")


def module_name(file: str) -> str:
    return re.sub(r"\W", "_", Path(file).stem)


def notebook_cells(path: Path) -> list[Cell]:
    """Without the cells that only call Otter."""
    try:
        return [cell for cell in read_cells(decode(path.read_bytes())) if not _is_otters(cell)]
    except msgspec.DecodeError as error:
        raise GraderError(f"{path} is not a whole notebook ({error}): save it again") from None


def _is_otters(cell: Cell) -> bool:
    code = [line for line in cell.text.split("\n") if line.strip() and not line.startswith("#")]
    return cell.kind == "code" and bool(code) and all(map(OTTER_CALL.match, code))


def reference_code(path: Path) -> Code:
    """A file of the reference as plain Python. A notebook's lines keep their places."""
    if path.suffix != ".ipynb":
        return Code(path.read_text("utf-8-sig", errors="replace"))
    return code_of(
        [replace(cell, text=ipython.as_python(cell.text)) for cell in notebook_cells(path)]
    )


class ReferenceFile:
    def __init__(self, path: Path) -> None:
        self.path, self.code = path, reference_code(path)
        with reported_at(path, code=self.code):
            self.statements = single_imports(ast.parse(self.code.text, str(path)).body)

    def cell(self, statement: ast.stmt) -> int:
        """The line at which the statement's cell starts."""
        return self.code.cell_at(statement.lineno)[0] if self.code.cells else 0

    def setting(self, variable: str) -> list[ast.stmt]:
        """The statements that set a variable: those in solution cells, if there are any."""
        found = [each for each in self.statements if variable in bound_names(each)]
        return [each for each in found if self.cell(each) in self.code.marked] or found

    def up_to_value_of(self, variable: str) -> list[ast.stmt]:
        """A variable counts as it is at the end of its last solution cell, or else of the file."""
        cell = self.cell(self.setting(variable)[-1])
        is_marked = cell in self.code.marked
        return [each for each in self.statements if not is_marked or self.cell(each) <= cell]


def reference_values(
    folders: LabFolders, interface: Interface, wanted: Collection[str] = (), seed: int = 0
) -> SimpleNamespace:
    """The reference's top-level names. Its folder must be `importable`.

    A notebook without variables to grade is run only as far as its tasks and `wanted` need.
    """
    values = SimpleNamespace()
    for file in dict.fromkeys(interface.files.values()):
        path = folders.reference() / file
        tasks = [task for task, its_file in interface.files.items() if its_file == file]
        variables = [task for task in tasks if interface.kinds.get(task) == "variable"]
        names = {task.partition(".")[0] for task in tasks}
        if variables or path.suffix == ".ipynb":
            found = _run(ReferenceFile(path), {*names, *wanted}, variables, seed)
        else:
            with reported_at(path, tasks[0]):
                found = vars(import_module(path.stem))
        vars(values).update({**found, **vars(values), **{name: found[name] for name in names}})
    return values


def _run(
    file: ReferenceFile, names: set[str], variables: list[str], seed: int
) -> dict[str, object]:
    module = sys.modules[module_name(file.path.name)] = ModuleType(module_name(file.path.name))
    namespace, snapshots = vars(module), {}
    last = {name: file.up_to_value_of(name)[-1] for name in variables}
    statements = file.statements if variables else needed_by(names, file.statements)
    import_module("numpy.random")
    driving.reseed(seed)
    with reported_at(file.path, code=file.code), contextlib.redirect_stdout(io.StringIO()):
        for before, statement in zip([None, *statements], statements, strict=False):
            if before and file.cell(before) != file.cell(statement):
                driving.end_cell()
            exec(compile(ast.Module([statement], []), file.path, "exec"), namespace)
            for name in (name for name in variables if last[name] is statement):
                snapshots[name] = driving.snapshot(namespace[name])
    driving.end_cell()
    return namespace | snapshots


class StandInSource(NamedTuple):
    modules: dict[str, str]
    """The source of each module that it needs, its own first."""
    reveals: list[str]
    """The later tasks that it solves too."""
    defined: set[str]
    """All the names that it sets, with methods as `Class.method`."""


def stand_in_source(folders: LabFolders, interface: Interface, task: str) -> StandInSource:
    """A right `task`, with nothing that it does not need.

    It is cut from `right/stand_in.py` where that has the task: so a lab whose reference needs
    scipy can work under an interpreter that has numpy alone.
    """
    tasks, name = list(interface.files), task.partition(".")[0]
    later = tasks[tasks.index(task) + 1 :]
    names = dict.fromkeys([interface.files[task], *interface.files.values()])
    files = [ReferenceFile(folders.reference() / file) for file in names]
    if (path := folders.fixtures / "right" / "stand_in.py").is_file():
        files = [preferred] if (preferred := ReferenceFile(path)).setting(name) else files
    modules = {module_name(file.path.name): file.statements for file in files}
    for given, versions in interface.given.items():
        if given.endswith(".py"):
            modules[given[:-3]] = single_imports(ast.parse(versions[-1]).body)
    own = next(iter(modules))
    if interface.kinds.get(task) == "variable":
        start = _statements_before_later_tasks(files[0], task, later)
    else:
        if "." in task:
            modules[own] = [_with_methods_for(task, each) for each in modules[own]]
        start = needed_by([name], modules[own])
    needed = _with_imported(modules, own, start)
    defined = {each for body in needed.values() for node in body for each in _defined(node)}
    reveals = [each for each in later if each in defined]
    if reveals and interface.kinds.get(task) != "variable":
        raise GraderError(
            f"{files[0].path.parent} (task {task}): it calls {reveals[0]}, a later task, "
            "whose solution would then reach students' code: reorder the tasks"
        )
    sources = {module: "\n".join(map(ast.unparse, body)) for module, body in needed.items()}
    return StandInSource(sources, reveals, defined)


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef):
        methods = [each.name for each in statement.body if isinstance(each, ast.FunctionDef)]
        return {statement.name, *(f"{statement.name}.{method}" for method in methods)}
    return set() if isinstance(statement, ast.ImportFrom) else bound_names(statement)


def _statements_before_later_tasks(
    file: ReferenceFile, variable: str, later: Sequence[str]
) -> list[ast.stmt]:
    """All that leads up to a variable's value, since any statement may change it in place."""
    last, kept = file.setting(variable)[-1], list[ast.stmt]()
    for statement in file.up_to_value_of(variable):
        if statement.lineno > last.lineno and _defined(statement).intersection(later):
            break
        if kept and file.cell(statement) != file.cell(kept[-1]):
            kept += [ast.copy_location(each, statement) for each in ast.parse(END_CELL).body]
        kept.append(statement)
    return kept


def _with_methods_for(task: str, statement: ast.stmt) -> ast.stmt:
    """For the class of a task that is a method: without the methods that it does not use."""
    owner, _, method = task.partition(".")
    if not (isinstance(statement, ast.ClassDef) and statement.name == owner):
        return statement
    methods = {each.name: each for each in statement.body if isinstance(each, ast.FunctionDef)}
    used = reachable([method], lambda name: attribute_names(methods[name]) & methods.keys())
    statement.body = [each for each in statement.body if getattr(each, "name", method) in used]
    return statement


def _with_imported(
    modules: Mapping[str, list[ast.stmt]], own: str, start: list[ast.stmt]
) -> dict[str, list[ast.stmt]]:
    """These statements of one module, and what they need of the others."""
    needed, wanted, waiting = {own: start}, dict[str, set[str]](), [own]
    while waiting:
        for source, names in _taken_from_others(needed[waiting.pop()]):
            if source in modules and not (source in wanted and names <= wanted[source]):
                wanted.setdefault(source, set()).update(names)
                kept = {*needed.get(source, ()), *needed_by(wanted[source], modules[source])}
                needed[source] = [each for each in modules[source] if each in kept]
                waiting.append(source)
    return needed


def _taken_from_others(statements: list[ast.stmt]) -> Iterator[tuple[str, set[str]]]:
    attributes = {name for statement in statements for name in attribute_names(statement)}
    variables = {name for statement in statements for name in free_names(statement)}
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, attributes) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = {alias.name for alias in node.names}
            yield node.module, variables if ANY_NAME in names else names
