"""Writing zips."""

import io
import zipfile
from collections.abc import Mapping


def zip_name(lab: str) -> str:
    """Not the lab's own name, which the kit's zip is likely to have."""
    return f"{lab}-hand-in.zip"


def zipped(files: Mapping[str, bytes], comment: bytes = b"") -> bytes:
    """The same bytes for the same files, whenever it is made."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # a plain Unix file
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
