"""Sets up .venv and runs the demo or the tests: `python dev.py demo`, `python dev.py test`."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
COMMANDS = {"demo": (".", ["grader", "demo"]), "test": (".[test]", ["pytest"])}


def install(target: str, stamp: Path) -> None:
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT} ...", flush=True)
    if not list(PYTHON.parent.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=sys.platform != "win32")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", target], cwd=ROOT):
        sys.exit("The install failed; pip says why above.")
    stamp.write_bytes(wanted)


def main(name: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 14):  # noqa: UP036
        sys.exit("labgrader needs Python 3.14 or newer.")
    if name not in COMMANDS:
        sys.exit(__doc__)
    target, command = COMMANDS[name]
    install(target, ENVIRONMENT / f"installed-for-{name}")
    return subprocess.call([PYTHON, "-m", *command, *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
