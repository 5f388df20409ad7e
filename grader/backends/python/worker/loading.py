"""Importing a submission from memory, keeping whatever works."""

from __future__ import annotations

import ast
import builtins
import contextlib
import importlib
import math
import os
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader import ipython
from grader.backends.python.worker import names
from grader.backends.python.worker.failures import Recorded, describe, raiser
from grader.backends.python.worker.parsing import BROKEN_METHODS, Parsed, Statement, parse
from grader.backends.python.worker.protocol import Error, File, Prepare
from grader.backends.python.worker.rules import Rules, with_hooks
from grader.backends.python.worker.stand_ins import Replacement
from grader.backends.python.worker.variables import NOT_SET, Variables
from grader.driving import snapshot
from grader.syntax import (
    DEFINITIONS,
    IMPORTS,
    bound_names,
    free_names,
    mentioned_names,
    needed_by,
    reachable,
)

GIVEN = "<given>/"
"""How the paths of the lab's own files begin."""


class Importer:
    """A submission's modules, and the import hook that serves them."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self.plan = Prepare({}, {}, {}, {}, {})
        self.replacements: dict[str, Replacement] = {}
        self.announce: Callable[[tuple[str, int]], None] = lambda place: None
        self.load_errors: list[Error] = []
        self.unbound: dict[str, Error] = {}
        """For a name that a failed statement would have set, that statement's error."""
        self.rules: Rules | None = None
        self.variables: dict[str, Variables] = {}
        """By the path of their file."""
        self.driver_names: set[str] = set()
        self._parsed: dict[str, Parsed] = {}
        self._to_run: dict[str, list[Statement]] = {}

    def parse(self, path: str) -> Parsed:
        if path not in self._parsed:
            self._parsed[path] = parse(path, self.files[path])
        return self._parsed[path]

    def prepare(self, plan: Prepare) -> list[Statement]:
        """Returns all the statements that loading may run, and runs none of them."""
        self.plan = plan
        self.files.update(plan.files)
        sys.meta_path.insert(0, self)
        if any(task.forbid or task.require for task in plan.tasks.values()):
            self.rules = Rules(plan.tasks, {p for p in self.files if not p.startswith(GIVEN)})
        roots = filter(None, map(self._file_of, plan.locations))
        paths = sorted(reachable(roots, self._imported_files))
        return [statement for path in paths for statement in self._statements_to_run(path)]

    def _imported_files(self, path: str) -> Iterator[str]:
        for module in names.imported_modules(self._statements_to_run(path)):
            # The name may be relative to a package, so its last part decides.
            for name, file in self.plan.modules.items():
                if file and name.rpartition(".")[2] in module.split("."):
                    yield file

    def _statements_to_run(self, path: str) -> list[Statement]:
        """A notebook's experiments are left out, and so are a file's once they took too long."""
        if path not in self._to_run:
            statements = list(self._with_run_files(path, {path}))
            is_own = not path.startswith(GIVEN)
            # Any statement may change a variable in place.
            is_sliced = self.files[path].cells and not self._variables_in(path)
            if is_sliced or (self.plan.runs_needed_only and is_own):
                nodes = [statement.node for statement in statements]
                needed = set(needed_by(self._wanted_names(path, statements), nodes))
                statements = [statement for statement in statements if statement.node in needed]
            self._to_run[path] = statements
        return self._to_run[path]

    def _with_run_files(self, path: str, running: set[str]) -> Iterator[Statement]:
        """The file's statements, with those of another file in place of each `%run`."""
        for statement in self.parse(path).statements:
            other = self.plan.modules.get(ipython.file_run_by(statement.node) or "")
            if other and other not in running:
                running.add(other)
                yield from self._with_run_files(other, running)
            elif not other:
                yield statement

    def _wanted_names(self, path: str, statements: list[Statement]) -> set[str]:
        """The tasks, and what another file or a `module.name` may take from this one."""
        defines_task = path in map(self._file_of, self.plan.locations)
        others = " ".join(file.text for each, file in self.files.items() if each != path)
        used = {name for statement in statements for name in mentioned_names(statement.code)}
        tops = {name.partition(".")[0] for name in self._functions()}
        return {*tops, *self.driver_names} | {
            name
            for node, _ in statements
            for name in bound_names(node)
            if (isinstance(node, DEFINITIONS) and f".{name}(" in self.files[path].text)
            or (
                (isinstance(node, DEFINITIONS) or not defines_task)
                and name in others
                and name in used
            )
        }

    def load(self) -> None:
        for task in self.plan.locations:
            self.function(task)

    def function(self, task: str) -> Any:
        """The task's function or class. For a method it is the class."""
        name = task.partition(".")[0]
        missing = raiser(Error("NotImplementedError", f"{name} is missing"))
        siblings = (at for each, at in self.plan.locations.items() if each.startswith(f"{name}."))
        location = self.plan.locations.get(task) or next(siblings, None)
        if location is None:
            return self._replaced(name, missing)
        module = importlib.import_module(location.module)
        function = getattr(module, location.function.partition(".")[0], None)
        return function if callable(function) else self._replaced(name, missing)

    def variable(self, task: str) -> Any:
        if task in self.replacements:
            return self.replacements[task].right
        variables = self.variables.get(self._file_of(task) or "")
        if variables and task in variables.values:
            return variables.values[task]
        raise Recorded(variables.errors.get(task, NOT_SET) if variables else NOT_SET)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.plan.modules:
            return None
        is_package = any(other.startswith(f"{name}.") for other in self.plan.modules)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        namespace = vars(module)
        path = self.plan.modules[module.__name__]
        if path is not None:
            module.__file__ = os.getcwd() + os.sep + path  # noqa: PTH109
            self._run(path, namespace)
        # A task's own module offers it wherever it was really written, or says that it is missing.
        for task in self.plan.exports.get(module.__name__, ()):
            name = task.partition(".")[0]
            if name not in namespace or path != self._file_of(task):
                namespace[name] = self.function(task)

    def _file_of(self, task: str) -> str | None:
        location = self.plan.locations.get(task)
        return self.plan.modules[location.module] if location else None

    def _tasks_defined_in(self, path: str) -> dict[str, int]:
        """The line of each task's function or class, by its name."""
        return {
            at.function.partition(".")[0]: at.line
            for task, at in sorted(self.plan.locations.items(), key=lambda item: item[1].line)
            if self._file_of(task) == path and self.plan.tasks[task].kind != "variable"
        }

    def _variables_in(self, path: str) -> dict[str, int]:
        return {
            task: at.line
            for task, at in self.plan.locations.items()
            if self._file_of(task) == path and self.plan.tasks[task].kind == "variable"
        }

    def making(self, variable: str) -> list[Statement]:
        """The statements of a variable's cell that go into its value, and set no other task.

        Any of them may change an object that takes a driver, as `plt.plot` does to a figure.
        """
        path = self._file_of(variable)
        if path is None or self.plan.tasks[variable].kind != "variable":
            return []
        file, line = self.files[path], self.plan.locations[variable].line
        others = self.plan.tasks.keys() - {variable}
        cell = [
            each
            for each in self.parse(path).statements
            if file.cell_at(each.node.lineno) == file.cell_at(line)
            and not bound_names(each.node) & others
        ]
        if file.cells and self.plan.tasks[variable].driver:
            return cell
        needed = needed_by([variable], [node for node, _ in cell if node.lineno <= line])
        return [each for each in cell if each.node in needed]

    def _run(self, path: str, namespace: dict[str, Any]) -> None:
        statements = self._statements_to_run(path)
        task_lines = self._tasks_defined_in(path)
        variables = self.variables[path] = Variables(self.files[path], self._variables_in(path))
        right_values = {
            task: replacement.right
            for task, replacement in self.replacements.items()
            if self.plan.tasks[task].kind == "variable" and not path.startswith(GIVEN)
        }
        namespace.update({name: snapshot(value) for name, value in right_values.items()})
        for name, line, error in self.parse(path).broken:
            self.load_errors.append(error)
            namespace.setdefault(BROKEN_METHODS, {})[line] = raiser(error)
            if name and {**task_lines, **variables.lines}.get(name, line) == line:
                self.unbound[name] = error
                if name not in variables.lines:
                    namespace[name] = self._replaced(name, raiser(error))
        kept = {name: namespace[name] for name in task_lines if name in namespace}
        shadowed: dict[str, Any] = {}
        making = {name: self.making(name) for name in variables.lines} if self.rules else {}
        for statement in statements:
            node = statement.node
            if self._imports_own_task(path, node):
                continue
            bound = bound_names(node)
            for name in bound:
                earlier = namespace.get(name, getattr(builtins, name, None))
                if callable(earlier) or isinstance(earlier, ModuleType):
                    shadowed[name] = earlier
            if statement.place[0] == path:
                variables.reach(node.lineno, namespace, self.unbound)
            setting = [name for name in bound if name in variables.lines]
            watched = [name for name in making if name in bound or statement in making[name]]
            with self.rules.watching(watched) if self.rules else contextlib.nullcontext():
                has_run = self._execute(statement, namespace)
            for name in setting:
                if has_run and node.lineno == variables.lines[name]:
                    self.unbound.pop(name, None)
                if name in right_values and node.lineno == variables.lines[name]:
                    namespace[name] = snapshot(right_values[name])
            for name in bound.intersection(namespace):
                value = namespace[name]
                is_task = (path, task_lines.get(name)) == statement.place
                if is_task or not isinstance(node, IMPORTS):
                    value = namespace[name] = self._replaced(name, value)
                is_given = isinstance(node, IMPORTS) and _is_given(value)
                if (
                    is_task
                    or is_given
                    or (name in kept and _redefines(node, name, value, task_lines))
                ):
                    kept[name] = value
            # A later experiment may reuse the name of a task or of a given function.
            namespace.update(kept)
        variables.reach(math.inf, namespace, self.unbound)
        # After `sum = 0` or `signal = np.sin(t)`, the functions still mean what they meant before.
        for name, earlier in shadowed.items():
            value = namespace.get(name)
            is_data = not callable(value) and not isinstance(value, ModuleType)
            if is_data and not names.suits_its_uses(name, value, statements):
                namespace[name] = earlier

    def _execute(self, statement: Statement, namespace: dict[str, Any]) -> bool:
        """Returns whether the statement ran to its end."""
        node, path = statement.node, statement.place[0]
        try:
            if how := self.plan.skipped.get(statement.place):
                raise Recorded(Error("Skipped", how, [(*statement.place, "")]))
            if self.plan.runs_needed_only or not names.is_quick(node):
                self.announce(statement.place)
            has_hooks = self.rules and not path.startswith(GIVEN)
            exec(with_hooks(node, path) if has_hooks else statement.code, namespace)
        except BaseException as exception:
            error = describe(exception, self)
            self.load_errors.append(error)
            self.unbound.update(dict.fromkeys(bound_names(node), error))
            for name, line in self._tasks_defined_in(path).items():
                if line == node.lineno:
                    namespace[name] = raiser(error)
            return False
        return True

    def _functions(self) -> dict[str, str]:
        """The task behind each function name."""
        renamed = {location.function: task for task, location in self.plan.locations.items()}
        return {task: task for task in self.plan.tasks} | renamed

    def _imports_own_task(self, path: str, node: ast.stmt) -> bool:
        """As a notebook does that writes each function to a file and then imports it."""
        if not isinstance(node, ast.ImportFrom) or node.names[0].asname:
            return False
        exported = self.plan.exports.get(node.module or "", ())
        return bool(exported) and all(self._file_of(task) == path for task in exported)

    def _replaced(self, name: str, value: Any) -> Any:
        """A function or class with its stand-ins. Every way of importing it then gets that."""
        if self.replacements and callable(value):
            for function, task in self._functions().items():
                is_code = self.plan.tasks[task].kind != "variable"
                if is_code and task in self.replacements and function.partition(".")[0] == name:
                    value = self.replacements[task].in_place_of(value)
        return value


def _is_given(value: object) -> bool:
    return getattr(getattr(value, "__code__", None), "co_filename", "").startswith(GIVEN)


def _redefines(node: ast.stmt, name: str, value: object, task_lines: dict[str, int]) -> bool:
    """A task may be wrapped, as in `f = np.vectorize(f)`. A given function may be rewritten too."""
    if isinstance(node, ast.FunctionDef):
        return name not in task_lines
    return callable(value) and name in free_names(node)
