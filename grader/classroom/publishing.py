"""The files that follow from raw results and the adjustments."""

import zipfile
from collections.abc import Sequence

from grader.classroom import folder
from grader.classroom.adjustments.applying import StudentAdjustments, adjusted
from grader.classroom.folder import OutputFolder
from grader.classroom.pages.students import code_page
from grader.classroom.platforms import WITH_UPLOADS
from grader.classroom.platforms.entries import Entry
from grader.classroom.rows import Row, row_of
from grader.classroom.store import RawResult
from grader.reports.html import report_page
from grader.results import redacted, to_json


def write_student(
    out: OutputFolder, id: str, raw: RawResult, adjustments: StudentAdjustments
) -> Row:
    """Writes the student's redacted report, and for staff the whole record and the code."""
    result = adjusted(raw.result, adjustments)
    out.write(folder.report_file(id), report_page(redacted(result)))
    out.write(folder.result_file(id), to_json(result))
    out.write(folder.code_file(id), code_page(id, adjustments.name, result, raw.submission))
    return row_of(id, result, adjustments, raw.sketch)


def feedback_names(entries: Sequence[Entry]) -> dict[str, dict[str, str]]:
    """For each platform that takes feedback: the name that it wants for each student's report."""
    names: dict[str, dict[str, str]] = {}
    for entry in entries:
        platform = WITH_UPLOADS.get(entry.platform)
        if platform and (name := platform.feedback_name(entry)):
            names.setdefault(entry.platform, {})[entry.id] = name
    return names


def write_feedback_zip(out: OutputFolder, platform: str, names: dict[str, str]) -> None:
    # Not compressed: that would take longer than all the rest of a regrade.
    with out.writing(folder.feedback_zip(platform)) as file, zipfile.ZipFile(file, "w") as archive:
        for id, name in names.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o644 << 16
            archive.writestr(info, out.path(folder.report_file(id)).read_bytes())
