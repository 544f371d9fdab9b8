"""Runs the world day by day, and gives the tables that a real world's logs would be, with the truth beside them."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import pyarrow as pa

from worldchat.simulation import setting
from worldchat.simulation.scene import SAY, Conversation, Line, Session, converse, draw, hunt
from worldchat.simulation.setting import SCRIPTS, SPECIALITIES, Place, Player

_NOT_TEXT = {"time": pa.timestamp("s"), "x": pa.int64(), "y": pa.int64()}
_FIRST_DAY = datetime.datetime(2002, 9, 1, tzinfo=datetime.UTC)
_YEAR = 365
_DAY = 86400
# Labels end before the day that the default split leaves out, May 31.
_LABELS_BEFORE = 272
_ONLINE = 40
_SECONDS_BETWEEN_STARTS = 150
_BOT_DAYS = 0.15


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


def tabulate(sessions: list[Session], players: list[Player], sides: dict[int, str]) -> World:
    """Ids count up in time order, so that they tell nothing of the conversations."""
    talks = [talk for session in sessions for talk in session.conversations if talk.lines]
    talks.sort(key=lambda talk: talk.lines[0].time)
    said = sorted(((line, talk) for talk in talks for line in talk.lines), key=lambda pair: pair[0].time)
    kills = sorted((kill for session in sessions for kill in session.kills), key=lambda kill: kill.time)
    geography = sessions[0].geography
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


def simulate(
    seed: int = 0,
    *,
    days: int = _YEAR,
    players: int = 200,
    size: int = 48,
    specialists: int = 4,
    bots: int = 3,
    labelled: int = 900,
) -> World:
    """The logs of a made-up world, and the truth behind them.

    `days` with play are spread evenly from September 2002 to August 2003, on a map of `size` by `size`.
    Of the `players`, `specialists` are teachers, as many sellers and as many leaders; `bots` come on top.
    Whole days are labelled until `labelled` conversations are, or the days before May 31 run out.
    """
    if not 1 <= days <= _YEAR or size < 12 or not max(4, specialists * len(SPECIALITIES)) <= players <= 1000:
        raise ValueError(
            "A world needs 1 to 365 days, a size from 12, and 4 to 1000 players, 3 a specialist."
        )
    random = Random(seed)
    geography = setting.draw_island(size, random)
    everyone = setting.populate(players, specialists, bots, geography, random)
    people = everyone[:players]
    stands = [random.choice(list(geography.towns.values())) for _ in range(bots)]
    sessions = []
    for day in (number * _YEAR // days for number in range(days)):
        date = _FIRST_DAY + datetime.timedelta(day)
        midnight = int(date.timestamp())
        weekend = date.weekday() >= 5
        start = midnight + round(3600 * random.triangular(10 if weekend else 15, 22, 20))
        session = Session(day, _online(people, date.weekday(), random), geography, random)
        sessions.append(session)
        _play(session, start, random.randint(10, 21) if weekend else random.randint(5, 14))
        for number, bot in enumerate(everyone[players:]):
            if random.random() < _BOT_DAYS:
                hour = midnight + random.randrange(_DAY - 3600) if random.random() < 0.7 else start
                session.conversations.append(advertise(bot, number, stands[number], day, hour, random))
    return tabulate(sessions, everyone, _labelled_days(sessions, labelled, random))


def _online(people: list[Player], weekday: int, random: Random) -> list[Player]:
    def wait(player: Player) -> float:
        return random.expovariate(player.keenness * (2 if weekday in player.free_days else 1))

    return sorted(people, key=wait)[:_ONLINE]


def _play(session: Session, start: int, count: int) -> None:
    random, plans = session.random, []
    for name in random.choices(list(SCRIPTS), [script["share"] for script in SCRIPTS.values()], k=count):
        channel = draw(SCRIPTS[name]["channels"], random)
        time = start + random.randrange(count * _SECONDS_BETWEEN_STARTS)
        plans.append((channel != SAY, time, name, channel))
    # Meetings come first, so that talk over a distance finds each player where those have put them.
    for _, time, name, channel in sorted(plans):
        if name == "hunt":
            hunt(session, time)
        else:
            converse(session, name, channel, time)


def _labelled_days(sessions: list[Session], wanted: int, random: Random) -> dict[int, str]:
    """The labelled days, each with its side: of every ten, seven train, one dev and two test."""
    days = [talk.day for session in sessions for talk in session.conversations if talk.day < _LABELS_BEFORE]
    sides: dict[int, str] = {}
    for day in random.sample(sorted(set(days)), len(set(days))):
        if wanted > 0:
            sides[day] = {1: "test", 3: "dev", 6: "test"}.get(len(sides) % 10, "train")
            wanted -= days.count(day)
    return sides


def advertise(bot: Player, number: int, place: Place, day: int, start: int, random: Random) -> Conversation:
    """Bots: a few fixed lines, by the clock, at any hour."""
    trade = setting.BOTS[number % len(setting.BOTS)]
    conversation = Conversation(trade["activity"], day)
    lines, adverts, role = conversation.lines, trade["adverts"], trade["role"]
    for repeat in range(random.randint(4, 9)):
        text = adverts[repeat % len(adverts)]
        time = start + repeat * trade["period"]
        lines.append(Line(time, place, bot, "everyone", None, text, role, lines[-1] if lines else None))
    return conversation
