"""Who may use the server: a browser on this computer that knows the start-up link."""

import hmac
import secrets

from flask import Flask, Response, redirect, request
from werkzeug.wrappers import Response as Reply

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
PAGE_POLICY = "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
"""On top of the policy that each page has in its head."""
FILE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Access:
    """The secret starts every path. A cookie would also go to all other servers on this host."""

    def __init__(self) -> None:
        self.secret = secrets.token_urlsafe(24)
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """A secret that works once, for a command line, which other users can read."""
        ticket = secrets.token_urlsafe(24)
        self._tickets.add(ticket)
        return ticket

    def guard(self, app: Flask) -> None:
        app.before_request(self._refusal)
        app.after_request(_with_headers)

    def _refusal(self) -> Reply | None:
        # A page elsewhere can point a host name of its own at this address.
        if request.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            return _refused("This server answers only as 127.0.0.1 or localhost.")
        own = f"http://{request.headers['Host']}"
        is_elsewhere = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if is_elsewhere or request.headers.get("Origin", own) != own:
            return _refused("Other pages cannot use this server. Paste its link into the browser.")
        if request.path == "/favicon.ico":
            return Response(status=204)
        given, _, rest = request.path[1:].partition("/")
        if given in self._tickets:
            self._tickets.discard(given)
            return redirect(f"/{self.secret}/{rest}")
        if not hmac.compare_digest(given.encode(), self.secret.encode()):
            return _refused("Open the link that `grader review` printed. It is new at each start.")
        return None


def _refused(text: str) -> Response:
    return Response(text, 403, mimetype="text/plain")


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Content-Security-Policy", PAGE_POLICY)
    return response
