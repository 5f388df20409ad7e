"""Keeps the grades, the feedback and the files for upload in step with the marks."""

import threading

from grader.classroom import attempts, folder, publishing
from grader.classroom.folder import OutputFolder
from grader.classroom.pages.overview import class_page
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.review.state import Review, Snapshot
from grader.classroom.store import FolderInUseError, Store
from grader.classroom.summary import Summary
from grader.errors import GraderError

POLL_SECONDS = 0.25


class Follower:
    """Also notices what spreadsheets, other markers and batches have written."""

    def __init__(self, review: Review, *, writes_files: bool) -> None:
        self._review, self.writes_files = review, writes_files
        self._followed: object = None
        self.problem = ""
        self.summary: Summary | None = None
        """Of the files that were written last."""

    def is_behind(self) -> bool:
        return self._followed != self._review.stamp()

    def run_until(self, stopped: threading.Event) -> None:
        """Waits for a pause in the changes, so as not to slow down quick marking."""
        earlier: object = None
        while not stopped.wait(POLL_SECONDS):
            earlier = self.follow(only_at=earlier)

    def follow(self, *, only_at: object = ...) -> object:
        """Returns the stamp that it found. With `only_at`, it does nothing at any other."""
        stamp = None
        try:
            stamp = self._review.stamp()
            if stamp != self._followed and only_at in (..., stamp):
                now = self._review.current()
                if self.writes_files:
                    self.summary = publish(now, OutputFolder(self._review.out))
                self._followed = now.stamp
            if stamp == self._followed:
                self.problem = ""
        except FolderInUseError:
            self.problem = ""  # a batch is running, and the next try may find it finished
        except (GraderError, OSError) as error:
            self.problem = str(error)
        return stamp


def publish(now: Snapshot, out: OutputFolder) -> Summary:
    """Writes what a batch would, but grades nothing, and leaves the page of similar code."""
    roster, run = now.roster, now.graded.run
    with Store(out.root) as store:
        if store.runs.get("last") != run:
            raise FolderInUseError("a batch has run meanwhile")
        rows = publishing.reusable_rows(store, out, roster)
        outdated = [entry for entry in roster.entries if entry.id not in rows]
        out.require_ours(publishing.files_to_write((e.id for e in outdated), roster, run.options))
        gone = store.published.ids() - roster.adjustments.keys()
        for id in gone:
            out.remove(folder.files_about(id))
        store.published.remove([*gone, *(entry.id for entry in outdated)])
        store.commit()
        for entry in outdated:
            raw, adjustments = now.graded.raw_result(entry), roster.adjustments[entry.id]
            rows[entry.id] = publishing.write_student(store, out, entry.id, raw, adjustments)
        summary = publishing.summary_of(out, roster, rows)
        summary.changes = run.changes
        publishing.write_class_files(store, summary, roster, run.options)
        out.remove({*map(folder.feedback_zip, WITH_UPLOADS)} - {*summary.files.values()})
        out.write_pieces(folder.CLASS_PAGE, class_page(summary, roster.lab))
        attempts.record_latest(store, roster)
        store.commit()
        return summary
