"""Emptying a scratch folder, whatever a student's code left in it."""

from __future__ import annotations

import os
from pathlib import Path


def empty(folder: Path) -> None:
    """Subfolders are moved to the top, not entered: they may nest deeper than any path can."""
    while entries := list(folder.iterdir()):
        for entry in entries:
            if entry.is_symlink() or not entry.is_dir():
                entry.unlink()
                continue
            entry.chmod(0o700)
            for child in list(entry.iterdir()):
                if child.is_dir() and not child.is_symlink():
                    child.chmod(0o700)
                child.rename(folder / os.urandom(8).hex())
            entry.rmdir()
