"""Forks a process for each job that `launch` sends. It imports the modules named on its standard input.

It ends when that input does, which is when Snakemake ends.
"""

import contextlib
import gc
import importlib
import marshal
import os
import re
import select
import signal
import socketserver
import sys
import threading
from io import FileIO

from worldchat.stages.runner import main

# What a job imports late is imported for the next ones too. A user's own code is not, nor what starts threads.
_PACKAGES = "worldchat|numpy|scipy|pandas|pyarrow|sklearn|lightgbm|matplotlib|fontTools"
_SHARED = re.compile(rf"({_PACKAGES})(\.[a-zA-Z]\w*){{0,4}}")


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = max_children = 4096
    imported_late: FileIO


class _Job(socketserver.StreamRequestHandler):
    server: _Server

    def handle(self) -> None:
        arguments, environment = marshal.load(self.rfile)
        os.environ.update(environment)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=self._end_with_launcher, daemon=True).start()
        before = set(sys.modules)
        status = main(*arguments)
        sys.stdout.flush()
        with contextlib.suppress(OSError):
            for module in filter(_SHARED.fullmatch, [name for name in sys.modules if name not in before]):
                self.server.imported_late.write(f"{module}\n".encode())
        self.request.sendall(bytes([status]))

    def _end_with_launcher(self) -> None:
        self.request.recv(1)
        os.kill(os.getpid(), signal.SIGINT)


def serve(address: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    requests, late = FileIO(sys.stdin.fileno()), FileIO(reading)
    server = _Server(address, _Job)
    server.imported_late = FileIO(writing, "w")
    # What is imported stays for good, and a job's collections would copy every page of it.
    gc.disable()
    os.register_at_fork(before=gc.freeze, after_in_child=gc.enable)
    while True:
        ready = select.select([server.fileno(), requests.fileno(), reading], [], [])[0]
        if server.fileno() in ready:
            server.handle_request()
            server.service_actions()
        elif module := (late if ready == [reading] else requests).readline():
            # The job that needs it will say what is wrong with it.
            with contextlib.suppress(Exception):
                importlib.import_module(module.decode().strip())
        else:
            return


if __name__ == "__main__":
    # Without a socket, such as under a TMPDIR that is too long for one, jobs start by themselves.
    with contextlib.suppress(OSError):
        serve(sys.argv[1])
