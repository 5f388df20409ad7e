"""Ranking pairs of submissions by the uncommon code and the rare mistakes that they share.

Pairs are found through the rarest hashes, within a budget for each student, so the work grows with
the class and not with its square.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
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
BLOCK = 50
"""So many solutions are paired with the others at one time, which bounds the memory."""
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
    authors, given = defaultdict(list), np.sort(handed_out)
    for author in everyone:
        hashes = np.frombuffer(author.sketch, np.uint32)
        own = hashes[given.searchsorted(hashes, "left") == given.searchsorted(hashes, "right")]
        if len(own) >= MIN_HASHES:
            authors[own.tobytes()].append(author)
    return [np.frombuffer(own, np.uint32) for own in authors], list(authors.values())


class _Index:
    """For each rare hash, the solutions that have it. Each pair has one of the first `own`."""

    def __init__(self, solutions: Sequence[Hashes], own: int) -> None:
        self.solutions, self.own = solutions, own
        self.hashes, self.counts = _counted(solutions)
        # 1 for a hash that only a pair has, and next to 0 for one that all have.
        self.weights = 1 - np.log(np.maximum(self.counts - 1, 1)) / np.log(len(solutions) + 1)
        costs = np.bincount(self.counts, self.counts * (self.counts - 1) / 2).cumsum()
        is_affordable = costs[self.counts] <= SHARED_HASH_BUDGET * max(len(solutions), 500)
        is_rare = (is_affordable & (self.counts > 1)) | (self.counts == 2)

        # Each rare hash has a stretch of `owners`, which ends at its entry in `ends`.
        rare_counts = self.counts * is_rare
        self.ends = rare_counts.cumsum()
        self.owners = np.empty(self.ends[-1], np.int32)
        self.totals = np.empty(len(solutions))
        next_free = self.ends - rare_counts
        for owner, solution in enumerate(solutions):
            places = self.hashes.searchsorted(solution)
            self.totals[owner] = self.weights[places].sum() + WEIGHT_PADDING
            rare = places[is_rare[places]]
            self.owners[next_free[rare]] = owner
            next_free[rare] += 1

    def candidates(self) -> list[list[tuple[int, int]]]:
        """The pairs that overlap most, judged by their rarer hashes alone.

        First within the class and then with outsiders, so that many of those crowd nobody out.
        """
        best: list[list[tuple[float, int, int]]] = [[], []]
        for start in range(0, self.own, BLOCK):
            shared = np.sort(self._shared_hashes(start, min(start + BLOCK, self.own)))
            pairs, starts = np.unique(shared >> 8, return_index=True)
            first, second = np.divmod(pairs, len(self.solutions))
            smaller = np.minimum(self.totals[first], self.totals[second])
            shares = np.add.reduceat(shared & 255, starts) / smaller
            for kept, is_kind in zip(best, (second < self.own, second >= self.own), strict=True):
                kind = is_kind.nonzero()[0]
                top = kind[np.argsort(-shares[kind])[:CANDIDATES]]
                found = zip(*(each[top].tolist() for each in (shares, first, second)), strict=True)
                kept[:] = heapq.nlargest(CANDIDATES, [*kept, *found])
        return [sorted((a, b) for _, a, b in kept) for kept in best]

    def _shared_hashes(self, start: int, stop: int) -> NDArray[np.int64]:
        """A number for each hash that one of these solutions shares with a later one.

        It holds the pair, and in its last byte the weight.
        """
        here = ((start <= self.owners) & (self.owners < stop)).nonzero()[0]
        places = self.ends.searchsorted(here, side="right")
        later = self.ends[places] - here - 1
        there = np.arange(later.sum()) + (self.ends[places] - later.cumsum()).repeat(later)
        first = self.owners[here].astype(np.int64).repeat(later)
        weights = (255 * self.weights[places]).astype(np.uint8).repeat(later)
        pairs = first * len(self.solutions) + self.owners[there]
        packed: NDArray[np.int64] = pairs << 8 | weights
        return packed

    def compare(self, a: int, b: int) -> tuple[float, Hashes]:
        """The weighted share of hashes in common, and those of them that are no idiom."""
        shared = np.intersect1d(self.solutions[a], self.solutions[b], assume_unique=True)
        places = self.hashes.searchsorted(shared)
        is_uncommon = self.counts[places] <= max(3, len(self.solutions) // 3)
        smaller = min(self.totals[a], self.totals[b])  # so that padding hides no copy
        return float(self.weights[places].sum() / smaller), shared[is_uncommon]


def _counted(solutions: Sequence[Hashes]) -> tuple[Hashes, NDArray[np.intp]]:
    """As `np.unique`, but without a second copy of all the hashes."""
    hashes = np.concatenate(solutions)
    hashes.sort()
    starts = np.append(0, np.flatnonzero(hashes[1:] != hashes[:-1]) + 1)
    return hashes[starts], np.diff(starts, append=len(hashes))
