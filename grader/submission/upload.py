"""Picking the code out of a folder, an archive or a single file."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from grader.errors import GraderError
from grader.submission.archives import Allowance, document_in, matlab_in, members_of, reason
from grader.submission.members import (
    ARCHIVES,
    KIT_MARK,
    MAX_BYTES,
    MAX_ENTRIES,
    MAX_TOTAL_BYTES,
    MB,
    Member,
    clean_name,
    is_kit_file,
    kit_folders,
    members_at,
    suffix_of,
    without_litter,
)

MAX_CODE_FILES = 500
MAX_ARCHIVE_DEPTH = 3
MAX_FOLDER_DEPTH = 100
TOO_MANY = f"it has more than {MAX_ENTRIES:,} files"

UNREAD_FORMATS = (".rar",)
DOCUMENTS = {
    *("", ".txt", ".md", ".qmd", ".rmd", ".tex", ".rtf"),
    *(".html", ".htm", ".json", ".pyw", ".bak"),
}
MAX_DOCUMENTS = 100
MAX_DOCUMENT_BYTES = 1 * MB
MAX_ALL_DOCUMENTS_BYTES = 8 * MB
ATTACHMENTS = {
    *(".md", ".markdown", ".txt", ".rst", ".qmd", ".rmd", ".tex", ".bib", ".typ", ".html", ".htm"),
    *(".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".ppt", ".pptx", ".odp"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".heic", ".bmp", ".tif", ".tiff", ".eps"),
}
"""Written answers, reports and pictures: `pack` hands these in, and staff see them."""
MAX_ATTACHMENTS = 100
MAX_ATTACHMENT_BYTES = 50 * MB
MAX_ALL_ATTACHMENTS_BYTES = 200 * MB
CODE_DIGEST_LETTERS = 32
ZIP_ENTRY = b"PK\x01\x02"
PACK_MARK = b"Written by grader pack"
"""The comment of a zip that copies the code around it. A comment is the last thing in a zip."""


class Upload(Struct, frozen=True):
    """What a student handed in."""

    name: str
    files: dict[str, bytes]
    """The code files, by path."""
    unreadable: tuple[str, ...] = ()
    """One sentence for each file that may have held code but could not be read."""
    others: tuple[str, ...] = ()
    """The paths of the files that are neither code nor archives."""
    documents: dict[str, bytes] = {}
    """The content of those other files that are small and may hold pasted code."""
    attachments: tuple[Member, ...] = ()
    """Those other files that may hold written answers. They are read only when asked for."""

    def read_attachments(self) -> Iterator[tuple[str, bytes | None]]:
        """Each one's path and content, which is None if it is too large or cannot be read."""
        room = MAX_ALL_ATTACHMENTS_BYTES
        for member in self.attachments:
            data = None
            if member.size <= min(room, MAX_ATTACHMENT_BYTES):
                room -= member.size
                with suppress(Exception):  # the libraries raise a dozen kinds for a damaged archive
                    data = member.read()
            yield member.path, data

    def digest(self) -> str:
        """Of the code, then of the other files. Output folders of format 1 have the first part."""
        code = _digest(self.unreadable, self.files)
        attached = {p: hashlib.sha256(data or b"").digest() for p, data in self.read_attachments()}
        return code[:CODE_DIGEST_LETTERS] + _digest(self.others, self.documents | attached)[:16]


def _digest(names: tuple[str, ...], files: dict[str, bytes]) -> str:
    digest = hashlib.sha256(repr(names).encode())
    for path, data in sorted(files.items()):
        digest.update(repr((path, len(data))).encode() + data)
    return digest.hexdigest()


class _OverLimitError(Exception):
    """The whole submission is too large, and not just one of its files."""


def gather_path(path: Path) -> Upload:
    """What a folder, an archive or a single file holds."""
    if not path.exists():
        raise GraderError(f"{path} does not exist")
    return gather(clean_name(Path(os.path.abspath(path)).name), members_at(path))  # noqa: PTH100


def gather(name: str, members: Iterable[Member]) -> Upload:
    """Sorts files into code and the rest, looking inside archives. Never raises for bad input."""
    gatherer = _Gatherer()
    try:
        gatherer.take(members, depth=0)
    except (_OverLimitError, OSError) as error:
        return Upload(name, {}, (str(error),))
    return Upload(
        name,
        files=dict(sorted(gatherer.files.items())),
        unreadable=tuple(gatherer.unreadable),
        others=tuple(sorted({member.path for member in gatherer.others})),
        documents=_documents(gatherer.others, gatherer.kits),
        attachments=_attachments(gatherer.others, gatherer.kits),
    )


def _attachments(others: list[Member], kits: set[str]) -> tuple[Member, ...]:
    """Those nearest the top come first."""
    found = [
        member
        for member in others
        if suffix_of(member.path) in ATTACHMENTS and member.size and member.open
        if not is_kit_file(member.path, kits)
    ]
    return tuple(sorted(found, key=lambda m: (m.path.count("/"), m.path))[:MAX_ATTACHMENTS])


