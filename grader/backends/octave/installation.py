"""Finding Octave, and the folders that it needs to read."""

import shutil
import sys
from pathlib import Path

PROGRAM = "octave-cli"
INSTALL = {
    "darwin": "brew install octave",
    "win32": "winget install GNU.Octave, then add the folder of octave-cli.exe to PATH",
}.get(sys.platform, "apt-get install --no-install-recommends octave")


def find_octave() -> Path | None:
    found = shutil.which(PROGRAM)
    return Path(found).resolve() if found else None


def readable_paths(program: Path) -> tuple[Path, ...]:
    prefix = program.parent.parent
    return program, prefix / "share" / "octave", prefix / "lib"
