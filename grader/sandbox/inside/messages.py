"""What the grader and the sandbox's processes send each other.

A message to or from a worker is two lengths, a head and a body. A request's head is a pickled
dataclass. A reply's head is JSON, which the grader checks against the dataclass that it expects.
"""

from __future__ import annotations

import json
import struct
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

LENGTHS = struct.Struct("<II")
MAX_HEAD = 8 << 20
MAX_BODY = 64 << 20

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=vars)


def reply_head(reply: object) -> bytes:
    return _ENCODER.encode(reply).encode()


def send(stream: IO[bytes], head: bytes, body: bytes = b"") -> None:
    stream.write(b"".join((LENGTHS.pack(len(head), len(body)), head, body)))
    stream.flush()


def receive(stream: IO[bytes]) -> tuple[bytes, bytes]:
    """Raises EOFError when the other side is gone, and ValueError for an oversized message."""
    head_size, body_size = LENGTHS.unpack(_read(stream, LENGTHS.size))
    if head_size > MAX_HEAD or body_size > MAX_BODY:
        raise ValueError("the message is too large")
    return _read(stream, head_size), _read(stream, body_size)


def _read(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


@dataclass
class Interpreter:
    """Where a fork server's Python lies. It sends this once it is ready."""

    prefixes: list[str]
    library_folders: list[str]

    @classmethod
    def current(cls) -> Interpreter:
        prefixes = sorted({sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix})
        standard = [Path(prefix, "lib") for prefix in prefixes]
        # Not all of the import path: an editable install puts the course on it.
        folders = [f for f in sys.path if f.endswith("-packages") or Path(f).parent in standard]
        return cls(prefixes, folders)


class Fork(NamedTuple):
    """Asks a fork server for a worker."""

    memory: int
    syscall_filter: bytes
    user: int | None
    is_probe: bool
    """Whether the worker answers one `Probe`, in place of running the server's program."""


@dataclass
class Probe:
    """Asks a worker to try what must be refused and what must be allowed."""

    secrets: list[str]
    outside: str
    """A file that must not be changed, in a folder that must not be added to."""
    library_files: list[str]


@dataclass
class Probed:
    refused: list[str]
    obstacle: str | None = None
    """The first thing that honest code needs and that did not work."""
