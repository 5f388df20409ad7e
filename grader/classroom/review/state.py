"""The class under review: what was graded, with all that the markers have written since."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from grader.classroom import attempts
from grader.classroom.adjustments.reading import Attempts
from grader.classroom.folder import ADJUSTMENTS, DATABASE, OutputFolder
from grader.classroom.marks.files import Entered, Line, MarksFolder
from grader.classroom.platforms.entries import Entry
from grader.classroom.publishing import final_result, summary_of
from grader.classroom.review.graded import GradedClass, read_graded_class
from grader.classroom.roster import Roster, adjustment_files, read_roster
from grader.classroom.rows import Row, row_of
from grader.classroom.store import FolderInUseError
from grader.classroom.summary import Summary
from grader.classroom.written import short_digest
from grader.errors import GraderError
from grader.files import stamp_of
from grader.results import Result


class Snapshot:
    """The class at one moment."""

    def __init__(self, graded: GradedClass, roster: Roster, stamp: object) -> None:
        self.graded, self.roster, self.stamp = graded, roster, stamp
        self.entries = {entry.id: entry for entry in roster.entries}
        self.ids = dict(sorted((key_of(id), id) for id in self.entries))
        """By key. Their order is that of marking, and tells nothing about the names."""

    def result(self, entry: Entry) -> Result:
        return final_result(self.graded.raw_result(entry), self.roster.adjustments[entry.id])[0]

    def ids_to_mark(self) -> list[str]:
        """Without the uploads that were set aside, and those who have a grade but no files."""
        return [
            id
            for id in self.ids.values()
            if id not in self.roster.rematch.set_aside
            and (self.entries[id].items or self.roster.adjustments[id].section.score is None)
        ]


def key_of(id: str) -> str:
    """Stands for a student where names are hidden."""
    return short_digest(id)


class Review:
    """Several threads may use it."""

    def __init__(self, out: Path) -> None:
        self.out = out.absolute()
        self._marks = MarksFolder(self.out)
        self._reading_marks, self._refreshing = threading.RLock(), threading.RLock()
        self._database_stamp = stamp_of(self.out / DATABASE) if out.is_dir() else None
        self._graded = read_graded_class(self.out)
        self._rows: dict[str, tuple[object, Row]] = {}
        self.last = self._snapshot(self.stamp())
        """Good enough for marking, and there at once."""

    def lines(self) -> list[Line]:
        with self._reading_marks:
            return self._marks.lines()

    def markers(self) -> list[str]:
        return [path.stem for path in self._marks.paths()]

    def marker_named(self, name: str) -> str:
        return self._marks.path_of(name).stem

    def stamp(self) -> object:
        """Changes with anything that a grade depends on."""
        if (stamp := stamp_of(self.out / DATABASE)) != self._database_stamp:
            with suppress(FolderInUseError):  # until the batch ends, the earlier one stands
                self._graded = read_graded_class(self.out, self._graded)
                self._database_stamp = stamp
        run = self._graded.run
        paths = (*self._marks.paths(), self.out / ADJUSTMENTS, *run.options.adjustments)
        return run.id, [(path, stamp_of(path)) for path in paths]

    def current(self) -> Snapshot:
        with self._refreshing:
            if (stamp := self.stamp()) != self.last.stamp:
                self.last = self._snapshot(stamp)
            return self.last

    def _snapshot(self, stamp: object) -> Snapshot:
        graded = self._graded
        return Snapshot(graded, self.roster_with(graded, self.lines()), stamp)

    def roster_with(self, graded: GradedClass, lines: Sequence[Line]) -> Roster:
        files = adjustment_files(graded.run.options, self.out)
        roster = read_roster(graded.intake, files, lines, graded.store)
        if roster.policy.attempts is Attempts.BEST:
            attempts.add_earlier(graded.store, roster)
        return roster

    def summary(self, now: Snapshot) -> Summary:
        rows = {}
        for id, adjustments in now.roster.adjustments.items():
            made_from = now.graded.run.id, adjustments
            known = self._rows.get(id)
            if known is None or known[0] != made_from:
                row = row_of(id, now.result(now.entries[id]), adjustments, b"")
                known = self._rows[id] = made_from, row
            rows[id] = known[1]
        summary = summary_of(OutputFolder(self.out), now.roster, rows)
        summary.changes = now.graded.run.changes
        return summary

    def save(
        self,
        marker: str,
        rows: Sequence[Entered],
        is_replaced: Callable[[Entered], bool],
        check: Callable[[list[Line]], object],
    ) -> None:
        """Saves the rows in place of others of this marker's, unless `check` raises for that."""
        path = self._marks.path_of(marker)
        path.parent.mkdir(exist_ok=True)
        # The same marker may have started a second server.
        with self._reading_marks, FileLock(path.with_name(f".{path.stem}.lock")):
            kept = [e for e in self.lines() if e.marker != path.stem or not is_replaced(e.row)]
            try:
                check([*kept, *(Line(path, path.stem, 0, row) for row in rows)])
            except GraderError as error:
                problem = str(error).replace(f"{path}, line 0: ", "")
                raise GraderError(problem.replace(f"{path}, line 0", "this decision")) from None
            self._marks.file(path).save(rows, is_replaced)
