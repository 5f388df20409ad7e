"""Reading text that people saved, and writing files that are never seen half written."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

# In order of preference. Left to rank them itself, the library misreads files with few accents.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1250", "iso8859_2"]


def decode(data: bytes) -> str:
    """The text of a file in any usual encoding."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` in one step once it is whole. Makes the folder."""
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
