"""Grading a class, in one straight line:

download + gradebook -> roster -> grade what changed -> raw results -+-> final grades -> files
                                            adjustments, lateness ---+
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.backends.python.program import python_program
from grader.classroom import checks, folder, publishing
from grader.classroom.adjustments.reading import STARTER
from grader.classroom.cache_keys import Key, current_keys
from grader.classroom.folder import OutputFolder
from grader.classroom.migration import migrate
from grader.classroom.options import Options, with_remembered
from grader.classroom.pages.overview import write_class_pages
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.platforms.downloads import read_download
from grader.classroom.platforms.entries import Entry
from grader.classroom.roster import Roster, read_roster
from grader.classroom.rows import Row
from grader.classroom.similarity.sketching import sketch
from grader.classroom.store import FORMAT, LastRun, Provenance, Published, RawResult, Score, Store
from grader.classroom.summary import ClassResults, Summary, changes
from grader.files import write_atomically
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.pipeline.parallel import core_count, parallel_map
from grader.pipeline.pipeline import Pipeline, Settings
from grader.results import Hold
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
        lab_name = checks.lab_of_class(course, given.lab, last.options.lab, changed, out_path)
        options = replace(options, lab=lab_name)
        settings = Settings(
            course=course,
            lab=lab_name,
            level="none" if unconfined else "full",
            python=options.python,
            secret=(path, out_path),
        )
        pool = stack.enter_context(closing(PipelinePool(settings, jobs)))
        lab = pool.first.lab_for()
        checks.check_is_class(path, entries, lab)
        if not fresh:
            checks.check_same_class(path, entries, changed, earlier, lab)
        roster = read_roster(options, out_path, lab, entries)

        # Find who is to be graded, and whose files are to be written.
        keys = current_keys(lab, pool.first.sandbox.python, settings.level)
        stale = {entry.id for entry in (roster.entries if fresh else changed)}
        to_grade = [
            entry
            for entry in roster.entries
            if entry.id in stale or not _is_current(entry, provenances.get(entry.id), keys)
        ]
        rows = _reusable_rows(store, out, roster, {entry.id for entry in to_grade})
        to_publish = [entry.id for entry in roster.entries if entry.id not in rows]
        feedback_names = (
            publishing.feedback_names(roster.entries) if options.is_course_named else {}
        )
        out.require_ours(_files_to_write(to_publish, options, feedback_names))
        pipelines = pool.ready_for(to_grade)

        store.runs.update({"last": LastRun(options, is_finished=False)})
        store.published.remove(to_publish)
        store.provenances.remove(entry.id for entry in to_grade)
        store.commit()
        _remove_outdated(
            store, out, last, options, (provenances | earlier).keys() - roster.adjustments.keys()
        )
        if not options.adjustments and not out.has([folder.ADJUSTMENTS]):
            write_atomically(out.path(folder.ADJUSTMENTS), STARTER)

        graded = parallel_map(partial(_grade, keys[0]), to_grade, pipelines)
        stack.callback(graded.close)
        for done, (id, raw) in enumerate(_raw_results(store, to_publish, to_grade, graded), 1):
            rows[id] = publishing.write_student(out, id, raw, roster.adjustments[id])
            store.published.update({id: Published(roster.adjustments[id].digest(), rows[id])})
            store.commit(only_if_due=True)
            if progress:
                progress(done, len(to_publish))

        summary = Summary(
            out=out,
            rows=[rows[id] for id in sorted(rows)],
            graded=len(to_grade),
            absent=roster.absent,
            notes=[*notes, *roster.notes, *_notes(store, options, roster, keys)],
        )
        _write_class_files(
            store, summary, lab, roster, feedback_names, replace_grades=replace_grades
        )
        store.runs.update({"last": LastRun(options)})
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
    return provenance.is_reusable and replace(provenance.key, submission="") in keys


def _reusable_rows(
    store: Store, out: OutputFolder, roster: Roster, to_grade: set[str]
) -> dict[str, Row]:
    """The rows of the students whose files need not be written again."""
    return {
        id: published.row
        for id, published in store.published.all().items()
        if id in roster.adjustments
        and id not in to_grade
        and published.adjustments_digest == roster.adjustments[id].digest()
        and out.has(folder.files_about(id))
    }


def _files_to_write(
    ids: Iterable[str], options: Options, feedback_names: Iterable[str]
) -> Iterator[str]:
    yield from folder.CLASS_FILES
    yield from [options.gradebook.name] if options.gradebook else []
    yield from (folder.feedback_zip(platform) for platform in feedback_names)
    yield from (name for id in ids for name in folder.files_about(id))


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
    out.remove(map(folder.feedback_zip, WITH_UPLOADS))
    if last.options.gradebook and last.options.gradebook != options.gradebook:
        out.remove([last.options.gradebook.name])


def _grade(key: Key, pipeline: Pipeline, entry: Entry) -> tuple[Provenance, RawResult]:
    """Grades one entry, in one of the pool's processes."""
    stamp, upload = entry.stamp(), entry.upload()
    submission = read_submission(upload)
    result = pipeline.grade(submission)
    provenance = Provenance(
        replace(key, submission=upload.digest()),
        # A file that could not be read may be readable next time, with the same stamp.
        b"" if upload.unreadable else stamp,
        is_reusable=result.outcome != "grader_error" and result.hold is not Hold.BUSY_MACHINE,
    )
    code_sketch = sketch(submission.sources.values()).tobytes()
    return provenance, RawResult(result, replace(submission, documents={}), code_sketch)


