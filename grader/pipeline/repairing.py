"""Searching for one or two small edits that make a task pass every public case.

A repair proves where to look, and needs no reference. The budget counts tries and steps, not time,
so a busy machine gives the same answer.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from grader.backends.session import Editor, Failed, MadeEdit
from grader.judge.scoring import Phase
from grader.judge.verdicts import judge_case
from grader.lab.author_code import LabCodeError
from grader.lab.loaded import Calls, LoadedTask
from grader.values.freezing import nodes

MAX_TRIES = (1500, 500)
"""For the first edit, and for the second after each promising first one. More edits would
often fit the public cases by chance."""
PROMISING_EDITS = 6
MAX_PARTIAL = 16
"""How many edits that only get a call further are tried on every case."""
FIRST_BATCH, LARGEST_BATCH = 16, 256
STEP_BUDGET = 3_000_000
ARRAY_STEP = 4
BYTES_PER_STEP = 4000
"""A step counts as `ARRAY_STEP` where a call has arrays, and as one more for so many bytes."""
# Edits often make a loop endless. So a call first gets few steps, and more only if nothing helps.
FEW_STEPS, STEP_FACTOR, MANY_STEPS = 600, 4, 200_000


class Stage(IntEnum):
    """How far a call got."""

    UNFINISHED = 0
    RAISED = 1
    WRONG_FORM = 2
    WRONG_VALUES = 3
    PASSED = 4


class Repair(NamedTuple):
    edits: list[MadeEdit]
    difference: str


def find_repair(
    task: LoadedTask, public: Phase, editor: Editor, functions: object
) -> Repair | None:
    """`functions` are those that the task's objective uses."""
    search = _Search(task, editor, functions)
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
    def __init__(self, task: LoadedTask, editor: Editor, functions: object) -> None:
        self.task, self.editor, self.functions = task, editor, functions
        self.calls = task.public.calls
        self.cases = range(len(self.calls.arguments))
        self.sizes = [len(self._calls([case]).pickled) for case in self.cases]
        has_arrays = any("array" in node for node in nodes(list(self.calls.arguments)))
        weight = ARRAY_STEP + min(self.sizes) // BYTES_PER_STEP if has_arrays else 1
        self.budget = STEP_BUDGET // weight

    def smallest_failing(self, stages: Sequence[Stage]) -> int:
        failing = (case for case in self.cases if stages[case] < Stage.PASSED)
        return min(failing, key=self.sizes.__getitem__)

    def passes_unedited(self, case: int) -> bool:
        ((value,),) = self.editor.try_edits([], [None], self._calls([case]), MANY_STEPS, 0)
        return self.stage(case, value) is Stage.PASSED

    def edits_after(self, after: list[int], case: int, stages: list[Stage]) -> list[int] | None:
        """The edits that repair the code, given how far each case gets with those of `after`."""
        count, own_steps = self.editor.list_edits(after, self._calls([case]), MANY_STEPS)
        edits: Sequence[int] = range(min(count, MAX_TRIES[len(after)]))
        for steps in (max(FEW_STEPS, STEP_FACTOR * (own_steps or 0)), MANY_STEPS):
            reached: dict[int, list[Stage]] = {}
            unfinished: list[int] = []
            for edit, its_stages in self._helping(after, edits, case, stages[case], steps):
                if min(its_stages) is Stage.PASSED:
                    return [*after, edit]
                if min(its_stages) is Stage.UNFINISHED:
                    unfinished.append(edit)
                elif _merit(its_stages) > _merit(stages):
                    reached[edit] = its_stages
            best = sorted(reached, key=lambda edit: _merit(reached[edit]), reverse=True)
            for edit in () if after else best[:PROMISING_EDITS]:
                next_case = self.smallest_failing(reached[edit])
                if found := self.edits_after([*after, edit], next_case, reached[edit]):
                    return found
            edits = [] if after else unfinished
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
            edits, size = edits[len(results) :], min(2 * size, LARGEST_BATCH)

    def stage(self, case: int, value: Any) -> Stage:
        if isinstance(value, Failed):
            return Stage[value.name]
        try:
            verdict = judge_case(self.task, self.task.public.cases[case], value, self.functions)
        except LabCodeError:  # an author's check need not expect what an edit returns
            return Stage.WRONG_FORM
        if verdict.mismatch is None:
            return Stage.PASSED
        if verdict.mismatch.kind == "raised":
            return Stage.RAISED
        return Stage.WRONG_FORM if verdict.parts is None else Stage.WRONG_VALUES

    def _calls(self, cases: Sequence[int]) -> Calls:
        arguments = [self.calls.arguments[case] for case in cases]
        return Calls(arguments, self.calls.parts, self.calls.data)


def _merit(stages: Sequence[Stage]) -> tuple[int, int]:
    return stages.count(Stage.PASSED), sum(stages)
