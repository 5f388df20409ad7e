"""A test worker, which tries the confinement before any student code runs under it."""

from __future__ import annotations

import os
import pickle
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from grader.sandbox.inside.messages import Probe, Probed, receive, reply_head, send


def answer(channel: int) -> None:
    with os.fdopen(channel, "rb") as requests, os.fdopen(os.dup(channel), "wb") as replies:
        send(replies, reply_head(_probe(pickle.loads(receive(requests)[0]))))


def _probe(request: Probe) -> Probed:
    """Tries what student code must not manage, and then what it must."""

    def fork() -> None:
        if os.fork() == 0:
            os.execv("/bin/true", ["true"])

    outside = Path(request.outside)
    changes = [lambda: outside.write_bytes(b""), lambda: outside.chmod(0o600)]
    forbidden: dict[str, list[Callable[[], object]]] = {
        "read": [Path(secret).read_bytes for secret in request.secrets],
        "environment": [Path(f"/proc/{os.getppid()}/environ").read_bytes],
        "change": [*changes],
        "write": [*changes, outside.with_name("new").touch],
        "signal": [lambda: os.kill(os.getppid(), 0)],
        "network": [socket.socket, lambda: socket.socket(type=socket.SOCK_DGRAM)],
        "process": [fork],
    }
    refused = [name for name, actions in forbidden.items() if all(map(_is_refused, actions))]
    return Probed(refused, _obstacle(request.library_files))


def _is_refused(action: Callable[[], object]) -> bool:
    try:
        action()
    except (PermissionError, BlockingIOError):
        return True
    return False


def _obstacle(library_files: list[str]) -> str | None:
    try:
        for file in map(Path, library_files):
            file.read_bytes()
            next(file.parent.iterdir())
        Path("own file").write_bytes(b"x")
        Path("own file").read_bytes()
        threading.Thread().start()
    except (OSError, RuntimeError) as error:
        return str(error)
    return None
