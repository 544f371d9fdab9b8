"""The Flask application: who may ask, what a browser may do with the answer, and the pages for errors."""

import threading
from concurrent.futures import ThreadPoolExecutor
from wsgiref.types import WSGIApplication

import duckdb
from flask import Flask, Response, g, request
from flask.typing import RouteCallable
from werkzeug.exceptions import HTTPException, SecurityError

from worldchat.config.settings import Settings
from worldchat.errors import WorldchatError
from worldchat.explorer import chat, happened, players, studies
from worldchat.explorer.addresses import AnyText, Unknown
from worldchat.explorer.site import Site, render
from worldchat.results.folder import Results

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# Under each view's name, by which templates link to it.
_VIEWS: dict[str, tuple[str, RouteCallable]] = {
    "happened": ("/", happened.overview),
    "events": ("/events", happened.listing),
    "happening": ("/events/<text:name>", happened.one),
    "chat": ("/chat", chat.search),
    "message": ("/messages/<text:name>", chat.in_context),
    "players": ("/players", players.listing),
    "player": ("/players/<text:name>", players.one),
    "map": ("/map", studies.atlas),
    "models": ("/models", studies.models),
}


def create_app(settings: Settings) -> Flask:
    """Opens the results now, and again whenever a run has changed them."""
    app = Flask(__name__, static_folder=None)
    # A page elsewhere could otherwise point a name of its own at this machine, and read the chat.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.url_map.converters["text"] = AnyText
    app.url_map.merge_slashes = app.url_map.strict_slashes = False
    for name, (rule, view) in _VIEWS.items():
        app.add_url_rule(rule, name, view)
    results, lock = Results.at(settings.results), threading.Lock()
    opened = {results.state(): Site(settings)}

    @app.before_request
    def find_site() -> None:
        if isinstance(request.routing_exception, SecurityError):
            return
        with lock:
            if (state := results.state()) not in opened:
                opened.clear()
                opened[state] = Site(settings)
            g.site = opened[state]

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(HTTPException, _refusal)
    for fault in (WorldchatError, OSError, duckdb.IOException):
        app.register_error_handler(fault, _fault)
    return app


def one_at_a_time(app: Flask) -> WSGIApplication:
    """Draws all pages on one thread, since each thread that draws one keeps memory of its own."""
    drawer = ThreadPoolExecutor(1)
    return lambda *call: drawer.submit(app, *call).result()


def _refusal(error: HTTPException) -> Response:
    if "site" not in g:
        return Response("The explorer answers only as localhost or 127.0.0.1.\n", 400, mimetype="text/plain")
    instead = error.instead if isinstance(error, Unknown) else {}
    return Response(
        render("problem.html", title=error.name, problem=error.description, instead=instead), error.code
    )


def _fault(error: Exception) -> Response:
    if "site" in g and isinstance(error, WorldchatError):
        return Response(
            render("problem.html", title="That did not work", problem=str(error), instead={}), 400
        )
    text = f"The results cannot be read just now. If a run is making them, reload when it ends.\n\n{error}\n"
    return Response(text, 503, mimetype="text/plain")
