"""Spreading work over the cores, with one long-lived resource, such as a sandbox, for each."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from itertools import islice
from multiprocessing.util import Finalize
from typing import Any, Protocol

if sys.platform == "linux":
    from grader.sandbox.inside.lockdown import die_with_parent


class Closable(Protocol):
    def close(self) -> None: ...


CHUNKS_PER_JOB = 4
"""Handed out at one time. With no limit, answers would pile up while the caller is busy."""

_own = threading.local()
"""In each process or thread of a pool: the function that it calls with an item's index."""


def core_count() -> int:
    return os.process_cpu_count() or 1


def parallel_map[Resource: Closable, Item, Answer](
    work: Callable[[Resource, Item], Answer], items: Sequence[Item], resources: Sequence[Resource]
) -> list[Answer]:
    """The answers of `as_finished`, in the items' order."""
    answers = dict(as_finished(work, items, resources))
    return [answers[index] for index in range(len(items))]


def as_finished[Resource: Closable, Item, Answer](
    work: Callable[[Resource, Item], Answer], items: Sequence[Item], resources: Sequence[Resource]
) -> Generator[tuple[int, Answer]]:
    """Each item's index and answer, from one process for each resource, which is then closed.

    Only the answers are pickled: the processes are forked, and inherit the rest.
    """

    def start(number: int) -> None:
        _own.work_on = lambda index: work(resources[number], items[index])
        if sys.platform == "linux":
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process ends the pool
            die_with_parent()
            gc.freeze()  # or each collection would copy the pages of all that was inherited
            Finalize(None, resources[number].close, exitpriority=0)

    jobs = min(len(resources), len(items))
    pool = _pool(jobs, start) if jobs > 1 else None
    try:
        if pool:
            yield from _answers(pool, range(len(items)), jobs)
        else:
            yield from enumerate(work(resources[0], item) for item in items)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
        for resource in resources:
            resource.close()


def _pool(jobs: int, start: Callable[[int], None]) -> Executor:
    """Each of its processes, or off Linux its threads, calls `start` with a number of its own."""
    if sys.platform != "linux":
        unused = list(range(jobs))
        return ThreadPoolExecutor(jobs, initializer=lambda: start(unused.pop()))
    fork = multiprocessing.get_context("fork")
    numbers = fork.SimpleQueue()
    for number in range(jobs):
        numbers.put(number)
    return ProcessPoolExecutor(jobs, fork, lambda: start(numbers.get()))


def _answers(pool: Executor, indices: range, jobs: int) -> Iterator[tuple[int, Any]]:
    size = 1 + min(len(indices) // 50, 3)
    futures = (pool.submit(_work_on, indices[start : start + size]) for start in indices[::size])
    running = set(islice(futures, CHUNKS_PER_JOB * jobs))
    while running:
        finished, running = wait(running, return_when=FIRST_COMPLETED)
        running.update(islice(futures, len(finished)))
        for future in finished:
            yield from future.result()


def _work_on(indices: range) -> list[tuple[int, Any]]:
    return [(index, _own.work_on(index)) for index in indices]
