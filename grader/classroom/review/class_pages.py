"""The class page and each student's page, live, and the decisions that are taken on them."""

from flask import Blueprint, abort, redirect, request, send_file
from werkzeug.wrappers import Response

from grader.classroom import folder
from grader.classroom.decisions import PendingDecision, Topic, pending_decisions
from grader.classroom.folder import OutputFolder
from grader.classroom.intake import LabFacts
from grader.classroom.marks.agreeing import digest_of_marks
from grader.classroom.marks.decisions import matter_of
from grader.classroom.marks.files import Entered
from grader.classroom.pages.overview import class_page
from grader.classroom.pages.students import code_page
from grader.classroom.publishing import final_result
from grader.classroom.review.attachments import pictures_of
from grader.classroom.review.deciding import decide, likely_rows
from grader.classroom.review.state import key_of
from grader.classroom.review.visit import current_visit
from grader.classroom.rows import Row, by_cause
from grader.classroom.summary import Summary
from grader.errors import GraderError
from grader.reports.html import report_page
from grader.results import redacted

pages = Blueprint("class", __name__)


@pages.get(f"/{folder.CLASS_PAGE}")
def overview() -> str:
    visit = current_visit()
    now = visit.review.current()
    summary, written = visit.review.summary(now), visit.follower.summary
    if written:
        summary.kept, summary.notes, summary.files = written.kept, written.notes, written.files
    return "".join(class_page(summary, now.roster.lab, "review/class.html", **visit.values()))


@pages.get(f"/{folder.SIMILAR_PAGE}")
def similar() -> Response:
    out = OutputFolder(current_visit().review.out)
    # Only our own page has the policy that keeps scripts from running.
    return (
        send_file(out.path(folder.SIMILAR_PAGE)) if out.is_ours(folder.SIMILAR_PAGE) else abort(404)
    )


@pages.get(f"/{folder.FEEDBACK}/<id>.html")
def report(id: str) -> str:
    now = current_visit().review.current()
    return report_page(redacted(now.result(now.entries.get(id) or abort(404))))


@pages.get(f"/{folder.STUDENTS}/<id>/code.html")
def student(id: str) -> str:
    visit = current_visit()
    now = visit.review.current()
    entry, roster = now.entries.get(id) or abort(404), now.roster
    raw, adjustments = now.graded.raw_result(entry), roster.adjustments[id]
    result, submission = final_result(raw, adjustments)
    summary, people = visit.review.summary(now), roster.gradebook.people if roster.gradebook else []
    waiting = [row.id for row in _waiting(summary, roster.lab)]
    start = waiting.index(id) if id in waiting else -1
    others = waiting[start + 1 :] + waiting[: max(start, 0)]
    is_counted = id not in roster.rematch.set_aside
    return code_page(
        id,
        entry.name,
        result,
        submission,
        "review/student.html",
        **visit.values(),
        now=now,
        lab=roster.lab,
        entry=entry,
        result=result,
        adjustments=adjustments,
        written=raw.written,
        pictures=pictures_of(raw.written, visit.url("files", key_of(id))),
        pending=list(pending_decisions(result, adjustments)) if is_counted else [],
        sharing={cause: len(rows) for cause, rows in by_cause(summary.rows)},
        following=next(iter(others), None),
        rows={row.id: row for row in (*summary.rows, *summary.set_aside)},
        people=people,
        likely_rows=likely_rows,
        digest_of_marks=digest_of_marks,
        matter_of=matter_of,
    )


def _waiting(summary: Summary, lab: LabFacts) -> list[Row]:
    """The most urgent first. Answers that only wait for a mark have a page of their own."""
    found = {
        row.id: row
        for cause, rows in by_cause(summary.rows)
        if cause.topic is not Topic.REVIEW or not lab.questions
        for row in rows
    }
    return list(found.values())


@pages.get("/decisions")
def decisions() -> str:
    visit = current_visit()
    now = visit.review.current()
    summary = visit.review.summary(now)
    waiting = _waiting(summary, now.roster.lab)
    return visit.page("decisions.html", now=now, summary=summary, waiting=waiting)


@pages.post("/decisions")
def save_decision() -> Response:
    visit, form = current_visit(), request.form
    now = visit.review.current()
    if form["run"] != now.graded.run.id:
        raise GraderError("a batch has run since this page was opened: reload it, and look again")
    ids = [form["id"]]
    if "for_all" in form:
        cause = PendingDecision(Topic(form["topic"]), form["text"], form["about"])
        ids = [row.id for row in visit.review.summary(now).rows if cause in row.decisions]
    setting = f"{form['setting']} {form.get('subject', '')}".strip()
    value = form.get("value", "").replace("\r\n", "\n").strip()
    if not value and "undo" not in form:
        raise GraderError("fill in a value first")
    decision = Entered(decision=setting, value=value, seen=form.get("seen", ""))
    decide(visit.review, now, visit.marker, ids, decision)
    is_listed = form["id"] in visit.review.current().entries and "stay" not in form
    return redirect(visit.student_url(form["id"]) if is_listed else visit.url("decisions"), 303)
