"""`grader check --watch`: a verdict at the start, and another after each save."""

import ast
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import watchfiles

from grader.api import check_settings, code_at
from grader.errors import GraderError
from grader.results import Result
from grader.student.checker import Checker
from grader.student.history import read_statements
from grader.submission.members import MAX_BYTES, is_litter
from grader.submission.sources import Submission

if TYPE_CHECKING:
    from grader.lab.loaded import LoadedLab

# A save that takes longer than this is checked twice, and the second verdict replaces the first.
QUIET_MS = 2
GATHER_MS = 200
IDLE_MS = 100
# A folder that is moved or deleted has no suffix, and Notepad adds .txt to a name.
SUFFIXES = {*MAX_BYTES, "", ".txt"}


class Verdict(NamedTuple):
    result: Result
    is_whole: bool = True
    """False for the verdict on the edited task alone, which that on all tasks then follows."""


def verdicts_on_save(path: Path, **options: Any) -> Generator[Verdict | GraderError | OSError]:
    """Takes the options of `check`. Errors are verdicts too, since the next save may mend them."""
    if not path.exists():
        raise GraderError(f"{path} does not exist")
    settings = check_settings(path, **options)
    settings.course.labs(settings.lab)  # no save can mend a wrong --lab
    before = None
    with closing(Checker(settings)) as checker:
        for _ in _saves(path.resolve()):
            try:
                now = code_at(path, checker.pipeline)
                if before and (task := _goes_first(before, now, checker.pipeline.lab_for([now]))):
                    yield Verdict(checker.check(now, task), is_whole=False)
                before = now
                yield Verdict(checker.check(now))
            except (GraderError, OSError) as error:
                yield error


def _goes_first(before: Submission, now: Submission, lab: LoadedLab) -> str | None:
    """The one function that was edited, if a slower task may call it and have to run again."""
    changed = {name for name, _ in _functions(now) - _functions(before)}
    for task in lab.tasks:
        callers = [other.declared.seconds for other in lab.tasks if task.name in other.needs]
        if changed == {task.name} and max(callers, default=0) > task.declared.seconds:
            return task.name
    return None


def _functions(submission: Submission) -> set[tuple[str, str]]:
    return {
        (node.name, ast.dump(node))
        for source in submission.sources.values()
        if source.language == "python"
        for node in read_statements(source.text)
        if isinstance(node, ast.FunctionDef)
    }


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
