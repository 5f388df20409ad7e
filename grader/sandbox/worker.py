"""Talking to one worker. Whatever goes wrong on its side becomes `StoppedError`."""

import contextlib
import pickle
import shutil
import signal
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from grader.sandbox.inside import messages
from grader.sandbox.process import Process, has_exited
from grader.sandbox.watchdog import Stop, StopCause, Watch, Watchdog

# What reading and thawing a forged or cut message can raise.
GARBLED = (ValueError, TypeError, LookupError, OverflowError, RecursionError, msgspec.MsgspecError)


class StoppedError(Exception):
    """The worker is gone. Its last reply may say where it was."""

    def __init__(self, cause: StopCause, message: str, last_reply: bytes = b"") -> None:
        super().__init__(message)
        self.cause, self.last_reply = cause, last_reply


class Worker:
    def __init__(
        self, process: Process, watchdog: Watchdog, memory: int, *, has_last_reply: bool
    ) -> None:
        self.process = process
        self.is_alive = True
        self._watchdog, self._memory, self._has_last_reply = watchdog, memory, has_last_reply
        self._last_head = b""

    def limited(self, seconds: float) -> contextlib.AbstractContextManager[None]:
        """Send, receive and decode inside this block, under one time limit."""
        return self.under(self.watch(seconds))

    def watch(self, seconds: float) -> Watch:
        return Watch(self.process, seconds, self._memory, has_last_reply=self._has_last_reply)

    @contextlib.contextmanager
    def under(self, watch: Watch) -> Iterator[None]:
        """As `limited`. Blocks under the same watch share its time."""
        self._last_head = b""
        stop = None
        try:
            with self._watchdog.watching(watch):
                yield
        except EOFError, OSError:
            stop = watch.stop or self._ending()
        except GARBLED:
            stop = Stop(StopCause.GARBLED, "it wrote into the grader's channel to the worker")
        if watch.failure:
            self.close()
            raise RuntimeError("the watchdog could not measure the worker") from watch.failure
        if stop := watch.stop or stop:
            self.close()
            raise StoppedError(*stop, self._last_head)

    def _ending(self) -> Stop:
        """Why the worker closed its channel."""
        has_ended = has_exited(self.process.pid)
        status = self.close()
        if status == -9 and has_ended:
            return Stop(StopCause.BUSY_MACHINE, "the system killed it, as when memory runs short")
        if status in (-9, 0) or status not in {-number for number in signal.Signals}:
            return Stop(StopCause.EXIT, "it ended the whole program instead of returning")
        return Stop(
            StopCause.CRASH, f"it crashed the whole program ({signal.Signals(-status).name})"
        )

    def send(self, request: object, body: bytes = b"") -> None:
        messages.send(self.process.requests, pickle.dumps(request, protocol=4), body)

    def receive[Reply](self, kind: type[Reply]) -> tuple[Reply, bytes]:
        self._last_head, body = messages.receive(self.process.replies)
        return msgspec.json.decode(self._last_head, type=kind), body

    def ask[Reply](self, kind: type[Reply], seconds: float, request: object) -> Reply:
        with self.limited(seconds):
            self.send(request)
            return self.receive(kind)[0]

    def give_files(self, files: Mapping[str, Path]) -> None:
        """Copies files into its working folder. Call it before any untrusted code runs."""
        for name, path in files.items():
            (self.process.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self.process.scratch / name)
            self.process.given_bytes += path.stat().st_size

    def close(self) -> int:
        if not self.is_alive:
            return 0
        self.is_alive = False
        return self.process.finish()