def _documents(others: list[Member], kits: set[str]) -> dict[str, bytes]:
    """Reads as many documents as the limits allow: those nearest the top, the smallest first."""
    candidates = [
        member
        for member in others
        if suffix_of(member.path) in DOCUMENTS
        and member.size <= MAX_DOCUMENT_BYTES
        and not is_kit_file(member.path, kits)
    ]
    candidates.sort(key=lambda member: (member.path.count("/"), member.size))
    documents, room = {}, MAX_ALL_DOCUMENTS_BYTES
    for member in candidates[:MAX_DOCUMENTS]:
        if member.size <= room:
            room -= member.size
            with suppress(Exception):  # a document is never a reason to hold a submission
                documents[member.path] = member.read()
    return dict(sorted(documents.items()))


class _Gatherer:
    """What has been found in one submission so far, and how much of each limit it has used."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.unreadable: list[str] = []
        self.others: list[Member] = []
        self.kits: set[str] = set()
        self.entries = 0
        self.total_bytes = 0
        self.allowance = Allowance()

    def take(self, members: Iterable[Member], depth: int) -> None:
        listed = list(islice(members, MAX_ENTRIES + 1))
        self.entries += len(listed)
        if self.entries > MAX_ENTRIES:
            raise _OverLimitError(TOO_MANY)
        if any(member.path.count("/") > MAX_FOLDER_DEPTH for member in listed):
            raise _OverLimitError(f"its folders nest more than {MAX_FOLDER_DEPTH} deep")
        self.kits |= kit_folders(listed)
        for member in sorted(without_litter(listed), key=lambda member: member.path):
            # Notepad adds .txt to a name without asking.
            path = member.path[:-4] if suffix_of(member.path) == ".txt" else member.path
            if suffix_of(path) in UNREAD_FORMATS:
                self.unreadable.append(f"{path} is in a format that is not read: use a zip")
            elif suffix_of(path) not in MAX_BYTES:
                self.others.append(member)
            elif not KIT_MARK.fullmatch(path):
                self._take_file(member._replace(path=path), depth)

    def _take_file(self, member: Member, depth: int) -> None:
        suffix = suffix_of(member.path)
        self._count_bytes(min(member.size, MAX_BYTES[suffix]))
        if len(self.files) + len(self.unreadable) >= MAX_CODE_FILES:
            raise _OverLimitError(f"it has more than {MAX_CODE_FILES} code files")
        try:
            if member.size > MAX_BYTES[suffix]:
                raise GraderError(f"it is larger than {MAX_BYTES[suffix] // MB} MB")
            if suffix in ARCHIVES:
                self._take_archive(member, depth)
            elif suffix == ".mlx":
                self._take_live_script(member)
            else:
                self._keep(member.path, member.read())
        except _OverLimitError:
            raise
        except Exception as error:  # the libraries raise a dozen kinds for a damaged archive
            self.unreadable.append(f"{member.path} cannot be read: {reason(error)}")

    def _take_archive(self, archive: Member, depth: int) -> None:
        if depth >= MAX_ARCHIVE_DEPTH:
            raise GraderError(f"archives nest more than {MAX_ARCHIVE_DEPTH} deep")
        data = _read_archive(archive)
        folder = archive.path[: archive.path.rfind("/") + 1]
        if data.endswith(PACK_MARK) and folder in self.kits:
            return
        prefix = "" if self.entries == 1 else f"{archive.path}/"
        members = members_of(io.BytesIO(data), self.allowance)
        self.take((each._replace(path=prefix + each.path) for each in members), depth + 1)

    def _take_live_script(self, script: Member) -> None:
        """Keeps `a.mlx` as `a.m`, or as `a.mlx/a.m` if there is an `a.m` already."""
        document = document_in(_read_archive(script))
        self._count_bytes(document.size)
        path = script.path[: -len(".mlx")] + ".m"
        if path in self.files:
            path = f"{script.path}/{path.rpartition('/')[2]}"
        self._keep(path, matlab_in(document.read()))

    def _keep(self, path: str, data: bytes) -> None:
        while self.files.setdefault(path, data) != data:
            path = f"again/{path}"  # an archive can hold one name twice

    def _count_bytes(self, size: int) -> None:
        self.total_bytes += size
        if self.total_bytes > MAX_TOTAL_BYTES:
            raise _OverLimitError(f"its code and archives exceed {MAX_TOTAL_BYTES // MB} MB")


def _read_archive(archive: Member) -> bytes:
    data = archive.read()
    if data.count(ZIP_ENTRY) > MAX_ENTRIES:  # zipfile would list them all first
        raise _OverLimitError(TOO_MANY)
    return data
