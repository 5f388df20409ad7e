"""The files that were handed in: their names, their limits, and which are not the student's."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

MB = 1 << 20
ARCHIVES = (".zip", ".7z", ".tar", ".tgz", ".tbz2", ".txz", ".gz", ".bz2", ".xz", ".zst")
MAX_ARCHIVE_BYTES = 300 * MB
MAX_BYTES = {
    **dict.fromkeys((".py", ".m"), 1 * MB),
    **dict.fromkeys((".ipynb", ".mlx"), 50 * MB),
    **dict.fromkeys(ARCHIVES, MAX_ARCHIVE_BYTES),
}
MAX_TOTAL_BYTES = 400 * MB
MAX_ENTRIES = 100_000

MATLAB_CHECKER = "+labgrader"
"""The folder of a MATLAB kit's own checker."""
LITTER = {
    *("__MACOSX", "__pycache__", "node_modules", "site-packages", "dist-packages"),
    MATLAB_CHECKER,
}
SYSTEM_FILES = {"Thumbs.db", "desktop.ini"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
ENVIRONMENT_FOLDERS = {"bin", "scripts", "lib", "lib64", "library", "include", "share", "etc"}
KIT_MARK = re.compile(r"((?:.*/)?)fixtures/[^/]+/lab\.py")
KIT_FILES = {"README.md", "handout.html", "requirements.txt", "pytest.ini", "engine", "fixtures"}
UNDECODED_BYTES = re.compile("[\udc80-\udcff]+")
"""How Python gives the bytes of a file name that the locale's encoding lacks."""


class Member(NamedTuple):
    """A file that was handed in. A link has no `open`: it could lead to the answers."""

    path: str
    size: int
    open: Callable[[], IO[bytes]] | None
    stamp: object = None
    """Changes with the content, and is known without reading it."""

    def read(self) -> bytes:
        """The content, but no more than `size` bytes of it."""
        if self.open is None:
            raise PermissionError("it is a link or a special file")
        with self.open() as stream:
            return stream.read(self.size)


def clean_name(name: str) -> str:
    """A name as the same printable text on every system and in every locale."""
    if name.isascii() and name.isprintable():
        return name
    text = unicodedata.normalize("NFC", UNDECODED_BYTES.sub(_as_utf8, name))
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _as_utf8(undecoded: re.Match[str]) -> str:
    return undecoded[0].encode(errors="surrogateescape").decode(errors="surrogateescape")


def suffix_of(path: str) -> str:
    """`Lab/Report.PDF` gives `.pdf`, and `lab.1/notes` gives an empty string."""
    _, dot, ending = path.rpartition("/")[2].rpartition(".")
    return dot + ending.lower() if dot else ""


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


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or was left behind by a program."""
    return name.startswith((".", "~$")) or name in LITTER or name in SYSTEM_FILES


def without_litter(members: list[Member]) -> Iterator[Member]:
    """The members that are neither litter nor part of a virtual environment."""
    split = [member.path.split("/") for member in members]
    homes = {
        tuple(parts[:index])
        for parts in split
        for index, part in enumerate(parts)
        if part in ENVIRONMENT_MARKS
    }
    for member, parts in zip(members, split, strict=True):
        in_environment = any(
            part in ENVIRONMENT_MARKS
            or (part.lower() in ENVIRONMENT_FOLDERS and tuple(parts[:index]) in homes)
            for index, part in enumerate(parts)
        )
        if not in_environment and not any(map(is_litter, parts)):
            yield member


def kit_folders(members: Iterable[Member]) -> set[str]:
    """The folders that are kits, each with its final slash. The top folder is an empty string."""
    return {found[1] for member in members if (found := KIT_MARK.fullmatch(member.path))}


def is_kit_file(path: str, kits: Collection[str]) -> bool:
    """Whether a file came with one of these kits, and is not a template."""
    parts = path.split("/")
    return any(
        part in KIT_FILES and "/".join([*parts[:index], ""]) in kits
        for index, part in enumerate(parts)
    )
