"""Showing the files that a student handed in beside the code."""

import subprocess
import sys
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup
from msgspec import DecodeError

from grader.classroom.review.markup import Part, Pictures, cleaned, from_markdown, notebook_parts
from grader.classroom.written import Written
from grader.errors import GraderError
from grader.files import decode
from grader.submission.answers import TEXTS
from grader.submission.members import suffix_of
from grader.submission.upload import MAX_DOCUMENT_BYTES

CONVERTER = Path(__file__).with_name("converter.py")
CONVERTER_SECONDS = 20
PICTURE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def pictures_of(written: Written, files: str) -> Pictures:
    """`files` is the address under which the student's files are served, by their numbers."""
    return {
        each.path.rpartition("/")[2].casefold(): f"{files}/{number}"
        for number, each in reversed(list(enumerate(written.attachments)))
        if suffix_of(each.path) in PICTURE_TYPES
    }


def parts_of_file(copy: Path, suffix: str, pictures: Pictures) -> list[Part]:
    """Raises if the file cannot be shown."""
    if suffix in (".pdf", ".docx"):
        return [Part("text", _converted(copy, suffix))]
    if suffix == ".ipynb":
        try:
            return notebook_parts(decode(copy.read_bytes()), pictures)
        except (DecodeError, RecursionError):
            raise GraderError("it is not a whole notebook") from None
    if suffix in (".html", ".htm"):
        return [Part("text", cleaned(decode(copy.read_bytes()), pictures))]
    if suffix not in (*TEXTS, ".tex") or copy.stat().st_size > MAX_DOCUMENT_BYTES:
        raise GraderError("a file of this kind or size cannot be shown here")
    text = decode(copy.read_bytes())
    return [
        Part("output", text) if suffix == ".tex" else Part("text", from_markdown(text, pictures))
    ]


@lru_cache(maxsize=64)  # a copy is named for its content, so it never changes
def _converted(copy: Path, suffix: str) -> Markup:
    # -P keeps the converter's own folder off the module path.
    command = [sys.executable, "-P", str(CONVERTER), suffix]
    try:
        done = subprocess.run(
            command, input=copy.read_bytes(), capture_output=True, timeout=CONVERTER_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise GraderError(f"it takes more than {CONVERTER_SECONDS} seconds to show") from None
    if done.returncode:
        raise GraderError("it is damaged, or protected by a password")
    return cleaned(done.stdout.decode())
