"""Searching for one or two small edits that make a task pass every public case.

A repair proves where to look, and needs no reference. The budget counts tries and steps, not time,
so a busy machine gives the same answer.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from grader.backends.session import Editor, Failed, MadeEdit
from grader.judge.runs import Raised
from grader.judge.scoring import Phase
from grader.judge.verdicts import judge_case
from grader.lab.author_code import LabCodeError
from grader.lab.loaded import Calls, LoadedTask
from grader.values.freezing import nodes

PROMISING_EDITS = 6
"""How many of the edits that pass more cases get a second edit."""
MAX_PARTIAL = 16
"""How many edits that only get a call further are tried on every case."""
FIRST_BATCH, LARGEST_BATCH = 8, 64
ARRAY_STEP = 4
BYTES_PER_STEP = 4000
"""A step counts as `ARRAY_STEP` where a call has arrays, and as one more for so many bytes."""
# Edits often make a loop endless. So a call first gets few steps, and more only if nothing helps.
FEW_STEPS, MORE_STEPS, MANY_STEPS = 600, 20_000, 200_000
STEP_FACTOR = 4
LIKELY_EDITS, RETRIED_EDITS = 100, 12


class Stage(IntEnum):
    """How far a call got."""

    UNFINISHED = 0
    RAISED = 1
    WRONG_FORM = 2
    WRONG_VALUES = 3
    PASSED = 4


class Effort(NamedTuple):
    tries: tuple[int, ...]
    """For the first edit, and for a second one. More edits would often fit the cases by chance."""
    steps: int


THOROUGH = Effort((1500, 500), 3_000_000)
BRIEF = Effort((1000,), 1_000_000)
LIKELY_ONLY = Effort((300,), 1_000_000)


class Repair(NamedTuple):
    edits: list[MadeEdit]
    difference: str


def find_repair(
    task: LoadedTask, public: Phase, editor: Editor, functions: object, effort: Effort
) -> Repair | None:
    """`functions` are those that the task's objective uses."""
    search = _Search(task, editor, functions, effort)
    stages = [search.stage(index, verdict.value) for index, verdict in enumerate(public.verdicts)]
    case = (
        search.smallest_failing(stages) if public.run.stopped_at is None else public.run.stopped_at
    )
    edits = search.edits_after([], case, stages)
    if edits is None:
        return None
    repair = Repair(*editor.describe(edits))
    # A call that keeps state may have passed only because of what ran before it.
    return None if search.passes_unedited(case) else repair


