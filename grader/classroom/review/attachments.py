"""Showing the files that a student handed in beside the code."""

import json
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

from grader.classroom.review.markup import Pictures
from grader.classroom.written import Written
from grader.errors import GraderError
from grader.submission.answers import TEXTS
from grader.submission.members import suffix_of

SHOWN_KINDS = (".pdf", ".docx", ".ipynb", ".html", ".htm", ".tex", *TEXTS)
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


def shown(copy: Path, suffix: str, pictures: Pictures) -> str:
    """The file as markup that is safe to put into a page. Raises if it cannot be shown."""
    if suffix not in SHOWN_KINDS:
        raise GraderError("a file of this kind cannot be shown here")
    return _converted(copy, suffix, json.dumps(pictures))


@lru_cache(maxsize=64)  # a copy is named for its content, so it never changes
def _converted(copy: Path, suffix: str, pictures: str) -> str:
    # -P keeps the current folder, which may be a student's, off the module path. The pictures'
    # addresses hold the server's secret, so they stay off the command line.
    command = [sys.executable, "-P", "-m", "grader.classroom.review.converter", suffix]
    given = pictures.encode() + b"\n" + copy.read_bytes()
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=CONVERTER_SECONDS)
    except subprocess.TimeoutExpired:
        raise GraderError(f"it takes more than {CONVERTER_SECONDS} seconds to show") from None
    if done.returncode:
        raise GraderError("it is damaged, or protected by a password")
    return done.stdout.decode()