def _raw_results(
    store: Store,
    ids: Sequence[str],
    to_grade: Sequence[Entry],
    graded: Iterator[tuple[Provenance, RawResult]],
) -> Iterator[tuple[str, RawResult]]:
    """Each new one as it arrives and is stored, and then those that were stored before."""
    for entry, (provenance, raw) in zip(to_grade, graded, strict=True):
        store.raw_results.update({entry.id: raw})
        store.provenances.update({entry.id: provenance})
        yield entry.id, raw
    for id in sorted(set(ids) - {entry.id for entry in to_grade}):
        yield id, store.raw_result(id)


def _notes(store: Store, options: Options, roster: Roster, keys: Sequence[Key]) -> Iterator[str]:
    if not options.is_course_named:
        yield f"The lab is the bundled {options.lab}. For one of your own, give --course."
        if publishing.feedback_names(roster.entries):
            yield "No feedback zip was written: a file for upload needs --course."
    environments = [provenance.key.environment for provenance in store.provenances.all().values()]
    if count := len(environments) - environments.count(keys[0].environment):
        yield f"{count} results are from a run with --unconfined. --fresh grades them confined."


def _write_class_files(
    store: Store,
    summary: Summary,
    lab: LoadedLab,
    roster: Roster,
    feedback_names: Mapping[str, dict[str, str]],
    *,
    replace_grades: bool,
) -> None:
    """Writes the files about the whole class, and completes the summary."""
    out, rows = summary.out, summary.rows
    earlier, provenances = store.scores.all(), store.provenances.all()
    scores = {
        row.id: Score(
            provenances[row.id].key, roster.adjustments[row.id].digest(), row.score, row.max_score
        )
        for row in rows
    }
    summary.changes = list(changes(earlier, scores, roster.adjustments))
    summary.files |= {"Class page": folder.CLASS_PAGE, "Grades": folder.GRADES}
    out.write(folder.GRADES, roster.grades_table(rows, lab))
    if gradebook := roster.gradebook:
        cells = store.replaceable_cells.all()
        # Until a run has listed what it filled in, the last grades stand for that.
        last = {} if cells else earlier
        filled = gradebook.filled(
            {id: (each.score, each.max_score) for id, each in scores.items()},
            {id: (each.score, each.max_score) for id, each in last.items()},
            cells,
            replace_all=replace_grades,
        )
        store.replaceable_cells.update(filled.replaceable)
        store.commit()
        out.write(gradebook.sheet.path.name, filled.text)
        summary.files[f"Upload to {gradebook.platform}"] = gradebook.sheet.path.name
        summary.kept, summary.notes = filled.kept, [*summary.notes, *filled.notes]
    for platform, names in feedback_names.items():
        publishing.write_feedback_zip(out, platform, names)
        summary.files["Feedback"] = folder.feedback_zip(platform)
    summary.files.setdefault("Feedback", folder.FEEDBACK)
    summary.adjustment_files = roster.adjustment_files
    write_class_pages(summary, lab, lambda id: store.raw_result(id).submission)
    store.scores.remove(earlier.keys() - scores.keys())
    store.scores.update({id: score for id, score in scores.items() if score != earlier.get(id)})


FEW = 4
"""So few submissions are graded sooner by one fork server than by starting another."""


class PipelinePool:
    def __init__(self, settings: Settings, jobs: int | None) -> None:
        labs: dict[str, LoadedLab] = {}
        self._pipelines = [Pipeline(settings, labs) for _ in range(jobs or core_count())]
        self.first = self._pipelines[0]

    def ready_for(self, entries: Sequence[Entry]) -> list[Pipeline]:
        """As many as these need, with their fork servers started. Raises if none can confine."""
        is_few = 0 < len(entries) <= FEW  # in a big class, most need the plain server
        program = python_program(read_submission(entries[0].upload()).texts() if is_few else ())
        needed = self._pipelines[: math.ceil(len(entries) / FEW)]
        for pipeline in needed:
            pipeline.sandbox.preload(program)
        if needed:
            self.first.sandbox.prove(program)
        return needed

    def close(self) -> None:
        for pipeline in self._pipelines:
            pipeline.close()
