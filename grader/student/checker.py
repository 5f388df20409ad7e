"""Checking one student's work again and again, as `--watch` and a notebook do."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.errors import GraderError
from grader.pipeline.pipeline import Pipeline, Settings
from grader.pipeline.reuse import EarlierRuns
from grader.results import Result, redacted
from grader.submission.sources import Submission

if TYPE_CHECKING:
    from grader.lab.loaded import LoadedLab, LoadedTask


class Checker:
    """Keeps its workers' servers running, and reruns only the tasks that an edit can affect."""

    def __init__(self, settings: Settings) -> None:
        self.pipeline = Pipeline(settings)
        self._earlier = EarlierRuns()

    def check(self, submission: Submission, task: str | None = None) -> Result:
        only = self._needed_for(task, submission) if task else ()
        result = redacted(self.pipeline.grade(submission, only=only, earlier=self._earlier))
        return _of_one_task(result, task) if task else result

    def _needed_for(self, name: str, submission: Submission) -> list[str]:
        """A task is blocked by those that it builds on, so they are checked too."""
        task = task_named(name, self.pipeline.lab_for([submission]))
        return [name, *task.needs, *task.objective_uses]

    def close(self) -> None:
        self.pipeline.close()


def task_named(name: str, lab: LoadedLab) -> LoadedTask:
    tasks = {task.name: task for task in lab.tasks}
    if name not in tasks:
        raise GraderError(f"{lab.name} has no task {name!r}: its tasks are {', '.join(tasks)}")
    return tasks[name]


def _of_one_task(result: Result, name: str) -> Result:
    task = next((task for task in result.tasks if task.name == name), None)
    if task is None:
        return result
    return replace(
        result,
        score=result.score and task.score,  # none if it is held, and 0 by the zero-point rule
        max_score=task.max_score,
        earned=task.score,
        tasks=(task,),
        plots=tuple(plot for plot in result.plots if plot.task == name),
    )
