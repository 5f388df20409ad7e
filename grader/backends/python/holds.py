"""Errors that may come from the grading machine's Python, libraries or confinement."""

import difflib
import json
import re
import subprocess
import sys
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from grader.backends.python.worker.old_numpy import version_tuple, was_accepted_before
from grader.backends.python.worker.protocol import Error, File
from grader.results import Hold, HoldReason

SAYS_REMOVED = re.compile(
    r"(is|was|has been|have been) (now )?(deprecated|removed)|no longer (supported|allowed|accept)"
    r"|'penalty' parameter .* Got 'none'"
)
MISSING_NAME = re.compile(
    r"module '(?P<module>[\w.]+)' has no attribute '(?P<member>\w+)'"
    r"|cannot import name '(?P<imported>\w+)' from '(?P<source>[\w.]+)'"
    r"|'(?P<type>[\w.]+)' object has no attribute '(?P<attribute>\w+)'"
)
UNKNOWN_KEYWORD = re.compile(r"(\w+)(?:\.__init__)?\(\) got .*keyword arguments?:? '(\w+)'")
MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
USUAL_MODULES = ("numpy", "scipy", "matplotlib", "math", "sklearn", "pandas")
SHORT_NAMES = ("np", "plt", "pd")
NEWEST_PYTHON = "py315"

OTHER_VERSION = "staff can grade it with --python and an interpreter that has its versions"
CONFINED = HoldReason(
    Hold.CONFINEMENT,
    "it starts a process or uses a file outside its folder, which confinement refuses: staff can "
    "read the code, try it alone with `grader grade --unconfined`, and set its points as `code`",
)
SLOW_TO_LOAD = HoldReason(
    Hold.TIME_TO_LOAD,
    "a top-level statement that its functions need does not finish: staff can look at that line",
)


class Surroundings(NamedTuple):
    versions: Mapping[str, str]
    imported: Collection[str]
    """The installed or missing modules that the code imports."""
    own_modules: Collection[str]
    other_files: Collection[str]
    """Handed in, but not given to the code."""
    files: Mapping[str, File]


def hold_reason_for(error: Error, statement: str, around: Surroundings) -> HoldReason | None:
    """`statement` is the code that has a syntax error, if that is the error."""
    message = f"{error.kind}: {error.message}"
    if error.is_confinement:
        return CONFINED
    if error.kind == "Skipped":
        return SLOW_TO_LOAD
    if error.kind == "SyntaxError":
        return _newer_python(statement, around.versions["python"])
    if missing := MISSING_MODULE.match(message):
        return _missing_module(missing[1], around)
    if error.kind == "FileNotFoundError":
        return _missing_file(error.message, around.other_files)
    if _depends_on_version(message, around):
        return _other_version(around)
    if error.kind == "ImportError" and not MISSING_NAME.search(message):
        reason = "a library that it uses fails to load here: staff can reinstall it"
        return (
            HoldReason(Hold.MISSING_LIBRARY, reason) if "relative import" not in message else None
        )
    return None


def _other_version(around: Surroundings) -> HoldReason:
    have = ", ".join(f"{name} {version}" for name, version in around.versions.items())
    reason = f"it crashes on {have}, but other versions accept its code: {OTHER_VERSION}"
    return HoldReason(Hold.LIBRARY_VERSION, reason)


def _depends_on_version(message: str, around: Surroundings) -> bool:
    texts = (file.text for file in around.files.values())
    if was_accepted_before(message, around.versions["numpy"], texts):
        return True
    if found := MISSING_NAME.search(message):
        owner = found["module"] or found["source"] or found["type"]
        return _varies(owner, found["member"] or found["imported"] or found["attribute"])
    if found := UNKNOWN_KEYWORD.search(message):
        return found[2] in _library_changes()["keywords"].get(found[1], "").split()
    if found := re.match(r"NameError: name '(\w+)'", message):
        starred = [name.removesuffix(".*") for name in around.imported if name.endswith(".*")]
        owners = ["builtins", *(owner.replace("pylab", "numpy") for owner in starred)]
        return any(_varies(owner, found[1]) for owner in owners)
    return bool(SAYS_REMOVED.search(message))


def _varies(owner: str, name: str) -> bool:
    """Whether some releases have this name in this module or class. Sparse formats are alike."""
    owner = re.sub(r"^\w{3}(?=_(matrix|array)$)", "csr", owner)
    return any(
        f".{label}".endswith(f".{owner}") and name in names.split()
        for label, names in _library_changes()["names"].items()
    )


@cache
def _library_changes() -> dict[str, dict[str, str]]:
    """Written by `.ci/library_changes.py`."""
    changes: dict[str, dict[str, str]] = json.loads(
        Path(__file__).with_name("library_changes.json").read_bytes()
    )
    return changes


def _missing_module(name: str, around: Surroundings) -> HoldReason | None:
    package, _, last = name.rpartition(".")
    if package:  # the library is there
        return _other_version(around) if _varies(package, last) else None
    is_typo = name in SHORT_NAMES or _is_misspelt(name, [*USUAL_MODULES, *around.own_modules])
    if is_typo or (name in sys.stdlib_module_names and name not in ("msvcrt", "winsound")):
        return None
    remedy = "which is neither installed here nor handed in: staff can install it and grade again"
    nameless = f"it imports a module {remedy}"
    return HoldReason(Hold.MISSING_LIBRARY, nameless, f"it imports {name[:60]}, {remedy}")


def _is_misspelt(name: str, modules: Collection[str]) -> bool:
    """Off by a letter or so. Real libraries have like names too: mpmath, numpyro, tslearn."""
    alike = [
        each
        for each in modules
        if each[:1].lower() == name[:1].lower() and abs(len(each) - len(name)) <= 1
    ]
    return name not in modules and bool(difflib.get_close_matches(name, alike, 1, 0.8))


def _missing_file(message: str, handed_in: Collection[str]) -> HoldReason | None:
    parts = {part for path in handed_in for part in path.split("/")}
    if parts.isdisjoint(re.split(r"[/\\' ]", message)):
        return None
    reason = "it opens a file or folder of its own, and graded code gets none: staff can run it"
    return HoldReason(Hold.CONFINEMENT, reason)


def _newer_python(statement: str, version: str) -> HoldReason | None:
    current = "py{}{}".format(*version_tuple(version))
    if not statement or not _parses(statement, NEWEST_PYTHON) or _parses(statement, current):
        return None
    reason = f"it needs a newer Python than {version}: {OTHER_VERSION}"
    return HoldReason(Hold.PYTHON_VERSION, reason)


@lru_cache(maxsize=64)
def _parses(statement: str, python: str) -> bool:
    """ruff knows the syntax of every release. A kit comes without it, and holds nothing."""
    try:
        from ruff.__main__ import find_ruff_bin
    except ImportError:
        return False
    options = ["--isolated", "--no-cache", "--select=E902", f"--target-version={python}"]
    command = [find_ruff_bin(), "check", *options, "-"]
    done = subprocess.run(command, input=statement.encode(), capture_output=True, check=False)
    return done.returncode == 0
