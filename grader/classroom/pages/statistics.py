"""What a class's rows add up to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.classroom.rows import Row, TaskRow
from grader.results import Status


class Bin(NamedTuple):
    low: float
    high: float
    students: int


class Distribution(NamedTuple):
    graded: int
    mean: float
    median: float
    bins: list[Bin]
    """Each holds its lower end. The last is full marks alone."""


class PassRate(NamedTuple):
    task: str
    statuses: Counter[Status]

    @property
    def share(self) -> float:
        return self.statuses["passed"] / self.statuses.total()


class Group(NamedTuple):
    """Students whose answers to a task have the same fault. `example` is the first one's."""

    example: TaskRow
    rows: list[Row]


def distribution(rows: Sequence[Row]) -> Distribution | None:
    """Of those who have a grade: a result that waits for review is not a zero."""
    scores = sorted(row.score for row in rows if row.score is not None)
    if not scores:
        return None
    top = max(row.max_score for row in rows)
    steps = int(top) if top in range(5, 13) else 10
    counts = Counter(max(0, min(int(round(score * steps / top, 9)), steps)) for score in scores)
    bins = [
        Bin(top * n / steps, top * min(n + 1, steps) / steps, counts[n]) for n in range(steps + 1)
    ]
    middle = len(scores) // 2
    median = (scores[middle] + scores[~middle]) / 2
    return Distribution(len(scores), sum(scores) / len(scores), median, bins)


def pass_rates(rows: Sequence[Row]) -> list[PassRate]:
    """Among those whose code was run."""
    statuses: dict[str, Counter[Status]] = defaultdict(Counter)
    for (name, status), n in Counter((t.name, t.status) for row in rows for t in row.tasks).items():
        statuses[name][status] = n
    return [PassRate(*each) for each in statuses.items()]


def common_mistakes(rows: Sequence[Row]) -> list[Group]:
    return _groups(rows, lambda task: task.mistake)


def unexplained_answers(rows: Sequence[Row]) -> list[Group]:
    """Wrong answers that several students give, and that no hint explains."""
    groups = _groups(rows, lambda task: None if task.mistake else task.fingerprint)
    return [group for group in groups if len(group.rows) > 1]


def _groups(rows: Sequence[Row], fault: Callable[[TaskRow], str | None]) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for row in rows:
        for task in row.tasks:
            if task.status != "passed" and (kind := fault(task)):
                groups.setdefault((task.name, kind), Group(task, [])).rows.append(row)
    return sorted(groups.values(), key=lambda group: -len(group.rows))
