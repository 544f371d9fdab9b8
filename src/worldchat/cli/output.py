"""How commands hand over a table: for the terminal, as CSV or as JSON."""

import argparse
import datetime
import glob
import io
import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from worldchat.errors import WorldchatError
from worldchat.results.files import atomic_path
from worldchat.wording import printable

if TYPE_CHECKING:
    import pyarrow as pa

    from worldchat.config.settings import Settings

_FORMATS = ("table", "csv", "json")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=_FORMATS, help="default: by the ending of --out, else table")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here, not to the terminal")


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


NOTES = _Notes(logging.WARNING)
"""Shows warnings, which may quote a line of the logs."""


def layout(rows: Sequence[Sequence[str]], caption: str, simulated: bool) -> str:
    """A terminal table of players' text, without the columns that are empty."""
    from worldchat.report.typesetting import terminal_table

    filled = [column for column in range(len(rows[0])) if any(row[column] for row in rows[1:])]
    cells = [[printable(row[column]) for column in filled] for row in rows] if filled else [["(none)"]]
    return terminal_table(cells, printable(caption), simulated, labels=len(rows[0]))


def check_output(arguments: argparse.Namespace, settings: "Settings", logs: Sequence[str] = ()) -> None:
    """Before any work: --out may not replace a log, a label file or the config."""
    out = arguments.out
    if out and out.is_dir():
        raise WorldchatError(f"--out {out} is a folder. Name a file.")
    if out and out.is_file():
        patterns = [*logs, *(entry.path for entry in [*settings.input.chat, *settings.input.events])]
        patterns.append(str(settings.input.labels_folder))
        patterns = [os.path.expanduser(pattern) for pattern in [*patterns, str(arguments.config)]]  # noqa: PTH111
        found = [*patterns, *(path for one in patterns for path in glob.glob(one, recursive=True))]  # noqa: PTH207
        if any(out.resolve().is_relative_to(Path(path).resolve()) for path in found):
            raise WorldchatError(f"--out {out} is among the inputs. Choose another name.")


def deliver(table: "pa.Table", for_terminal: str, arguments: argparse.Namespace, simulated: bool) -> None:
    ending = arguments.out.suffix.lower().lstrip(".") if arguments.out else ""
    kind = arguments.format or (ending if ending in _FORMATS else "table")
    if kind == "csv":
        from worldchat.results.tables import export

        # On a terminal, a line break in a cell could forge a row.
        next(export(file := io.BytesIO(), [table], simulated, keep="\n\t" if arguments.out else ""))
        text = file.getvalue().decode()
    elif kind == "json":
        rows = [row | ({"data": "simulated"} if simulated else {}) for row in table.to_pylist()]
        text = json.dumps(rows, indent=1, default=datetime.datetime.isoformat) + "\n"
    else:
        text = for_terminal + "\n"
    if arguments.out:
        write_out(arguments.out, text.encode())
        note(f"Wrote {len(table)} rows to {arguments.out}")
    else:
        show(text)


def write_out(out: Path, content: bytes) -> None:
    if out.exists() and not out.is_file():
        # A pipe or a device cannot be replaced.
        out.write_bytes(content)
    else:
        with atomic_path(out.resolve()) as partial:
            partial.write_bytes(content)
