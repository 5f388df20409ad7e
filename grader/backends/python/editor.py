"""The grader's end of trying edits. `grader.backends.python.worker.trying` is the other."""

import io
from collections.abc import Sequence
from typing import Any

from grader.backends.python.worker import protocol
from grader.backends.session import Failed, MadeEdit
from grader.edits.variants import Topic
from grader.lab.loaded import Calls, LoadedTask
from grader.sandbox.worker import Worker
from grader.values.thawing import thaw

FAILURES = {protocol.FAILED: Failed.RAISED, protocol.UNFINISHED: Failed.UNFINISHED}
CALL_SHARE, MAX_CALL_SECONDS = 1 / 4, 0.5
"""Of the task's time limit, for one call. Right code makes all its calls within that limit."""
SEARCH_SECONDS = 5
"""For all requests together. The worker stops sooner by itself, unless an edit hangs or waits."""
MAX_DIFFERENCE = 2000


class PythonEditor:
    def __init__(self, worker: Worker, task: LoadedTask) -> None:
        self.steps = 0
        self.end_without_result: tuple[str, int] | None = None
        self._worker, self._task = worker, task
        self._watch = worker.watch(SEARCH_SECONDS)
        self._seconds = min(CALL_SHARE * task.declared.seconds, MAX_CALL_SECONDS)

    def list_edits(self, after: list[int], call: Calls, steps: int) -> tuple[int, int | None]:
        with self._worker.under(self._watch):
            request = protocol.ListEdits(self._task.name, after, steps, self._seconds)
            self._worker.send(request, call.pickled)
            reply = self._worker.receive(protocol.Listed)[0]
        if not after:
            self.end_without_result = reply.end
        return reply.count, reply.steps

    def try_edits(
        self, after: list[int], edits: Sequence[int | None], calls: Calls, steps: int, budget: int
    ) -> list[list[Any]]:
        with self._worker.under(self._watch):
            is_whole = len(calls.arguments) == len(self._task.public.cases)
            request = protocol.TryEdits(
                list(edits), after, steps, self._seconds, budget, checks_rules=is_whole
            )
            self._worker.send(request, calls.pickled)
            reply, body = self._worker.receive(protocol.Tried)
            lengths = {len(outcomes) for outcomes in reply.outcomes}
            if lengths != {len(calls.arguments)} or len(reply.outcomes) > len(edits):
                raise ValueError("one outcome is due for each edit and call")
            load = io.BytesIO(body).read
            values = FAILURES | dict(enumerate(thaw(value, load) for value in reply.values))
            self.steps += max(reply.steps, 0)
            return [[values[number] for number in outcomes] for outcomes in reply.outcomes]

    def describe(self, edits: list[int]) -> tuple[list[MadeEdit], str]:
        with self._worker.under(self._watch):
            self._worker.send(protocol.DescribeEdits(edits))
            reply = self._worker.receive(protocol.Described)[0]
            made = [MadeEdit(path, line, Topic[topic]) for path, line, topic in reply.edits]
        return made[: len(edits)], reply.difference[:MAX_DIFFERENCE]
