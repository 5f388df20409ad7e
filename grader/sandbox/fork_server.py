"""The fast way to start a worker, on Linux: a fork of a warm server."""

import os
import pickle
import select
import socket
import subprocess
from typing import NamedTuple

from grader.sandbox import process
from grader.sandbox.inside import scratch
from grader.sandbox.inside.messages import Fork, Interpreter
from grader.sandbox.process import Process, Program

START_SECONDS = 300


class Restrictions(NamedTuple):
    ruleset: int | None = None
    """A Landlock ruleset's descriptor."""
    syscall_filter: bytes = b""
    user: int | None = None


class ForkServer:
    """Starts at once and loads in the background. `inside/forking.py` is the other end."""

    def __init__(self, python: str, program: Program) -> None:
        self.python = python
        self.scratch = process.new_scratch()
        self.restrictions = Restrictions()
        self._owner = os.getpid()
        self._description: Interpreter | None = None
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.settimeout(START_SECONDS)
        with theirs:
            self._server = subprocess.Popen(
                [
                    python,
                    process.BOOT,
                    "fork",
                    str(theirs.fileno()),
                    program.service,
                    *program.arguments,
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=self.scratch,
                env=process.environment(python, self.scratch),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def describe(self) -> Interpreter:
        """Waits until the server has loaded its program."""
        if self._description is None:
            message = self._control.recv(1 << 17)
            if not message:
                raise process.cannot_start(self.python, self._server.communicate()[1])
            self._description = pickle.loads(message)
        return self._description

    def start(self, memory: int, *, is_probe: bool = False) -> Process:
        self.describe()
        ruleset, syscall_filter, user = self.restrictions
        request = Fork(memory, syscall_filter, user, is_probe)
        ours, theirs = socket.socketpair()
        with theirs:
            descriptors = [theirs.fileno()] if ruleset is None else [theirs.fileno(), ruleset]
            socket.send_fds(self._control, [pickle.dumps(request)], descriptors)
        pid = self._answer()
        requests = open(ours.fileno(), "wb", closefd=False)  # noqa: SIM115
        replies = open(ours.fileno(), "rb", 1 << 16, closefd=False)  # noqa: SIM115

        def kill() -> None:
            process.kill_group(pid)
            ours.shutdown(socket.SHUT_RDWR)

        def finish() -> int:
            self._control.send(b"e")
            try:
                return self._answer()
            finally:
                ours.shutdown(socket.SHUT_RDWR)
                process.close_all(requests, replies, ours)

        return Process(pid, requests, replies, self.scratch, kill, finish)

    def _answer(self) -> int:
        return int(self._control.recv(64))

    def is_alive(self) -> bool:
        """Asks the socket, which a forked copy of the grader's process can do too."""
        hang_up = select.poll()
        hang_up.register(self._control, 0)
        return self._description is None or not hang_up.poll(0)

    def close(self) -> None:
        if os.getpid() != self._owner:  # the process that started it ends it
            return
        self._control.close()
        if self._description is None:
            self._server.kill()  # still loading, so it has no worker to end
        self._server.wait()
        if self._server.stderr:
            self._server.stderr.close()
        if self.restrictions.ruleset is not None:
            os.close(self.restrictions.ruleset)
        if self.scratch.exists():
            scratch.empty(self.scratch)
            self.scratch.rmdir()
