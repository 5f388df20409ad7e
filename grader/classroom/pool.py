"""A pipeline for each core that a batch keeps busy."""

import math
from collections.abc import Sequence

from grader.backends.python.program import python_program
from grader.classroom.platforms.entries import Entry
from grader.lab.loaded import LoadedLab
from grader.pipeline.engine import Pipeline, Settings
from grader.pipeline.parallel import core_count
from grader.submission.sources import read_submission

FEW = 4
"""So few submissions are graded sooner by one fork server than by starting another."""


class PipelinePool:
    def __init__(self, settings: Settings, jobs: int | None) -> None:
        labs: dict[str, LoadedLab] = {}
        self._pipelines = [Pipeline(settings, labs) for _ in range(jobs or core_count())]
        self.first = self._pipelines[0]

    def ready_for(self, entries: Sequence[Entry]) -> list[Pipeline]:
        """As many as these need, with their fork servers started. Raises if none can confine."""
        is_few = 0 < len(entries) <= FEW  # in a big class, most need the plain server
        program = python_program(read_submission(entries[0].upload()).texts() if is_few else ())
        needed = self._pipelines[: math.ceil(len(entries) / FEW)]
        for pipeline in needed:
            pipeline.sandbox.preload(program)
        if needed:
            self.first.sandbox.prove(program)
        return needed

    def close(self) -> None:
        for pipeline in self._pipelines:
            pipeline.close()
