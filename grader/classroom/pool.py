"""The pipelines of a batch, one for each core."""

import math
from collections.abc import Sequence
from importlib import import_module

from msgspec.structs import replace

from grader.backends.python.program import python_program
from grader.classroom.platforms.entries import Entry
from grader.lab.loaded import LoadedLab
from grader.pipeline.parallel import core_count
from grader.pipeline.pipeline import Pipeline, Settings
from grader.submission.sources import read_submission

FEW = 4
"""So few submissions are graded sooner by one fork server than by starting another."""


class PipelinePool:
    def __init__(self, settings: Settings, jobs: int | None) -> None:
        labs: dict[str, LoadedLab] = {}
        self._pipelines = [Pipeline(settings, labs) for _ in range(jobs or core_count())]
        self.first = self._pipelines[0]

    def expect(self, count: int) -> None:
        """Starts the fork servers for so many submissions, to load while the batch reads on."""
        for pipeline in self._needed_for(count) if count > FEW else ():
            pipeline.sandbox.preload(python_program())

    def use_lab(self, name: str) -> LoadedLab:
        for pipeline in self._pipelines:
            pipeline.settings = replace(pipeline.settings, lab=name)
        return self.first.lab_for()

    def ready_for(self, entries: Sequence[Entry]) -> list[Pipeline]:
        """As many as these need, with their fork servers started. Raises if none can confine."""
        is_few = 0 < len(entries) <= FEW  # in a big class, most need the plain server
        program = python_program(read_submission(entries[0].upload()).texts() if is_few else ())
        needed = self._needed_for(len(entries))
        for pipeline in needed:
            pipeline.sandbox.preload(program)
        if needed:
            import_module("grader.pipeline.grading")  # once, and not in each forked process
            self.first.sandbox.prove(program)
        return needed

    def _needed_for(self, count: int) -> list[Pipeline]:
        return self._pipelines[: math.ceil(count / FEW)]

    def close(self) -> None:
        for pipeline in self._pipelines:
            pipeline.close()
