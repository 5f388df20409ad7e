"""Talking to one worker. Whatever goes wrong on its side becomes `StoppedError`."""

import contextlib
import pickle
import signal
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from grader.execution.process import Process
from grader.execution.watchdog import Watch, Watchdog
from grader.results import Status
from grader.worker import wire

Reply = TypeVar("Reply")
# What reading and thawing a forged or cut message can raise.
GARBLED = (ValueError, TypeError, LookupError, OverflowError, RecursionError, msgspec.MsgspecError)


class StoppedError(Exception):
    """The worker is gone. `last_words` is the last message that it sent, which may say where."""

    def __init__(self, message: str, *, is_timeout: bool = False, last_words: bytes = b"") -> None:
        super().__init__(message)
        self.status: Status = "timeout" if is_timeout else "error"
        self.last_words = last_words


class Worker:
    def __init__(
        self, process: Process, watchdog: Watchdog, memory: int, *, is_python: bool
    ) -> None:
        self.process = process
        self.is_alive = True
        self._watchdog, self._memory, self._is_python = watchdog, memory, is_python
        self._last_head = b""

    @contextlib.contextmanager
    def limited(self, seconds: float) -> Iterator[None]:
        """Send, receive and decode inside this block, under one time limit."""
        watch = Watch(self.process, seconds, self._memory, ask_where=self._is_python)
        self._last_head = b""
        problem = None
        try:
            with self._watchdog.watching(watch):
                yield
        except (EOFError, OSError):
            problem = _exit_message(self.close())
        except GARBLED:
            problem = "it wrote into the grader's channel to the worker"
        if watch.breach or problem:
            self.close()
            is_timeout, message = watch.breach or (False, problem or "")
            raise StoppedError(message, is_timeout=is_timeout, last_words=self._last_head)

    def send(self, operation: str, body: bytes = b"", /, **arguments: object) -> None:
        wire.send(self.process.requests, pickle.dumps((operation, arguments), protocol=4), body)

    def receive(self, kind: type[Reply]) -> tuple[Reply, bytes]:
        self._last_head, body = wire.receive(self.process.replies)
        return msgspec.json.decode(self._last_head, type=kind), body

    def ask(self, kind: type[Reply], seconds: float, operation: str, **arguments: object) -> Reply:
        with self.limited(seconds):
            self.send(operation, **arguments)
            return self.receive(kind)[0]

    def close(self) -> int:
        if not self.is_alive:
            return 0
        self.is_alive = False
        return self.process.finish()


def _exit_message(status: int) -> str:
    if status in (-9, 0) or status not in {-number for number in signal.Signals}:
        return "it ended the whole program instead of returning"
    return f"it crashed the whole program ({signal.Signals(-status).name})"
