"""Fitting a right version of a task into code that was written around the student's own."""

from __future__ import annotations

import builtins
import collections
import contextlib
import functools
import importlib
import inspect
import numbers
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from grader.backends.python.worker.parsing import FLAGS
from grader.backends.python.worker.protocol import Form, StandIn


class Replacement:
    """A loaded stand-in. Its modules are its own, so no name of the student's can reach them."""

    def __init__(self, task: str, stand_in: StandIn) -> None:
        self.was_bypassed = False
        self._stand_in = stand_in
        self._modules: dict[str, ModuleType] = {}
        name, _, self._method = task.partition(".")
        self.right = getattr(self._import(next(iter(stand_in.modules))), name)
        """The right function, class or value. For a method it is a class that has the method."""

    def _import(self, name: str, *context: Any, **options: Any) -> ModuleType:
        if name not in self._stand_in.modules:
            return builtins.__import__(name, *context, **options)
        if name not in self._modules:
            module = self._modules[name] = ModuleType(name)
            vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
            code = compile(self._stand_in.modules[name], "<right version>", "exec", FLAGS, True)
            exec(code, vars(module))
        return self._modules[name]

    def in_place_of(self, own: Callable[..., Any]) -> Callable[..., Any]:
        """A function that is called as `own` is, and returns its kind of result."""
        if isinstance(self.right, type):
            return self._with_method(own) if self._method else self.right
        try:
            signature: inspect.Signature | None = inspect.signature(own)
        except (TypeError, ValueError):
            signature = None

        @functools.wraps(own)
        def call(*arguments: Any, **keywords: Any) -> Any:
            try:
                positional, named = self._translated(signature, arguments, keywords)
                value = self.right(*positional, **named)
            except Exception:
                # The student's version may take more than the task asks for.
                with contextlib.suppress(NotImplementedError):
                    value = own(*arguments, **keywords)
                    self.was_bypassed = True
                    return value
                raise
            return in_form(value, self._stand_in.form)

        return call

    def _with_method(self, own: Any) -> Any:
        """The student's class, with the right method and those of its helpers that it lacks."""
        if not isinstance(own, type):
            return own
        for name, member in vars(self.right).items():
            if name == self._method or not (name.startswith("__") or hasattr(own, name)):
                setattr(own, name, member)
        return own

    def _translated(
        self, signature: inspect.Signature | None, arguments: Any, keywords: Any
    ) -> tuple[Any, Any]:
        """The same call for the right version. Raises if it sets a parameter that this lacks."""
        parameters = list(signature.parameters.values()) if signature else []
        count = self._stand_in.parameters
        is_plain = all(each.kind < each.VAR_POSITIONAL for each in parameters[:count])
        if signature is None or len(parameters) < count or not is_plain:
            return arguments, keywords
        given = signature.bind(*arguments, **keywords).arguments
        shared = inspect.signature(self.right).parameters
        named = {
            each.name: given[each.name]
            for each in parameters[count:]
            if each.name in given and each.name in shared
        }
        for extra in (each for each in parameters[count:] if each.name not in shared):
            is_display = extra.name in ("verbose", "debug", "plot", "show")
            if not is_display and given.get(extra.name, extra.default) != extra.default:
                raise TypeError(extra.name)
        return [given.get(each.name, each.default) for each in parameters[:count]], named


def form_of(value: Any, count: int) -> Form | None:
    """The form of a result that should have `count` parts, if it is one that the judge allows."""
    if count > 1 and not (isinstance(value, (list, tuple)) and len(value) == count):
        return None
    parts = [_part_form(part) for part in (value if count > 1 else [value])]
    container = "" if count == 1 else "list" if isinstance(value, list) else "tuple"
    fields = list(getattr(value, "_fields", ())) if count > 1 else []
    return None if None in parts else Form(container, list(filter(None, parts)), fields)


def _part_form(part: Any) -> tuple[str, int] | None:
    if isinstance(part, numbers.Number):
        return "ndarray", 0
    if isinstance(part, (list, tuple)):
        return "list", 1 + (bool(part) and isinstance(part[0], (list, tuple, np.ndarray)))
    if isinstance(part, np.ndarray) or type(part).__module__.startswith("scipy.sparse"):
        return type(part).__name__, part.ndim
    return None


def in_form(value: Any, form: Form | None) -> Any:
    if form is None:
        return value
    if not form.container:
        return _part_in_form(value, *form.parts[0])
    parts = [_part_in_form(part, *wanted) for part, wanted in zip(value, form.parts)]
    if form.fields:
        return collections.namedtuple("Result", form.fields)(*parts)
    return parts if form.container == "list" else tuple(parts)


def _part_in_form(part: Any, kind: str, dimensions: int) -> Any:
    array = np.asarray(part.toarray() if hasattr(part, "toarray") else part)
    is_vector = array.ndim < 2 or array.shape[1:] == (1,)
    if is_vector and (dimensions or array.size == 1):
        array = array.reshape([(), (-1,), (-1, 1)][min(dimensions, 2)])
    if kind == "list":
        return array.tolist()
    if kind == "matrix":
        return np.asmatrix(array)
    if kind.endswith(("_matrix", "_array")) and array.ndim == 2:
        return getattr(importlib.import_module("scipy.sparse"), kind)(array)
    return array[()]
