"""Writing zips."""

import io
import stat
import zipfile
from collections.abc import Callable, Mapping

UNIX = 3


def zip_name(lab: str) -> str:
    """Not the lab's own name, which the kit's zip is likely to have."""
    return f"{lab}-hand-in.zip"


def zipped(
    files: Mapping[str, bytes | str],
    comment: bytes = b"",
    mode: Callable[[str], int] = lambda name: 0o644,
) -> bytes:
    """The same bytes for the same files, whenever it is made."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = UNIX  # or else the mode is ignored
            entry.external_attr = (stat.S_IFREG | mode(name)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
