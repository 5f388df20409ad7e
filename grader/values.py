"""Values as plain data: the form in which they rest in fixtures and cross to and from a worker.

A frozen value is made of None, numbers, strings, lists and dicts. An array is its dtype, its shape
and its bytes, so it loads on every numpy. Thawing never runs code.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

MAX_ELEMENTS = 2_000_000
MAX_ITEMS = 100_000
MAX_DEPTH = 8
DTYPES = {name: np.dtype(name) for name in ("<f8", "<i8", "|b1", "<c16")}
DTYPE_OF_KIND = {"f": "<f8", "i": "<i8", "u": "<i8", "b": "|b1", "c": "<c16"}


class Opaque:
    """Stands for a value that is not plain data, such as a generator."""

    def __init__(self, description: str) -> None:
        self.description = description


class SourceFunction:
    """An argument that is a function: its source, and the values bound after its own arguments."""

    def __init__(self, source: str, name: str, bound: list[Any]) -> None:
        self.source, self.__name__, self.bound = source, name, bound

    @cached_property
    def _compiled(self) -> Any:
        namespace: dict[str, Any] = {}
        exec(compile(self.source, "<given function>", "exec"), namespace)
        return namespace[self.__name__]

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments, *self.bound)


def freeze(value: Any, store: Callable[[bytes], Any] = bytes, depth: int = 0) -> Any:
    """`value` as plain data. `store` takes an array's bytes and returns what stands for them."""
    if isinstance(value, np.ndarray):
        return _freeze_array(np.asarray(value), store)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else _freeze_array(np.asarray(value), store)
    if isinstance(value, (list, tuple, dict)):
        if depth >= MAX_DEPTH or len(value) > MAX_ITEMS:
            return {"opaque": f"a very long or deeply nested {type(value).__name__}"}
        if isinstance(value, dict):
            return {"dict": [freeze(list(pair), store, depth + 1) for pair in value.items()]}
        items = [freeze(item, store, depth + 1) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    return _freeze_other(value, store)


def _freeze_other(value: Any, store: Callable[[bytes], Any]) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return printable(value[:MAX_ITEMS])
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, SourceFunction):
        bound = freeze(value.bound, store)
        return {"function": value.__name__, "source": value.source, "bound": bound}
    if hasattr(value, "toarray") and math.prod(value.shape) <= MAX_ELEMENTS:
        return _freeze_array(np.asarray(value.toarray()), store)
    if isinstance(value, (numbers.Number, range)) or hasattr(value, "__array__"):
        return _freeze_array(np.asarray(value), store)
    return {"opaque": printable(f"an object of type {type(value).__name__[:60]}")}


def _freeze_array(array: Any, store: Callable[[bytes], Any]) -> Any:
    if array.size > MAX_ELEMENTS:
        return {"opaque": f"a huge array of shape {array.shape}"}
    dtype = "<f8" if array.dtype.kind == "O" else DTYPE_OF_KIND.get(array.dtype.kind)
    if dtype is None:
        return {"opaque": f"an array of {array.dtype.name}"}
    try:
        data = array.astype(DTYPES[dtype], copy=False).tobytes()
    except (TypeError, ValueError, OverflowError):
        return {"opaque": "an array of objects that are not numbers"}
    return {"array": dtype, "shape": array.shape, "data": store(data)}


def thaw(frozen: Any, load: Callable[[Any], Any] = bytes) -> Any:
    """A fresh copy of the value. `load` undoes `store`. Malformed data raises."""
    if isinstance(frozen, list):
        return [thaw(item, load) if isinstance(item, (list, dict)) else item for item in frozen]
    if not isinstance(frozen, dict):
        return frozen
    if "array" in frozen:
        # bytes() makes sure of a buffer: without one, numpy would hand out uninitialised memory.
        data = bytes(load(frozen["data"]))
        return np.ndarray(frozen["shape"], DTYPES[frozen["array"]], data).copy()
    if "tuple" in frozen:
        return tuple(thaw(frozen["tuple"], load))
    if "dict" in frozen:
        return dict(thaw(frozen["dict"], load))
    if "function" in frozen:
        return SourceFunction(frozen["source"], frozen["function"], thaw(frozen["bound"], load))
    return Opaque(str(frozen["opaque"])[:200])


def printable(text: str) -> str:
    """`text` without lone surrogates, which no encoder accepts."""
    return text.encode(errors="replace").decode()


MAX_OUTPUT = 2000


def shortened(output: str) -> str:
    return output[:MAX_OUTPUT] + "\n[the rest is dropped]" * (len(output) > MAX_OUTPUT)