class _Search:
    def __init__(self, task: LoadedTask, editor: Editor, functions: object, effort: Effort) -> None:
        self.task, self.editor, self.functions = task, editor, functions
        self.calls = task.public.calls
        self.cases = range(len(self.calls.arguments))
        self.sizes = [len(self._calls([case]).pickled) for case in self.cases]
        has_arrays = any("array" in node for node in nodes(list(self.calls.arguments)))
        weight = ARRAY_STEP + min(self.sizes) // BYTES_PER_STEP if has_arrays else 1
        self.tries, self.budget = effort.tries, effort.steps // weight

    def smallest_failing(self, stages: Sequence[Stage]) -> int:
        failing = (case for case in self.cases if stages[case] < Stage.PASSED)
        return min(failing, key=self.sizes.__getitem__)

    def passes_unedited(self, case: int) -> bool:
        ((value,),) = self.editor.try_edits([], [None], self._calls([case]), MANY_STEPS, 0)
        return self.stage(case, value) is Stage.PASSED

    def edits_after(self, after: list[int], case: int, stages: list[Stage]) -> list[int] | None:
        """The edits that repair the code, given how far each case gets with those of `after`."""
        is_endless = stages[case] is Stage.UNFINISHED
        limit = MORE_STEPS if is_endless else MANY_STEPS
        count, own_steps = self.editor.list_edits(after, self._calls([case]), limit)
        if own_steps is None and not is_endless:  # one call would take much of the budget
            return None
        few = max(FEW_STEPS, STEP_FACTOR * (own_steps or 0))
        notes = _Notes(stages)
        edits = range(min(count, self.tries[len(after)]))
        found = None
        for some in edits[:LIKELY_EDITS], edits[LIKELY_EDITS:]:
            found = found or self._first_repair(after, some, case, few, notes)
            if not (found or after) and few < MORE_STEPS:
                found = self._first_repair([], notes.take_unfinished(), case, MORE_STEPS, notes)
        for edit in notes.promising() if len(after) + 1 < len(self.tries) else ():
            reached = notes.reached[edit]
            found = found or self.edits_after(
                [*after, edit], self.smallest_failing(reached), reached
            )
        if not (found or after):
            found = self._first_repair([], notes.take_unfinished(), case, MANY_STEPS, notes)
        return found

    def _first_repair(
        self, after: list[int], edits: Sequence[int], case: int, steps: int, notes: _Notes
    ) -> list[int] | None:
        for edit, stages in self._helping(after, edits, case, notes.before[case], steps):
            if min(stages) is Stage.PASSED:
                return [*after, edit]
            notes.reached[edit] = stages
        return None

    def _helping(
        self, after: list[int], edits: Sequence[int], case: int, stage: Stage, steps: int
    ) -> Iterator[tuple[int, list[Stage]]]:
        """The edits that get this case further, or leave it unfinished, with each case's stage."""
        partial = 0
        for edit, (reached,) in self._tried(after, edits, [case], steps):
            is_partial = max(stage, Stage.RAISED) < reached < Stage.PASSED
            partial += is_partial
            if reached is Stage.UNFINISHED:
                yield edit, [reached]
            elif reached is Stage.PASSED or (is_partial and partial <= MAX_PARTIAL):
                larger = steps * STEP_FACTOR * max(self.sizes) // self.sizes[case]
                yield from self._tried(after, [edit], self.cases, min(larger, MANY_STEPS))

    def _tried(
        self, after: list[int], edits: Sequence[int], cases: Sequence[int], steps: int
    ) -> Iterator[tuple[int, list[Stage]]]:
        """In batches that grow, since the repair is usually among the first edits."""
        calls, size = self._calls(cases), FIRST_BATCH if steps < MANY_STEPS else 1
        while edits and (left := self.budget - self.editor.steps) > 0:
            results = self.editor.try_edits(after, edits[:size], calls, steps, left)
            known: dict[tuple[int, int], Stage] = {}
            for edit, values in zip(edits, results, strict=False):
                for case, value in zip(cases, values, strict=True):
                    if (case, id(value)) not in known:
                        known[case, id(value)] = self.stage(case, value)
                yield edit, [known[case, id(v)] for case, v in zip(cases, values, strict=True)]
            edits, size = edits[len(results) :], min(size + FIRST_BATCH, LARGEST_BATCH)

    def stage(self, case: int, value: Any) -> Stage:
        if isinstance(value, Failed):
            return Stage[value.name]
        try:
            verdict = judge_case(self.task, self.task.public.cases[case], value, self.functions)
        except LabCodeError:  # an author's check need not expect what an edit returns
            return Stage.WRONG_FORM
        if verdict.mismatch is None:
            return Stage.PASSED
        if isinstance(value, Raised):
            return Stage.UNFINISHED if value.status == "timeout" else Stage.RAISED
        return Stage.WRONG_FORM if verdict.parts is None else Stage.WRONG_VALUES

    def _calls(self, cases: Sequence[int]) -> Calls:
        arguments = [self.calls.arguments[case] for case in cases]
        return Calls(arguments, self.calls.parts, self.calls.data)


class _Notes:
    """How far each case got with the edits that were no repair."""

    def __init__(self, before: list[Stage]) -> None:
        self.before = before
        self.reached: dict[int, list[Stage]] = {}

    def take_unfinished(self) -> list[int]:
        edits = sorted(edit for edit, each in self.reached.items() if Stage.UNFINISHED in each)
        for edit in edits[:RETRIED_EDITS]:
            del self.reached[edit]
        return edits[:RETRIED_EDITS]

    def promising(self) -> list[int]:
        merits = {
            e: _merit(each) for e, each in self.reached.items() if Stage.UNFINISHED not in each
        }
        passed = self.before.count(Stage.PASSED)
        better = [edit for edit in merits if merits[edit][0] > passed]
        return sorted(better, key=merits.__getitem__, reverse=True)[:PROMISING_EDITS]


def _merit(stages: Sequence[Stage]) -> tuple[int, int]:
    return stages.count(Stage.PASSED), sum(stages)
