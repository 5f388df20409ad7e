"""Requests to `driver.m`, and its replies. Numbers cross as the bytes of doubles, in base64.

Reading a malformed reply raises one of `GARBLED`.
"""

import base64
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from grader.backends.octave.literals import OctaveLiterals
from grader.lab.loaded import Calls
from grader.sandbox.inside.messages import MAX_BODY
from grader.sandbox.watchdog import StopCause
from grader.sandbox.worker import StoppedError, Worker
from grader.values.kinds import CellArray, Opaque, shortened
from grader.values.thawing import thaw

MARK = b"@labgrader "
DTYPES = {b"real": np.dtype(float), b"complex": np.dtype(complex)}


class OctaveError(NamedTuple):
    """An error as Octave reports it."""

    identifier: str
    message: str
    stack: list[tuple[str, int]]
    """Each file and line, the innermost first."""


def install_request(files: Mapping[str, str], helpers: Iterable[str]) -> bytes:
    return _request("install", files, files.values(), helpers)


def stand_in_request(texts: Mapping[str, str]) -> bytes:
    return _request("stand_in", texts, texts.values())


@lru_cache(maxsize=256)
def call_request(task: str, outputs: int, calls: Calls) -> bytes:
    cells = (CellArray(map(thaw, arguments)) for arguments in calls.arguments)
    return _framed(f"call('{task}', {outputs}, {OctaveLiterals().cell(cells)});")


def _request(function: str, *cell_arrays: Iterable[str]) -> bytes:
    return _framed(f"{function}({', '.join(map(OctaveLiterals().cell, cell_arrays))});")


def _framed(code: str) -> bytes:
    return f"{len(code):010}{code}".encode("ascii")


class Replies:
    """The replies to one request, which share one limit of size."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self._room = worker, MAX_BODY

    def read(self) -> bytes:
        """Unmarked lines come from a program that unconfined code started."""
        while True:
            line = self._worker.process.replies.readline(self._room)
            self._room -= len(line)
            if self._room <= 0:
                self._worker.close()
                raise StoppedError(StopCause.SPACE, "it returned far more data than was asked for")
            if not line.endswith(b"\n"):
                raise EOFError
            if line.startswith(MARK):
                return line[len(MARK) :].rstrip(b"\r\n")


def read_outcome(reply: bytes, outputs: int) -> tuple[Any, str]:
    """What one call returned, or its `OctaveError`, and what it printed."""
    printed, kind, *fields = reply.split(b" ")
    output = shortened(read_text(printed))
    if kind == b"error":
        places = (field.split(b":") for field in fields[2:42])
        stack = [(read_text(file), int(line)) for file, line in places]
        return OctaveError(read_text(fields[0]), read_text(fields[1]), stack), output
    if kind != b"values" or len(fields) != outputs:
        raise ValueError("one value is due for each output")
    values = tuple(map(_read_value, fields))
    return values if outputs > 1 else values[0], output


def read_text(field: bytes) -> str:
    return base64.b64decode(field[:4000], validate=True).decode(errors="replace")


def _read_value(field: bytes) -> Any:
    kind, detail, *data = field.split(b":")
    if kind == b"text":
        return base64.b64decode(detail, validate=True).decode(errors="replace")
    if kind in (b"cell", b"struct"):
        lists = [list(map(_read_value, base64.b64decode(each).split())) for each in (detail, *data)]
        return CellArray(lists[0]) if kind == b"cell" else dict(zip(*lists, strict=True))
    if kind == b"other":
        return Opaque(f"a value of class {read_text(detail)[:60]}")
    shape = tuple(map(int, detail[:200].split(b"x")[:-1]))
    if kind == b"huge":
        return Opaque(f"a huge array of shape {shape}")
    flat = np.frombuffer(base64.b64decode(data[0], validate=True), DTYPES[kind])
    # MATLAB cannot tell a number from a 1×1 matrix.
    return flat.reshape(() if shape == (1, 1) else shape, order="F").copy()
