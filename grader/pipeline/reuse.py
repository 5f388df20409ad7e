"""Checking again after an edit: a task whose code is unchanged need not run again."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from grader.backends.session import Session
from grader.judge.runs import Raised, Run
from grader.lab.loaded import Calls, LoadedLab
from grader.pipeline.affected import task_digests
from grader.submission.layout import Layout
from grader.submission.sources import Submission


class EarlierRuns:
    """One student's last run of each task's public cases. They are judged anew every time."""

    def __init__(self) -> None:
        self.runs: dict[tuple[str, str], tuple[object, Run]] = {}
        """By the lab and the task: all that the run depended on, and the run."""

    def reusing(self, session: Session, submission: Submission, lab: LoadedLab) -> Session:
        return cast(Session, _ReusingSession(session, submission, lab, self))


class _ReusingSession:
    """A Python session whose first run of each task may be an earlier one."""

    def __init__(
        self, session: Session, submission: Submission, lab: LoadedLab, earlier: EarlierRuns
    ) -> None:
        self._session, self._submission, self._lab = session, submission, lab
        self._runs = earlier.runs
        self._public = {task.name: task.public.calls for task in lab.tasks}
        self._data = [(path.stat().st_mtime_ns, path.stat().st_size) for path in lab.data.values()]
        self._digests: dict[str, str] = {}
        self._skipped: list[tuple[str, Calls, float]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    def use(self, layout: Layout) -> dict[str, list[str]]:
        self._digests, self._skipped = task_digests(self._submission, layout, self._lab), []
        return self._session.use(layout)

    def run(self, task: str, calls: Calls, seconds: float) -> Run:
        if calls is not self._public[task] or task not in self._digests:
            return self._session.run(task, calls, seconds)
        key, inputs = (self._lab.name, task), (self._digests.pop(task), self._data)
        if key in self._runs and self._runs[key][0] == inputs:
            self._skipped.append((task, calls, seconds))
            return self._runs[key][1]
        run = self._session.run(task, calls, seconds)
        # Errors and notes name lines, which an edit elsewhere may move.
        if not self._session.notes and not any(isinstance(each, Raised) for each in run.results):
            self._runs[key] = inputs, run
        return run

    def restart(self) -> None:
        self._digests = {}
        self._session.restart()

    def with_stand_ins(self, tasks: Sequence[str]) -> Iterator[None]:
        """A stand-in copies the form of the student's results, which the session learns by runs."""
        self._digests = {}
        while self._skipped:
            self._session.run(*self._skipped.pop(0))
        return self._session.with_stand_ins(tasks)
