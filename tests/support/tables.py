"""Small table logs for the tests of ingest."""

import csv
import datetime

from worldchat.config.inputs import Input
from worldchat.logs.normalising import load_logs

START = datetime.datetime(2021, 3, 14, 10, tzinfo=datetime.UTC)


def at(seconds):
    return START + datetime.timedelta(seconds=seconds)


def stamp(seconds):
    return at(seconds).strftime("%Y-%m-%d %H:%M:%S")


def write_csv(path, rows, header=("time", "speaker", "text"), **dialect):
    """A row's first cell counts seconds from START."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *([stamp(row[0]), *row[1:]] for row in rows)])
    return path


def load(chat, **settings):
    """Also checks, for every test, that each file's records add up."""
    logs = load_logs(Input(chat=chat, **settings))
    for file in logs.files:
        a = file.account
        assert a.records == a.messages + a.events + a.empty + a.skipped + a.duplicates + a.rejected
    assert len(logs.chat) == sum(file.account.messages for file in logs.files)
    assert len(logs.events) == sum(file.account.events for file in logs.files)
    return logs


def load_bytes(folder, content, name="chat.csv", **settings):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load(folder / name, **settings)


def said(logs, columns=("speaker", "text")):
    """Each message as (seconds from START, *columns)."""
    return [
        ((row["time"] - START).total_seconds(), *(row[c] for c in columns)) for row in logs.chat.to_pylist()
    ]
