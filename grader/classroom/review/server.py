"""The server: Flask on waitress, on this computer's loopback address only."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Flask, g, redirect, request, send_file
from waitress.server import create_server
from werkzeug.wrappers import Response

from grader.classroom.folder import CLASS_PAGE
from grader.classroom.review import class_pages, marking_pages
from grader.classroom.review.access import LOOPBACK, Access
from grader.classroom.review.following import POLL_SECONDS, Follower
from grader.classroom.review.state import Review
from grader.classroom.review.visit import current_visit
from grader.errors import GraderError
from grader.reports.html import TEMPLATES

MAX_REQUEST_BYTES = 1 << 20
THREADS = 8

pages = Blueprint("server", __name__)


def serve(
    out: Path, *, marker: str, port: int, marks_only: bool, started: Callable[[str, str], None]
) -> str:
    """Serves until Ctrl-C, and returns what kept the files from being written last, if anything.

    `started` gets the page's link, and another that works only once.
    """
    review, access = Review(out), Access()
    follower = Follower(review, writes_files=not marks_only)
    query = f"?{urlencode({'marker': review.marker_named(marker)})}" if marker else ""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server: Any = create_server(
            make_app(review, follower, access),
            host=LOOPBACK,
            port=port,
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
    except OSError as error:
        raise GraderError(f"port {port} cannot be used ({error.strerror}): change --port") from None
    address = f"http://{LOOPBACK}:{server.effective_port}"
    stopped = threading.Event()
    following = threading.Thread(target=follower.run_until, args=[stopped], daemon=True)
    # Not on this thread: Ctrl-C could strike while waitress holds a lock, and it would never stop.
    serving = threading.Thread(target=server.run, daemon=True)
    following.start()
    serving.start()
    try:
        started(f"{address}/{access.secret}/{query}", f"{address}/{access.ticket()}/{query}")
        while serving.is_alive():
            time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        server.task_dispatcher.shutdown()  # lets the requests that have begun finish
    finally:
        stopped.set()
        following.join()
    follower.follow()
    return follower.problem


def make_app(review: Review, follower: Follower, access: Access) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(REVIEW=review, FOLLOWER=follower)
    access.guard(app)
    app.add_url_rule("/<secret>/", view_func=ask_for_name)
    for blueprint in (pages, class_pages.pages, marking_pages.pages):
        app.register_blueprint(blueprint, url_prefix="/<secret>/<marker>")

    @app.url_value_preprocessor
    def take_prefix(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.secret, g.marker = (values.pop(key, "") if values else "" for key in ("secret", "marker"))

    @app.errorhandler(GraderError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    return app


def ask_for_name() -> str | Response:
    visit, problem = current_visit(), ""
    if name := request.args.get("marker", "").strip():
        try:
            return redirect(visit._replace(marker=visit.review.marker_named(name)).url(CLASS_PAGE))
        except GraderError as error:
            problem = str(error)
    return visit.page("name.html", markers=visit.review.markers(), problem=problem)


@pages.get("/review.js")
def script() -> Response:
    return send_file(TEMPLATES / "review" / "review.js", "text/javascript")


@pages.get("/status")
def status() -> dict[str, object]:
    follower = current_visit().follower
    if follower.problem:
        return {
            "text": f"Marks are saved, but grades are not updated: {follower.problem}",
            "isBad": True,
        }
    if not follower.writes_files:
        return {"text": "Only your marks file is written"}
    return {"text": "Updating the grades…" if follower.is_behind() else "Grades are up to date"}
