"""What every page of the server is made from: the class, and who is looking at it."""

from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from flask import current_app, g

from grader.classroom.review.attachments import PICTURE_TYPES
from grader.classroom.review.deciding import described
from grader.classroom.review.following import Follower
from grader.classroom.review.markup import from_markdown
from grader.classroom.review.state import Review, key_of
from grader.reports.html import render


class Visit(NamedTuple):
    review: Review
    follower: Follower
    secret: str
    marker: str

    def url(self, *path: str, **query: object) -> str:
        """The marker's name is in the path, so that two tabs can have two markers."""
        parts = "/".join(quote(part, safe="") for part in (self.secret, self.marker, *path))
        given = {name: value for name, value in query.items() if value}
        return f"/{parts}?{urlencode(given)}" if given else f"/{parts}"

    def student_url(self, id: str) -> str:
        return self.url("students", id, "code.html")

    def values(self) -> dict[str, Any]:
        """For any template."""
        return {
            "visit": self,
            "markdown": from_markdown,
            "picture_types": PICTURE_TYPES,
            "key_of": key_of,
            "described": described,
        }

    def page(self, template: str, **values: object) -> str:
        lab = self.review.last.roster.lab
        return render(f"review/{template}", lab=lab, **self.values(), **values)


def current_visit() -> Visit:
    review, follower = current_app.config["REVIEW"], current_app.config["FOLLOWER"]
    return Visit(review, follower, g.secret, review.marker_named(g.marker) if g.marker else "")
