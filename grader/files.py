"""Reading text that people saved, and writing files that are never seen half written."""

import io
import os
import stat
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from chardet import detect

PACKAGE = Path(__file__).resolve().parent
UNIX = 3
"""In a zip, the system whose file modes an entry has."""
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1250", "iso8859-2")


def decode(data: bytes, encodings: tuple[str, ...] = ENCODINGS) -> str:
    """The text of `data` in the likeliest encoding. Bytes that are not text become U+FFFD."""
    found = detect(
        data, include_encodings=encodings, no_match_encoding=None, max_bytes=len(data) + 1
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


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


def zipped(
    files: Mapping[str, bytes | str],
    comment: bytes = b"",
    mode: Callable[[str], int] = lambda name: 0o644,
) -> bytes:
    """A zip of these files, with the same bytes whenever it is made."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = UNIX  # or else the mode is ignored
            entry.external_attr = (stat.S_IFREG | mode(name)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
