"""Running an author's files, which are trusted, in the grader's own process."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from grader.errors import GraderError


def run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise GraderError(f"{path} is missing: docs/authors.md lists a lab's files")
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    with blamed_on(path):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def importable(folder: Path) -> Iterator[None]:
    """Lets code import the folder's modules, and forgets them after: labs may share names."""
    names = [path.stem for path in folder.glob("*.py")]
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
def blamed_on(path: Path, task: str = "") -> Iterator[None]:
    """Turns an exception in an author's code into one line with the file, the line and the task."""
    try:
        yield
    except GraderError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else str(path)
        during = f" (task {task})" if task else ""
        raise GraderError(f"{place}{during}: {type(error).__name__}: {error}") from error
