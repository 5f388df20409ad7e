"""Values, positions and calls as a student would type them. This file has Python's way."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from grader.judge.wording import counted
from grader.values.kinds import Opaque, SourceFunction, Sparse, Table

MAX_WHOLE = 120
"""A value with more numbers than this is shown by its ends."""
EDGE = 3
GAP = "…"
MAX_BRIEF = 60
LETTERS_PER_NUMBER = 10


class Detail(NamedTuple):
    """How much of a value is written."""

    digits: int | None = None
    """None for as many as give the same number again."""
    levels: float = math.inf
    """If finite, long arrays and lists are shortened, and so is what nests deeper than this."""

    def inner(self) -> Detail:
        return self._replace(levels=self.levels - 1)


def size_of(value: Any) -> int:
    """About how many numbers it takes to write the value."""
    if isinstance(value, Table):
        return size_of([value.index, value.columns])
    if isinstance(value, dict):
        return size_of(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return sum(map(size_of, value)) or 1
    if isinstance(value, SourceFunction):
        return size_of(value.bound)
    if isinstance(value, str):
        return 1 + len(value) // LETTERS_PER_NUMBER
    return math.prod(max(length, 1) for length in getattr(value, "shape", ()))


class Notation:
    key_word = "key"
    statement_end = ""
    truth_values = "True or False"
    runs_lab_code = True
    """Whether a function among the arguments is the lab's own Python."""

    def literal(self, value: Any, digits: int | None = None) -> str:
        """Code that makes the value. Only a large one is shortened."""
        is_whole = size_of(value) <= MAX_WHOLE
        return self.write(value, Detail(digits) if is_whole else Detail(digits or 6, 3))

    def brief(self, value: Any) -> str:
        """Fits in a sentence."""
        text = " ".join(self.write(value, Detail(6, 2)).splitlines())
        return text if len(text) <= MAX_BRIEF else text[:MAX_BRIEF] + GAP

    def write(self, value: Any, detail: Detail) -> str:
        if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
            value = value.item()
        if isinstance(value, bool | int | float | complex):
            return self.number(value, detail.digits)
        if isinstance(value, Opaque):
            return f"<{value.description}>"
        if detail.levels < 0:
            return GAP
        if isinstance(value, np.ndarray):
            return self._array(value, detail)
        if isinstance(value, str):
            room = len(value) if detail.levels == math.inf else MAX_WHOLE * LETTERS_PER_NUMBER
            return self._text(value[:room]) + GAP * (len(value) > room)
        return self._other(value, detail)

    def number(self, value: complex, digits: int | None = None) -> str:
        if isinstance(value, complex):
            return repr(value) if digits is None else f"{value:.{digits}g}"
        if isinstance(value, int):
            return repr(value)
        if not math.isfinite(value):
            return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
        return repr(value) if digits is None else f"{value:.{digits}g}"

    def member(self, key: Any) -> str:
        """What follows a name to take a member of a list or a dict."""
        return f"[{self.brief(key)}]"

    def index(self, position: Sequence[int], shape: Sequence[int]) -> str:
        """What follows a name to take an entry of an array."""
        return f"[{', '.join(map(str, position))}]"

    def shape_of(self, shape: tuple[int, ...]) -> str:
        return f"an array of shape {shape}" if shape else "a single number"

    def kind_of(self, value: Any) -> str:
        if isinstance(value, Opaque):
            return value.description
        if isinstance(value, np.ndarray):
            return "complex" if value.dtype.kind == "c" else self.shape_of(value.shape)
        if isinstance(value, list | tuple | set):
            return f"a {type(value).__name__} of {counted(len(value), 'item')}"
        if isinstance(value, Table):
            return "a series" if value.is_series else "a table"
        if isinstance(value, Sparse):
            return f"a sparse matrix of shape {value.shape}"
        if isinstance(value, str | dict):
            return "text" if isinstance(value, str) else "a dict"
        return self.brief(value) if value is None or isinstance(value, bool) else "a single number"

    def due(self, expected: Any) -> str:
        """The kind of an expected value. It gives nothing of the value away."""
        if isinstance(expected, bool | set):
            return self.truth_values if isinstance(expected, bool) else "a set"
        is_array = isinstance(expected, np.ndarray)
        return self.shape_of(expected.shape) if is_array else self.kind_of(expected)

    def call(
        self, function: str, names: Sequence[str], keywords: Iterable[str], parts: Sequence[str]
    ) -> str:
        """The call, once each argument is a variable of its own name."""
        return f"{function}({', '.join([*names, *(f'{name}={name}' for name in keywords)])})"

    def _text(self, text: str) -> str:
        return repr(text)

    def _array(self, array: Any, detail: Detail) -> str:
        is_usual = array.dtype.name in ("float64", "int64", "bool", "complex128")
        dtype = "" if is_usual else f", dtype={array.dtype.name!r}"
        if not array.size:
            return f"np.zeros({array.shape}, dtype={array.dtype.name!r})"
        return f"np.array({self._nested(array, detail, len('np.array(['))}{dtype})"

    def _nested(self, array: Any, detail: Detail, indent: int) -> str:
        if array.ndim == 1:
            return f"[{self._items(array, detail)}]"
        rows = [
            GAP if row is ... else self._nested(row, detail, indent + 1)
            for row in ends(array, detail)
        ]
        separator = ", " if array[0].size == 1 else ",\n" + " " * indent
        return f"[{separator.join(rows)}]"

    def _items(self, items: Any, detail: Detail, separator: str = ", ") -> str:
        shown = ends(items, detail)
        return separator.join(GAP if x is ... else self.write(x, detail.inner()) for x in shown)

    def _other(self, value: Any, detail: Detail) -> str:
        inner = detail.inner()
        if isinstance(value, tuple):
            return f"({self._items(value, detail)}{',' * (len(value) == 1)})"
        if isinstance(value, list):
            return f"[{self._items(value, detail)}]"
        if isinstance(value, set | frozenset):
            return f"{{{self._items(sorted(value, key=repr), detail)}}}" if value else "set()"
        if isinstance(value, dict):
            pairs = (
                GAP if pair is ... else ": ".join(self.write(each, inner) for each in pair)
                for pair in ends(list(value.items()), detail)
            )
            return f"{{{', '.join(pairs)}}}"
        if isinstance(value, Table):
            kind = "Series" if value.is_series else "DataFrame"
            data = self.write(value.columns[None] if value.is_series else value.columns, detail)
            return f"pd.{kind}({data}, index={self.write(value.index, inner)})"
        if isinstance(value, Sparse):
            if size_of(value) > MAX_WHOLE:
                return f"<{self.kind_of(value)}>"
            return f"scipy.sparse.csr_array({self.write(value.toarray(), detail)})"
        if isinstance(value, SourceFunction):
            bound = self._items(value.bound, detail)
            return f"lambda *x: {value.__name__}(*x, {bound})" if bound else value.__name__
        return repr(value)


def ends(items: Any, detail: Detail) -> list[Any]:
    """All the items, or the first and last few with `...` between them."""
    if detail.levels == math.inf or len(items) <= 2 * EDGE + 1:
        return list(items)
    return [*islice(items, EDGE), ..., *items[-EDGE:]]


def place(names: Sequence[str], path: Sequence[Any], notation: Notation) -> str:
    """Such as `cache['mean'][2]`. `path` starts with the number of the result's part."""
    name: str = names[path[0]]
    return name + "".join(map(notation.member, path[1:]))


PYTHON = Notation()
