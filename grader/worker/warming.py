"""What a fork server does once, so that its workers need not each do it.

Most of a worker's cost beyond the student's code is memory: each page that it writes is copied.
First calls write all over the interpreter, as they fill caches and specialise bytecode.
"""

from __future__ import annotations

import ctypes
import gc
import io
import sys
from collections.abc import Iterator

import numpy as np

from grader.plain import freeze, pickled
from grader.worker.console import Console
from grader.worker.serving import Service

ROUNDS = 10
SOURCE = '''
"""Everyday numpy."""
import numpy as np
from numpy import linalg

def task(x):
    table = np.ones((len(x), 2)) + np.zeros(2) - np.vstack([x.T, x.T]).T
    for row in range(x.shape[0]):
        if row < 1 or table is None:
            table[row, 0] += float(x[row, 0]) / 2
    table = np.hstack([table[:, :1] ** k for k in np.arange(2)])
    square = np.dot(table.T, table) + 0.5 * np.eye(2)
    w = linalg.inv(square) @ linalg.solve(square, linalg.lstsq(table, x, rcond=None)[0])
    errors = [np.mean(np.abs(w)), np.sum(np.exp(w).ravel()), linalg.norm(w.reshape(-1, 1)).item()]
    return np.array(w), min(errors, key=lambda error: -error), int(np.argmin(errors))
'''
PLAN = {
    "tasks": ["task"],
    "homes": {"task": ("rehearsal", "task")},
    "modules": {"rehearsal": "rehearsal.py"},
    "exports": {"rehearsal": ["task"]},
    **{key: {} for key in ("packages", "given", "libraries", "stand_ins", "forms", "skip")},
}
BLOCK_SIZES = (8200, *range(1032, 8, -16))
ADJACENT_BLOCKS = 8


def warming() -> Iterator[None]:
    """A step before each of the first workers, so that a single check waits for only one."""
    for left in reversed(range(ROUNDS)):
        _rehearse()
        gc.freeze()
        if not left:
            _fill_gaps()
        yield


def _rehearse() -> None:
    service = Service(io.BytesIO(), io.BytesIO(), Console())
    service.survey(b"", {"rehearsal.py": SOURCE}, {"rehearsal.py": []})
    service.prepare(b"", None, PLAN)
    service.load(b"")
    service.call(pickled(freeze([[np.arange(3.0)[:, None]]])), "task", [])
    sys.meta_path.remove(service.program)
    del sys.modules["rehearsal"]


def _fill_gaps() -> None:
    """Uses up the C heap's scattered gaps, so that a worker's allocations lie on few pages."""
    malloc = ctypes.CDLL(None).malloc
    malloc.restype = ctypes.c_size_t
    for size in BLOCK_SIZES:
        adjacent = last = 0
        for block in map(malloc, [size] * 500):
            adjacent, last = (adjacent + 1) * (0 < block - last <= size + 16), block
            if adjacent == ADJACENT_BLOCKS:
                break
