"""From a value to plain data."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from grader.values.kinds import (
    ARRAY_LIBRARIES,
    DTYPE_OF_KIND,
    DTYPES,
    MAX_DEPTH,
    MAX_ELEMENTS,
    MAX_ITEMS,
    Keywords,
    SourceFunction,
    Sparse,
    Table,
    printable,
)

Store = Callable[[bytes], Any]
Ancestors = tuple[int, ...]
"""The ids of the containers around a value."""


def freeze(value: Any, store: Store = bytes, within: Ancestors = ()) -> Any:
    """`value` as plain data. `store` takes an array's bytes and returns what stands for them."""
    if isinstance(value, np.ndarray):
        return _freeze_array(np.asarray(value), store, within)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if not isinstance(value, (list, tuple, set, frozenset, Mapping)):
        return _freeze_other(value, store, within)
    if id(value) in within:
        return {"opaque": f"a {type(value).__name__} that contains itself"}
    if len(within) >= MAX_DEPTH or len(value) > MAX_ITEMS:
        return {"opaque": f"a very long or deeply nested {type(value).__name__}"}
    within = (*within, id(value))
    if isinstance(value, Mapping):
        pairs = [[freeze(each, store, within) for each in pair] for pair in value.items()]
        return {"keywords" if isinstance(value, Keywords) else "dict": pairs}
    if isinstance(value, (set, frozenset)):
        return {"set": [freeze(item, store, within) for item in sorted(value, key=repr)]}
    items = [freeze(item, store, within) for item in value]
    return {"tuple": items} if isinstance(value, tuple) else items


def _freeze_other(value: Any, store: Store, within: Ancestors) -> Any:
    if value is None or isinstance(value, (bool, np.bool_)):
        return None if value is None else bool(value)
    if isinstance(value, str):
        return printable(value[:MAX_ITEMS])
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, numbers.Number):
        return {**_freeze_array(np.asarray(value), store, within), "scalar": True}
    if isinstance(value, SourceFunction):
        function = {"function": value.__name__, "source": value.source, "matlab": value.matlab}
        return {**function, "bound": freeze(value.bound, store)}
    package = type(value).__module__.partition(".")[0]
    if isinstance(value, Table) or (package == "pandas" and hasattr(value, "iloc")):
        return _freeze_table(value, store, within)
    if isinstance(value, Sparse) or (package == "scipy" and hasattr(value, "tocoo")):
        return _freeze_sparse(value, store)
    if type(value).__name__ in ("Generator", "RandomState") and package == "numpy":
        state = value.bit_generator.state if hasattr(value, "integers") else value.get_state(False)
        return {
            "generator": type(value).__name__,
            "state": json.dumps(state, default=np.ndarray.tolist),
        }
    if isinstance(value, range) or hasattr(value, "__array__"):
        array = np.asarray(value.detach().cpu() if package == "torch" else value)
        frozen = _freeze_array(array, store, within)
        is_foreign = package in ARRAY_LIBRARIES and isinstance(frozen, dict)
        return {**frozen, "library": ARRAY_LIBRARIES[package]} if is_foreign else frozen
    return {"opaque": printable(f"an object of type {type(value).__name__[:60]}")}


def _freeze_array(array: Any, store: Store, within: Ancestors) -> Any:
    """Numbers become an array of one of `DTYPES`, and anything else a list."""
    if array.size > MAX_ELEMENTS:
        return {"opaque": f"a huge array of shape {array.shape}"}
    dtype = DTYPE_OF_KIND.get(array.dtype.kind)
    if array.dtype.kind == "O" and all(isinstance(item, numbers.Number) for item in array.flat):
        dtype = "<f8"
    elif array.dtype.kind in "OUMm" and array.ndim:
        items = (array if array.dtype.kind == "O" else array.astype(str)).tolist()
        return freeze(items, store, (*within, id(array)))
    if dtype is None:
        return {"opaque": f"an array of {array.dtype.name}"}
    try:
        data = array.astype(DTYPES[dtype], copy=False).tobytes()
    except (TypeError, ValueError, OverflowError):
        return {"opaque": "an array of objects that are not numbers"}
    frozen = {"array": dtype, "shape": array.shape, "data": store(data)}
    is_narrow = array.dtype.kind != "O" and array.dtype != DTYPES[dtype]
    return {**frozen, "dtype": array.dtype.name} if is_narrow else frozen


def _freeze_table(table: Any, store: Store, within: Ancestors) -> Any:
    frozen: dict[str, Any] = {}
    if not isinstance(table, Table):
        columns = {None: table} if table.ndim == 1 else dict(table.items())
        if table.ndim == 2 and len(columns) < table.shape[1]:
            return {"opaque": "a table with two columns of one name"}
        frozen["dtypes"] = [str(each.dtype) for each in (table.index, *columns.values())]
        columns = {_label(label): _column(column) for label, column in columns.items()}
        table = Table(list(map(_label, table.index)), columns, is_series=table.ndim == 1)
    if len(table.index) > MAX_ITEMS:
        return {"opaque": f"a table of more than {MAX_ITEMS:,} rows"}
    within = (*within, id(table))
    index, values = freeze(table.index, store, within), freeze(table.columns, store, within)
    return {**frozen, "index": index, "columns": values, "is_series": table.is_series}


def _label(label: Any) -> Any:
    """Dates and intervals become text."""
    if isinstance(label, tuple):
        return tuple(map(_label, label))
    return label if label is None or isinstance(label, (numbers.Number, np.bool_)) else str(label)


def _column(series: Any) -> Any:
    if series.dtype.kind in "fiubc":
        has_gaps = series.hasnans and series.dtype.kind != "c"
        return (
            series.to_numpy(float, na_value=np.nan)
            if has_gaps
            else series.to_numpy(series.dtype.type)
        )
    return [None if is_missing else _label(item) for item, is_missing in zip(series, series.isna())]


def _freeze_sparse(matrix: Any, store: Store) -> Any:
    kind = type(matrix).__name__
    if not isinstance(matrix, Sparse):
        entries = matrix.tocsr().tocoo()  # adds up repeated entries
        positions = entries.row.astype(np.int64) * matrix.shape[-1] + entries.col
        matrix = Sparse(matrix.shape, positions, entries.data)
    if matrix.values.size > MAX_ELEMENTS:
        return {"opaque": f"a sparse matrix of {matrix.values.size:,} entries"}
    arrays = freeze([matrix.positions, matrix.values], store)
    return {"sparse": kind, "shape": list(map(int, matrix.shape)), "entries": arrays}


def nodes(frozen: Any) -> Iterator[dict[str, Any]]:
    """Every dict in a frozen value."""
    if isinstance(frozen, dict):
        yield frozen
        frozen = list(frozen.values())
    for item in frozen if isinstance(frozen, list) else ():
        yield from nodes(item)


def libraries_for(frozen: Any) -> set[str]:
    """The modules that thawing this value as it was given imports."""
    by_key = {"columns": "pandas", "sparse": "scipy.sparse", "generator": "numpy.random"}
    found = {node["library"] for node in nodes(frozen) if "library" in node}
    return found | {by_key[key] for node in nodes(frozen) for key in by_key if key in node}
