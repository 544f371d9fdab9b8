"""The simulation's record as the tables that a real world's logs would be, and the truth beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from worldchat.simulation.geography import Geography
from worldchat.simulation.population import Player
from worldchat.simulation.record import Record

_NOT_TEXT = {"time": pa.timestamp("s"), "x": pa.int64(), "y": pa.int64()}


@dataclass(frozen=True)
class World:
    chat: pa.Table
    events: pa.Table
    landmarks: pa.Table
    labels: dict[str, pa.Table]
    """`conversations`, `replies`, `activities` and `roles`, for the labelled days."""
    truth: dict[str, pa.Table]
    """`messages`, `players` and `terrain`, for the whole world."""


def _table(columns: str, rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    names = columns.split()
    cells = zip(*rows, strict=True) if rows else [()] * len(names)
    arrays = [pa.array(c, _NOT_TEXT.get(name, pa.string())) for name, c in zip(names, cells, strict=True)]
    return pa.table(arrays, names)


def tabulate(record: Record, players: list[Player], geography: Geography, sides: dict[int, str]) -> World:
    """Ids count up in time order, so that they tell nothing of the conversations."""
    talks = sorted((talk for talk in record.conversations if talk.lines), key=lambda talk: talk.lines[0].time)
    said = sorted(((line, talk) for talk in talks for line in talk.lines), key=lambda pair: pair[0].time)
    kills = sorted(record.kills, key=lambda kill: kill.time)
    ids: dict[object, str] = {}
    for letter, things in (("m", [line for line, _ in said]), ("c", talks), ("e", kills)):
        ids |= {thing: f"{letter}{number}" for number, thing in enumerate(things, 1)}

    chat = [
        (ids[m], m.time, *m.place, m.speaker.name, m.channel, m.recipient and m.recipient.name, m.text)
        for m, _ in said
    ]
    events = [
        (ids[kill], kill.time // 60 * 60, "kill", kill.monster, "|".join(sorted(p.name for p in kill.party)))
        for kill in kills
    ]
    messages = [(ids[line], ids[talk], talk.activity, line.role, ids.get(talk.kill)) for line, talk in said]
    labelled = [(line, talk) for line, talk in said if talk.day in sides]
    grouped = [(ids[line], ids[talk], sides[talk.day], f"day{talk.day}") for line, talk in labelled]
    roles = dict.fromkeys((ids[talk], line.speaker.name, line.role) for line, talk in labelled)
    return World(
        chat=_table("id time x y speaker channel recipient text", chat),
        events=_table("id time type name participants", events),
        landmarks=_table("name x y", [(name, *place) for name, place in geography.towns.items()]),
        labels={
            "conversations": _table("id conversation split group", grouped),
            "replies": _table("id reply_to", [(ids[m], ids[m.reply_to or m]) for m, _ in labelled]),
            "activities": _table(
                "conversation activity", [(ids[t], t.activity) for t in talks if t.day in sides]
            ),
            "roles": _table("conversation speaker role", list(roles)),
        },
        truth={
            "messages": _table("id conversation activity role event", messages),
            "players": _table("player planted", sorted((p.name, p.planted or None) for p in players)),
            "terrain": _table("x y terrain", [(*place, kind) for place, kind in geography.terrain.items()]),
        },
    )
