"""Making a crash or a hang on a hidden case cost only the groups in which it happens."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.backends.session import Session
from grader.judge.runs import Run
from grader.judge.scoring import Attempt
from grader.lab.loaded import CaseSet


def without_stopping_groups(session: Session, attempt: Attempt, cases: CaseSet, stop: Run) -> Run:
    """In place of the run `stop`, which ended its worker and so lost every case.

    A crash does not say on which case it came, so each group is tried alone. Those that finish must
    then finish together within the one limit: code that is merely slow gains no time.
    """
    task, lost = attempt.task, attempt.failed_groups()
    groups = [
        [position for position, case in enumerate(cases.cases) if case.group == name]
        for name in task.points
        if name not in lost
    ]
    if not groups or len(task.points) == 1 or stop.results[0].hold_reason:
        return stop

    def run(positions: Sequence[int]) -> Run:
        return session.run(task.name, cases.calls.only(positions), task.declared.seconds)

    alone = [(positions, run(positions)) for positions in groups]
    stopping = [(positions, each) for positions, each in alone if each.stopped_at is not None]
    finished = [position for group, each in alone if each.stopped_at is None for position in group]
    if not finished or not (stopping or lost) or (together := run(finished)).stopped_at is not None:
        return stop
    results = list(stop.results)
    for positions, each in [*stopping, (finished, together)]:
        for position, result in zip(positions, each.results, strict=True):
            results[position] = result
    # Where no group stops alone, it was one of those that the public cases had lost.
    stops = [positions[each.stopped_at or 0] for positions, each in stopping]
    stops += [position for position, case in enumerate(cases.cases) if case.group in lost]
    return replace(together, results=results, outputs={}, stopped_at=stops[0])
