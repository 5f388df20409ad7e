"""What `pack` needs to know of the written answers: their pictures, and which are missing."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from urllib.parse import unquote

from msgspec import DecodeError

from grader.files import decode
from grader.lab.declaration import Question
from grader.notebooks import read_cells
from grader.submission.answers import TEXTS, answers_in_file
from grader.submission.members import clean_name, suffix_of

CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
PICTURE = re.compile(
    r"""!\[[^\]\n]{0,500}\]\(\s*(?:<([^>\n]{1,500})>|((?:[^()"\n]|\(\w*\)){1,500}))"""
    r"""|<img\s[^>]{0,500}?src=["']([^"'\n]{1,500})"""
)
NOT_A_FILE = re.compile(r"(https?|data|attachment):", re.IGNORECASE)
READ_BY_PEOPLE = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".tex", ".mlx"}


def pictures_shown_in(files: Mapping[str, bytes]) -> set[str]:
    """The paths of the pictures that these notebooks and texts refer to."""
    addresses = [
        (path, "".join(found).strip())
        for path, data in files.items()
        for found in PICTURE.findall(CODE.sub("", _prose(path, data)))
    ]
    return {
        clean_name(posixpath.normpath(posixpath.join(posixpath.dirname(path), name)))
        for path, address in addresses
        if address and not NOT_A_FILE.match(address)
        for name in [unquote(address).replace("\\", "/")]
    }


def _prose(path: str, data: bytes) -> str:
    if suffix_of(path) == ".ipynb":
        with suppress(DecodeError, RecursionError):  # the verdict says that it is damaged
            return "\n".join(c.text for c in read_cells(decode(data)) if c.kind == "markdown")
    return decode(data) if suffix_of(path) in TEXTS else ""


def unanswered_warning(files: Mapping[str, bytes], questions: Sequence[Question]) -> list[str]:
    answered = {
        name
        for path, data in (files.items() if questions else ())
        for name, text in answers_in_file(path, data, questions).items()
        if text
    }
    names = [question.name for question in questions if question.name not in answered]
    if not names:
        return []
    warning = f"No answer was found to question{'s' * (len(names) > 1)} {', '.join(names)}."
    if reports := [path for path in files if suffix_of(path) in READ_BY_PEOPLE]:
        warning += f" That is fine if the answers are in {reports[0]}, which staff will read."
    return [warning]
