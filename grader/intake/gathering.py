"""Picking the code out of a folder, a zip or a single file. Nothing is ever unpacked to disk."""

import hashlib
import io
import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from msgspec import Struct

from grader.errors import GraderError

if TYPE_CHECKING:
    from zipfile import ZipFile

MB = 1 << 20
MAX_BYTES = {".py": 1 * MB, ".m": 1 * MB, ".ipynb": 50 * MB, ".zip": 300 * MB}
MAX_TOTAL_BYTES = 400 * MB
MAX_CODE_FILES = 500
MAX_ENTRIES = 100_000
MAX_ZIP_DEPTH = 3
TOO_MANY = f"it has more than {MAX_ENTRIES:,} files"

UNREADABLE_FORMATS = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".mlx")
LITTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "dist-packages"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
ENVIRONMENT_FOLDERS = {"bin", "scripts", "lib", "lib64", "library", "include", "share", "etc"}
ZIP_UTF8_FLAG = 0x800
ZIP_ENTRY = b"PK\x01\x02"
PACK_MARK = b"Written by grader pack"
"""The comment of a zip that copies the code around it."""
KIT_FILE = re.compile(r"((?:.*/)?)fixtures/[^/]+/lab\.py")


class Member(NamedTuple):
    """A file that was handed in. A link has no `open`: it could lead to the answers."""

    path: str
    size: int
    open: Callable[[], IO[bytes]] | None
    stamp: object = None
    """Changes with the content, and is known without reading it."""


class Upload(Struct, frozen=True):
    """The bytes of a submission's code files, by path."""

    name: str
    files: dict[str, bytes]
    unreadable: tuple[str, ...] = ()
    """One sentence for each file that may have held code but could not be read."""

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.unreadable).encode())
        for path, data in sorted(self.files.items()):
            digest.update(repr((path, len(data))).encode() + data)
        return digest.hexdigest()


class _OverLimitError(Exception):
    pass


def gather_path(path: Path) -> Upload:
    if not path.exists():
        raise GraderError(f"{path} does not exist")
    return gather(clean_name(Path(os.path.abspath(path)).name), members_at(path))  # noqa: PTH100


def gather(name: str, members: Iterable[Member]) -> Upload:
    gatherer = _Gatherer()
    try:
        gatherer.take(members, depth=0)
    except (_OverLimitError, OSError) as error:
        return Upload(name, {}, (str(error),))
    return Upload(name, dict(sorted(gatherer.files.items())), tuple(gatherer.unreadable))


