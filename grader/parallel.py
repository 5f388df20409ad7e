"""Spreading work over all cores, with one long-lived tool for each."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_own = threading.local()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_on_all_cores(
    make_tool: Callable[[int], AbstractContextManager[Tool]],
    work: Callable[[Tool, Item], Answer],
    items: Sequence[Item],
    jobs: int | None = None,
) -> Iterator[Answer]:
    """Answers in the items' order. Only they are pickled: forked helpers inherit the rest.

    Each helper calls `make_tool` with its number, counted from 0.
    """
    jobs = min(jobs or core_count(), len(items))
    with ExitStack() as tools:
        if jobs <= 1:
            tool = tools.enter_context(make_tool(0))
            yield from (work(tool, item) for item in items)
            return
        pool = _pool(jobs, _Job(make_tool, work, items, tools))
        try:
            yield from pool.map(_work_on, range(len(items)), chunksize=1 + min(len(items) // 50, 3))
        finally:
            pool.shutdown(cancel_futures=True)


class _Job(NamedTuple):
    make_tool: Callable[[int], AbstractContextManager[Any]]
    work: Callable[[Any, Any], Any]
    items: Sequence[Any]
    tools: ExitStack


def _pool(jobs: int, job: _Job) -> "Executor":
    from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

    if sys.platform != "linux":
        numbers = list(range(jobs))
        return ThreadPoolExecutor(jobs, initializer=lambda: _take(job, numbers.pop()))
    import multiprocessing

    fork = multiprocessing.get_context("fork")
    queue = fork.SimpleQueue()
    job.tools.callback(queue.close)
    for number in range(jobs):
        queue.put(number)
    return ProcessPoolExecutor(jobs, fork, lambda: _take_in_process(job, queue.get(), jobs))


def _take(job: _Job, number: int) -> None:
    vars(_own).update(job=job, number=number, tool=None)


def _take_in_process(job: _Job, number: int, jobs: int) -> None:
    from multiprocessing.util import Finalize

    from grader.worker.lockdown import die_with_parent

    _take(job, number)
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process winds the pool down
    die_with_parent()
    Finalize(None, job.tools.close, exitpriority=0)
    # A helper and its workers take turns, and hand over fastest on one core.
    if jobs == core_count():
        os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[number]])


def _work_on(index: int) -> Any:
    job = _own.job
    if _own.tool is None:
        _own.tool = job.tools.enter_context(job.make_tool(_own.number))
    return job.work(_own.tool, job.items[index])
