"""Grading a folder of submissions."""

import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.errors import GraderError
from grader.files import write_atomically
from grader.graders import Desk, Settings, likeliest_lab
from grader.intake.gathering import gather_path
from grader.intake.submission import read_submission
from grader.parallel import map_on_all_cores
from grader.reports.html import render, report_page
from grader.results import Result, redacted, to_json


def grade_class(
    folder: Path,
    out: Path,
    settings: Settings,
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Sequence[Result]:
    entries = sorted(folder.glob("[!.]*"))
    if not entries:
        raise GraderError(f"{folder} holds no submissions")
    sample = (read_submission(gather_path(entry)) for entry in entries[:20])
    lab = settings.course.lab(settings.lab or likeliest_lab(settings.course, sample))
    settings = replace(settings, lab=lab.name, secret=(*settings.secret, out))

    def grade_entry(desk: Desk, entry: Path) -> Result:
        result = desk.grade(read_submission(gather_path(entry)))
        write_atomically(out / "feedback" / f"{entry.name}.html", report_page(redacted(result)))
        write_atomically(out / "students" / entry.name / "result.json", to_json(result))
        return replace(result, plots=())

    results = []
    for result in map_on_all_cores(lambda: Desk(settings), grade_entry, entries, jobs):
        results.append(result)
        if progress:
            progress(len(results), len(entries))
    table = io.StringIO()
    csv.writer(table).writerows([("id", "score"), *((r.submission, r.score) for r in results)])
    write_atomically(out / "grades.csv", table.getvalue())
    write_atomically(out / "index.html", render("index.html", results=results))
    return results
