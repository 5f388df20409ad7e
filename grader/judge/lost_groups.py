"""For staff: a whole failing case for each group that cost points, as an appeal needs."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.judge.failures import failure_of
from grader.judge.notation import Notation
from grader.judge.scoring import Attempt
from grader.results import LostGroup, StaffNotes, TaskResult


def with_lost_groups(
    result: TaskResult,
    own: Attempt,
    counted: Attempt,
    parameters: Sequence[str],
    notation: Notation,
) -> TaskResult:
    """The values are those of the student's `own` code, since stand-ins' may not be shown."""
    if result.status in ("passed", "missing"):
        return result
    shown = next(phase for phase in own.phases if phase.failing)
    lost = []
    for group in (group.name for group in result.groups if not group.passed):
        cases = _failing(own, group)
        costly = [case for case in cases if case in _failing(counted, group)] or cases
        is_shown = any(own.phases[at].verdicts[index] is shown.shown for at, index in costly)
        if is_shown and (failure := result.first_failure):
            lost.append(LostGroup(group, shown is not own.phases[0], failure))
        elif costly:
            at, index = costly[0]
            phase = own.phases[at]
            failure = failure_of(own.task, parameters, phase.run, phase.verdicts, notation, index)
            lost.append(LostGroup(group, at > 0, failure))
    return replace(result, staff=replace(result.staff or StaffNotes(), lost_groups=tuple(lost)))


def _failing(attempt: Attempt, group: str) -> list[tuple[int, int]]:
    """The positions of each failing case's phase, and of the case in it."""
    return [
        (at, index)
        for at, phase in enumerate(attempt.phases)
        for index, verdict in enumerate(phase.verdicts)
        if verdict.mismatch and verdict.case.group == group
    ]
