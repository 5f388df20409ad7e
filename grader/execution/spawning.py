"""The portable way to start a worker: a new interpreter for each."""

import contextlib
import subprocess
from collections.abc import Sequence

from grader.execution.process import (
    BOOT,
    Process,
    close_all,
    environment,
    kill_group,
    new_scratch,
)
from grader.worker import scratch


class Spawner:
    def __init__(self, python: str) -> None:
        self.python = python
        self.scratch = new_scratch()
        self._started = 0
        self._spare: tuple[int, Process] | None = None

    def start(self, memory: int, command: Sequence[str] = ()) -> Process:
        if command:
            return self._spawn(memory, command)
        if self._spare and self._spare[0] != memory:
            self._drop_spare()
        process = self._spare[1] if self._spare else self._spawn(memory)
        # A second worker is seldom the last, as under --watch: the next loads numpy meanwhile.
        self._started += 1
        self._spare = (memory, self._spawn(memory)) if self._started > 1 else None
        return process

    def _drop_spare(self) -> None:
        if self._spare:
            self._spare[1].finish()
        self._spare = None

    def _spawn(self, memory: int, command: Sequence[str] = ()) -> Process:
        child = subprocess.Popen(
            command or [self.python, str(BOOT), "serving", str(memory)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.scratch,
            env=environment(self.python, self.scratch),
            start_new_session=True,
        )
        requests, replies = child.stdin, child.stdout
        assert requests is not None
        assert replies is not None

        def finish() -> int:
            kill_group(child.pid)
            close_all(requests, replies)
            status = child.wait()
            with contextlib.suppress(PermissionError):  # Windows lets go of files a little later
                scratch.empty(self.scratch)
            return status

        pid = child.pid
        return Process(pid, requests, replies, self.scratch, lambda: kill_group(pid), finish)

    def close(self) -> None:
        self._drop_spare()
        with contextlib.suppress(OSError):
            self.scratch.rmdir()
