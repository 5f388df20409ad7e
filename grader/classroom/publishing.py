"""The files that follow from raw results, the adjustments and the marks."""

import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from grader.classroom import folder
from grader.classroom.adjustments.applying import StudentAdjustments, adjusted
from grader.classroom.adjustments.best_attempt import best_attempt
from grader.classroom.folder import OutputFolder
from grader.classroom.options import Options
from grader.classroom.pages.students import code_page
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.roster import Roster
from grader.classroom.rows import Row, row_of
from grader.classroom.store import Published, RawResult, Store
from grader.classroom.summary import Summary
from grader.reports.html import report_page
from grader.results import Result, redacted, to_json
from grader.submission.sources import Submission


def reusable_rows(
    store: Store, out: OutputFolder, roster: Roster, to_grade: Collection[str] = ()
) -> dict[str, Row]:
    """The rows of the students whose files need not be written again."""
    return {
        id: published.row
        for id, published in store.published.items()
        if id in roster.adjustments
        and id not in to_grade
        and published.adjustments_digest == roster.adjustments[id].digest()
        and out.has(folder.files_about(id))
    }


def files_to_write(ids: Iterable[str], roster: Roster, options: Options) -> Iterator[str]:
    yield from folder.CLASS_FILES
    yield from [options.gradebook.name] if options.gradebook else []
    yield from map(folder.feedback_zip, feedback_names(roster) if options.is_course_named else ())
    yield from (name for id in ids for name in folder.files_about(id))


def final_result(raw: RawResult, adjustments: StudentAdjustments) -> tuple[Result, Submission]:
    """And the code that earned it. Marks are always for the latest answers."""
    adjust = partial(adjusted, written=raw.written)
    return best_attempt(raw.result, raw.submission, adjustments, adjust)


def write_student(
    store: Store, out: OutputFolder, id: str, raw: RawResult, adjustments: StudentAdjustments
) -> Row:
    """Writes the student's redacted report, and for staff the whole record and the code."""
    result, submission = final_result(raw, adjustments)
    out.write(folder.report_file(id), report_page(redacted(result)))
    out.write(folder.result_file(id), to_json(result))
    out.write(folder.code_file(id), code_page(id, adjustments.name, result, submission))
    row = row_of(id, result, adjustments, raw.sketch)
    store.published.update({id: Published(adjustments.digest(), row)})
    return row


def summary_of(out: OutputFolder, roster: Roster, rows: Mapping[str, Row]) -> Summary:
    set_aside = roster.rematch.set_aside
    return Summary(
        out=out,
        rows=[rows[id] for id in sorted(rows) if id not in set_aside],
        set_aside=[rows[id] for id in sorted(rows) if id in set_aside],
        absent=roster.absent,
        dropped=roster.policy.drop,
        notes=roster.notes,
        adjustment_files=roster.adjustment_files or [out.root / folder.ADJUSTMENTS],
    )


def write_class_files(
    store: Store,
    summary: Summary,
    roster: Roster,
    options: Options,
    *,
    replace_grades: bool = False,
) -> None:
    """Writes the grades and the files for upload, and completes the summary."""
    out = summary.out
    summary.files |= {"Class page": folder.CLASS_PAGE, "Grades": folder.GRADES}
    out.write(folder.GRADES, roster.grades_table(summary.rows))
    if gradebook := roster.gradebook:
        cells = store.replaceable_cells.all()
        # Until a run has listed what it filled in, the last grades stand for that.
        last = {} if cells else store.scores.all()
        filled = gradebook.filled(
            {row.id: (row.score, row.max_score) for row in summary.rows},
            {id: (each.score, each.max_score) for id, each in last.items()},
            cells,
            replace_all=replace_grades,
        )
        store.replaceable_cells.update(filled.replaceable)
        store.commit()
        out.write(gradebook.sheet.path.name, filled.text)
        summary.files[f"Upload to {gradebook.platform}"] = gradebook.sheet.path.name
        summary.kept, summary.notes = filled.kept, [*summary.notes, *filled.notes]
    for platform, names in feedback_names(roster).items() if options.is_course_named else ():
        _write_feedback_zip(out, platform, names)
        summary.files["Feedback"] = folder.feedback_zip(platform)
    summary.files.setdefault("Feedback", folder.FEEDBACK)


def feedback_names(roster: Roster) -> dict[str, dict[str, str]]:
    """For each platform that takes feedback: the names that it wants, each with a report's id."""
    recipients = [
        (entry, entry.id)
        for entry in roster.entries
        if entry.id not in roster.rematch.set_aside
        and not roster.adjustments[entry.id].section.gradebook_row
    ]
    names: dict[str, dict[str, str]] = {}
    for entry, id in (*recipients, *roster.rematch.recipients):
        platform = WITH_UPLOADS.get(entry.platform)
        if platform and (name := platform.feedback_name(entry)):
            names.setdefault(entry.platform, {})[name] = id
    return names


def _write_feedback_zip(out: OutputFolder, platform: str, names: dict[str, str]) -> None:
    # Not compressed: that would take longer than all the rest of a regrade.
    with out.writing(folder.feedback_zip(platform)) as file, zipfile.ZipFile(file, "w") as archive:
        for name, id in names.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o644 << 16
            archive.writestr(info, out.path(folder.report_file(id)).read_bytes())
