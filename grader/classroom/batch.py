"""Grading a class, in one straight line:

download + gradebook -> roster -> grade what changed -> raw results -+-> final grades -> files
                                            adjustments, lateness ---+
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from grader.classroom import attempts, checks, folder, publishing
from grader.classroom.adjustments.reading import STARTER
from grader.classroom.cache_keys import Key, current_keys
from grader.classroom.folder import OutputFolder
from grader.classroom.intake import read_intake
from grader.classroom.marks.files import MarksFolder
from grader.classroom.migration import migrate
from grader.classroom.options import Options, with_remembered
from grader.classroom.pages.overview import write_class_pages
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.platforms.downloads import read_download
from grader.classroom.platforms.entries import Entry
from grader.classroom.pool import PipelinePool
from grader.classroom.roster import Roster, adjustment_files, read_roster
from grader.classroom.similarity.outsiders import earlier_classes
from grader.classroom.similarity.sketching import sketch
from grader.classroom.store import FORMAT, LastRun, Provenance, RawResult, Score, Store
from grader.classroom.summary import ClassResults, Summary, changes
from grader.classroom.written import read_written, remove_other_copies
from grader.files import write_atomically
from grader.lab.course import Course
from grader.pipeline.parallel import as_finished
from grader.pipeline.pipeline import Pipeline, Settings
from grader.submission.sources import read_submission


def grade_class(
    path: Path,
    out_path: Path,
    given: Options,
    *,
    unconfined: bool = False,
    fresh: bool = False,
    replace_grades: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ClassResults:
    checks.check_folders(path, out_path)
    with ExitStack() as stack:
        store, out = stack.enter_context(Store(out_path)), OutputFolder(out_path)
        if store.format() < FORMAT:
            migrate(store, out, given, path)
        last = store.runs.get("last") or LastRun()
        options, notes = with_remembered(given, last.options, path)
        course = Course.find(options.course)
        if options.gradebook:
            course.require_named(is_course_named=options.is_course_named)

        # Read everything, and stop here if anything is amiss.
        ours = [out_path.resolve(), *filter(None, [options.gradebook]), *options.adjustments]
        entries = read_download(path, ours, stack)
        provenances, earlier = store.provenances.all(), store.scores.all()
        changed = [entry for entry in entries if _has_changed(entry, provenances.get(entry.id))]
        settings = Settings(
            course=course,
            level="none" if unconfined else "full",
            python=options.python,
            secret=(path, out_path, *options.compare_with),
        )
        pool = stack.enter_context(closing(PipelinePool(settings, jobs)))
        pool.expect(len(changed))
        lab = pool.use_lab(
            checks.lab_of_class(course, given.lab, last.options.lab, changed, out_path)
        )
        options = replace(options, lab=lab.name)
        checks.check_is_class(path, entries, lab)
        if not fresh:
            checks.check_same_class(path, entries, changed, earlier, lab)
        intake = read_intake(options, out_path, lab, entries)
        files, lines = adjustment_files(options, out_path), MarksFolder(out_path).lines()
        roster = read_roster(intake, files, lines, store, {entry.id for entry in changed})
        outsiders = list(earlier_classes(options.compare_with, path, stack))

        # Find who is to be graded, and whose files are to be written.
        keys = current_keys(lab, pool.first.sandbox.python, settings.level)
        attempts.update(store, roster, changed, keys, pool.first, fresh=fresh)
        stale = {entry.id for entry in (roster.entries if fresh else changed)}
        to_grade = [
            entry
            for entry in roster.entries
            if entry.id in stale or not _is_current(entry, provenances.get(entry.id), keys)
        ]
        rows = publishing.reusable_rows(store, out, roster, {entry.id for entry in to_grade})
        to_publish = [entry.id for entry in roster.entries if entry.id not in rows]
        out.require_ours(publishing.files_to_write(to_publish, roster, options))
        pipelines = pool.ready_for(to_grade)

        store.runs.update({"last": LastRun(options, is_finished=False)})
        store.published.remove(to_publish)
        store.provenances.remove(entry.id for entry in to_grade)
        store.commit()
        known = {*provenances, *earlier, *store.published.ids()}
        _remove_outdated(store, out, last, options, known - roster.adjustments.keys())
        if not options.adjustments and not out.has([folder.ADJUSTMENTS]):
            write_atomically(out.path(folder.ADJUSTMENTS), STARTER)

        graded = as_finished(partial(_grade, keys[0], out), to_grade, pipelines)
        stack.callback(graded.close)
        for done, (id, raw) in enumerate(_raw_results(store, to_publish, to_grade, graded), 1):
            rows[id] = publishing.write_student(store, out, id, raw, roster.adjustments[id])
            store.commit(only_if_due=True)
            if progress:
                progress(done, len(to_publish))

        summary = publishing.summary_of(out, roster, rows)
        summary.earlier_classes = outsiders
        summary.graded = len({entry.id for entry in to_grade} - roster.rematch.set_aside)
        summary.notes = [*notes, *summary.notes, *_notes(store, options, roster, keys)]
        scores = _new_scores(store, summary, roster)
        comparable = {id: s for id, s in earlier.items() if id not in roster.rematch.set_aside}
        summary.changes = list(changes(comparable, scores, roster.adjustments))
        publishing.write_class_files(store, summary, roster, options, replace_grades=replace_grades)
        write_class_pages(summary, lab, intake.lab, lambda id: store.raw_result(id).submission)
        remove_other_copies(out, (d for _, p in store.provenances.items() for d in p.attachments))
        store.scores.remove(earlier.keys() - scores.keys())
        store.scores.update({id: score for id, score in scores.items() if score != earlier.get(id)})
        store.intakes.update({"last": intake.without_files()})
        store.runs.update(
            {"last": LastRun(options, id=uuid4().hex, changes=tuple(summary.changes))}
        )
        attempts.record_latest(store, roster)
        store.commit()
        return ClassResults(summary)


def _has_changed(entry: Entry, provenance: Provenance | None) -> bool:
    if provenance is None:
        return True
    is_untouched = provenance.stamp and provenance.stamp == entry.stamp()
    return not is_untouched and entry.upload().digest() != provenance.key.submission


def _is_current(entry: Entry, provenance: Provenance | None, keys: Sequence[Key]) -> bool:
    """Whether the stored result can be reused, given that the entry's files are unchanged."""
    if provenance is None or (not entry.items and _has_changed(entry, provenance)):
        return False
    return provenance.is_current(keys)


