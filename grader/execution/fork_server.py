"""The fast way to start a worker, on Linux: a fork of a warm server."""

import contextlib
import os
import pickle
import select
import socket
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from grader.execution.process import (
    BOOT,
    Process,
    cannot_start,
    close_all,
    environment,
    kill_group,
    new_scratch,
)
from grader.worker import scratch
from grader.worker.protocol import Interpreter

START_SECONDS = 300


class Restrictions(NamedTuple):
    ruleset: int | None = None
    """A Landlock ruleset's descriptor."""
    syscall_filter: bytes = b""
    user: int | None = None


class ForkServer:
    """Starts at once and warms up in the background. `grader.worker.forking` is the other end."""

    def __init__(self, python: str, libraries: Sequence[str]) -> None:
        self.python = python
        self.scratch = new_scratch()
        self.restrictions = Restrictions()
        self._owner = os.getpid()
        self._description: Interpreter | None = None
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.settimeout(START_SECONDS)
        with theirs:
            self._server = subprocess.Popen(
                [python, str(BOOT), "forking", str(theirs.fileno()), *libraries],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=self.scratch,
                # Resolved once here, library symbols need not be resolved in every worker.
                env=environment(python, self.scratch) | {"LD_BIND_NOW": "1"},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def describe(self) -> Interpreter:
        """The interpreter's versions and folders. Waits until the server is warm."""
        if self._description is None:
            message = self._control.recv(1 << 17)
            if not message:
                errors = self._server.communicate()[1].decode(errors="replace").strip()
                raise cannot_start(self.python, errors.rpartition("\n")[2])
            self._description = pickle.loads(message)
        return self._description

    def start(self, memory: int, command: Sequence[str] = ()) -> Process:
        self.describe()
        ruleset, syscall_filter, user = self.restrictions
        settings = (memory, syscall_filter, user, list(command))
        ours, theirs = socket.socketpair()
        with theirs:
            descriptors = [theirs.fileno()] if ruleset is None else [theirs.fileno(), ruleset]
            socket.send_fds(self._control, [pickle.dumps(settings)], descriptors)
        pid = self._answer()
        requests = open(ours.fileno(), "wb", closefd=False)  # noqa: SIM115
        replies = open(ours.fileno(), "rb", 1 << 16, closefd=False)  # noqa: SIM115

        def kill() -> None:
            kill_group(pid)
            ours.shutdown(socket.SHUT_RDWR)

        def finish() -> int:
            self._control.send(b"e")
            try:
                return self._answer()
            finally:
                ours.shutdown(socket.SHUT_RDWR)
                close_all(requests, replies, ours)

        return Process(pid, requests, replies, self.scratch, kill, finish)

    def _answer(self) -> int:
        return int(self._control.recv(64))

    def is_alive(self) -> bool:
        """Asks the socket, which a forked helper of the process that started it can do too."""
        hang_up = select.poll()
        hang_up.register(self._control, 0)
        return self._description is None or not hang_up.poll(0)

    def pin(self) -> None:
        """To the caller's cores."""
        with contextlib.suppress(OSError):
            os.sched_setaffinity(self._server.pid, os.sched_getaffinity(0))

    def close(self) -> None:
        if os.getpid() != self._owner:
            return
        self._control.close()
        if self._description is None:
            self._server.kill()  # still warming up, so it has no worker to end
        self._server.wait()
        if self._server.stderr:
            self._server.stderr.close()
        if self.restrictions.ruleset is not None:
            os.close(self.restrictions.ruleset)
        if self.scratch.exists():
            scratch.empty(self.scratch)
            self.scratch.rmdir()
