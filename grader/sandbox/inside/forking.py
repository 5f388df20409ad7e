"""The fork server: a process that loads a program once, and forks one confined worker at a time.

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
from collections.abc import Callable, Sequence
from importlib import import_module
from os import _exit as exit_now
from pathlib import Path

from grader.sandbox.inside import probe, scratch
from grader.sandbox.inside.lockdown import Lockdown
from grader.sandbox.inside.messages import Fork, Interpreter

MAX_MESSAGE = 1 << 14


def main(control_descriptor: int, service: str, arguments: Sequence[str]) -> None:
    control = socket.socket(fileno=control_descriptor)
    control.set_inheritable(False)
    folder = Path.cwd()
    try:
        run = _loaded(service, arguments) if service else functools.partial(_execute, arguments)
        gc.freeze()  # or a worker's collections would copy every page that it shares
        control.send(pickle.dumps(Interpreter.current()))
        os.dup2(1, 2)  # the grader reads start-up errors from there; workers must not reach it
        _serve(control, folder, run)
    except ConnectionError:
        pass
    finally:
        scratch.empty(folder)
        folder.rmdir()
    exit_now(0)


def _loaded(module: str, arguments: Sequence[str]) -> Callable[[int], None]:
    """Sets up a service. Returns what runs it in a worker, given the worker's channel."""
    descriptors = os.dup(0), os.dup(0)
    service = import_module(module).Service(*descriptors, arguments)

    def run(channel: int) -> None:
        for descriptor in descriptors:
            os.dup2(channel, descriptor, inheritable=False)
        os.close(channel)
        service.run()

    return run


def _execute(command: Sequence[str], channel: int) -> None:
    os.dup2(channel, 0)
    os.dup2(channel, 1)
    os.close(channel)
    os.execv(command[0], list(command))


def _serve(control: socket.socket, folder: Path, run: Callable[[int], None]) -> None:
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, MAX_MESSAGE, 2)
        if not message:
            return
        request, lockdown = _read_request(message)
        pid = os.fork()
        if pid == 0:
            try:
                os.close(control.fileno())
                os.setpgid(0, 0)
                channel, *ruleset = descriptors
                lockdown.apply(*ruleset)
                (probe.answer if request.is_probe else run)(channel)
            finally:
                exit_now(126)
        try:
            for descriptor in descriptors:
                os.close(descriptor)
            control.send(b"%d" % pid)
            control.recv(1)
        finally:
            status = _end(pid)
        scratch.empty(folder)
        control.send(b"%d" % status)


@functools.cache  # nearly all are the same
def _read_request(message: bytes) -> tuple[Fork, Lockdown]:
    request: Fork = pickle.loads(message)
    return request, Lockdown(request.memory, request.syscall_filter, request.user)


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