def _remove_outdated(
    store: Store, out: OutputFolder, last: LastRun, options: Options, gone: Collection[str]
) -> None:
    """Removes what is outdated, and could be handed on by mistake."""
    if not last.is_finished:
        out.remove_partial_files()
    for id in gone:
        out.remove(folder.files_about(id))
    for table in (store.published, store.provenances, store.raw_results):
        table.remove(gone)
    attempts.forget(store, gone)
    out.remove(map(folder.feedback_zip, WITH_UPLOADS))
    if last.options.gradebook and last.options.gradebook != options.gradebook:
        out.remove([last.options.gradebook.name])


def _grade(
    key: Key, out: OutputFolder, pipeline: Pipeline, entry: Entry
) -> tuple[Provenance, RawResult]:
    """Grades one entry, in one of the pool's processes."""
    stamp, upload = entry.stamp(), entry.upload()
    submission = read_submission(upload)
    result = pipeline.grade(submission)
    written = read_written(upload, pipeline.lab_for().declared, out)
    provenance = Provenance.of(
        result,
        replace(key, submission=upload.digest()),
        # A file that could not be read may be readable next time, with the same stamp.
        b"" if upload.unreadable else stamp,
        attachments=tuple(each.digest for each in written.attachments),
    )
    code_sketch = sketch(submission.sources.values()).tobytes()
    return provenance, RawResult(result, replace(submission, documents={}), code_sketch, written)


def _raw_results(
    store: Store,
    ids: Sequence[str],
    to_grade: Sequence[Entry],
    graded: Iterator[tuple[int, tuple[Provenance, RawResult]]],
) -> Iterator[tuple[str, RawResult]]:
    """Each new one as it arrives and is stored, and then those that were stored before."""
    for index, (provenance, raw) in graded:
        id = to_grade[index].id
        store.raw_results.update({id: raw})
        store.provenances.update({id: provenance})
        yield id, raw
    for id in sorted(set(ids) - {entry.id for entry in to_grade}):
        yield id, store.raw_result(id)


def _notes(store: Store, options: Options, roster: Roster, keys: Sequence[Key]) -> Iterator[str]:
    if not options.is_course_named:
        yield f"The lab is the bundled {options.lab}. For one of your own, give --course."
        if publishing.feedback_names(roster):
            yield "No feedback zip was written: a file for upload needs --course."
    environments = [provenance.key.environment for _, provenance in store.provenances.items()]
    if count := len(environments) - environments.count(keys[0].environment):
        yield f"{count} results are from a run with --unconfined. --fresh grades them confined."


def _new_scores(store: Store, summary: Summary, roster: Roster) -> dict[str, Score]:
    provenances = store.provenances.all()
    return {
        row.id: Score(
            provenances[row.id].key, roster.adjustments[row.id].digest(), row.score, row.max_score
        )
        for row in summary.rows
    }
