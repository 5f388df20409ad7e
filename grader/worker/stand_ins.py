"""Fitting a right version of a task into code that was written around the student's own."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.worker.parsing import FLAGS

DENSE = "ndarray"


def matrix_form(value: Any) -> str | None:
    """A task may return a matrix dense or sparse, and its callers rely on their choice."""
    if isinstance(value, np.ndarray):
        return DENSE
    return type(value).__name__ if type(value).__module__.startswith("scipy.sparse") else None


def stand_in(task: str, source: str, form: str | None) -> Callable[..., Any]:
    """`form` is that of the matrices that the student's own version returned."""
    namespace: dict[str, Any] = {}
    exec(compile(source, "<right version>", "exec", FLAGS, True), namespace)

    def call(*arguments: Any, **keywords: Any) -> Any:
        value = namespace[task](*arguments, **keywords)
        if form is None or matrix_form(value) in (form, None):
            return value
        if form == DENSE:
            return value.toarray()
        return getattr(importlib.import_module("scipy.sparse"), form)(value)

    return call


def with_own_keywords(replacement: Callable[..., Any], original: Any) -> Callable[..., Any]:
    """Callers name arguments as their own version does, which the right version may not."""
    names = original.__code__.co_varnames[: original.__code__.co_argcount]

    def call(*arguments: Any, **keywords: Any) -> Any:
        named = [keywords.pop(name) for name in names[len(arguments) :] if name in keywords]
        return replacement(*arguments, *named, **keywords)

    return call
