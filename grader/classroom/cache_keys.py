"""What a grade depends on. A result is reused only while all of it stays the same."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import force_setattr

from grader.backends.octave.installation import find_octave
from grader.files import PACKAGE
from grader.lab.course import FOLDERS
from grader.lab.loaded import LoadedLab

INSTALL_RECORDS = (".dist-info", ".egg-info", ".egg")
ASK_FOR_PATH = "import sys; print(sys.version.split()[0], *sys.path[1:], sep='\\n')"


class Key(Struct, frozen=True, array_like=True, gc=False):
    submission: str
    lab: str
    grader: str
    environment: str

    def __post_init__(self) -> None:
        """A class has thousands of keys, and they can all share these three texts."""
        for part in ("lab", "grader", "environment"):
            force_setattr(self, part, sys.intern(getattr(self, part)))

    def changes_since(self, earlier: Key) -> list[str]:
        """The names of the parts that differ. An earlier release may have kept a shorter digest."""
        parts = self.__struct_fields__
        return [
            part for part in parts if not getattr(self, part).startswith(getattr(earlier, part))
        ]


def current_keys(lab: LoadedLab, python: str, level: str) -> list[Key]:
    """The key of a result that is graded now, without its submission, then others that still hold.

    A result that was graded unconfined stands, so that leaving that option out moves no grade.
    """
    grader, environment = _grader_digest(), _environment_digest(python)
    levels = dict.fromkeys((level, "none"))
    return [Key("", lab.digest, grader, f"{environment} {each}") for each in levels]


def _grader_digest() -> str:
    digest = hashlib.sha256()
    for folder, folders, files in os.walk(PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__", *FOLDERS})
        for name in sorted(files):
            if not name.startswith("."):
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()[:16]


def _environment_digest(python: str) -> str:
    """The interpreters, their libraries' versions and Octave. Starts no worker."""
    facts = [sys.version, *_libraries(sys.path)]
    if python != sys.executable:
        answer = subprocess.run(
            [python, "-E", "-c", ASK_FOR_PATH], capture_output=True, check=False
        )
        version, *path = os.fsdecode(answer.stdout).splitlines() or [""]
        facts += [version, *_libraries(path)]
    if octave := find_octave():
        status = octave.stat()
        facts.append(f"{status.st_size} {status.st_mtime_ns}")
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _libraries(path: Iterable[str]) -> Iterator[str]:
    """An installed library leaves a folder named for its version."""
    for folder in sorted({Path(entry) for entry in path if entry.endswith("-packages")}):
        if folder.is_dir():
            yield from sorted(
                e.name for e in os.scandir(folder) if e.name.endswith(INSTALL_RECORDS)
            )
