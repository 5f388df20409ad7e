"""The kinds of value that Python and numpy lack, and the limits of all."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

MAX_ELEMENTS = 2_000_000
MAX_ITEMS = 100_000
MAX_DEPTH = 12
MAX_OUTPUT = 2000
DTYPES = {name: np.dtype(name) for name in ("<f8", "<i8", "|b1", "<c16")}
DTYPE_OF_KIND = {"f": "<f8", "i": "<i8", "u": "<i8", "b": "|b1", "c": "<c16"}
ARRAY_LIBRARIES = {"torch": "torch", "jax": "jax.numpy", "jaxlib": "jax.numpy"}
"""By the package of an array's type: the module whose `asarray` makes such an array."""


class Opaque:
    """Stands for a value that is not plain data, such as a generator."""

    def __init__(self, description: str) -> None:
        self.description = description


class CellArray(list[Any]):
    """MATLAB's list. One cannot compute with it, so it never passes for numbers."""


class Keywords(dict[str, Any]):
    """A call's keyword arguments. They come last in the list of its arguments."""


def call(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    if arguments and isinstance(arguments[-1], Keywords):
        return function(*arguments[:-1], **arguments[-1])
    return function(*arguments)


class SourceFunction:
    """An argument that is a function: its source, and the values bound after its own arguments."""

    def __init__(self, source: str, name: str, bound: list[Any], matlab: str = "") -> None:
        self.source, self.__name__, self.bound, self.matlab = source, name, bound, matlab

    @cached_property
    def _compiled(self) -> Any:
        namespace: dict[str, Any] = {}
        exec(compile(self.source, "<given function>", "exec"), namespace)
        return namespace[self.__name__]

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments, *self.bound)


class Table:
    """A pandas table or series, without pandas. A series has one column, whose label is None."""

    def __init__(self, index: list[Any], columns: dict[Any, Any], *, is_series: bool) -> None:
        """Each column is an array of numbers or a list."""
        if any(len(column) != len(index) for column in columns.values()):
            raise ValueError("each column needs a value in each row")
        if is_series and list(columns) != [None]:
            raise ValueError("a series has one column")
        self.index, self.columns, self.is_series = index, columns, is_series

    def as_pandas(self) -> Any:
        pandas = import_module("pandas")
        table = pandas.DataFrame(self.columns, index=pandas.Index(self.index))
        return table.iloc[:, 0].rename(None) if self.is_series else table


class Sparse:
    """A sparse matrix, without scipy. `positions` count along the rows, and have no repeats."""

    def __init__(self, shape: tuple[int, ...], positions: Any, values: Any) -> None:
        is_inside = (positions >= 0) & (positions < math.prod(shape))
        if positions.dtype.kind != "i" or values.shape != (positions.size,) or not is_inside.all():
            raise ValueError("each value needs a position in the matrix")
        self.shape, self.positions, self.values = shape, positions, values

    def toarray(self) -> Any:
        dense = np.zeros(self.shape, self.values.dtype)
        dense.flat[self.positions] = self.values
        return dense


def printable(text: str) -> str:
    """`text` without lone surrogates, which no encoder accepts."""
    return text.encode(errors="replace").decode()


def shortened(output: str) -> str:
    return output[:MAX_OUTPUT] + "\n[the rest is dropped]" * (len(output) > MAX_OUTPUT)
