"""Ranking pairs of submissions by the uncommon code and the rare mistakes that they share.

Pairs are found through the rarest hashes, within a budget for each student, so the work grows with
the class and not with its square.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.classroom.rows import Row, TaskRow
from grader.classroom.similarity.outsiders import Outsider
from grader.classroom.similarity.sketching import Hashes

Author = Row | Outsider

SHARED_HASH_BUDGET = 300
"""The budget for each solution, in shared hashes looked at. It is spent on the rarest."""
CANDIDATES = 200
MAX_PAIRS = 20
MIN_HASHES = 35
"""Less code of one's own, about six lines, is too little to judge, and is not compared."""
WEIGHT_PADDING = 10
"""Added to the weight of each solution, so that a few equal idioms never make a high share."""
MIN_EVIDENCE = 0.3
MISTAKE_EVIDENCE = 0.15


class Match(NamedTuple):
    """Each side is everyone who has one solution. Only one side means: those have the same code."""

    first: Sequence[Author]
    second: Sequence[Author]
    """In each, the students of this class come first."""
    overlap: float
    mistakes: Sequence[tuple[TaskRow, int]]
    """Rare wrong answers that they share, each with the number of students who give it."""
    shared: Hashes
    """The hashes in common, without the class's idioms unless it is the same code."""

    @property
    def evidence(self) -> float:
        return self.overlap + MISTAKE_EVIDENCE * min(len(self.mistakes), 2)

    def pair(self) -> tuple[Author, Author]:
        """The two to show: a student, and if possible a source from outside the class."""
        others = self.second or self.first[1:]
        return self.first[0], next((o for o in others if isinstance(o, Outsider)), others[0])


def find_matches(
    rows: Sequence[Row], handed_out: Hashes, outsiders: Sequence[Outsider] = ()
) -> list[Match]:
    """The strongest first. `handed_out` has the hashes of the template and the given files."""
    solutions, authors = _distinct_solutions([*rows, *outsiders], handed_out)
    # The solutions that a student of this class has are the first ones.
    own = sum(isinstance(group[0], Row) for group in authors)
    if not own:
        return []
    index = _Index(solutions, own)
    counts = Counter(key for row in rows for key in _wrong_answers(row))
    rare_counts = {key: n for key, n in counts.items() if n <= max(3, len(rows) // 30)}

    def match(a: int, b: int) -> Match:
        overlap, shared = index.compare(a, b)
        first, second = authors[a], authors[b] if a != b else []
        others = _wrong_answers(second[0] if second else first[1])
        mistakes = [
            (task, rare_counts[key])
            for key, task in _wrong_answers(first[0]).items()
            if key in others and key in rare_counts
        ]
        return Match(first, second, overlap, mistakes, shared if second else solutions[a])

    twins = [match(each, each) for each, group in enumerate(authors[:own]) if len(group) > 1]
    pairs: list[Match] = []
    for candidates in index.candidates():
        ranked = _ranked([match(a, b) for a, b in candidates])
        pairs += [each for each in ranked[:MAX_PAIRS] if each.evidence >= MIN_EVIDENCE]
    return _ranked(twins + pairs)


def _ranked(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda each: -each.evidence)


def _wrong_answers(author: Author) -> dict[tuple[str, str], TaskRow]:
    """Crashes are left out: the same error has too many causes."""
    return {
        (task.name, kind): task
        for task in (author.tasks if isinstance(author, Row) else ())
        if task.status == "wrong" and (kind := task.mistake or task.fingerprint)
    }


def _distinct_solutions(
    everyone: Sequence[Author], handed_out: Hashes
) -> tuple[list[Hashes], list[list[Author]]]:
    """Equal solutions count once, or a much copied one would pass for a common idiom."""
    authors = defaultdict(list)
    for author in everyone:
        hashes = np.frombuffer(author.sketch, np.uint32)
        own = hashes[~np.isin(hashes, handed_out)]
        if len(own) >= MIN_HASHES:
            authors[own.tobytes()].append(author)
    return [np.frombuffer(own, np.uint32) for own in authors], list(authors.values())


class _Index:
    """For each hash, the solutions that have it. Each pair has one of the first `own` in it."""

    def __init__(self, solutions: Sequence[Hashes], own: int) -> None:
        self.solutions, self.own = solutions, own
        owners = np.arange(len(solutions)).repeat([len(each) for each in solutions])
        entries = np.sort(np.concatenate(solutions).astype(np.int64) << 32 | owners)
        hashes, self.owners = (entries >> 32).astype(np.uint32), entries & 0xFFFFFFFF
        self.hashes, self.counts = np.unique(hashes, return_counts=True)
        # 1 for a hash that only a pair has, and next to 0 for one that all have.
        self.weights = 1 - np.log(np.maximum(self.counts - 1, 1)) / np.log(len(solutions) + 1)
        self.totals = np.bincount(self.owners, self.weights.repeat(self.counts)) + WEIGHT_PADDING

    def candidates(self) -> Iterator[list[tuple[int, int]]]:
        """The pairs that overlap most, judged by their rarer hashes alone.

        First within the class and then with outsiders, so that many of those crowd nobody out.
        """
        size = len(self.solutions)
        shared = np.sort(np.concatenate([np.empty(0, np.int64), *self._shared_hashes()]))
        pairs, starts = np.unique(shared >> 8, return_index=True)
        first, second = np.divmod(pairs, size)
        smaller = np.minimum(self.totals[first], self.totals[second])
        shares = np.add.reduceat(shared & 255, starts) / smaller
        for (kind,) in (np.nonzero(second < self.own), np.nonzero(second >= self.own)):
            best = kind[np.argpartition(-shares[kind], min(CANDIDATES, len(kind)) - 1)[:CANDIDATES]]
            yield sorted(zip(first[best].tolist(), second[best].tolist(), strict=True))

    def _shared_hashes(self) -> Iterator[NDArray[np.int64]]:
        """A number for each hash that a pair shares: the pair, and in the last byte the weight."""
        size = len(self.solutions)
        costs = np.bincount(self.counts, self.counts * (self.counts - 1) / 2).cumsum()
        is_affordable = costs[self.counts] <= SHARED_HASH_BUDGET * max(size, 500)
        ends = self.counts.cumsum().repeat(self.counts)
        weights = (255 * self.weights).astype(np.uint8).repeat(self.counts)
        places = (is_affordable | (self.counts == 2)).repeat(self.counts).nonzero()[0]
        places = places[self.owners[places] < self.own]
        for gap in itertools.count(1):
            places = places[places + gap < ends[places]]
            if not len(places):
                return
            yield (self.owners[places] * size + self.owners[places + gap]) << 8 | weights[places]

    def compare(self, a: int, b: int) -> tuple[float, Hashes]:
        """The weighted share of hashes in common, and those of them that are no idiom."""
        shared = np.intersect1d(self.solutions[a], self.solutions[b], assume_unique=True)
        places = self.hashes.searchsorted(shared)
        is_uncommon = self.counts[places] <= max(3, len(self.solutions) // 3)
        smaller = min(self.totals[a], self.totals[b])  # so that padding hides no copy
        return float(self.weights[places].sum() / smaller), shared[is_uncommon]
