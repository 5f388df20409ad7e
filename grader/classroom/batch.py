"""Grading a class, in one straight line:

download + gradebook -> roster -> grade what changed -> raw results -+-> final grades -> files
                                              decisions, lateness ---+
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.classroom import checks, folder, publishing
from grader.classroom.adjustments.reading import STARTER
from grader.classroom.cache_keys import Key, current_keys
from grader.classroom.folder import OutputFolder
from grader.classroom.migration import migrate
from grader.classroom.options import Options, with_remembered
from grader.classroom.pages.overview import write_class_pages
from grader.classroom.platforms.downloads import read_download
from grader.classroom.platforms.entries import Entry
from grader.classroom.pool import PipelinePool
from grader.classroom.roster import Roster, read_roster
from grader.classroom.rows import Row
from grader.classroom.similarity.sketching import sketch
from grader.classroom.store import FORMAT, LastRun, Published, RawResult, Score, Store, Version
from grader.classroom.summary import ClassResults, Summary, changes
from grader.files import write_atomically
from grader.lab.course import Course
from grader.lab.loaded import LoadedLab
from grader.pipeline.engine import Pipeline, Settings
from grader.pipeline.parallel import map_with_tools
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
            course.require_named(is_named=options.is_course_named)

        # Read everything, and stop here if anything is amiss.
        ours = [out_path.resolve(), *filter(None, [options.gradebook]), *options.adjustments]
        entries = read_download(path, ours, stack)
        versions, earlier = store.versions.all(), store.scores.all()
        changed = [entry for entry in entries if _has_changed(entry, versions.get(entry.id))]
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
            if entry.id in stale or not _is_current(entry, versions.get(entry.id), keys)
        ]
        rows = _standing_rows(store, out, roster, {entry.id for entry in to_grade})
        to_publish = [entry.id for entry in roster.entries if entry.id not in rows]
        uploads = publishing.feedback_uploads(roster.entries) if options.is_course_named else {}
        out.require_ours(_files_to_write(to_publish, options, uploads))
        pipelines = pool.ready_for(to_grade)

        store.runs.update({"last": LastRun(options, is_finished=False)})
        store.published.remove(to_publish)
        store.versions.remove(entry.id for entry in to_grade)
        store.commit()
        _clear_away(store, out, last, options, (versions | earlier).keys() - roster.terms.keys())

        graded = map_with_tools(partial(_grade, keys[0]), to_grade, pipelines)
        stack.callback(graded.close)
        for done, (id, raw) in enumerate(_raw_results(store, to_publish, to_grade, graded), 1):
            rows[id] = publishing.write_student(out, id, raw, roster.terms[id])
            store.published.update({id: Published(roster.terms[id].digest(), rows[id])})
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
        _write_class_files(store, summary, lab, roster, uploads, replace_grades=replace_grades)
        store.runs.update({"last": LastRun(options)})
        store.commit()
        return ClassResults(summary)


def _has_changed(entry: Entry, version: Version | None) -> bool:
    if version is None:
        return True
    is_untouched = version.stamp and version.stamp == entry.stamp()
    return not is_untouched and entry.upload().digest() != version.key.submission


def _is_current(entry: Entry, version: Version | None, keys: Sequence[Key]) -> bool:
    """For an entry whose files are unchanged, or that has none."""
    if version is None or (not entry.items and _has_changed(entry, version)):
        return False
    return version.is_reusable and replace(version.key, submission="") in keys


def _standing_rows(
    store: Store, out: OutputFolder, roster: Roster, to_grade: set[str]
) -> dict[str, Row]:
    """Of the students whose files need not be written again."""
    return {
        id: published.row
        for id, published in store.published.all().items()
        if id in roster.terms
        and id not in to_grade
        and published.terms == roster.terms[id].digest()
        and out.has(folder.student_files(id))
    }


def _files_to_write(ids: Iterable[str], options: Options, uploads: Iterable[str]) -> Iterator[str]:
    yield from folder.CLASS_FILES
    yield from [options.gradebook.name] if options.gradebook else []
    yield from (folder.FEEDBACK_ZIPS[platform] for platform in uploads)
    yield from (name for id in ids for name in folder.student_files(id))


def _clear_away(
    store: Store, out: OutputFolder, last: LastRun, options: Options, gone: Collection[str]
) -> None:
    """Removes what is outdated, and could be handed on by mistake."""
    if not last.is_finished:
        out.remove_partial_files()
    for id in gone:
        out.remove(folder.student_files(id))
    for table in (store.published, store.versions, store.raw_results):
        table.remove(gone)
    out.remove(folder.FEEDBACK_ZIPS.values())
    if last.options.gradebook and last.options.gradebook != options.gradebook:
        out.remove([last.options.gradebook.name])
    if not options.adjustments and not out.has([folder.ADJUSTMENTS]):
        write_atomically(out.path(folder.ADJUSTMENTS), STARTER)


def _grade(key: Key, pipeline: Pipeline, entry: Entry) -> tuple[Version, RawResult]:
    """Runs in one of the pool's processes."""
    stamp, upload = entry.stamp(), entry.upload()
    submission = read_submission(upload)
    result = pipeline.grade(submission)
    version = Version(
        replace(key, submission=upload.digest()),
        # A file that could not be read may be readable next time, with the same stamp.
        b"" if upload.unreadable else stamp,
        is_reusable=result.outcome != "grader_error" and result.hold is not Hold.BUSY_MACHINE,
    )
    fingerprints = sketch(submission.sources.values()).tobytes()
    return version, RawResult(result, replace(submission, documents={}), fingerprints)


