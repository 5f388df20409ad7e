"""Short descriptions of values, for feedback."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from grader.lab.loaded import Array
from grader.values.kinds import CellArray, Keywords, Opaque, SourceFunction, Sparse, Table

PREVIEW_ITEMS = 12


def number(value: Any, digits: int = 6) -> str:
    return f"{complex(value) if np.iscomplexobj(value) else float(value):.{digits}g}"


def shape_of(array: Array) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def kind_of(value: Any) -> str:
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, np.ndarray):
        return "complex" if value.dtype.kind == "c" else shape_of(value)
    if isinstance(value, CellArray):
        return "a value of class cell"
    if isinstance(value, list | tuple | set):
        return f"a {type(value).__name__} of {len(value)} item{'s' * (len(value) != 1)}"
    if isinstance(value, Table):
        return "a series" if value.is_series else "a table"
    if isinstance(value, Sparse):
        return f"a sparse matrix of shape {value.shape}"
    if isinstance(value, str | dict):
        return "text" if isinstance(value, str) else "a dict"
    return str(value) if value is None or isinstance(value, bool) else "a single number"


def due(expected: Any) -> str:
    """The kind of an expected value. It gives nothing of the value away."""
    if isinstance(expected, bool | set):
        return "True or False" if isinstance(expected, bool) else "a set"
    return shape_of(expected) if isinstance(expected, np.ndarray) else kind_of(expected)


def brief(value: Any) -> str:
    """Fits in a call: arrays and tables show their size only."""
    if getattr(value, "ndim", 0) or isinstance(value, Sparse):
        kind = " table" if hasattr(value, "columns") else " values" * (len(value.shape) == 1)
        return f"<{'×'.join(map(str, value.shape))}{kind}>"
    if isinstance(value, SourceFunction):
        return f"<function {value.__name__}>" if value.source else value.matlab
    if isinstance(value, Opaque | Table) or type(value).__module__.startswith("numpy.random"):
        return f"<{getattr(value, 'description', type(value).__name__)}>"
    if isinstance(value, dict):
        pairs = [
            f"{brief(key)}: {brief(item)}" for key, item in islice(value.items(), PREVIEW_ITEMS)
        ]
        return _listed(pairs, len(value), "{}")
    if isinstance(value, list | tuple):
        items = [brief(item) for item in value[:PREVIEW_ITEMS]]
        return _listed(items, len(value), "()" if isinstance(value, tuple) else "[]")
    return number(value) if isinstance(value, float | np.ndarray) else repr(value)[:60]


def preview(array: Array) -> str:
    return _listed([number(item, 5) for item in array.flat[:PREVIEW_ITEMS]], array.size)


def _listed(items: list[str], length: int, brackets: str = "[]") -> str:
    return f"{brackets[0]}{', '.join(items)}{', …' * (length > len(items))}{brackets[1]}"


def named_arguments(parameters: Sequence[str], arguments: Sequence[Any]) -> dict[str, Any]:
    has_keywords = bool(arguments) and isinstance(arguments[-1], Keywords)
    named = dict(zip(parameters, arguments[: len(arguments) - has_keywords], strict=False))
    return named | arguments[-1] if has_keywords else named


def call_of(function: str, arguments: Mapping[str, Any]) -> str:
    return f"{function}({', '.join(f'{name}={brief(value)}' for name, value in arguments.items())})"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
