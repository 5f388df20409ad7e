"""Forbidden and required calls and loops, checked as the student's own code runs.

Where a lab has rules, each call and loop in that code first passes through a hook. So an alias is
seen for what it is, while a mere mention and a library's inner call are not seen at all.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import functools
import pkgutil
import sys
import traceback
from collections.abc import Collection, Container, Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from grader.backends.python.worker.parsing import FLAGS
from grader.backends.python.worker.protocol import Breach, TaskPlan

LOOPS = "loops"
UNCHECKED = {"eval": eval, "exec": exec}
"""The code that these run has no hooks, so a task that forbids anything forbids them too."""
CALLED, PASSED, LOOPED = "__rule_called__", "__rule_passed__", "__rule_looped__"


def with_hooks(statement: ast.stmt, path: str) -> CodeType:
    module = ast.Module([copy.deepcopy(statement)], [])
    ast.fix_missing_locations(_Hooks().visit(module))
    code: CodeType = compile(module, path, "exec", FLAGS, True)
    return code


def _hooked(hook: str, value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [value], []), value)


class _Hooks(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        if any("jit" in ast.dump(each) for each in getattr(node, "decorator_list", ())):
            return node  # numba could not compile a hook
        self.generic_visit(node)
        if isinstance(node, ast.Call):
            node.func = _hooked(CALLED, node.func)
            names = (ast.Name, ast.Attribute)
            node.args = [_hooked(PASSED, a) if isinstance(a, names) else a for a in node.args]
        elif isinstance(node, (ast.For, ast.comprehension)):
            node.iter = _hooked(LOOPED, node.iter)
        elif isinstance(node, ast.While):
            node.test = _hooked(LOOPED, node.test)
        return node


class Rules:
    def __init__(self, tasks: Mapping[str, TaskPlan], own_files: Container[str]) -> None:
        self._tasks, self._own_files = tasks, own_files
        self._names = {name for task in tasks.values() for name in (*task.forbid, *task.require)}
        self._active: dict[str, Collection[str]] = {}
        self._matches: dict[object, list[str]] = {}
        self._breaches: dict[str, Breach] = {}
        self._used: set[tuple[str, str]] = set()
        vars(builtins).update({CALLED: self._called, PASSED: self._passed, LOOPED: self._looped})

    @contextlib.contextmanager
    def watching(self, tasks: Collection[str], others: Collection[str] = ()) -> Iterator[None]:
        """Counts what runs against these tasks, but not what a driver enters through `others`."""
        before = self._active
        plans = {task: self._tasks[task] for task in tasks}
        self._active = {task: others for task, plan in plans.items() if plan.forbid or plan.require}
        try:
            yield
        finally:
            self._active = before

    def breach(self, task: str, *, has_finished: bool) -> Breach | None:
        """What a task has not reached yet cannot be missed in it."""
        unused = [name for name in self._tasks[task].require if (task, name) not in self._used]
        return self._breaches.get(task) or (Breach(unused[0]) if unused and has_finished else None)

    def forget(self, task: str) -> None:
        """For when the task's code has changed."""
        self._breaches.pop(task, None)
        self._used = {use for use in self._used if use[0] != task}

    def _looped(self, value: Any) -> Any:
        if self._active:
            self._note([LOOPS])
        return value

    def _passed(self, value: Any) -> Any:
        """A function that is handed to another, such as `map`, is called by it."""
        return self._called(value) if callable(value) and not isinstance(value, type) else value

    def _called(self, function: Any) -> Any:
        if self._active and (names := self._names_of(function)):
            self._note(names)
        return function

    def _note(self, names: list[str]) -> None:
        for task, others in self._active.items():
            plan = self._tasks[task]
            for name in names:
                is_forbidden = name in plan.forbid or (plan.forbid and name in UNCHECKED)
                if (task, name) in self._used or not (is_forbidden or name in plan.require):
                    continue
                frames = [
                    (frame.f_code.co_filename, line, frame.f_code.co_name)
                    for frame, line in traceback.walk_stack(sys._getframe())
                    if frame.f_code.co_filename in self._own_files
                ][::-1]
                if frames and frames[0][2] not in others:
                    self._used.add((task, name))
                    if is_forbidden:
                        self._breaches.setdefault(task, Breach(name, frames[-8:]))

    def _names_of(self, function: Any) -> list[str]:
        """The names in the rules that stand for this function."""
        while isinstance(function, (functools.partial, np.vectorize)):
            function = function.func if isinstance(function, functools.partial) else function.pyfunc
        owner = getattr(function, "__self__", None)
        is_method = owner is not None and not isinstance(owner, ModuleType)
        # Each use of a method makes a new object, which would also keep its owner alive.
        key = (type(owner), getattr(function, "__name__", "")) if is_method else function
        try:
            if key not in self._matches:
                found = [name for name in self._names if _is_meant(name, function, is_method)]
                self._matches[key] = found + [n for n, f in UNCHECKED.items() if f is function]
            return self._matches[key]
        except TypeError:  # an object that cannot be hashed is no library function
            return []


def _is_meant(name: str, function: Any, is_method: bool) -> bool:
    target = _resolved(name)
    if isinstance(target, ModuleType) and getattr(function, "__qualname__", None) == name:
        return True  # a task in a file of its own name
    if target is None:  # one of the lab's own functions
        is_assigned = getattr(function, "__globals__", {}).get(name) is function
        return is_assigned or getattr(function, "__qualname__", None) == name
    if not isinstance(target, ModuleType):
        unbound = getattr(type(function.__self__), function.__name__, None) if is_method else None
        is_array_method = is_method and isinstance(function.__self__, np.ndarray)
        return (
            target is function
            or target is unbound
            or (is_array_method and name == f"numpy.{function.__name__}")
        )
    if isinstance(function, type) and issubclass(function, BaseException):
        return False
    module = getattr(type(function.__self__) if is_method else function, "__module__", None)
    if isinstance(function, np.ufunc) and not module:
        inside = [each for key, each in sys.modules.items() if f"{key}.".startswith(f"{name}.")]
        is_numpys = name != "numpy" and vars(np).get(function.__name__) is function
        return not is_numpys and any(vars(m).get(function.__name__) is function for m in inside)
    return f"{module}.".startswith(f"{target.__name__}.")


def _resolved(name: str) -> object:
    """What a dotted name stands for, if its library is loaded: else the code cannot be using it."""
    if name.partition(".")[0] not in sys.modules:
        return getattr(builtins, name, None)
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return None
