"""Every reader against logs written from random rows, and against those logs damaged at random."""

import csv
import datetime
import io
import json
import random

import pytest
from support import shared
from support.game_logs import check_accounts, ingest, rows

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import lines
from worldchat.logs.discovery import list_files
from worldchat.logs.normalising import normalise
from worldchat.logs.parsing import Cache

PIECES = [
    "go",
    "é",
    "世界",
    '"',
    "'",
    "<a>",
    "[x]",
    ": ",
    ", ",
    " says ",
    " was slain by Zombie",
    '" killed "',
    "\\",
    ";",
]
NAMES = ["Mira", "Quill", "Brann"]
PATTERN = r"^(?P<time>\S+) (?P<speaker>\w+): (?P<text>.*)"
KILL = {"regex": r"^(?P<time>\S+) (?P<participant>\w+) won", "type": "kill"}


def player(name):
    return f'"{name}<3><[U:1:{NAMES.index(name) + 1}]><Red>"'


# The file's name, the stamp, a message, and an event of one player.
LINES = {
    "blademistress": ("2020-04-12.log", "%H:%M:%S ", lambda n, t: f"2,1 {n} says {t}", None),
    "minecraft": (
        "2020-04-12-1.log",
        "[%H:%M:%S] [Server thread/INFO]: ",
        "<{}> {}".format,
        "{} drowned".format,
    ),
    "everquest": (
        "eqlog_Tor_green.txt",
        "[%a %b %d %H:%M:%S %Y] ",
        "{} shouts, '{}'".format,
        "a rat has been slain by {}!".format,
    ),
    "source": (
        "a.log",
        "L %m/%d/%Y - %H:%M:%S: ",
        lambda n, t: f'{player(n)} say "{t}"',
        lambda n: f'{player(n)} triggered "flagevent" (event "captured") (position "1 2 3")',
    ),
    "patterns": ("a.log", "%Y-%m-%dT%H:%M:%S ", "{}: {}".format, "{} won".format),
}
FORMATS = [*LINES, "discord json", "discord csv"]


def made_up(form, seed):
    """A file's name and text, and the chat and events in it."""
    chance, time, records = random.Random(seed), datetime.datetime(2020, 4, 12, 20), []
    has_events = form in LINES and LINES[form][3]
    for _ in range(60):
        time += datetime.timedelta(seconds=chance.choice([0, 1, 30, 4000]))
        text = f"a{''.join(chance.choices(PIECES, k=chance.randint(0, 5)))}z"
        records.append((time, chance.choice(NAMES), None if has_events and chance.random() < 0.2 else text))
    chat = [(str(time), name, text) for time, name, text in records if text]
    events = [(str(time), [name]) for time, name, text in records if not text]
    return *written(form, records), chat, events


def written(form, records):
    if form == "discord json":
        messages = [
            {
                "id": str(n),
                "timestamp": f"{time.isoformat()}+00:00",
                "author": {"name": name},
                "content": text,
            }
            for n, (time, name, text) in enumerate(records)
        ]
        return "a.json", json.dumps({"guild": {}, "channel": {}, "messages": messages}, indent=2)
    if form == "discord csv":
        file = io.StringIO("AuthorID,Author,Date,Content,Attachments,Reactions\n")
        file.seek(0, io.SEEK_END)
        csv.writer(file).writerows([1, name, time.isoformat(), text, "", ""] for time, name, text in records)
        return "a.csv", file.getvalue()
    name, stamp, said, happened = LINES[form]
    return name, "".join(
        f"{t:{stamp}}{said(who, text) if text else happened(who)}\n" for t, who, text in records
    )


@pytest.mark.parametrize("form", FORMATS)
def test_what_is_written_is_read_back(tmp_path, monkeypatch, form):
    for seed in range(4):
        # Small blocks put their edges everywhere.
        monkeypatch.setattr(lines, "BLOCK", 1 << 22 if seed % 2 else 1000)
        name, text, chat, events = made_up(form, seed)
        logs = ingest(tmp_path, {name: text}, patterns=[PATTERN, KILL] if form == "patterns" else [])
        assert logs.files[0].account.format == form.split()[0]
        assert rows(logs.chat, "time", "speaker", "text") == chat
        assert rows(logs.events, "time", "participants") == events


@pytest.mark.parametrize("form", LINES)
def test_what_terminals_and_editors_add_changes_nothing(tmp_path, form):
    name, text, chat, events = made_up(form, 0)
    saved = "".join(f"\x1b[32m{line}\x1b[0m \r\n" for line in text.replace(" ", "\xa0").splitlines())
    logs = ingest(tmp_path, {name: saved}, patterns=[PATTERN, KILL] if form == "patterns" else [])
    assert (rows(logs.chat, "time", "speaker", "text"), rows(logs.events, "time", "participants")) == (
        chat,
        events,
    )


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 3, 30])):
        start, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        choices = [
            b"",
            chance.randbytes(3),
            data[other : other + 40],
            b"99",
            b"\n",
            b'"',
            b"-",
            b"{",
            b"null",
        ]
        data[start : start + chance.choice([0, 1, 2, 20])] = chance.choice(choices)
    return bytes(data[: chance.choice([len(data), len(data), chance.randrange(200)])])


@pytest.mark.parametrize("form", FORMATS)
def test_damage_ends_in_rows_or_a_clear_error(tmp_path, form):
    name, text, _, _ = made_up(form, 0)
    entries = []
    for seed in range(20):
        (path := tmp_path / f"copy{seed}" / name).parent.mkdir()
        path.write_bytes(damaged(text.encode(), random.Random(seed)))
        entries.append({"path": str(path), "format": form.split()[0] if seed % 2 else "auto"})
    # All are read together, less one for each error. The cache spares reading any twice.
    while True:
        settings = Input(chat=entries, patterns=[PATTERN, KILL], max_rejected=1)
        try:
            logs = normalise(list_files(settings), settings, cache=Cache(tmp_path / "cache"))
            break
        except WorldchatError as error:
            named = [entry for entry in entries if entry["path"] in str(error)]
            assert named, error
            entries.remove(named[0])
    assert len(logs.chat)
    check_accounts(logs)


CASES = "blademistress-verbs clock-past-midnight source-names minecraft-lookalikes everquest-you discord-csv"


@pytest.mark.parametrize("case", [*CASES.split(), "discord-json", "discord-csv-current"])
def test_the_shared_cases(case):
    expected = json.loads(shared("inputs/expected.json").read_bytes())[case]
    logs = ingest(shared(f"inputs/{case}"), {})
    chat = [[time.replace(" ", "T"), *rest] for time, *rest in rows(logs.chat, "time", "speaker", "text")]
    events = [
        [time.replace(" ", "T"), *rest] for time, *rest in rows(logs.events, "time", "type", "participants")
    ]
    assert chat == expected["chat"]
    assert [event for event in events if event[1] in ("kill", "death")] == expected.get("events", [])
