"""The pages for marking, and the students' files that they show."""

import re
from fractions import Fraction
from typing import NamedTuple

from flask import Blueprint, abort, redirect, request, send_file
from werkzeug.wrappers import Response

from grader.classroom import folder
from grader.classroom.marks.files import Entered
from grader.classroom.marks.reading import signed
from grader.classroom.pages.students import MAX_NUMBERED_LINES, parts_of
from grader.classroom.review.access import FILE_POLICY
from grader.classroom.review.attachments import PICTURE_TYPES, pictures_of, shown
from grader.classroom.review.marking import Marking, Share
from grader.classroom.review.markup import is_set_up_cell
from grader.classroom.review.state import key_of
from grader.classroom.review.visit import Visit, current_visit
from grader.classroom.written import Attachment, Written
from grader.errors import GraderError
from grader.reports.wording import exact, points
from grader.results import MarkState
from grader.submission.members import suffix_of

pages = Blueprint("marking", __name__)

SCALE = dict(zip("qwert", (Fraction(quarters, 4) for quarters in range(5)), strict=True))
"""The share of a question's points that each key gives."""
COMMENT_KEYS = "asdfghjkl"
MAX_SHARES = 8


class View(NamedTuple):
    """What a marker chose to see. Every link of the marking pages keeps it."""

    visit: Visit
    share: Share
    hides_names: bool

    def url(self, *path: str, student: str = "", **query: object) -> str:
        share = "" if self.share.of == 1 else f"{self.share.number}-{self.share.of}"
        query = {"share": share, "hide": int(self.hides_names), **query}
        return self.visit.url("questions", *path, student=student and key_of(student), **query)


def _view() -> View:
    found = re.fullmatch(r"([1-9])-([1-9])", request.args.get("share", ""))
    share = Share(int(found[1]), int(found[2])) if found and found[1] <= found[2] else Share()
    return View(current_visit(), share, bool(request.args.get("hide")))


def _marking(view: View, name: str) -> Marking:
    questions = {each.name: each for each in view.visit.review.last.roster.lab.questions}
    return Marking(view.visit.review, questions.get(name) or abort(404), view.share)


def _student(marking: Marking) -> str:
    return marking.now.ids.get(request.args.get("student", "")) or abort(404)


def _typed(field: str) -> str:
    return request.form.get(field, "").replace("\r\n", "\n").strip()


@pages.get("/questions")
def questions() -> str:
    view = _view()
    now = view.visit.review.current()
    markings = [Marking(view.visit.review, each, view.share) for each in now.roster.lab.questions]
    return view.visit.page(
        "questions.html", view=view, now=now, markings=markings, max_shares=MAX_SHARES
    )


@pages.get("/questions/<name>")
def answer(name: str) -> str | Response:
    view = _view()
    marking = _marking(view, name)
    if "student" not in request.args:
        first = marking.next_to_mark() or next(iter(marking.ids), None)
        return redirect(view.url(name, student=first) if first else view.url())
    id, graded = _student(marking), marking.now.graded
    raw = graded.raw_result(marking.now.entries[id])
    sources = [
        source
        for source in raw.submission.sources.values()
        if source.path.rpartition("/")[2] not in graded.lab.given
    ]
    maximum = exact(marking.question.points)
    return view.visit.page(
        "answer.html",
        view=view,
        marking=marking,
        entry=marking.now.entries[id],
        written=raw.written,
        pictures=pictures_of(raw.written, view.visit.url("files", key_of(id))),
        parts=[part for part in parts_of(sources) if not is_set_up_cell(part.text)],
        numbered=MAX_NUMBERED_LINES,
        scale={key: points(float(share * maximum)) for key, share in SCALE.items()},
        comment_keys=COMMENT_KEYS,
        ticked=request.args.get("tick"),
        signed=signed,
        previous=marking.now.ids.get(request.args.get("after", "")),
    )


@pages.post("/questions/<name>")
def save_mark(name: str) -> Response:
    view = _view()
    marking = _marking(view, name)
    id = _student(marking)
    if "remove" in request.form:
        marking.save_marks(view.visit.marker, {id: None})
        return redirect(view.url(name, student=id), 303)
    row = Entered(
        id,
        name,
        points=_typed("scale") or _typed("points"),
        comment=_typed("comment"),
        reusable=" ".join(request.form.getlist("reusable")),
        seen=_typed("seen"),
    )
    if not (row.points or row.reusable or row.comment):
        raise GraderError("give points or a comment first, or skip this answer with →")
    was_marked = marking.agreed(id).state is MarkState.MARKED
    marking.save_marks(view.visit.marker, {id: row})
    following = marking.neighbour(id, 1) if was_marked else marking.next_to_mark(after=id)
    return redirect(
        view.url(name, student=following, after=key_of(id)) if following else view.url(), 303
    )


@pages.post("/questions/<name>/comments")
def save_comment(name: str) -> Response:
    view = _view()
    marking, known = _marking(view, name), _typed("label")
    label = marking.save_comment(view.visit.marker, known, _typed("text"), _typed("points"))
    return redirect(view.url(name, student=_student(marking), tick="" if known else label), 303)


@pages.post("/questions/<name>/blanks")
def mark_blanks(name: str) -> Response:
    view = _view()
    marking = _marking(view, name)
    marking.save_marks(
        view.visit.marker,
        {
            id: Entered(id, name, "0", "No answer was found.", seen=marking.digest(id))
            for id in marking.blank_ids()
        },
    )
    return redirect(view.url(), 303)


def _attachment(visit: Visit, key: str, number: int) -> tuple[Written, Attachment]:
    """A request names a file only by its number, so no path can lead elsewhere."""
    now = visit.review.last
    written = now.graded.written(now.ids.get(key) or abort(404))
    if number >= len(written.attachments) or not written.attachments[number].digest:
        abort(404)
    return written, written.attachments[number]


@pages.get("/files/<key>/<int:number>")
def file(key: str, number: int) -> Response:
    visit = current_visit()
    _, attachment = _attachment(visit, key, number)
    suffix = suffix_of(attachment.path)
    response = send_file(
        visit.review.out / folder.attachment_file(attachment.digest),
        PICTURE_TYPES.get(suffix, "application/octet-stream"),
        as_attachment=True,  # a picture still shows in a page
        download_name=f"{key}-{number + 1}{suffix}",
    )
    response.headers["Content-Security-Policy"] = FILE_POLICY
    return response


@pages.get("/files/<key>/<int:number>/shown")
def shown_file(key: str, number: int) -> Response:
    visit = current_visit()
    written, attachment = _attachment(visit, key, number)
    markup = shown(
        visit.review.out / folder.attachment_file(attachment.digest),
        suffix_of(attachment.path),
        pictures_of(written, visit.url("files", key)),
    )
    headers = {"Content-Security-Policy": FILE_POLICY}
    return Response(markup, headers=headers, mimetype="text/html")
