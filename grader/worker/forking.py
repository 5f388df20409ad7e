"""The fork server: a warm interpreter that turns out one confined worker at a time.

It never sees a fixture, a submission or a result, so its children inherit none. When the grader
goes away, even by a kill, the server ends its worker and removes its scratch folder.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import os
import pickle
import signal
import socket
import sys
from os import _exit as exit_now
from pathlib import Path
from typing import NoReturn

from grader.worker import libraries, probe, scratch
from grader.worker.lockdown import Lockdown
from grader.worker.serving import Service

MAX_MESSAGE = 1 << 14


def main(control_fd: str, *modules: str) -> None:
    control = socket.socket(fileno=int(control_fd))
    control.set_inheritable(False)
    folder = Path.cwd()
    del os.environ["LD_BIND_NOW"]  # it has done its work, and would slow other programs' start
    try:
        libraries.preload(modules)
        gc.freeze()  # or a worker's collections would copy every page that it shares
        control.send(pickle.dumps(probe.interpreter()))
        os.dup2(1, 2)  # the grader reads start-up errors from there; workers must not reach it
        _serve(control, folder)
    except ConnectionError:
        pass
    finally:
        scratch.empty(folder)
        folder.rmdir()
    exit_now(0)


def _serve(control: socket.socket, folder: Path) -> None:
    """All that a worker needs is made here once. The fork only puts its channel in place."""
    sys.argv = ["submission"]
    service = Service(os.dup(0), os.dup(0))
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, MAX_MESSAGE, 2)
        if not message:
            return
        lockdown, command = _settings(message)
        pid = os.fork()
        if pid == 0:
            os.close(control.fileno())
            _be_worker(service, lockdown, command, *descriptors)
        try:
            for descriptor in descriptors:
                os.close(descriptor)
            control.send(b"%d" % pid)
            control.recv(1)
        finally:
            status = _end(pid)
        scratch.empty(folder)
        control.send(b"%d" % status)


@functools.lru_cache(maxsize=8)
def _settings(message: bytes) -> tuple[Lockdown, list[str]]:
    memory, syscall_filter, user, command = pickle.loads(message)
    return Lockdown(memory, syscall_filter, user), command


def _be_worker(
    service: Service,
    lockdown: Lockdown,
    command: list[str],
    channel: int,
    ruleset: int | None = None,
) -> NoReturn:
    try:
        os.setpgid(0, 0)
        for descriptor in (
            (0, 1) if command else (service.requests.fileno(), service.replies.fileno())
        ):
            os.dup2(channel, descriptor, inheritable=bool(command))
        os.close(channel)
        lockdown.apply(ruleset)
        if command:
            os.execv(command[0], command)
        service.run()
    finally:
        exit_now(126)


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