def clean_name(name: str) -> str:
    """The same on every system: macOS decomposes accents, and a name may not be valid text."""
    if name.isascii() and name.isprintable():
        return name
    text = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def members_at(path: Path) -> Iterator[Member]:
    """The files in a folder, or the one file that `path` is."""
    if not path.is_dir():
        name = clean_name(path.name)
        yield _file(name, path, path.stat()) if path.is_file() else Member(name, 0, None)
        return
    folders = [(str(path), "")]
    while folders:
        folder, prefix = folders.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                name = prefix + clean_name(entry.name)
                if is_litter(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append((entry.path, name + "/"))
                elif entry.is_file(follow_symlinks=False):
                    yield _file(name, entry.path, entry.stat())
                else:
                    yield Member(name, 0, None)


def _file(name: str, path: str | Path, status: os.stat_result) -> Member:
    stamp = (status.st_mtime_ns, status.st_ctime_ns)
    return Member(name, status.st_size, lambda: Path(path).open("rb"), stamp)


def members_of(archive: "ZipFile", prefix: str = "") -> Iterator[Member]:
    from zipfile import ZIP_DEFLATED, ZIP_STORED

    from grader.files import decode

    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & ZIP_UTF8_FLAG and not name.isascii():
            name = decode(info.orig_filename.encode("cp437"))
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not name.endswith(("/", "\\")):
            # zipfile inflates the other methods with no bound on memory.
            is_safe = info.compress_type in (ZIP_STORED, ZIP_DEFLATED)
            is_file = not stat.S_ISLNK(info.external_attr >> 16)
            opener = partial(archive.open, info) if is_safe and is_file else None
            yield Member(prefix + clean_name("/".join(parts)), info.file_size, opener, info.CRC)


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER


def _without_environments(members: list[Member]) -> Iterator[Member]:
    split = [member.path.split("/") for member in members]
    homes = {
        tuple(parts[:index])
        for parts in split
        for index, part in enumerate(parts)
        if part in ENVIRONMENT_MARKS
    }
    for member, parts in zip(members, split, strict=True):
        in_environment = any(
            part.lower() in ENVIRONMENT_FOLDERS and tuple(parts[:index]) in homes
            for index, part in enumerate(parts[:-1])
        )
        if not in_environment and not any(map(is_litter, parts)):
            yield member


class _Gatherer:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.unreadable: list[str] = []
        self.kits: set[str] = set()
        self.entries = 0
        self.total_bytes = 0

    def take(self, members: Iterable[Member], depth: int) -> None:
        listed = []
        for member in members:
            self.entries += 1
            if self.entries > MAX_ENTRIES:
                raise _OverLimitError(TOO_MANY)
            if member.path.count("/") > 100:
                raise _OverLimitError("its folders nest more than 100 deep")
            if kit := KIT_FILE.fullmatch(member.path):
                self.kits.add(kit[1])
            else:
                listed.append(member)
        for member in sorted(_without_environments(listed), key=lambda member: member.path):
            # Notepad adds .txt to a name without asking.
            path = member.path[:-4] if member.path.lower().endswith(".txt") else member.path
            suffix = "." + path.rpartition(".")[2].lower() if "." in path else ""
            if suffix in UNREADABLE_FORMATS:
                self.unreadable.append(f"{path} is in a format that is not read: use a zip")
            elif suffix in MAX_BYTES:
                self._take_file(member, path, suffix, depth)

    def _take_file(self, member: Member, path: str, suffix: str, depth: int) -> None:
        self.total_bytes += min(member.size, MAX_BYTES[suffix])
        if self.total_bytes > MAX_TOTAL_BYTES:
            raise _OverLimitError(f"its code and archives exceed {MAX_TOTAL_BYTES // MB} MB")
        if len(self.files) + len(self.unreadable) >= MAX_CODE_FILES:
            raise _OverLimitError(f"it has more than {MAX_CODE_FILES} code files")
        try:
            data = self._read(member, suffix, depth)
            if suffix == ".zip":
                self._take_zip(data, path, depth)
            else:
                while self.files.setdefault(path, data) != data:
                    path = f"again/{path}"  # a zip can hold one name twice
        except _OverLimitError:
            raise
        except Exception as error:  # zipfile raises a dozen kinds for a damaged archive
            self.unreadable.append(f"{path} cannot be read: {clean_name(str(error))[:200]}")

    def _take_zip(self, data: bytes, path: str, depth: int) -> None:
        import zipfile

        if data.count(ZIP_ENTRY) > MAX_ENTRIES:  # zipfile would list them all first
            raise _OverLimitError(TOO_MANY)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            is_copy = archive.comment == PACK_MARK and path[: path.rfind("/") + 1] in self.kits
            if not is_copy:
                self.take(members_of(archive, "" if self.entries == 1 else f"{path}/"), depth + 1)

    @staticmethod
    def _read(member: Member, suffix: str, depth: int) -> bytes:
        if member.open is None:
            raise ValueError("it is a link, a special file, or packed by an unusual method")
        if member.size > MAX_BYTES[suffix]:
            raise ValueError(f"it is larger than {MAX_BYTES[suffix] // MB} MB")
        if suffix == ".zip" and depth >= MAX_ZIP_DEPTH:
            raise ValueError(f"zips nest more than {MAX_ZIP_DEPTH} deep")
        with member.open() as stream:
            return stream.read(member.size)