def _raw_results(
    store: Store,
    ids: Sequence[str],
    to_grade: Sequence[Entry],
    graded: Iterator[tuple[Version, RawResult]],
) -> Iterator[tuple[str, RawResult]]:
    """Each new one as it arrives and is stored, and then those that were stored before."""
    for entry, (version, raw) in zip(to_grade, graded, strict=True):
        store.raw_results.update({entry.id: raw})
        store.versions.update({entry.id: version})
        yield entry.id, raw
    for id in sorted(set(ids) - {entry.id for entry in to_grade}):
        yield id, store.raw_result(id)


def _notes(store: Store, options: Options, roster: Roster, keys: Sequence[Key]) -> Iterator[str]:
    if not options.is_course_named:
        yield f"The lab is the bundled {options.lab}. For one of your own, give --course."
        if publishing.feedback_uploads(roster.entries):
            yield "No feedback zip was written: a file for upload needs --course."
    environments = [version.key.environment for version in store.versions.all().values()]
    if count := len(environments) - environments.count(keys[0].environment):
        yield f"{count} results are from a run with --unconfined. --fresh grades them confined."


def _write_class_files(
    store: Store,
    summary: Summary,
    lab: LoadedLab,
    roster: Roster,
    uploads: Mapping[str, dict[str, str]],
    *,
    replace_grades: bool,
) -> None:
    """Writes the files about the whole class, and completes the summary."""
    out, rows = summary.out, summary.rows
    earlier, versions = store.scores.all(), store.versions.all()
    scores = {
        row.id: Score(versions[row.id].key, roster.terms[row.id].digest(), row.score, row.max_score)
        for row in rows
    }
    summary.changes = list(changes(earlier, scores, roster.terms))
    summary.files |= {"Class page": folder.CLASS_PAGE, "Grades": folder.GRADES}
    out.write(folder.GRADES, publishing.grades_table(rows, [task.name for task in lab.tasks]))
    if gradebook := roster.gradebook:
        uploaded = store.uploaded.all()
        # Until a run has listed what it filled in, the last grades stand for that.
        last = {} if uploaded else earlier
        filled = gradebook.filled(
            {id: (each.score, each.max_score) for id, each in scores.items()},
            {id: (each.score, each.max_score) for id, each in last.items()},
            uploaded,
            replace_all=replace_grades,
        )
        store.uploaded.update(filled.replaceable)
        store.commit()
        out.write(gradebook.sheet.path.name, filled.text)
        summary.files[f"Upload to {gradebook.platform}"] = gradebook.sheet.path.name
        summary.kept, summary.notes = filled.kept, [*summary.notes, *filled.notes]
    for platform, names in uploads.items():
        publishing.write_feedback_zip(out, platform, names)
        summary.files["Feedback"] = folder.FEEDBACK_ZIPS[platform]
    summary.files.setdefault("Feedback", folder.FEEDBACK)
    summary.adjustment_files = roster.adjustment_files
    write_class_pages(summary, lab, lambda id: store.raw_result(id).submission)
    store.scores.remove(earlier.keys() - scores.keys())
    store.scores.update({id: score for id, score in scores.items() if score != earlier.get(id)})
