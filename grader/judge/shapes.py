"""Fitting a returned tree of values to the expected one: its types, keys, labels and shapes."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from grader.judge.notation import PYTHON, Notation, place
from grader.judge.wording import counted, joined
from grader.lab.loaded import Array
from grader.values.kinds import MAX_ELEMENTS, CellArray, Sparse, Table

Kind = Literal["raised", "type", "shape", "finiteness", "values", "check", "gap"]
Path = tuple[Any, ...]
"""The number of a result's part, and then the keys that lead into it."""
SEQUENCES = (list, tuple)


class Mismatch(NamedTuple):
    kind: Kind
    path: Path
    problem: str
    sides: tuple[Any, Any] | None = None
    """What was returned at that place, and what was expected there."""


class Leaf(NamedTuple):
    """A place in the result with an array of the right shape, text, a truth value or a set."""

    path: Path
    found: Any
    expected: Any
    labels: Sequence[Any] = ()
    """For a table's column: those of its rows."""
    returned: Any = None
    """`found` in the type and shape that it came in."""


class Fitted(NamedTuple):
    parts: list[Any]
    """The result's parts in the expected types and shapes."""
    leaves: list[Leaf]


class Leniency(NamedTuple):
    any_length: bool = False
    any_orientation: bool = False
    any_labels: bool = False


class _MisfitError(Exception):
    pass


def as_numbers(value: Any, *, may_be_complex: bool = False) -> Array | None:
    if type(value) is float:
        return np.array(value)
    if isinstance(value, Table):
        columns = list(value.columns.values())
        array = as_numbers(columns[0] if value.is_series else columns)
        return None if array is None else array.T
    if isinstance(value, Sparse):
        value = value.toarray() if math.prod(value.shape) <= MAX_ELEMENTS else None
    elif isinstance(value, SEQUENCES) and not isinstance(value, CellArray):
        try:
            value = np.array(value)
        except ValueError:
            return None
    elif isinstance(value, int):
        return np.array(float(value)) if -1e308 < value < 1e308 else np.array(np.inf)
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.kind == "c" and not may_be_complex and not value.imag.any():
        value = value.real
    if value.dtype.kind == "c":
        return value if may_be_complex else None
    return value.astype(float, copy=False) if value.dtype.kind in "fiub" else None


def comparable(value: Any) -> Any:
    """An expected value with an array in place of each number, and of each even list of numbers."""
    if isinstance(value, Table):
        columns = {label: comparable(column) for label, column in value.columns.items()}
        return Table(value.index, columns, is_series=value.is_series)
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    is_one_thing = not isinstance(value, bool | tuple)
    if is_one_thing and (numbers := as_numbers(value, may_be_complex=True)) is not None:
        return numbers
    return type(value)(map(comparable, value)) if isinstance(value, SEQUENCES) else value


def in_shape(
    found: Array, shape: tuple[int, ...], *, any_orientation: bool = False
) -> Array | None:
    """A number may come wrapped, and a vector flat or as a column. Nothing else is reshaped."""
    if found.shape == shape:
        return found
    if found.size == 1 and found.ndim <= 2 and all(size == 1 for size in shape):
        return found.reshape(shape)
    size = math.prod(shape)
    vectors = [(size,), (size, 1), *[(1, size)] * any_orientation]
    is_empty = size == found.size == 0 and any_orientation  # MATLAB's [] is 0 by 0
    return (
        found.reshape(shape) if is_empty or (shape in vectors and found.shape in vectors) else None
    )


def split(value: Any, count: int) -> Sequence[Any] | None:
    """The value's parts, if it has the right number of them."""
    if count == 1:
        return (value,)
    return value if isinstance(value, SEQUENCES) and len(value) == count else None


