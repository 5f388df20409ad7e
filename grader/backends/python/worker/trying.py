"""Trying edits of a task's code. The grader chooses which, and judges what they return."""

from __future__ import annotations

import contextlib
import difflib
import pickle
import time
import traceback
from ast import unparse
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from grader import driving
from grader.backends.python.worker import protocol
from grader.backends.python.worker.editable import Editable, editables
from grader.backends.python.worker.failures import own_frames
from grader.backends.python.worker.loading import GIVEN, Importer
from grader.backends.python.worker.metering import Meter, OutOfSteps
from grader.edits.finding import Edit
from grader.values.freezing import freeze
from grader.values.kinds import call
from grader.values.thawing import thaw

MAX_REPLY_BYTES = 4 << 20
MAX_SECONDS = 4
"""Of CPU time, for code that takes long in few steps."""
CRASH_LINE_BONUS = 2
SLOW_CALL_STEPS = 300_000
"""What a call is charged that runs out of time or memory."""


class Candidate(NamedTuple):
    function: Editable
    edit: Edit


class Level(NamedTuple):
    """The edits to the code as it is after those of the earlier levels."""

    candidates: list[Candidate]
    made: contextlib.ExitStack
    """Undoes the one that later levels build on."""


class Trials:
    def __init__(
        self, task: str, function: Callable[..., Any], importer: Importer, exempt: Collection[str]
    ) -> None:
        """`exempt` are the functions that the task's rules leave alone."""
        self._task = task
        self._function, self._importer, self._exempt = function, importer, exempt
        self._meter = Meter({path for path in importer.files if not path.startswith(GIVEN)})
        self._editables: list[Editable] = []
        self._levels: list[Level] = []
        self._made: list[Candidate] = []
        self._crash: BaseException | None = None
        self._deadline = time.process_time() + MAX_SECONDS

    def list_edits(self, request: protocol.ListEdits, case: list[Any]) -> protocol.Listed:
        self._build_on(request.after)
        meter = self._meter
        meter.lines.clear()
        self._crash = None
        before = meter.steps
        outcome = self._outcome(case, request.steps, request.seconds)
        if not request.after:
            self._editables = list(
                editables(self._task, {c for c, _ in meter.lines}, self._importer)
            )
        candidates = [
            Candidate(function, edit)
            for function in self._editables
            for edit in function.edits(
                {n for c, n in meter.lines if c.co_filename == function.path}
            )
        ]
        crash = self._crash_lines()
        candidates.sort(
            key=lambda each: (
                each.edit.variant.cost - CRASH_LINE_BONUS * (each.edit.at.lineno in crash)
            )
        )
        self._levels[len(request.after) :] = [Level(candidates, contextlib.ExitStack())]
        steps = None if outcome == protocol.UNFINISHED else meter.steps - before
        last = meter.last_line if outcome == pickle.dumps(None) else None
        return protocol.Listed(len(candidates), steps, last and (last[0].co_filename, last[1]))

    def try_edits(
        self, request: protocol.TryEdits, cases: list[Any]
    ) -> tuple[protocol.Tried, bytes]:
        """Many edits give one value, which is sent and judged once."""
        self._build_on(request.after)
        candidates, before = self._levels[len(request.after)].candidates, self._meter.steps
        reply, body, known = protocol.Tried([]), bytearray(), dict[bytes, int]()

        def store(data: bytes) -> int:
            body.extend(data)
            return len(data)

        def numbered(outcome: int | bytes) -> int:
            if isinstance(outcome, bytes) and outcome not in known:
                known[outcome] = len(reply.values)
                reply.values.append(freeze(thaw(pickle.loads(outcome)), store))
            return known[outcome] if isinstance(outcome, bytes) else outcome

        for index in request.edits:
            outcomes = self._outcomes(None if index is None else candidates[index], cases, request)
            reply.outcomes.append(list(map(numbered, outcomes)))
            reply.steps = self._meter.steps - before
            if time.process_time() > self._deadline:
                reply.steps += request.budget
            if reply.steps >= request.budget or len(body) > MAX_REPLY_BYTES:
                break
        return reply, bytes(body)

    def describe(self, request: protocol.DescribeEdits) -> protocol.Described:
        """Leaves the code as the student wrote it."""
        self._build_on(request.edits)
        edits = [
            protocol.MadeEdit(function.path, edit.at.lineno, edit.variant.topic.name)
            for function, edit in self._made
        ]
        edited = self._lines()
        self._build_on([])
        changed = [line for line in difflib.ndiff(self._lines(), edited) if line[0] in "+-"]
        return protocol.Described(edits, "\n".join(changed))

    def _lines(self) -> list[str]:
        return [line for each in self._editables for line in unparse(each.node).split("\n")]

    def _build_on(self, edits: list[int]) -> None:
        """Leaves the code with just these edits made, one from each level."""
        wanted = [level.candidates[index] for level, index in zip(self._levels, edits)]
        while self._made != wanted[: len(self._made)]:
            self._made.pop()
            del self._levels[len(self._made) + 1 :]
            self._levels[-1].made.close()
        for candidate in wanted[len(self._made) :]:
            self._levels[len(self._made)].made.enter_context(
                self._edited(candidate, checks_rules=True)
            )
            self._made.append(candidate)

    @contextlib.contextmanager
    def _edited(self, candidate: Candidate | None, *, checks_rules: bool) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if candidate:
                function, plan = candidate.function, self._importer.plan.tasks[self._task]
                stack.callback(function.install, function.code)
                stack.enter_context(candidate.edit.applied())
                function.reload(has_rules=checks_rules and bool(plan.forbid or plan.require))
            yield

    def _outcomes(
        self, candidate: Candidate | None, cases: list[Any], request: protocol.TryEdits
    ) -> list[int | bytes]:
        rules = self._importer.rules if request.checks_rules else None
        outcomes: list[int | bytes] = []
        watching = rules.watching([self._task], self._exempt) if rules else contextlib.nullcontext()
        edited = self._edited(candidate, checks_rules=request.checks_rules)
        # An edit that is not valid Python raises.
        with contextlib.suppress(Exception), edited, watching:
            if rules:
                rules.forget(self._task)
            for case in cases:
                outcomes.append(self._outcome(case, request.steps, request.seconds))
                if outcomes[-1] == protocol.UNFINISHED:
                    return outcomes + [protocol.UNFINISHED] * (len(cases) - len(outcomes))
            if not (rules and rules.breach(self._task, has_finished=True)):
                return outcomes
        return [protocol.FAILED] * len(cases)

    def _outcome(self, case: list[Any], steps: int, seconds: float) -> int | bytes:
        """The value, frozen and pickled, or why there is none."""
        arguments = thaw(case, as_given=True)
        driving.reseed()
        try:
            with self._meter.limited(steps, seconds):
                frozen = freeze(call(self._function, arguments))
            return pickle.dumps(frozen)
        except OutOfSteps:
            return protocol.UNFINISHED
        except BaseException as error:
            if isinstance(error, (TimeoutError, MemoryError)):
                self._meter.steps += SLOW_CALL_STEPS
            self._crash = error
            return protocol.FAILED

    def _crash_lines(self) -> set[int]:
        stack = traceback.walk_tb(self._crash.__traceback__ if self._crash else None)
        return {line for _, line, _ in own_frames(stack, self._importer)}
