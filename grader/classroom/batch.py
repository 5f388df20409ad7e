"""Grading a class: find what changed, grade that, and write what the instructor hands on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.classroom import folder
from grader.classroom.adjustments.reading import STARTER
from grader.classroom.crew import Crew
from grader.classroom.keys import Key, environment_digest, grader_digest
from grader.classroom.ledger import Ledger, Mark, Record, Run
from grader.classroom.marking import Job, mark, terms_digest
from grader.classroom.paperwork import Paperwork, read_paperwork
from grader.classroom.platforms import moodle
from grader.classroom.platforms.downloads import (
    looks_like_one_submission,
    one_submission,
    read_download,
)
from grader.classroom.platforms.entries import Entry
from grader.classroom.summary import ClassResults, Summary, change, grades_table
from grader.errors import GraderError
from grader.files import write_atomically
from grader.graders import Desk, Settings, likeliest_lab
from grader.intake.submission import Submission, read_submission
from grader.lab.course import Course

if TYPE_CHECKING:
    from grader.lab.loaded import LoadedLab

SAMPLE = 20


def grade_class(
    path: Path,
    out: Path,
    settings: Settings,
    *,
    gradebook: Path | None = None,
    column: str | None = None,
    adjustments: Path | None = None,
    fresh: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ClassResults:
    _check_folders(path, out)
    with ExitStack() as stack:
        ledger = stack.enter_context(Ledger(out))
        run, notes = _this_run(ledger.last, out, gradebook, column, adjustments)
        ours = [out.resolve(), *(Path(file) for file in (run.gradebook, run.adjustments) if file)]
        entries = read_download(path, ours, stack)
        stamps = {entry.id: entry.stamp() for entry in entries}
        changed = [e for e in entries if not _is_same(e, stamps[e.id], ledger.records.get(e.id))]
        desk = stack.enter_context(Desk(replace(settings, secret=(*settings.secret, out))))
        crew = stack.enter_context(closing(Crew(desk, jobs)))
        crew.warm(changed)  # the servers start while the lab loads
        desk.settings = replace(desk.settings, lab=_lab_name(settings, ledger, entries, changed))
        lab = desk.lab_for([])
        run = replace(run, lab=lab.name, tasks=tuple(task.name for task in lab.tasks))
        if ledger.marks and 2 * len(changed) > len(entries):
            _check_same_lab(path, ledger, entries)
        if looks_like_one_submission(entries, _file_names(lab)):
            raise one_submission(path)
        paperwork = read_paperwork(run, out, lab, entries)

        environment = environment_digest(desk.runner.python, settings.level)
        key = Key("", lab.fingerprint[:16], grader_digest(), environment)
        stale = {entry.id for entry in (paperwork.entries if fresh else changed)}
        pending = list(_jobs(ledger, paperwork, key, stamps, stale))
        to_grade = [job.entry for job in pending if job.earlier is None]
        crew.get_ready(to_grade)
        gone = _begin(ledger, run, paperwork, pending, stamps)
        with closing(crew.map(partial(mark, out), pending)) as records:
            for done, record in enumerate(records, 1):
                ledger.keep(record)
                if progress:
                    progress(done, len(pending))
        notes += paperwork.notes
        if settings.course == Course.bundled():
            notes.append(f"The lab is the bundled {lab.name}. For one of your own, give --course.")
        return ClassResults(_finish(ledger, run, lab, paperwork, gone, len(to_grade), notes))


def _check_folders(path: Path, out: Path) -> None:
    inner, outer = path.resolve(), out.resolve()
    rewritten = (outer / folder.STUDENTS, outer / folder.FEEDBACK)
    if inner == outer or any(map(inner.is_relative_to, rewritten)):
        raise GraderError(f"reports would be written among the files of {path}: change --out")
    if out.exists() and not out.is_dir():
        raise GraderError(f"{out} is a file: --out takes a folder")


def _this_run(
    last: Run, out: Path, gradebook: Path | None, column: str | None, adjustments: Path | None
) -> tuple[Run, list[str]]:
    """An option that is left out stays as it was, so that forgetting it moves no grade."""
    run = replace(last, column=column or last.column, is_finished=False)
    notes = []
    if gradebook:
        run = replace(run, gradebook=str(gradebook.parent.resolve() / gradebook.name))
    elif last.gradebook and not Path(last.gradebook).exists():
        raise GraderError(f"{last.gradebook}, the last run's gradebook, is gone: give --gradebook")
    elif last.gradebook:
        notes.append(f"As in the last run, the gradebook is {last.gradebook}")
    if adjustments:
        is_default = adjustments.resolve() == (out / folder.ADJUSTMENTS).resolve()
        run = replace(run, adjustments=None if is_default else str(adjustments.resolve()))
    return run, notes


def _is_same(entry: Entry, stamp: bytes, record: Record | None) -> bool:
    if record is None:
        return False
    return (bool(stamp) and stamp == record.stamp) or (
        entry.upload().digest().startswith(record.key.submission)
    )


def _sample(entries: Sequence[Entry]) -> Iterator[Submission]:
    return (read_submission(entry.upload()) for entry in entries[:: len(entries) // SAMPLE or 1])


def _check_same_lab(path: Path, ledger: Ledger, entries: Sequence[Entry]) -> None:
    """Before a mostly new download replaces grades, which another lab's would turn into none."""
    tasks, sample = set(ledger.last.tasks), list(_sample(entries))
    found = [source.defined_names() for each in sample for source in each.sources.values()]
    if len(sample) > 1 and any(found) and not any(tasks & names for names in found):
        raise GraderError(
            f"{path} has none of the functions of {ledger.last.lab}, whose grades are in "
            f"{ledger.out}: check the download, or change --out"
        )


