"""What a call of a task runs: its function, or its driver with the submission as `code`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from grader.backends.python.worker.failures import Recorded
from grader.backends.python.worker.loading import Importer
from grader.backends.python.worker.parsing import FLAGS
from grader.backends.python.worker.protocol import Error
from grader.syntax import mentioned_names

DRIVER_FILE = "<driver>"


class Driver:
    def __init__(self, name: str, source: str) -> None:
        self._name = name
        self._code = compile(source, DRIVER_FILE, "exec", FLAGS, True)
        self.names = mentioned_names(self._code)

    def load(self) -> None:
        namespace: dict[str, Any] = {"__name__": "lab"}
        exec(self._code, namespace)
        self.function: Callable[..., Any] = namespace[self._name]

    def other_entries(self, task: str, kind: str) -> set[str]:
        """The student's functions that it calls beside the task, and that its rules leave alone."""
        entries = {*self.names, "__init__"} - {task.rpartition(".")[2]}
        return set() if kind == "class" else entries


class SubmissionCode:
    """Has the submission's top-level names as attributes."""

    def __init__(self, importer: Importer, task: str) -> None:
        self._importer, self._task = importer, task

    def __getattr__(self, name: str) -> Any:
        importer, plan = self._importer, self._importer.plan
        if name in plan.tasks and plan.tasks[name].kind == "variable":
            return importer.variable(name)
        if task := next((each for each in plan.tasks if each.partition(".")[0] == name), None):
            return importer.function(task)
        for task in (self._task, *plan.locations):
            module = (
                sys.modules.get(plan.locations[task].module) if task in plan.locations else None
            )
            if hasattr(module, name):
                return getattr(module, name)
        undefined = Error("NameError", f"name {name!r} is not defined")
        raise Recorded(importer.unbound.get(name, undefined))


def callable_for(task: str, importer: Importer, driver: Driver | None) -> Callable[..., Any]:
    if driver:
        return functools.partial(driver.function, SubmissionCode(importer, task))
    if importer.plan.tasks[task].kind == "variable":
        return functools.partial(importer.variable, task)
    function: Callable[..., Any] = importer.function(task)
    return function
