"""From plain data back to a value."""

from __future__ import annotations

import json
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from grader.values.kinds import (
    DTYPES,
    Keywords,
    Opaque,
    SourceFunction,
    Sparse,
    Table,
)


def thaw(frozen: Any, load: Callable[[Any], Any] = bytes, *, as_given: bool = False) -> Any:
    """A fresh copy of the value. `load` undoes `store`. Malformed data raises.

    With `as_given`, tables, sparse matrices, arrays and generators get back the types that they
    had. That imports their libraries, so it is for an author's data only.
    """
    if isinstance(frozen, list):
        return [thaw(item, load, as_given=as_given) for item in frozen]
    if not isinstance(frozen, dict):
        return frozen
    if "array" in frozen:
        # bytes() makes sure of a buffer: without one, numpy would hand out uninitialised memory.
        array = np.ndarray(frozen["shape"], DTYPES[frozen["array"]], bytes(load(frozen["data"])))
        return _array_as_given(array, frozen) if as_given else array.copy()

    def inner(key: str) -> Any:
        return thaw(frozen[key], load, as_given=as_given)

    if "tuple" in frozen:
        return tuple(inner("tuple"))
    if "dict" in frozen:
        return {_hashable(key): value for key, value in inner("dict")}
    if "keywords" in frozen:
        return Keywords(inner("keywords"))
    if "set" in frozen:
        return set(map(_hashable, inner("set")))
    if "function" in frozen:
        matlab = frozen.get("matlab", "")
        return SourceFunction(frozen["source"], frozen["function"], inner("bound"), matlab)
    if "columns" in frozen:
        index = list(map(_hashable, inner("index")))
        table = Table(index, dict(inner("columns")), is_series=bool(frozen["is_series"]))
        return _table_as_given(table, frozen["dtypes"]) if as_given else table
    if "sparse" in frozen:
        matrix = Sparse(tuple(map(int, frozen["shape"])), *map(np.asarray, inner("entries")))
        return _sparse_as_given(matrix, frozen["sparse"]) if as_given else matrix
    if "generator" in frozen:
        return _generator(frozen) if as_given else Opaque("a random generator")
    return Opaque(str(frozen["opaque"])[:200])


def _hashable(key: Any) -> Any:
    if isinstance(key, (tuple, set)):
        return (tuple if isinstance(key, tuple) else frozenset)(map(_hashable, key))
    return key.item() if isinstance(key, np.ndarray) else key


def _array_as_given(array: Any, frozen: dict[str, Any]) -> Any:
    if frozen.get("scalar"):
        return array.item()
    array = array.astype(frozen.get("dtype", array.dtype))
    return import_module(frozen["library"]).asarray(array) if "library" in frozen else array


def _table_as_given(table: Table, dtypes: list[str]) -> Any:
    result = table.as_pandas()
    result.index = result.index.astype(dtypes[0])
    return result.astype(dtypes[1] if table.is_series else dict(zip(table.columns, dtypes[1:])))


def _sparse_as_given(matrix: Sparse, kind: str) -> Any:
    sparse = import_module("scipy.sparse")
    places = np.unravel_index(matrix.positions, matrix.shape)
    return getattr(sparse, kind)(sparse.coo_matrix((matrix.values, places), matrix.shape))


def _generator(frozen: dict[str, Any]) -> Any:
    state = json.loads(frozen["state"])
    generator = getattr(np.random, frozen["generator"])(
        getattr(np.random, state["bit_generator"])()
    )
    if frozen["generator"] == "RandomState":
        generator.set_state(state)
    else:
        generator.bit_generator.state = state
    return generator
