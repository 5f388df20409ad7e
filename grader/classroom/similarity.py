"""Ranking pairs of submissions by the uncommon code and the rare mistakes that they share.

No pair is compared unless it shares a hash that at most a few have, so the work grows with the
class and not with its square.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.classroom.rows import Row, TaskRow
from grader.classroom.similarity_sketch import Hashes, starts_of_equals

RARE = 8
"""A hash that more solutions have than this brings no pair up."""
CANDIDATES = 200
MIN_HASHES = 15
"""Less code of one's own, about three lines, is not compared."""
DOUBT = 4
"""Added to the weight of each solution, so that a few equal idioms never make a high share."""
MIN_EVIDENCE = 0.3
MISTAKE_EVIDENCE = 0.15


class Match(NamedTuple):
    """Each side is everyone who has one solution. Only one side means: those have the same code."""

    first: Sequence[Row]
    second: Sequence[Row]
    overlap: float
    mistakes: Sequence[tuple[TaskRow, int]]
    """Rare wrong answers that they share, each with the number of students who give it."""
    shared: Hashes
    """The hashes in common, without the class's idioms."""

    @property
    def evidence(self) -> float:
        return self.overlap + MISTAKE_EVIDENCE * min(len(self.mistakes), 2)


def find_matches(rows: Sequence[Row], handed_out: Hashes) -> list[Match]:
    """The strongest first. `handed_out` has the hashes of the template and the given files."""
    solutions, authors = _distinct_solutions(rows, handed_out)
    if not solutions:
        return []
    index = _Index(solutions)
    counts = Counter(key for row in rows for key in _wrong_answers(row))
    rare_counts = {key: n for key, n in counts.items() if n <= max(3, len(rows) // 30)}

    def match(a: int, b: int) -> Match:
        overlap, shared = index.compare(a, b)
        first, second = authors[a], authors[b] if a != b else []
        others = _wrong_answers((second or first)[-1])
        mistakes = [
            (task, rare_counts[key])
            for key, task in _wrong_answers(first[0]).items()
            if key in others and key in rare_counts
        ]
        return Match(first, second, overlap, mistakes, shared)

    twins = [(each, each) for each, group in enumerate(authors) if len(group) > 1]
    matches = [match(a, b) for a, b in [*twins, *index.candidates()]]
    strong = [each for each in matches if each.evidence >= MIN_EVIDENCE or not each.second]
    return sorted(strong, key=lambda each: -each.evidence)


def _wrong_answers(row: Row) -> dict[tuple[str, str], TaskRow]:
    """Crashes are left out: the same error has too many causes."""
    return {
        (task.name, kind): task
        for task in row.tasks
        if task.status == "wrong" and (kind := task.mistake or task.fingerprint)
    }


def _distinct_solutions(
    rows: Sequence[Row], handed_out: Hashes
) -> tuple[list[Hashes], list[list[Row]]]:
    """Equal solutions count once, or a much copied one would pass for a common idiom."""
    handed_out = np.append(np.sort(handed_out), np.uint32(2**32 - 1))
    authors = defaultdict(list)
    for row in rows:
        hashes = np.frombuffer(row.sketch, np.uint32)
        own = hashes[handed_out[handed_out.searchsorted(hashes)] != hashes]
        if len(own) >= MIN_HASHES:
            authors[own.tobytes()].append(row)
    return [np.frombuffer(own, np.uint32) for own in authors], list(authors.values())


class _Index:
    """For each hash, the solutions that have it."""

    def __init__(self, solutions: Sequence[Hashes]) -> None:
        self.solutions = solutions
        self.sizes = np.array([len(each) for each in solutions])
        owners = np.arange(len(solutions)).repeat(self.sizes)
        entries = np.sort(np.concatenate(solutions).astype(np.int64) << 32 | owners)
        hashes = (entries >> 32).astype(np.uint32)
        starts = starts_of_equals(hashes)
        self.hashes, self.counts = hashes[starts], np.diff(starts, append=len(hashes))
        self.rare_entries = entries[((self.counts > 1) & (self.counts <= RARE)).repeat(self.counts)]
        # 1 for a hash that only a pair has, and next to 0 for one that all have.
        most = len(solutions) + 1
        self.weights = (1 - np.log(np.maximum(self.counts - 1, 1)) / np.log(most)) ** 2

    def candidates(self) -> list[tuple[int, int]]:
        """The pairs in which rare shared hashes make up the largest part."""
        hashes, owners = np.divmod(self.rare_entries, 1 << 32)
        keys = [
            (owners[:-gap] << 32 | owners[gap:])[hashes[:-gap] == hashes[gap:]]
            for gap in range(1, RARE)
        ]
        pairs = np.sort(np.concatenate(keys))
        starts = starts_of_equals(pairs)
        first, second = np.divmod(pairs[starts], 1 << 32)
        shares = np.diff(starts, append=len(pairs)) ** 2 / (self.sizes[first] * self.sizes[second])
        best = np.argsort(-shares, kind="stable")[:CANDIDATES]
        return list(zip(first[best].tolist(), second[best].tolist(), strict=True))

    def compare(self, a: int, b: int) -> tuple[float, Hashes]:
        """The weighted share of hashes in common, and those of them that are no idiom."""
        first, second = (self.hashes.searchsorted(self.solutions[each]) for each in (a, b))
        both = np.intersect1d(first, second, assume_unique=True)
        whole = ((self._weight(first) + DOUBT) * (self._weight(second) + DOUBT)) ** 0.5
        is_uncommon = self.counts[both] <= max(RARE, len(self.solutions) // 10)
        return self._weight(both) / whole, self.hashes[both[is_uncommon]]

    def _weight(self, places: NDArray[np.intp]) -> float:
        return float(self.weights[places].sum())
