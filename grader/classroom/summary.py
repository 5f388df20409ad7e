"""What a batch hands back: the results, the table of grades, and an account of the run."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import overload

from msgspec import Struct

from grader.classroom.folder import staff_path
from grader.classroom.ledger import Mark
from grader.classroom.platforms.sheets import as_text, csv_text
from grader.classroom.rows import Row
from grader.reports.wording import points
from grader.results import Result, read_result

MAX_LISTED = 12


class Summary(Struct, frozen=True, kw_only=True):
    out: Path
    rows: Sequence[Row]
    graded: int
    """The others' results were reused."""
    changes: Sequence[str]
    absent: Sequence[str]
    notes: Sequence[str]
    files: Mapping[str, Path]
    """By what each is for."""

    def has_grader_errors(self) -> bool:
        return any(row.outcome == "grader_error" for row in self.rows)

    def lines(self) -> Iterator[str]:
        count = f"{len(self.rows)} submission{'s' * (len(self.rows) != 1)}"
        yield f"{count}: {self.graded} graded, {len(self.rows) - self.graded} reused."
        rows = sorted(self.rows, key=lambda row: row.outcome != "grader_error")
        doubts = [f"{row.id}: {'; '.join(each)}" for row in rows if (each := _doubts(row))]
        yield from _listed("Need a decision", doubts)
        yield from _listed("Changes since the last run", self.changes)
        yield from _listed("Handed in nothing", self.absent)
        yield ""
        yield from self.notes
        width = max(map(len, self.files)) + 1
        yield from (f"{f'{purpose}:':{width}} {path}" for purpose, path in self.files.items())


class ClassResults(Sequence[Result]):
    """The staff's records in order of id. Each is read from the output folder when asked for."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary

    def __len__(self) -> int:
        return len(self.summary.rows)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return read_result(staff_path(self.summary.out, self.summary.rows[index].id))


def _doubts(row: Row) -> list[str]:
    zero = [f"0 by the zero-point rule: {message}" for message in row.violations[:1]]
    return [*filter(None, [row.reason]), *zero, *row.flags]


def _listed(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield from ("", f"{title} ({len(lines)}):")
        yield from (f"  {line[:300]}" for line in lines[:MAX_LISTED])
    if len(lines) > MAX_LISTED:
        yield f"  and {len(lines) - MAX_LISTED} more, on the class page"


def change(id: str, old: Mark, new: Mark, *, is_set_by_hand: bool) -> str | None:
    """A sentence on a score that moved, or that did not although the work is new."""
    causes = old.key.differences(new.key)
    if (old.score, old.max_score) == (new.score, new.max_score):
        is_masked = is_set_by_hand and "submission" in causes
        return f"{id}: the submission changed, but points set by hand stand" if is_masked else None
    causes += ["adjustments or lateness"] * (old.terms != new.terms)
    why = f"the {' and the '.join(causes)} changed" if causes else "it was graded again"
    before, after = (
        "no grade" if each.score is None else f"{points(each.score)}/{points(each.max_score)}"
        for each in (old, new)
    )
    return f"{id}: {before} -> {after}, because {why}"


def grades_table(rows: Sequence[Row], tasks: Sequence[str]) -> str:
    shown: dict[float | None, str] = {None: ""}

    def cell(value: float | None) -> str:
        if value is not None and value not in shown:  # a class has few different scores
            shown[value] = points(value)
        return shown[value]

    table = [["id", "name", "score", "max_score", "outcome", *tasks, "reason"]]
    for row in rows:
        scores = {task.name: task.score for task in row.tasks}
        who = (as_text(row.id), as_text(row.name))
        grade = (cell(row.score), cell(row.max_score), row.outcome)
        parts = (cell(scores.get(task)) for task in tasks)
        table.append([*who, *grade, *parts, as_text("; ".join(_doubts(row)))])
    return csv_text(table)
