"""What a worker reports about itself before any student code runs in it."""

from __future__ import annotations

import importlib.util
import os
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np

from grader.worker.protocol import Interpreter, Probe, Probed


def interpreter() -> Interpreter:
    versions = {"python": sys.version.split()[0], "numpy": np.__version__}
    for folder in reversed(sys.path):
        for found in Path(folder).glob("scipy-*.*-info"):
            versions["scipy"] = found.stem.split("-")[1]
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    libraries = map(importlib.util.find_spec, ("fractions", "numpy", "scipy", "matplotlib"))
    files = [spec.origin for spec in libraries if spec and spec.origin and spec.has_location]
    return Interpreter(os.getpid(), versions, sys.path, sorted(prefixes), files)


def probe(request: Probe) -> Probed:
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
