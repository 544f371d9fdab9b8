"""Reads logs that a test writes, through the whole of ingest."""

import os

from worldchat.config.inputs import Input
from worldchat.logs.normalising import load_logs

# A file's time is evidence of its date, so no test may depend on when it runs.
COPIED = 1_700_000_000


def write(folder, files):
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(
            lines if isinstance(lines, str) else "\n".join(lines) + "\n", encoding="utf-8"
        )
        os.utime(folder / name, (COPIED, COPIED))


def ingest(folder, files, **settings):
    write(folder, files)
    logs = load_logs(Input.model_validate({"chat": [str(folder)]} | settings))
    check_accounts(logs)
    return logs


def check_accounts(logs):
    for file in logs.files:
        counts = [
            getattr(file.account, name) for name in ("messages", "events", "empty", "skipped", "duplicates")
        ]
        assert file.account.records == sum(counts) + file.account.rejected


def rows(table, *columns):
    """Tuples of some columns, or the values of one. A time is written as in `2020-04-12 18:00:05`."""
    values = [
        [f"{time:%Y-%m-%d %H:%M:%S}" for time in table[name].to_pylist()]
        if name == "time"
        else table[name].to_pylist()
        for name in columns
    ]
    return values[0] if len(columns) == 1 else list(zip(*values, strict=True))


def everything(logs):
    """All text that could reach an output."""
    rejected = logs.rejected.to_pylist()
    skipped = [file.skipped_lines for file in logs.files]
    return str([logs.chat.to_pylist(), logs.events.to_pylist(), rejected, skipped, logs.notes, logs.warnings])
