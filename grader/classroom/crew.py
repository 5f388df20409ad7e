"""A runner for each core that a batch keeps busy. They warm up while the main process loads."""

import math
from collections.abc import Callable, Generator, Sequence
from importlib import import_module
from typing import TypeVar

from grader.classroom.platforms.entries import Entry
from grader.execution.runner import Profile
from grader.graders import Desk, likely_profile
from grader.intake.submission import read_submission
from grader.parallel import core_count, map_on_all_cores

Item = TypeVar("Item")
Answer = TypeVar("Answer")

FEW = 4
"""So few are graded sooner by one warm server than by starting another."""
SHARED_MODULES = ("grader.grading",)


class Crew:
    def __init__(self, desk: Desk, jobs: int | None) -> None:
        self._desk = desk
        self._most = jobs or core_count()
        self._runners = [desk.runner]

    def warm(self, entries: Sequence[Entry]) -> Profile:
        is_few = 0 < len(entries) <= FEW  # in a big class, most need the plain server
        profile = likely_profile(read_submission(entries[0].upload())) if is_few else Profile()
        wanted = min(self._most, math.ceil(len(entries) / FEW))
        self._runners += [self._desk.settings.runner() for _ in range(len(self._runners), wanted)]
        for runner in self._runners[:wanted]:
            runner.warm(profile)
        return profile

    def get_ready(self, entries: Sequence[Entry]) -> None:
        """Raises if student code cannot be confined, so it comes before anything is written."""
        if entries:
            profile = self.warm(entries)
            # While the servers start, and once for all the processes that are forked later.
            for module in SHARED_MODULES:
                import_module(module)
            self._desk.runner.launcher(profile)

    def map(
        self, work: Callable[[Desk, Item], Answer], items: Sequence[Item]
    ) -> Generator[Answer, None, None]:
        def desk(number: int) -> Desk:
            return self._desk.beside(self._runners[number])

        yield from map_on_all_cores(desk, work, items, len(self._runners))

    def close(self) -> None:
        for runner in self._runners[1:]:
            runner.close()
