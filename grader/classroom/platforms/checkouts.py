"""The time of the last commit in a student's git checkout.

A repository's settings and hooks can run programs. So git never opens the student's: it opens an
empty one of ours, which borrows only the student's branches and objects.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from grader.classroom.platforms.entries import Entry, Timing

BORROWED = ("objects", "refs", "packed-refs", "reftable")
REFTABLE_CONFIG = "[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = reftable\n"
ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOC_LIMIT": "16m",  # a small file can unpack to any size
}
SECONDS = 10
MAX_HEAD_BYTES = 1000
COMMITTER = re.compile(rb"^committer .*> ([0-9]{1,10}) [+-][0-9]+$", re.MULTILINE)


def add_commit_times(entries: Sequence[Entry]) -> None:
    """To the entries that are checkouts. A platform's own time is better, so those are left."""
    folders = [(e, item.path) for e in entries if not e.platform for item in e.items if item.path]
    checkouts = [(entry, path) for entry, path in folders if os.path.lexists(f"{path}/.git")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        times = pool.map(commit_time, (Path(path) for _, path in checkouts))
        for (entry, _), time in zip(checkouts, times, strict=True):
            entry.timing = Timing(time)


def commit_time(checkout: Path) -> datetime | None:
    """None if it cannot be read."""
    try:
        commit = _head_commit(checkout.absolute() / ".git")
    except OSError, subprocess.SubprocessError:
        return None
    found = COMMITTER.search(commit.partition(b"\n\n")[0])
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def _head_commit(theirs: Path) -> bytes:
    if theirs.is_symlink() or not (theirs / "HEAD").is_file():
        raise FileNotFoundError(theirs)
    with tempfile.TemporaryDirectory() as folder, (theirs / "HEAD").open("rb") as head:
        ours = Path(folder)
        (ours / "HEAD").write_bytes(head.read(MAX_HEAD_BYTES))
        (ours / "config").write_text(REFTABLE_CONFIG * (theirs / "reftable").is_dir())
        for name in BORROWED:
            if (theirs / name).exists():
                (ours / name).symlink_to(theirs / name)
        return subprocess.run(
            ["git", "--git-dir=.", "cat-file", "commit", "HEAD"],
            cwd=ours,
            env={"PATH": os.environ.get("PATH", os.defpath), **ENVIRONMENT},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
            check=True,
        ).stdout