def _lab_name(
    settings: Settings, ledger: Ledger, entries: Sequence[Entry], changed: Sequence[Entry]
) -> str:
    name, last = settings.lab, ledger.last.lab
    if name is None and (last is None or 2 * len(changed) > len(entries)):
        name = likeliest_lab(settings.course, _sample(entries))
    if last and last not in settings.course.lab_names():
        raise GraderError(f"{ledger.out} holds the grades of {last}: give its course as --course")
    name = settings.course.lab(name or last).name
    if last not in (None, name):
        raise GraderError(f"{ledger.out} holds the grades of {last}, not {name}: change --out")
    return name


def _file_names(lab: "LoadedLab") -> set[str]:
    names = [
        name for each in lab.interfaces.values() for name in (*each.files.values(), *each.given)
    ]
    return {name.lower() for name in (*names, *lab.declared.aliases)}


def _jobs(
    ledger: Ledger, paperwork: Paperwork, key: Key, stamps: dict[str, bytes], stale: set[str]
) -> Iterator[Job]:
    for entry in paperwork.entries:
        record, terms = ledger.records.get(entry.id), paperwork.terms[entry.id]
        if record and (
            entry.id in stale
            or replace(record.key, submission="") != key
            or record.unadjusted.outcome == "grader_error"
            or (entry.id not in stamps and not _is_same(entry, b"", record))
            or not folder.has_files(ledger.out, entry.id)
        ):
            record = None
        if record is None or record.terms != terms_digest(terms):
            yield Job(entry, stamps.get(entry.id, b""), key, terms, record)


def _begin(
    ledger: Ledger, run: Run, paperwork: Paperwork, pending: Sequence[Job], stamps: dict[str, bytes]
) -> list[str]:
    """Withdraws each record before its files change, and returns those who left the download."""
    out = ledger.out
    gone = sorted(ledger.records.keys() - paperwork.terms.keys())
    records: dict[str, Record | None] = {
        id: replace(record, stamp=stamps[id])
        for id, record in ledger.records.items()
        if record and record.stamp and stamps.get(id, record.stamp) != record.stamp
    }
    records |= {job.entry.id: job.earlier and replace(job.earlier, terms=b"") for job in pending}
    ledger.begin(run, records | dict.fromkeys(gone))
    if not ledger.last.is_finished:
        folder.remove_partial_files(out)
    for id in gone:
        folder.remove_files(out, id)
    if (earlier := ledger.last.gradebook) and earlier != run.gradebook:
        (out / Path(earlier).name).unlink(missing_ok=True)  # an outdated copy could be uploaded
    if run.adjustments is None and not (out / folder.ADJUSTMENTS).exists():
        write_atomically(out / folder.ADJUSTMENTS, STARTER)
    return gone


def _finish(
    ledger: Ledger,
    run: Run,
    lab: "LoadedLab",
    paperwork: Paperwork,
    gone: Sequence[str],
    graded: int,
    notes: list[str],
) -> Summary:
    from grader.classroom.pages.overview import write_class_page

    out = ledger.out
    records = {id: record for id in sorted(paperwork.terms) if (record := ledger.records[id])}
    rows = [record.row for record in records.values()]
    marks = {id: Mark(r.key, r.terms, r.row.score, r.row.max_score) for id, r in records.items()}
    changes = [*_changes(ledger, paperwork, marks)]
    changes += [f"{id}: no longer in the download" for id in gone if id in ledger.marks]
    files = {"Class page": out / folder.CLASS_PAGE, "Grades": out / folder.GRADES}
    write_atomically(files["Grades"], grades_table(rows, [task.name for task in lab.tasks]))
    if gradebook := paperwork.gradebook:
        filled = out / gradebook.sheet.path.name
        write_atomically(filled, gradebook.filled({row.id: row for row in rows}))
        files[f"Upload to {gradebook.platform}"] = filled
        notes = [*notes, gradebook.account()]
    files["Feedback"] = moodle.write_feedback(out, paperwork.entries) or out / folder.FEEDBACK
    files["Adjustments"] = Path(run.adjustments or out / folder.ADJUSTMENTS)
    write_class_page(out, lab, rows, absent=paperwork.absent, changes=changes)
    ledger.finish(replace(run, is_finished=True), marks, gone)
    return Summary(
        out=out.absolute(),
        rows=rows,
        graded=graded,
        changes=changes,
        absent=paperwork.absent,
        notes=notes,
        files=files,
    )


def _changes(ledger: Ledger, paperwork: Paperwork, marks: dict[str, Mark]) -> Iterator[str]:
    for id, new in marks.items():
        if (old := ledger.marks.get(id)) is None:
            yield from [f"{id}: new"] if ledger.marks else []
        elif old != new:
            by_hand = paperwork.terms[id].personal.sets_points()
            yield from filter(None, [change(id, old, new, is_set_by_hand=by_hand)])
