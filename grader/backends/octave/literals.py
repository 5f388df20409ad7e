"""Values as MATLAB code that makes them, with nothing rounded."""

import base64
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from grader.backends.session import CannotGradeError
from grader.judge.shapes import as_numbers
from grader.lab.loaded import Array
from grader.results import Hold
from grader.values.kinds import SourceFunction, Sparse

UNSAFE = re.compile(rb'[^ -~]|["\\]')
NUMBERS_IN_A_LINE = 16


class OctaveLiterals:
    """The form that Octave reads fastest. The code may call a function `bound`."""

    separator = ","

    def of(self, value: Any) -> str:
        """A flat array becomes a column and a list a row. Integers become doubles."""
        if isinstance(value, str):
            return self._text(value.encode(errors="replace"))
        if value is None:
            return "[]"
        if isinstance(value, SourceFunction) and value.matlab:
            handle = value.matlab
            return f"bound({handle},{self.cell(value.bound)})" if value.bound else f"({handle})"
        if type(value) is dict and all(isinstance(key, str) for key in value):
            fields = (f"{self.of(key)},{self.cell([item])}" for key, item in value.items())
            return f"struct({self.separator.join(fields)})"
        if isinstance(value, Sparse):
            rows, columns = np.unravel_index(value.positions, value.shape)
            return f"sparse({self._each([rows + 1, columns + 1, value.values, *value.shape])})"
        if isinstance(value, list | tuple) and as_numbers(value, may_be_complex=True) is None:
            return self.cell(value)
        array = np.asarray(value)
        if not isinstance(value, np.ndarray):
            array = np.atleast_2d(array)
        if array.dtype.kind == "c":
            return f"complex({self._each([array.real, array.imag])})"
        if array.dtype.kind not in "biuf":
            raise CannotGradeError(
                Hold.OCTAVE, "the lab has an argument that MATLAB code cannot be given"
            )
        shape = [*array.shape, 1, 1][: max(array.ndim, 2)]
        flat = array.astype(float).ravel("F")
        numbers = self._numbers(flat, shape) if array.size else f"zeros({shape})"
        return f"logical({numbers})" if array.dtype.kind == "b" else numbers

    def cell(self, values: Iterable[Any]) -> str:
        return f"{{{self._each(values)}}}"

    def _each(self, values: Iterable[Any]) -> str:
        return self.separator.join(map(self.of, values))

    def _text(self, text: bytes) -> str:
        escaped = UNSAFE.sub(lambda byte: b"\\%03o" % ord(byte[0]), text)
        return f'"{escaped.decode()}"'

    def _numbers(self, flat: Array, shape: list[int]) -> str:
        return f"base64_decode('{base64.b64encode(flat.tobytes()).decode()}',{shape})"


class PortableLiterals(OctaveLiterals):
    """A form that MATLAB itself reads too."""

    separator = ", ...\n"

    def _text(self, text: bytes) -> str:
        if text.isascii() and text.decode().isprintable():
            return "'" + text.decode().replace("'", "''") + "'"
        return f"native2unicode(uint8({self._row(list(text))}),'UTF-8')"

    def _numbers(self, flat: Array, shape: list[int]) -> str:
        row = self._row(flat.tolist())
        return row if shape == [1, flat.size] else f"reshape({row},{shape})"

    def _row(self, numbers: list[Any]) -> str:
        starts = range(0, len(numbers), NUMBERS_IN_A_LINE)
        lines = (",".join(map(repr, numbers[n : n + NUMBERS_IN_A_LINE])) for n in starts)
        return f"[{self.separator.join(lines)}]"
