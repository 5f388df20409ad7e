"""Short descriptions of values, for feedback."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.lab.loaded import Array
from grader.values import Opaque, SourceFunction

PREVIEW_ITEMS = 12


def number(value: Any, digits: int = 6) -> str:
    return f"{float(value):.{digits}g}"


def shape_of(array: Array) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"


def kind_of(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, np.ndarray):
        return "complex" if value.dtype.kind == "c" else shape_of(value)
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)} item{'s' * (len(value) != 1)}"
    if isinstance(value, str | dict):
        return "text" if isinstance(value, str) else "a dict"
    return "a single number"


def brief(value: Any) -> str:
    """Fits in a call: arrays show their size only."""
    if isinstance(value, np.ndarray) and value.ndim:
        return f"<{'×'.join(map(str, value.shape))}{' values' * (value.ndim == 1)}>"
    if isinstance(value, SourceFunction):
        return f"<function {value.__name__}>"
    if isinstance(value, list | tuple):
        return _listed([brief(item) for item in value[:PREVIEW_ITEMS]], len(value))
    return number(value) if isinstance(value, float | np.ndarray) else repr(value)[:60]


def preview(array: Array) -> str:
    return _listed([number(item, 5) for item in array.flat[:PREVIEW_ITEMS]], array.size)


def _listed(items: list[str], length: int) -> str:
    return f"[{', '.join(items)}{', …' * (length > len(items))}]"


def call_of(task: str, parameters: Sequence[str], arguments: Sequence[Any]) -> str:
    pairs = zip(parameters, arguments, strict=False)
    return f"{task}({', '.join(f'{name}={brief(value)}' for name, value in pairs)})"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
