"""What a batch hands back: the results, and an account of the run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import overload

from msgspec import Struct

from grader.classroom.adjustments.applying import StudentAdjustments
from grader.classroom.folder import OutputFolder, result_file
from grader.classroom.rows import Row, by_cause
from grader.classroom.similarity.outsiders import Outsider
from grader.classroom.store import Score
from grader.reports.wording import points
from grader.results import Result, read_result

MAX_LISTED = 12
MAX_NAMED = 3


class Summary(Struct, kw_only=True):
    out: OutputFolder
    rows: Sequence[Row]
    graded: int = 0
    """The others' results were reused."""
    changes: Sequence[str] = ()
    absent: Sequence[str] = ()
    set_aside: Sequence[Row] = ()
    """Uploads that are not among the rows, since staff chose not to count them."""
    dropped: Sequence[str] = ()
    """The tasks that do not count."""
    kept: Sequence[str] = ()
    """A sentence on each grade that a person set in the gradebook, and that stays."""
    notes: Sequence[str] = ()
    files: dict[str, str] = {}
    """The names of files in the output folder, by what each is for."""
    adjustment_files: Sequence[Path] = ()
    earlier_classes: Sequence[Outsider] = ()

    def has_grader_errors(self) -> bool:
        return any(row.outcome == "grader_error" for row in self.rows)

    def count_waiting(self) -> int:
        return sum(bool(row.decisions) for row in self.rows)

    def lines(self) -> Iterator[str]:
        count = f"{len(self.rows)} submission{'s' * (len(self.rows) != 1)}"
        yield f"{count}: {self.graded} graded, {len(self.rows) - self.graded} reused."
        causes = [f"{_who(rows)}: {decision.text}" for decision, rows in by_cause(self.rows)]
        yield from listed("Need a decision", causes, self.count_waiting())
        yield from listed("Set by hand in the gradebook, and kept", self.kept)
        yield from listed("Changes since the last run", self.changes)
        yield from listed("Set aside", [row.id for row in self.set_aside])
        yield from listed("Handed in nothing", self.absent)
        yield ""
        if self.count_waiting():
            yield "`grader review` on the output folder settles these decisions in the browser."
        yield from self.notes
        paths = [(purpose, self.out.path(name)) for purpose, name in self.files.items()]
        paths += [("Adjustments", path) for path in self.adjustment_files]
        width = max(len(purpose) for purpose, _ in paths) + 1
        for purpose, path in paths:
            yield f"{f'{purpose}:':{width}} {os.fsencode(path).decode(errors='replace')}"


def _who(rows: Sequence[Row]) -> str:
    names = ", ".join(row.id for row in rows[:MAX_NAMED])
    return f"{len(rows)} students ({names}, ...)" if len(rows) > MAX_NAMED else names


def listed(
    title: str, lines: Sequence[str], count: int | None = None, *, rest: str = "on the class page"
) -> Iterator[str]:
    if lines:
        yield from ("", f"{title} ({count or len(lines)}):")
        yield from (f"  {line[:400]}" for line in lines[:MAX_LISTED])
    if len(lines) > MAX_LISTED:
        yield f"  and {len(lines) - MAX_LISTED} more, {rest}"


class ClassResults(Sequence[Result]):
    """The staff's records in order of id. Each is read from the output folder when asked for."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self._out = OutputFolder(summary.out.root.absolute())

    def __len__(self) -> int:
        return len(self.summary.rows)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return read_result(self._out.path(result_file(self.summary.rows[index].id)))


def changes(
    earlier: Mapping[str, Score],
    scores: Mapping[str, Score],
    adjustments: Mapping[str, StudentAdjustments],
) -> Iterator[str]:
    """A sentence on each score that moved, or that did not although the work is new."""
    if not earlier:
        return
    for id, new in scores.items():
        old = earlier.get(id)
        if old is None:
            yield f"{id}: new"
        elif _exact_grade(old) != _exact_grade(new):
            causes = new.key.changes_since(old.key)
            causes += ["adjustments or lateness"] * (
                old.adjustments_digest != new.adjustments_digest
            )
            why = f"the {' and the '.join(causes)} changed" if causes else "it was graded again"
            yield f"{id}: {_grade(old)} -> {_grade(new)}, because {why}"
        elif (
            "submission" in new.key.changes_since(old.key) and adjustments[id].section.sets_points()
        ):
            yield f"{id}: the submission changed, but points set by hand stand"
    yield from (f"{id}: no longer in the download" for id in sorted(earlier.keys() - scores.keys()))


def _exact_grade(score: Score) -> tuple[float, float] | None:
    return None if score.score is None else (score.score, score.max_score)


def _grade(score: Score) -> str:
    return "no grade" if score.score is None else f"{points(score.score)}/{points(score.max_score)}"
