"""Browse the results in a local web app.

It leads from any day, player, incident or event to the chat behind it. Only `ingest` must have run.
Only this machine can reach it, and only with the link that it prints. Ctrl-C stops it.
"""

import argparse
import logging
import secrets
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

from werkzeug.serving import make_server

from worldchat.cli.options import add_config_option, load_settings, open_results
from worldchat.errors import WorldchatError
from worldchat.explorer.app import create_app, one_at_a_time

EXAMPLE = """
worldchat explore
worldchat explore --config my.yaml --port 9000 --no-browser
"""
_LOOPBACK = "127.0.0.1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    parser.add_argument("--port", type=int, default=8470, metavar="N", help="default: 8470, and 0 takes any")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings(arguments.config)
    open_results(settings, "tables")
    app = create_app(settings, token := secrets.token_hex(24))
    try:
        listener = socket.create_server((_LOOPBACK, arguments.port))
    except (OSError, OverflowError):
        raise WorldchatError(f"Port {arguments.port} is not free. Choose another with --port.") from None
    # Its log of requests would print every name and search.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port = listener.getsockname()[1]
    server = make_server(_LOOPBACK, port, one_at_a_time(app), threaded=True, fd=listener.fileno())
    address = f"http://{_LOOPBACK}:{port}/?token={token}"
    print(f"The explorer is at {address} (Ctrl-C stops it)", flush=True)
    with tempfile.TemporaryDirectory() as private:
        if not arguments.no_browser:
            # Any user can read a browser's arguments, so it is given a page that leads to the address.
            page = Path(private, "open.html")
            page.write_text(f'<meta http-equiv="refresh" content="0;{address}">')
            # A browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        server.serve_forever()
