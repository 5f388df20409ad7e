"""Values, positions and calls as a student would type them in MATLAB."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from grader.judge.notation import GAP, MAX_WHOLE, Detail, Notation, ends, size_of
from grader.judge.shapes import as_numbers
from grader.judge.wording import counted
from grader.values.kinds import SourceFunction, Sparse


class MatlabNotation(Notation):
    """As Octave is given its arguments: a flat array is a column, and a list of numbers a row."""

    key_word = "field"
    statement_end = ";"
    truth_values = "true or false"
    runs_lab_code = False

    def number(self, value: complex, digits: int | None = None) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        text = super().number(value, digits).strip("()").removesuffix(".0")
        return text.replace("np.inf", "Inf").replace("np.nan", "NaN").replace("j", "i")

    def member(self, key: Any) -> str:
        return f"{{{key + 1}}}" if isinstance(key, int) else f".{key}"

    def index(self, position: Sequence[int], shape: Sequence[int]) -> str:
        is_vector = len(shape) == 2 and 1 in shape
        return f"({', '.join(str(n + 1) for n in ([max(position)] if is_vector else position))})"

    def shape_of(self, shape: tuple[int, ...]) -> str:
        size = "x".join(map(str, _size(shape)))
        return "a single number" if size == "1x1" else f"an array of size {size}"

    def kind_of(self, value: Any) -> str:
        if isinstance(value, tuple):  # a function's outputs
            return counted(len(value), "value")
        if isinstance(value, list):
            return f"a cell array of {counted(len(value), 'item')}"
        if isinstance(value, Sparse):
            return self.shape_of(value.shape)
        return "a struct" if isinstance(value, dict) else super().kind_of(value)

    def due(self, expected: Any) -> str:
        return super().due(list(expected) if isinstance(expected, tuple) else expected)

    def call(
        self, function: str, names: Sequence[str], keywords: Iterable[str], parts: Sequence[str]
    ) -> str:
        outputs = [part if part.isidentifier() else f"out{n}" for n, part in enumerate(parts, 1)]
        call = f"{function}({', '.join(names)})"
        return f"[{', '.join(outputs)}] = {call}" if len(outputs) > 1 else call

    def _text(self, text: str) -> str:
        quoted = "'" + text.replace("'", "''") + "'"
        if text.isprintable():
            return quoted
        escaped = quoted.replace("\\", "\\\\").replace("%", "%%")
        codes = (letter if letter >= " " else f"\\{ord(letter):03o}" for letter in escaped)
        return f"sprintf({''.join(codes)})"

    def _array(self, array: Any, detail: Detail) -> str:
        size = ", ".join(map(str, _size(array.shape)))
        if not array.size:
            return f"zeros({size})"
        if array.ndim > 2:
            return f"reshape([{self._items(array.ravel('F'), detail)}], {size})"
        if array[0].size == 1:
            return f"[{self._items(array.ravel(), detail, '; ')}]"
        rows = (GAP if row is ... else self._items(row, detail) for row in ends(array, detail))
        return "[" + ";\n ".join(rows) + "]"

    def _other(self, value: Any, detail: Detail) -> str:
        if isinstance(value, list | tuple):
            numbers = as_numbers(value, may_be_complex=True)
            if numbers is not None:
                return self._array(np.atleast_2d(np.array(value)), detail)
            return f"{{{self._items(value, detail)}}}"
        if isinstance(value, dict):
            fields = (
                GAP if pair is ... else self._field(pair[0], pair[1], detail.inner())
                for pair in ends(list(value.items()), detail)
            )
            return f"struct({', '.join(fields)})"
        if isinstance(value, Sparse) and (detail.levels == math.inf or size_of(value) <= MAX_WHOLE):
            return f"sparse({self._array(value.toarray(), detail)})"
        if isinstance(value, SourceFunction):
            bound = self._items(value.bound, detail)
            with_bound = f"@(varargin) feval({value.matlab}, varargin{{:}}, {bound})"
            return with_bound if bound else value.matlab
        return "[]" if value is None else f"<{self.kind_of(value)}>"

    def _field(self, name: Any, value: Any, detail: Detail) -> str:
        """`struct` would make an array of structs from a bare cell array."""
        text = self.write(value, detail)
        return f"{self._text(str(name))}, " + (f"{{{text}}}" if text.startswith("{") else text)


def _size(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape, 1, 1)[: max(len(shape), 2)]


MATLAB = MatlabNotation()
