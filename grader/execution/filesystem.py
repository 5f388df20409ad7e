"""What a confined worker may do with files: read the libraries, and use its scratch folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from landlockpy import AccessFS, AccessNet, Ruleset

from grader.worker.protocol import Interpreter

SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/lib", "/nix/store"),
    *("/usr/share/fonts", "/usr/share/matplotlib", "/usr/share/zoneinfo", "/etc/ld.so.cache"),
    *("/etc/localtime", "/etc/matplotlibrc", "/dev/urandom", "/dev/random", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)
READ = AccessFS.READ_FILE | AccessFS.EXECUTE
WRITE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
ARRANGE = AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR


def ruleset(
    interpreter: Interpreter, scratch: Path, *, readable: Iterable[Path], secret: Iterable[Path]
) -> int:
    """The descriptor of a Landlock ruleset. `secret` paths are cut out of all that it allows."""
    prefixes = [Path(prefix) for prefix in interpreter.prefixes]
    # Not all of the import path: an editable install puts the course on it.
    on_path = {
        Path(entry).resolve()
        for entry in interpreter.path
        if entry.endswith("-packages") or any(Path(entry).parent == p / "lib" for p in prefixes)
    }
    libraries = [prefix / name for prefix in prefixes for name in ("lib", "lib64")]
    roots = {path.resolve() for path in (*map(Path, SYSTEM), *libraries, *on_path, *readable)}
    # Any labgrader that is installed nearby carries a course.
    installs = [path for root in roots for path in root.glob("python*/*-packages/grader")]
    holes = {path.resolve() for path in (*secret, *installs, *(p / "grader" for p in on_path))}
    holes = {hole for hole in holes if hole.exists()}
    with Ruleset(handled_net=AccessNet.NONE) as rules:
        for root in filter(Path.exists, roots):
            if root.is_dir():
                rules.allow_path(root, AccessFS.READ_DIR)
            for path in _around(root, holes):
                rules.allow_path(path, READ)
        rules.allow_path(os.devnull, WRITE)
        rules.allow_path(scratch, WRITE | ARRANGE | AccessFS.READ_DIR | AccessFS.REFER)
        return os.dup(rules.fileno())


def _around(path: Path, holes: set[Path]) -> Iterator[Path]:
    """Landlock can only allow whole trees, so a tree with a hole is allowed piece by piece."""
    inside = {hole for hole in holes if str(hole).startswith(f"{path}/")}
    if path in holes:
        return
    if not inside:
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _around(child, inside)
