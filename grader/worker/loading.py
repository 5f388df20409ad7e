"""Importing a submission from memory, keeping whatever works."""

from __future__ import annotations

import ast
import functools
import importlib
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from grader.syntax import bound_names, needed_by
from grader.worker.failures import Recorded, describe, record
from grader.worker.outline import IMPORTS, is_inert
from grader.worker.parsing import Parsed, parse
from grader.worker.stand_ins import stand_in, with_own_keywords


class Program:
    """A submission's modules, and the import hook that serves them."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files
        self.parsed: dict[str, Parsed] = {}
        self.plan: dict[str, Any] = {}
        self.announce: Callable[[str, int], None] = lambda path, line: None
        self.replacements: dict[str, Callable[..., Any]] = {}
        self.called: set[str] = set()
        self.stop_at: set[str] = set()
        self.load_errors: list[dict[str, Any]] = []
        self.unbound: dict[str, dict[str, Any]] = {}
        """For a name that a failed statement would have set, that statement's error."""

    def parse(self, path: str) -> Parsed:
        if path not in self.parsed:
            self.parsed[path] = parse(path, self.files[path])
        return self.parsed[path]

    def prepare(self, plan: dict[str, Any]) -> None:
        """Runs none of the student's code. `grader.execution.python` writes the plan."""
        self.plan = plan
        self.files.update(plan["given"])
        sys.meta_path.insert(0, self)
        for task, source in plan["stand_ins"].items():
            self.replacements[task] = stand_in(task, source, plan["forms"].get(task))

    def load(self) -> None:
        for task in self.plan["homes"]:
            self.function(task)

    def function(self, task: str) -> Any:
        if task not in self.plan["homes"]:
            return self._tracked(task, _raiser(record("NotImplementedError", f"{task} is missing")))
        module, name = self.plan["homes"][task]
        missing = _raiser(record("NameError", f"{name} is not defined once its file has run"))
        return getattr(importlib.import_module(module), name, missing)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.plan["modules"]:
            return None
        return ModuleSpec(name, self, is_package=name in self.plan["packages"])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        namespace = vars(module)
        path = self.plan["modules"][module.__name__]
        if path is not None:
            module.__file__ = os.getcwd() + os.sep + path  # noqa: PTH109
            self._run(path, namespace)
        # A task's own module offers it wherever it was really written, or says that it is missing.
        for task in self.plan["exports"].get(module.__name__, ()):
            if task not in namespace or self.plan["modules"][module.__name__] != self._home(task):
                namespace[task] = self._tracked(task, self.function(task))

    def _home(self, task: str) -> str | None:
        home = self.plan["homes"].get(task)
        return self.plan["modules"][home[0]] if home else None

    def _run(self, path: str, namespace: dict[str, Any]) -> None:
        statements, broken = self.parse(path)
        tasks = self.plan["tasks"]
        for error in broken:
            failure = record(error.kind, error.message, [[path, error.line, error.name or ""]])
            self.load_errors.append(failure)
            if error.name:
                self.unbound[error.name] = failure
                namespace[error.name] = self._tracked(error.name, _raiser(failure))
        if path.lower().endswith(".ipynb"):
            needed = set(needed_by(tasks, [statement.node for statement in statements]))
            statements = [statement for statement in statements if statement.node in needed]
        defined: dict[str, Any] = {}
        for node, code in statements:
            if self._imports_own_task(path, node):
                continue
            try:
                if not isinstance(node, (ast.FunctionDef, *IMPORTS)) and not is_inert(node):
                    self._clear_to_run(path, node)
                exec(code, namespace)
            except BaseException as error:
                failure = describe(error, self)
                self.load_errors.append(failure)
                self.unbound.update(dict.fromkeys(bound_names(node), failure))
            assigned = set() if isinstance(node, IMPORTS) else bound_names(node)
            for name in assigned.intersection(tasks, namespace):
                if callable(namespace[name]):
                    defined[name] = self._tracked(name, namespace[name])
                # A trial such as `error = error(x)` must not take the function away.
                namespace[name] = defined.get(name, namespace[name])

    def _imports_own_task(self, path: str, node: ast.stmt) -> bool:
        """As a notebook does that writes each function to a file and then imports it."""
        if not isinstance(node, ast.ImportFrom) or node.names[0].asname:
            return False
        exported = self.plan["exports"].get(node.module, ())
        return bool(exported) and all(self._home(task) == path for task in exported)

    def _clear_to_run(self, path: str, node: ast.stmt) -> None:
        """A statement that stopped an earlier worker is skipped. Others are announced first."""
        stopped = self.plan["skip"].get((path, node.lineno)) or self.plan["skip"].get("all")
        if stopped:
            raise Recorded(record("Stopped", stopped, [[path, node.lineno, ""]]))
        self.announce(path, node.lineno)

    def _tracked(self, task: str, function: Any) -> Any:
        """Wrapped where it is defined, so that every way of importing it gets the same thing."""
        if task not in self.plan["tasks"] or not callable(function):
            return function
        target = self.replacements.get(task, function)

        @functools.wraps(function)
        def tracked(*arguments: Any, **keywords: Any) -> Any:
            self.called.add(task)
            if task in self.stop_at:
                raise Recorded(record("Stopped", f"it calls {task}, which does not finish"))
            return target(*arguments, **keywords)

        if task in self.replacements and hasattr(function, "__code__"):
            return with_own_keywords(tracked, function)
        return tracked


def _raiser(failure: dict[str, Any]) -> Callable[..., NoReturn]:
    def fail(*arguments: Any, **keywords: Any) -> NoReturn:
        raise Recorded(failure)

    return fail
