"""Messages between the grader and a worker: two lengths, then a head and a body.

Towards a worker both are pickles. From a worker the head is JSON, and the body is the bytes of its
arrays in the order in which the head names them.
"""

from __future__ import annotations

import struct
from typing import IO

LENGTHS = struct.Struct("<II")
MAX_HEAD = 8 << 20
MAX_BODY = 64 << 20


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
