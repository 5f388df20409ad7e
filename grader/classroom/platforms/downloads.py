"""Reading a class as it comes: a platform's download, zipped or not, or a plain folder."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from grader.classroom.folder import DATABASE
from grader.classroom.platforms import DOWNLOAD_READERS
from grader.classroom.platforms.entries import Entry, Item, give_safe_ids, plain_entry
from grader.errors import GraderError
from grader.submission.archives import Allowance, members_of, reason
from grader.submission.members import MAX_BYTES, Member, clean_name, is_litter, members_at
from grader.submission.upload import gather


def read_download(path: Path, ours: Collection[Path], files: ExitStack) -> list[Entry]:
    """Every entry, by id. `ours` are the run's own files, which may lie among the students'."""
    if not path.exists():
        raise GraderError(f"{path} does not exist")
    items = _folder_items(path, ours) if path.is_dir() else _archive_items(path, files)
    entries = _recognised(items)
    if entries is None and len(items) == 1 and path.is_dir():
        only = next(each for each in path.iterdir() if clean_name(each.name) == items[0].name)
        entries = _recognised(_inside(only, ours, files))
    entries = entries or [plain_entry(item) for item in items]
    if not entries:
        raise GraderError(f"{path} holds no submissions")
    give_safe_ids(entries)
    return sorted(entries, key=lambda entry: entry.id)


def _recognised(items: Sequence[Item]) -> list[Entry] | None:
    for read_entries in DOWNLOAD_READERS:
        entries, others = read_entries(items)
        if entries:
            return [*entries, *map(plain_entry, others)]
    return None


def _inside(path: Path, ours: Collection[Path], files: ExitStack) -> list[Item]:
    """What a folder's only entry holds: it may be the download itself."""
    try:
        return _folder_items(path, ours) if path.is_dir() else _archive_items(path, files)
    except GraderError, OSError:
        return []


def _folder_items(folder: Path, ours: Collection[Path]) -> list[Item]:
    root = folder.resolve()
    within = [path.relative_to(root).parts for path in ours if root in path.parents]
    skipped = {parts[0] for parts in within if len(parts) == 1}
    holders = {parts[0] for parts in within}
    items = []
    with os.scandir(folder) as listing:
        for found in listing:
            if is_litter(found.name) or found.name in skipped:
                continue
            is_folder = found.is_dir(follow_symlinks=False)
            is_output = found.name in holders or os.access(f"{found.path}/{DATABASE}", os.F_OK)
            if is_output and not gather("", _members(found.path)).files:
                continue
            members = None if found.is_symlink() else partial(_members, found.path)
            items.append(Item(clean_name(found.name), is_folder, members, found.path * is_folder))
    return sorted(items, key=lambda item: item.name)


def _members(path: str) -> Iterator[Member]:
    return members_at(Path(path))


class _OpenedByEachProcess:
    """A file for reading. Forked processes would otherwise move each other's position in it."""

    def __init__(self, path: Path, files: ExitStack) -> None:
        self._path, self._files = path, files
        self._opened: dict[int, IO[bytes]] = {}

    def __getattr__(self, name: str) -> Any:
        if os.getpid() not in self._opened:
            self._opened[os.getpid()] = self._files.enter_context(self._path.open("rb"))
        return getattr(self._opened[os.getpid()], name)


def _archive_items(path: Path, files: ExitStack) -> list[Item]:
    if path.suffix.lower() in (".py", ".ipynb", ".m", ".mlx"):
        raise one_submission(path)
    try:
        file = cast("IO[bytes]", _OpenedByEachProcess(path, files))
        items = _grouped(members_of(file, Allowance()))
    except PermissionError:
        raise
    except Exception as error:  # the libraries raise a dozen kinds for a damaged archive
        raise GraderError(
            f"{path} cannot be read: {reason(error)}. "
            "Unpack it and give the folder, or download it again"
        ) from None
    if len(items) == 1 and items[0].is_folder and items[0].members and not _recognised(items):
        return _grouped(items[0].members())  # the class's own folder was zipped
    return items


def _grouped(members: Iterable[Member]) -> list[Item]:
    groups: dict[tuple[str, bool], list[Member]] = defaultdict(list)
    for member in members:
        top, _, rest = member.path.partition("/")
        groups[top, bool(rest)].append(Member(rest or top, *member[1:]))
    return [
        Item(name, is_folder, group.copy)
        for (name, is_folder), group in sorted(groups.items())
        if not is_litter(name)
    ]


def looks_like_one_submission(entries: Sequence[Entry], lab_files: Collection[str]) -> bool:
    """Whether the lab's own file names lie at the top, in place of students' names."""
    with_code = [
        entry.name.lower()
        for entry in entries
        if entry.platform
        or any(item.is_folder for item in entry.items)
        or entry.name.lower().endswith(tuple(MAX_BYTES))
    ]
    named = sum(name in lab_files for name in with_code)
    return named > 0 and 2 * named >= len(with_code)


def one_submission(path: Path) -> GraderError:
    return GraderError(
        f"{path} is one submission, not a class: use `grader grade`, or give the folder or zip "
        "that holds one entry for each student"
    )
