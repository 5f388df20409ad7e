"""Spreading work over all cores, with one long-lived tool for each."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeVar

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

PR_SET_PDEATHSIG = 1
_own = threading.local()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_on_all_cores(
    make_tool: Callable[[], AbstractContextManager[Tool]],
    work: Callable[[Tool, Item], Answer],
    items: Sequence[Item],
    jobs: int | None = None,
) -> Iterator[Answer]:
    """Answers in the items' order. Only they are pickled: forked helpers inherit the rest."""
    jobs = min(jobs or core_count(), len(items))
    with ExitStack() as tools:
        if jobs <= 1:
            tool = tools.enter_context(make_tool())
            yield from (work(tool, item) for item in items)
            return
        pool = _pool(jobs, (make_tool, work, items, tools))
        try:
            yield from pool.map(_work_on, range(len(items)), chunksize=1 + min(len(items) // 50, 3))
        finally:
            pool.shutdown(cancel_futures=True)


def _pool(jobs: int, job: tuple[Any, ...]) -> Executor:
    if sys.platform != "linux":
        return ThreadPoolExecutor(jobs, initializer=_take, initargs=job)
    import multiprocessing

    fork = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(jobs, fork, initializer=_take_in_process, initargs=job)


def _take(make_tool: Any, work: Any, items: Any, tools: ExitStack) -> None:
    vars(_own).update(make_tool=make_tool, work=work, items=items, tools=tools, tool=None)


def _take_in_process(*job: Any) -> None:
    import ctypes
    from multiprocessing.util import Finalize

    _take(*job)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process winds the pool down
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    Finalize(None, _own.tools.close, exitpriority=0)


def _work_on(index: int) -> Any:
    if _own.tool is None:
        _own.tool = _own.tools.enter_context(_own.make_tool())
    return _own.work(_own.tool, _own.items[index])
