"""The library versions that a course grades with, as its kit's requirements.txt pins them."""

import re
from collections.abc import Mapping
from pathlib import Path

from grader.files import decode

REQUIREMENTS = "requirements.txt"
PINNED = ("numpy", "scipy")
PIN = re.compile(rf"(?:^|\r)({'|'.join(PINNED)})==([\w.+]+)", re.MULTILINE)


def version_notes(kit: Path, versions: Mapping[str, str]) -> tuple[str, ...]:
    """A note if the code ran with other versions: what passes on one can crash on another."""
    path = kit / REQUIREMENTS
    pins = dict(PIN.findall(decode(path.read_bytes()))) if path.is_file() else {}
    differing = [name for name, pin in pins.items() if versions.get(name, pin) != pin]
    if not differing:
        return ()
    yours, theirs = (" and ".join(f"{n} {each[n]}" for n in differing) for each in (versions, pins))
    return (f"You have {yours}, but grading uses {theirs}: run `pip install -r {REQUIREMENTS}`.",)
