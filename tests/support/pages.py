"""Reading pages, and a small made-up server whose results are written by hand."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import pyarrow as pa

from worldchat.config.settings import Settings
from worldchat.explorer.app import create_app
from worldchat.history.logbook import Logbook
from worldchat.logs.schema import CHAT, EVENTS, TIME
from worldchat.results.folder import Results
from worldchat.results.parquet import write_parquet
from worldchat.results.tables import write_table
from worldchat.times import to_microseconds

ZONE = "Europe/Berlin"
SCRIPT = "</script><img src=x onerror=alert(1)>"
ODD_NAMES = [SCRIPT, "..", "~.", "/a//b?c#d%2F", "007", "A|B", "{{ 7*7 }}", "山田 太郎", "W" * 150]
ODD_TEXT = "@everyone **100%** [x](http://evil.example) `a` _b_ '; DROP TABLE chat; --\n# big " + SCRIPT


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.partition("<body>")[2])).split())


def links(markup):
    return [html.unescape(link).partition("#")[0] for link in re.findall(r'href="(/[^"]*)"', markup)]


def crawl(client):
    """Follows one link of each kind, by its view and the names of its parameters. All must open."""
    waiting, pages = ["/"], {}
    while waiting:
        address = urlsplit(link := waiting.pop())
        view, *name = address.path[1:].split("/", 1)
        kind = (f"/{view}", bool(name), *sorted(parse_qs(address.query).keys() - {"from", "to", "world"}))
        if kind not in pages:
            answer = client.get(link)
            assert answer.status_code == 200, link
            pages[kind] = answer.text
            waiting += links(answer.text)
    return pages


def at(clock):
    """A day of March 2024 and a time, on the server's clock."""
    return to_microseconds(f"2024-03-{clock}", ZONE)


def small_server(folder, found=True, more=()):
    """Ann and Bob die daily in silence. On the 20th Bob kills Ann, and on the 25th Cy comes and floods.

    `more` are further lines: a time, a speaker and a text.
    """
    chat = [(at(f"{day} 18:00"), "Ann", "good evening") for day in range(10, 20)]
    chat += [(at("11 19:00") + n, name, ODD_TEXT) for n, name in enumerate(ODD_NAMES)]
    chat += [
        (at("20 19:59:30"), "Bob", "give me the sword Ann"),
        (at("20 20:00:10"), "Ann", "Bob why did you kill me"),
        (at("20 20:00:10"), "Bob", "you took my flag"),
        (at("21 00:30"), "Ann", "such LAG tonight"),
    ]
    chat += [(at(f"25 12:{minute:02}"), "Cy", "you all stink") for minute in range(19)]
    chat += [(at("26 09:00"), "Ann", "stop stealing"), (at("26 09:01"), "A|B", "liar"), *more]
    rows = [
        {"id": f"m/{n}", "time": time, "speaker": speaker, "text": text, "world": "main"}
        for n, (time, speaker, text) in enumerate(sorted(chat, key=lambda line: line[0]))
    ]
    events = [(at(f"{day} 15:00"), "death", "fall", [["Ann", "Bob"][day % 2]]) for day in range(10, 20)]
    events += [
        (at("20 20:00"), "kill", "sword", ["Bob", "Ann"]),
        (at("20 20:00"), "death", "player", ["Ann"]),
        (at("28 10:00"), "join", None, ["Mute"]),
    ]
    logged = [
        {"id": f"e{n}", "world": "main"}
        | dict(zip(("time", "type", "name", "participants"), event, strict=True))
        for n, event in enumerate(events)
    ]
    results = Results(folder / "results [1]'s")
    for path in (results.chat, results.table_file("ingest").parent, results.sessions.parent):
        path.mkdir(parents=True)
    for number, part in enumerate((rows[:20], rows[20:])):
        write_parquet(results.chat / f"part-{number}.parquet", pa.Table.from_pylist(part, CHAT))
    write_parquet(results.events, pa.Table.from_pylist(logged, EVENTS))
    put_table(results, "ingest", _table({"format": "minecraft", "events": len(events)}))
    if found:
        add_findings(results)
    return Settings.model_validate(
        {"results": str(results.root), "input": {"chat": ["gone.log"], "timezone": ZONE}}
    )


def add_findings(results):
    flood = {"player": "Cy", "start": at("25 12:00"), "end": at("25 12:18"), "world": "main"}
    put_table(results, "floods", _table(flood | {"messages": 19, "text": "you all stink"}))
    quarrel = {
        "activity": "bad_quarrels",
        "rank": 1,
        "start": at("26 09:00"),
        "end": at("26 09:01"),
        "world": "main",
    }
    quarrel |= {"x": None, "y": None, "players": "A|B|Ann", "words": "liar|<number>", "messages": 2}
    quarrel |= {"match": "strong", "model": "described", "lines": "m/42"}
    weak = quarrel | {"rank": 2, "start": at("12 18:00"), "end": at("12 18:00"), "match": "weak"}
    put_table(results, "incidents", _table(quarrel, weak))
    session = {"player": "Bob", "start": at("21 23:00"), "end": at("22 02:00"), "world": "main"}
    write_parquet(results.sessions, _table(session))


def book_of(settings):
    return Logbook(Results.at(settings.results), settings)


def client_of(settings):
    """A browser that has followed the link that the explorer prints."""
    client = create_app(settings, "sesame").test_client()
    client.get("/nowhere?token=sesame")
    return client


def put_table(results, name, table):
    write_table(results.table_file(name), table, stored=results.stored_table(name))


def _table(*rows):
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return pa.table(
        {name: pa.array(own, TIME if name in ("start", "end") else None) for name, own in columns.items()}
    )
