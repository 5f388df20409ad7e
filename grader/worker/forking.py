"""The fork server: a warm interpreter that turns out one confined worker at a time.

It never sees a fixture, a submission or a result, so its children inherit none. When the grader
goes away, even by a kill, the server ends its worker and removes its scratch folder.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import signal
import socket
import sys
from os import _exit as exit_now
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from grader.worker import console, lockdown, probe, scratch
from grader.worker.serving import Service, preload

MAX_MESSAGE = 1 << 17


def main(control_fd: str, *modules: str) -> None:
    control = socket.socket(fileno=int(control_fd))
    control.set_inheritable(False)
    folder = Path.cwd()
    del os.environ["LD_BIND_NOW"]  # it has done its work, and would slow other programs' start
    try:
        preload(list(modules))
        _warm_up()
        control.send(pickle.dumps(probe.interpreter()))
        os.dup2(1, 2)  # the grader reads start-up errors from there; workers must not reach it
        _serve(control, folder)
    except ConnectionError:
        pass
    finally:
        scratch.empty(folder)
        folder.rmdir()
    exit_now(0)


def _warm_up() -> None:
    """First calls set up buffers and caches, which every worker would otherwise pay for."""
    matrix = np.vander(np.arange(4.0))
    np.linalg.inv(matrix.T @ matrix) @ np.linalg.pinv(matrix)
    np.linalg.lstsq(matrix, np.mean(matrix**2, axis=0), rcond=None)
    gc.freeze()


def _serve(control: socket.socket, folder: Path) -> None:
    output = console.install()
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, MAX_MESSAGE, 2)
        if not message:
            return
        settings = pickle.loads(message)
        pid = os.fork()
        if pid == 0:
            control.close()
            _be_worker(settings, descriptors, output)
        try:
            for descriptor in descriptors:
                os.close(descriptor)
            control.send(pickle.dumps(pid))
            control.recv(1)
        finally:
            status = _end(pid, settings["user"])
        scratch.empty(folder)
        control.send(pickle.dumps(status))


def _be_worker(
    settings: dict[str, Any], descriptors: list[int], output: console.Console
) -> NoReturn:
    channel, *ruleset = descriptors
    try:
        os.setpgid(0, 0)
        os.set_inheritable(channel, False)
        lockdown.limit_resources(settings["memory"])
        if settings["user"] is not None:
            lockdown.become(settings["user"])
        lockdown.restrict(ruleset[0] if ruleset else None, settings["filter"])
        if command := settings["command"]:
            os.dup2(channel, 0)
            os.dup2(channel, 1)
            os.closerange(3, lockdown.MAX_OPEN_FILES)
            os.execv(command[0], command)
        sys.argv = ["submission"]
        Service(channel, os.dup(channel), output).run()
    finally:
        exit_now(126)


def _end(pid: int, user: int | None) -> int:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    if user is not None:
        _end_all_of(user)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _end_all_of(user: int) -> None:
    """Without seccomp a worker can start processes. Its own user id finds them all."""
    helper = os.fork()
    if helper == 0:
        try:
            # Only the effective id is theirs, so that they cannot signal this process first.
            os.setresuid(user + 1, user, user + 1)
            os.kill(-1, signal.SIGKILL)
        finally:
            exit_now(0)
    os.waitpid(helper, 0)
