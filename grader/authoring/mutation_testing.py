"""`grader validate --mutate`: the small changes to the reference that still earn full marks."""

import ast
from collections import Counter
from collections.abc import Iterator
from textwrap import shorten
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.authoring.lab_source import open_source
from grader.authoring.mutants import Change, changes
from grader.authoring.validating import reference_seconds, sandboxes
from grader.judge.scoring import Attempt
from grader.lab.course import LabFolders
from grader.lab.loaded import LoadedLab
from grader.lab.reference import reference_code
from grader.pipeline.grading import grade_submission
from grader.pipeline.parallel import parallel_map
from grader.sandbox.launcher import Sandbox
from grader.submission.sources import Source, Submission, submission_at
from grader.syntax import needed_by

# Many mutants never end. They get this multiple of the reference's time, not the task's limit.
PATIENCE = 10
LEAST_SECONDS = 0.25
ROUNDING = 1e-9

Fate = Literal["failed", "stopped", "survived", "broke the judge"]


class Trial(NamedTuple):
    place: str
    change: Change
    fate: Fate
    difference: float = 0.0
    """For a survivor: how far its results are from the reference's, as a share of their size."""


def mutate(folders: LabFolders) -> list[Trial]:
    """Tries every mutant of a lab that is sound."""
    trials = _Trials(folders)
    return parallel_map(trials.run, list(trials.mutants()), sandboxes())


class _Trials:
    def __init__(self, folders: LabFolders) -> None:
        self.public, self.whole = (LoadedLab(folders, hidden=each) for each in (False, True))
        self.files = self.whole.interfaces["python"].files
        self.code = {
            file: reference_code(folders.reference() / file) for file in self.files.values()
        }
        self.reference = submission_at(folders.reference())
        with open_source(folders) as source:
            for task, twin in zip(self.whole.tasks, self.public.tasks, strict=True):
                patience = max(LEAST_SECONDS, PATIENCE * reference_seconds(source, task))
                seconds = task.declared.seconds if task.is_variable else patience
                seconds = min(task.declared.seconds, seconds)
                task.declared = twin.declared = replace(task.declared, seconds=seconds)

    def mutants(self) -> Iterator[tuple[str, Change, list[str]]]:
        """Each change, with its file and the tasks that it can reach."""
        bodies = {file: ast.parse(code.text).body for file, code in self.code.items()}
        statements = [statement for body in bodies.values() for statement in body]
        needs = {task: needed_by([task.partition(".")[0]], statements) for task in self.files}
        for file, code in self.code.items():
            for change in changes(code.text):
                changed = next(s for s in reversed(bodies[file]) if s.lineno <= change.line)
                if tasks := [task for task, needed in needs.items() if changed in needed]:
                    yield file, change, tasks

    def run(self, sandbox: Sandbox, mutant: tuple[str, Change, list[str]]) -> Trial:
        file, change, tasks = mutant
        submission = Submission(
            f"mutant of {file}:{change.line}",
            self.reference.sources
            | {file: Source(file, change.source, self.code[file].cells, self.code[file].marked)},
        )
        code = self.code[file]
        place = code.place_in(file, change.line) if code.cells else f"{file}:{change.line}"
        attempts: list[Attempt] = []
        # Most mutants fail the public cases of the first task that they reach.
        for lab, task in [(self.public, tasks[0]), *((self.whole, task) for task in tasks)]:
            result = grade_submission(
                submission, lab, sandbox, only=[task], explains=False, observe=attempts.append
            )
            if result.outcome == "grader_error":
                return Trial(place, change, "broke the judge")
            if (status := result.tasks[0].status if result.tasks else "error") != "passed":
                return Trial(place, change, "stopped" if status == "timeout" else "failed")
        return Trial(place, change, "survived", max(map(Attempt.largest_error, attempts[1:])))


def summary(trials: list[Trial]) -> Iterator[str]:
    fates = Counter(trial.fate for trial in trials)
    yield (
        f"mutants: {len(trials)}, of which {fates['failed']} fail, {fates['stopped']} were stopped "
        f"at {PATIENCE} times the reference's time, and {fates['survived']} earn full marks"
    )
    for place, change, fate, difference in trials:
        if fate == "broke the judge":
            remark = "judging its result raises, so a student would get no grade: see the log"
        elif fate != "survived":
            continue
        elif difference > ROUNDING:
            remark = f"results differ by {difference:.0e}, which is allowed"
        else:
            remark = "same results up to rounding" if difference else "same results"
        before, after = (
            shorten(code, 90, placeholder=" ...") for code in (change.before, change.after)
        )
        yield f"{place}: `{before}` -> `{after}` ({remark})"