def fit(
    value: Any,
    expected: Sequence[Any],
    names: Sequence[str],
    leniency: Leniency,
    notation: Notation = PYTHON,
) -> Fitted | Mismatch:
    if isinstance(value, np.ndarray) and value.shape == (len(names),) and len(names) > 1:
        are_numbers = all(getattr(part, "ndim", None) == 0 for part in expected)
        value = list(map(np.asarray, value)) if are_numbers else value
    parts = split(value, len(names))
    if parts is None:
        wanted = f"{len(names)} values are due: {', '.join(names)}"
        problem = f"it returned {notation.kind_of(value)}, but {wanted}"
        return Mismatch("type", (0,), problem)
    walk = _Walk(names, leniency, notation)
    try:
        fitted = [walk.fit(part, expected[index], (index,)) for index, part in enumerate(parts)]
    except _MisfitError as misfit:
        return Mismatch(*misfit.args)
    return Fitted(fitted, walk.leaves)


class _Walk:
    """Goes down the expected tree and the returned one together, and collects their leaves."""

    def __init__(self, names: Sequence[str], leniency: Leniency, notation: Notation) -> None:
        self.names, self.leniency, self.notation = names, leniency, notation
        self.leaves: list[Leaf] = []

    def fit(self, found: Any, expected: Any, path: Path, labels: Sequence[Any] = ()) -> Any:
        fitted: Any
        if isinstance(expected, np.ndarray):
            fitted = self._array(found, expected, path)
        elif isinstance(expected, SEQUENCES):
            return self._sequence(found, expected, path, labels)
        elif isinstance(expected, dict):
            self._require(isinstance(found, dict), found, expected, path)
            self._same_keys(self.notation.key_word, found, expected, path)
            return {key: self.fit(found[key], item, (*path, key)) for key, item in expected.items()}
        elif isinstance(expected, Table):
            return self._table(found, expected, path)
        elif isinstance(expected, Sparse):
            return self._sparse(found, expected, path)
        elif isinstance(expected, bool):
            number = as_numbers(found)
            self._require(number is not None and number.size == 1, found, expected, path)
            fitted = {0.0: False, 1.0: True}.get(np.asarray(number).item(), found)
        else:
            is_optional = expected is None and len(path) > 1  # as a gap in a column is
            self._require(is_optional or type(found) is type(expected), found, expected, path)
            fitted = found
        self.leaves.append(Leaf(path, fitted, expected, labels, found))
        return fitted

    def _misfit(
        self, kind: Kind, path: Path, problem: str, sides: tuple[Any, Any] | None = None
    ) -> _MisfitError:
        return _MisfitError(
            kind, path, f"{place(self.names, path, self.notation)} {problem}", sides
        )

    def _unlike(self, kind: Kind, found: Any, expected: Any, path: Path, what: str) -> _MisfitError:
        problem = f"is {what}, but should be {self.notation.due(expected)}"
        return self._misfit(kind, path, problem, (found, expected))

    def _require(self, fits: bool, found: Any, expected: Any, path: Path) -> None:
        if not fits:
            raise self._unlike("type", found, expected, path, self.notation.kind_of(found))

    def _array(self, value: Any, expected: Array, path: Path) -> Array:
        found = as_numbers(value, may_be_complex=expected.dtype.kind == "c")
        if found is None:
            raise self._unlike("type", value, expected, path, self.notation.kind_of(value))
        shape = expected.shape
        if self.leniency.any_length and shape:
            if sum(size != 1 for size in shape) <= 1 and shape.count(1) < len(shape):
                shape = tuple(1 if size == 1 else found.size for size in shape)
            elif found.ndim == len(shape):
                shape = found.shape
        shaped = in_shape(found, shape, any_orientation=self.leniency.any_orientation)
        if shaped is None:
            raise self._unlike("shape", value, expected, path, self.notation.shape_of(found.shape))
        return shaped

    def _sequence(self, found: Any, expected: Any, path: Path, labels: Sequence[Any]) -> Any:
        if isinstance(found, Table) and found.is_series:
            found = found.columns[None]
        if isinstance(found, np.ndarray) and found.ndim:
            found = list(map(np.asarray, found))
        self._require(isinstance(found, SEQUENCES), found, expected, path)
        if self.leniency.any_length and isinstance(expected, list):
            expected, labels = [*expected, *expected[-1:] * len(found)][: len(found)], ()
        if len(found) != len(expected):
            problem = f"has {counted(len(found), 'item')}, but should have {len(expected)}"
            raise self._misfit("shape", path, problem, (found, expected))
        keys = labels or range(len(expected))
        triples = zip(found, expected, keys, strict=True)
        return type(expected)(self.fit(item, right, (*path, key)) for item, right, key in triples)

    def _same_keys(self, word: str, found: Any, expected: Any, path: Path) -> None:
        def listed(keys: list[Any]) -> str:
            shown = [
                *map(self.notation.brief, keys[:3]),
                *[f"{len(keys) - 3} more"] * (len(keys) > 3),
            ]
            return f"the {word}{'s' * (len(keys) > 1)} {joined(shown)}"

        if lacking := [key for key in expected if key not in found]:
            raise self._misfit("shape", path, f"lacks {listed(lacking)}")
        if extra := [key for key in found if key not in expected]:
            raise self._misfit("shape", path, f"should not have {listed(extra)}")

    def _table(self, found: Any, expected: Table, path: Path) -> Table:
        """Columns are matched by name. A series may come as bare values: none can be swapped."""
        if expected.is_series and not isinstance(found, Table):
            values = self.fit(found, expected.columns[None], path, expected.index)
            index = expected.index if len(values) == len(expected.index) else range(len(values))
            return Table(list(index), {None: values}, is_series=True)
        is_same_kind = isinstance(found, Table) and found.is_series == expected.is_series
        self._require(is_same_kind, found, expected, path)
        self._same_keys("column", found.columns, expected.columns, path)
        rows = self._rows(found.index, expected.index, path)
        index, columns = [found.index[row] for row in rows], {}
        for label, right in expected.columns.items():
            column = found.columns[label]
            column = column[rows] if isinstance(column, np.ndarray) else [column[n] for n in rows]
            columns[label] = self.fit(
                column, right, path if label is None else (*path, label), index
            )
        return Table(index, columns, is_series=expected.is_series)

    def _rows(self, found: list[Any], expected: list[Any], path: Path) -> list[int]:
        """Which row answers each expected one. Order counts unless it is that of the labels."""
        if not self.leniency.any_length and len(found) != len(expected):
            raise self._misfit(
                "shape", path, f"has {len(found)} rows, but should have {len(expected)}"
            )
        # NaN equals nothing, so it is compared as text.
        found, expected = ([x if x == x else "NaN" for x in each] for each in (found, expected))
        if self.leniency.any_length or self.leniency.any_labels or found == expected:
            return list(range(len(found)))
        rows = {label: row for row, label in enumerate(found)}
        self._same_keys("row label", rows, dict.fromkeys(expected), path)
        if len(rows) < len(found) or not _is_sorted(expected):
            raise self._misfit("shape", path, "has the right row labels, but in another order")
        return [rows[label] for label in expected]

    def _sparse(self, found: Any, expected: Sparse, path: Path) -> Sparse:
        """One that is too large to be made dense: the entries that either of them has."""
        is_sparse = isinstance(found, Sparse) and found.shape == expected.shape
        self._require(is_sparse, found, expected, path)
        positions = np.union1d(found.positions, expected.positions)
        values = np.zeros((2, len(positions)), np.result_type(float, found.values, expected.values))
        for row, matrix in enumerate((found, expected)):
            values[row, positions.searchsorted(matrix.positions)] = matrix.values
        labels = list(
            zip(*(n.tolist() for n in np.unravel_index(positions, found.shape)), strict=True)
        )
        self.leaves.append(Leaf(path, values[0], values[1], labels))
        return Sparse(expected.shape, positions, values[0])


def _is_sorted(labels: list[Any]) -> bool:
    try:
        return labels == sorted(labels)
    except TypeError:
        return False
