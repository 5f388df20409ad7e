"""`grader check --watch`: a verdict at the start, and another after each save."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import watchfiles

from grader.api import check_settings, code_at
from grader.errors import GraderError
from grader.results import Result
from grader.student.checker import Checker
from grader.submission.members import MAX_BYTES, is_litter

# A save that takes longer than this is checked twice, and the second verdict replaces the first.
QUIET_MS = 2
GATHER_MS = 200
IDLE_MS = 100
# A folder that is moved or deleted has no suffix, and Notepad adds .txt to a name.
SUFFIXES = {*MAX_BYTES, "", ".txt"}


def results_on_save(
    path: Path, **options: Any
) -> Generator[Result | GraderError | OSError, None, None]:
    """Takes the options of `check`. Errors are verdicts too, since the next save may mend them."""
    if not path.exists():
        raise GraderError(f"{path} does not exist")
    settings = check_settings(path, **options)
    settings.course.labs(settings.lab)  # no save can mend a wrong --lab
    with closing(Checker(settings)) as checker:
        for _ in _saves(path.resolve()):
            try:
                yield checker.check(code_at(path, checker.pipeline))
            except (GraderError, OSError) as error:
                yield error


def _saves(path: Path) -> Iterator[None]:
    # Many editors save by replacing the file, so it is the folder that is watched.
    folder = path if path.is_dir() else path.parent

    def matters(change: watchfiles.Change, name: str) -> bool:
        changed = Path(name)
        if folder != path:
            return changed == path
        parts = changed.parts[len(folder.parts) :]
        return bool(parts) and not any(map(is_litter, parts)) and changed.suffix.lower() in SUFFIXES

    batches = watchfiles.watch(
        folder,
        watch_filter=matters,
        step=QUIET_MS,
        debounce=GATHER_MS,
        rust_timeout=IDLE_MS,
        yield_on_timeout=True,
        recursive=folder == path,
        ignore_permission_denied=True,
    )
    # The first verdict waits until the watch has begun, so that no save falls in between.
    for index, changes in enumerate(batches):
        if changes or index == 0:
            yield
