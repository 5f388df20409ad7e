"""Reading text that people saved, and writing files that are never seen half written."""

import os
from pathlib import Path

# Left to choose among every code page, the library misreads short files.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1250", "iso8859_2"]


def decode(data: bytes) -> str:
    """The text of a file in any usual encoding."""
    from charset_normalizer import from_bytes

    return str(from_bytes(data, cp_isolation=ENCODINGS, threshold=100).best())


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, making its folder if need be."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    partial = path.with_name(f".{os.getpid()}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
