"""Running an author's files, which are trusted, in the grader's own process."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from grader.errors import GraderError
from grader.notebooks import Code

SUFFIXES = (".py", ".ipynb")


class AuthorError(ValueError):
    """A misuse of `grader.lab`. Its message has the remedy, and `reported_at` adds the place."""


class LabCodeError(Exception):
    """A fault in a check, objective or figure. It is no `GraderError`, so a batch goes on."""


def run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise GraderError(f"{path} is missing: docs/authors.md lists a lab's files")
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    with reported_at(path):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def importable(folder: Path) -> Iterator[None]:
    """Lets code import the folder's modules, and forgets them after: labs may share names."""
    names = [
        re.sub(r"\W", "_", path.stem) for path in folder.glob("*.*") if path.suffix in SUFFIXES
    ]
    displaced = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    sys.path_importer_cache.pop(str(folder), None)
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(displaced)


@contextmanager
def reported_at(
    path: Path, task: str = "", code: Code | None = None, also: Path | None = None
) -> Iterator[None]:
    """Turns an exception in an author's code into one line with the file, the line and the task."""
    try:
        yield
    except GraderError:
        raise
    except LabCodeError as error:
        raise GraderError(str(error)) from error
    except (Exception, SystemExit) as error:
        raise GraderError(described(error, path, task, code=code, also=also)) from error


def described(
    error: BaseException,
    path: Path,
    task: str,
    remedy: str = "",
    code: Code | None = None,
    also: Path | None = None,
) -> str:
    """The place is the last line that ran in `path`, beside it, or in `also`."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames]
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        text = f"{type(error).__name__}: {error.msg}"
    own = [
        (code if code and file == str(path) else Code("")).place_in(file, line or 1)
        for file, line in places
        if Path(file).parent == path.parent or Path(file) == also
    ]
    during = f" (task {task})" if task else ""
    if isinstance(error, AuthorError):
        return f"{own[-1] if own else path}{during}: {error}"
    remedy = remedy or ("mend that line or what it is given" if own else "see docs/authors.md")
    return f"{own[-1] if own else path}{during}: {' '.join(text.split()).rstrip('.:')}; {remedy}"
