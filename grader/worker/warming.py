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
from typing import IO

import numpy as np

from grader.plain import freeze, pickled
from grader.worker.console import Console
from grader.worker.serving import Service

ROUNDS = 10
SOURCE = '''
"""Everyday numpy."""
import numpy as np
from numpy import linalg

def task(a):
    b = np.ones((len(a), 2)) + np.zeros(2) - np.vstack([a[:1], a[1:]])
    for k in range(a.shape[0]):
        if k < 1 or b is None:
            b[k, 0] += float(a[k, 0]) / 2
    arrays = [a @ b.T, np.dot(a, b), 0.5 * np.eye(2), a**2, np.exp(a), np.hstack([a, b]).ravel()]
    arrays += [linalg.inv(a), linalg.solve(a, b), linalg.lstsq(a, b, rcond=None)[0]]
    numbers = [f(np.abs(a).reshape(-1, 1)).item() for f in (np.mean, np.sum, linalg.norm)]
    return np.array(arrays[0]), min(numbers, key=lambda n: -n), int(np.argmin(np.arange(2)))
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
        rehearse(io.BytesIO())
        gc.freeze()
        if not left:
            _fill_gaps()
        yield


def rehearse(replies: IO[bytes]) -> None:
    """Serves a small submission from start to end, and forgets it."""
    service = Service(io.BytesIO(), replies, Console())
    service.survey(b"", {"rehearsal.py": SOURCE}, {"rehearsal.py": []})
    service.prepare(b"", None, PLAN)
    service.load(b"")
    service.call(pickled(freeze([[np.eye(2)]])), "task", [])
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
