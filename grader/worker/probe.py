"""What a worker reports about itself before any student code runs in it."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def interpreter() -> dict[str, Any]:
    versions = {"python": sys.version.split()[0], "numpy": np.__version__}
    for folder in reversed(sys.path):
        for found in Path(folder).glob("scipy-*.*-info"):
            versions["scipy"] = found.stem.split("-")[1]
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    return {"versions": versions, "path": sys.path, "prefixes": sorted(prefixes)}


def refusals(secrets: list[str], outside: str) -> dict[str, bool]:
    """Tries what student code must not manage, and says which tries the system refused."""

    def fork() -> None:
        if os.fork() == 0:
            os.execv("/bin/true", ["true"])

    tries: dict[str, list[Callable[[], object]]] = {
        "read": [Path(secret).read_bytes for secret in secrets],
        "environment": [Path(f"/proc/{os.getppid()}/environ").read_bytes],
        "write": [lambda: Path(outside).write_bytes(b""), lambda: Path(outside).chmod(0o600)],
        "signal": [lambda: os.kill(os.getppid(), 0)],
        "network": [socket.socket, lambda: socket.socket(type=socket.SOCK_DGRAM)],
        "process": [fork],
    }
    return {name: all(map(_is_refused, actions)) for name, actions in tries.items()}


def _is_refused(action: Callable[[], object]) -> bool:
    try:
        action()
    except (PermissionError, BlockingIOError):
        return True
    return False
