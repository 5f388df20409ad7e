"""Importing libraries ahead of the student's code, and fitting them to a worker."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from grader.backends.python.worker.console import do_nothing

CORES = 2
"""What a pool is sized by, so that the limit on threads means the same on every machine."""


def preload(modules: Collection[str]) -> None:
    """The student's time limits are not for importing libraries."""
    for name in modules:
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    if "matplotlib" in sys.modules:
        vars(sys.modules["matplotlib"]).update(use=do_nothing)
    if "matplotlib.pyplot" in sys.modules:
        waiting = ("show", "pause", "waitforbuttonpress")
        vars(sys.modules["matplotlib.pyplot"]).update(dict.fromkeys(waiting, do_nothing))
    if any(name.startswith(("multiprocessing", "concurrent")) for name in modules):
        _run_pools_on_threads()


def _run_pools_on_threads() -> None:
    """A worker can start no process, but threads give the same results."""
    import concurrent.futures  # only code that uses pools should wait for these
    import multiprocessing.context
    import multiprocessing.pool

    def pool(context: object, processes: int | None = None, *rest: Any, **options: Any) -> object:
        options.pop("maxtasksperchild", None)
        return multiprocessing.pool.ThreadPool(min(processes or CORES, CORES), *rest[:2], **options)

    def executor(
        max_workers: int | None = None, mp_context: object = None, **options: Any
    ) -> object:
        options.pop("max_tasks_per_child", None)
        return concurrent.futures.ThreadPoolExecutor(CORES, **options)

    for name, method in (("Pool", pool), ("Lock", lambda context: threading.Lock())):
        setattr(multiprocessing.context.BaseContext, name, method)
        setattr(multiprocessing, name, getattr(multiprocessing.get_context(), name))
    vars(concurrent.futures).update(ProcessPoolExecutor=executor)
    vars(os).update(cpu_count=lambda: CORES, process_cpu_count=lambda: CORES)


def versions() -> dict[str, str]:
    """scipy's is read from its folder's name, since importing it takes long."""
    found = {"python": sys.version.split()[0], "numpy": np.__version__}
    for folder in reversed(sys.path):
        for record in Path(folder).glob("scipy-*.*-info"):
            found["scipy"] = record.stem.split("-")[1]
    return found
