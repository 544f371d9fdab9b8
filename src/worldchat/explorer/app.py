"""The Flask application: who may ask, what a browser may do with the answer, and the pages for errors."""

import base64
import hashlib
import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from wsgiref.types import WSGIApplication

import duckdb
from flask import Flask, Response, g, request
from flask.typing import RouteCallable
from werkzeug.exceptions import HTTPException, SecurityError

from worldchat.config.settings import Settings
from worldchat.errors import WorldchatError
from worldchat.explorer import chat, flagged, happened, pages, players, studies
from worldchat.explorer.pages import render
from worldchat.history.logbook import Logbook, UnknownNameError
from worldchat.history.overview import Overview
from worldchat.results.folder import Results

# The one script that may run. Jinja drops its last line break.
_KEYS = hashlib.sha256((Path(__file__).parent / "templates/keys.js").read_bytes().rstrip()).digest()
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    f"script-src 'sha256-{base64.b64encode(_KEYS).decode()}'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# Under each view's name, by which templates link to it.
_VIEWS: dict[str, tuple[str, RouteCallable]] = {
    "happened": ("/", happened.overview),
    "flagged": ("/flagged", flagged.queue),
    "events": ("/events", happened.listing),
    "happening": ("/events/<text:name>", happened.happening),
    "chat": ("/chat", chat.search),
    "message": ("/messages/<text:name>", chat.in_context),
    "players": ("/players", players.listing),
    "player": ("/players/<text:name>", players.one),
    "record": ("/records/<text:name>", players.record),
    "newcomers": ("/newcomers", players.staying),
    "map": ("/map", studies.atlas),
    "models": ("/models", studies.models),
}


def create_app(settings: Settings, token: str) -> Flask:
    """Opens the results now, and again whenever a run has changed them. Only those who know `token` see them."""
    app = Flask(__name__, static_folder=None)
    # A page elsewhere could otherwise point a name of its own at this machine, and read the chat.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.url_map.converters["text"] = pages.AnyText
    app.url_map.merge_slashes = app.url_map.strict_slashes = False
    for name, (rule, view) in _VIEWS.items():
        app.add_url_rule(rule, name, view)
    app.add_url_rule("/verdicts", "judge", flagged.judge, methods=["POST"])
    results = Results.at(settings.results)
    # A browser sends the cookie with any page's form. Only our own pages know this, which does not open them.
    proof = hashlib.sha256(b"form" + token.encode()).hexdigest()

    @lru_cache(1)
    def opened(_state: object) -> Logbook:
        book = Logbook(results, settings)
        # This takes a pass over the logs, for which no page should wait.
        Overview(book, book.whole)
        book.as_typed("")
        return book

    opened(results.state())

    @app.before_request
    def let_in() -> Response | None:
        if isinstance(request.routing_exception, SecurityError):
            return _refusal(400, "The explorer answers only as localhost.")
        # Browsers share cookies among the ports of a host, and two explorers may be open.
        cookie = f"worldchat-{request.host.partition(':')[2]}"
        offered = (request.args.get("token", ""), request.cookies.get(cookie, ""))
        if not any(secrets.compare_digest(one.encode(), token.encode()) for one in offered):
            text = "Open the link with `?token=` that `worldchat explore` printed when it started."
            return _refusal(403, text)
        if request.method == "POST" and not _is_our_form(proof):
            return _refusal(403, "Only the explorer's own pages may write. Reload it.")
        g.cookie, g.book, g.proof = cookie, opened(results.state()), proof
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if "cookie" in g and "token" in request.args:
            response.set_cookie(g.cookie, token, httponly=True, samesite="Lax")
        return response

    for fault in (HTTPException, WorldchatError, OSError, duckdb.IOException):
        app.register_error_handler(fault, _fault)
    return app


def _is_our_form(proof: str) -> bool:
    # Under our referrer policy, the origin of our own forms is null.
    ours = request.headers.get("Origin", "null") in ("null", request.host_url.rstrip("/"))
    ours &= request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
    return ours and secrets.compare_digest(request.form.get("proof", "").encode(), proof.encode())


def one_at_a_time(app: Flask) -> WSGIApplication:
    """Draws all pages on one thread, since each thread that draws one keeps memory of its own."""
    drawer = ThreadPoolExecutor(1)
    return lambda *call: drawer.submit(app, *call).result()


def _refusal(status: int, text: str) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def _fault(error: Exception) -> Response:
    if "book" not in g or isinstance(error, OSError | duckdb.IOException):
        text = "The results cannot be read just now. If a run is making them, reload when it ends."
        return _refusal(503, f"{text}\n\n{error}")
    status, problem, instead = 400, str(error), {}
    if isinstance(error, HTTPException):
        status, problem = error.code or status, error.description or ""
    elif isinstance(error, UnknownNameError):
        status, problem = 404, error.problem
        given = request.args.to_dict() | (request.view_args or {})
        keys = [key for key, value in given.items() if value == error.typed]
        instead = {name: pages.changed(**dict.fromkeys(keys, name)) for name in error.near}
    form = {key: value for key, value in request.args.items() if key in pages.KEPT}
    page = render("problem.html", missing=status == 404, form=form, problem=problem, instead=instead)
    return Response(page, status)
