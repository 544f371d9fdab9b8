"""Runs the world day by day."""

import datetime
from random import Random

from worldchat.simulation.bots import advertise
from worldchat.simulation.geography import draw_island
from worldchat.simulation.hunts import hunt
from worldchat.simulation.phrases import scripts
from worldchat.simulation.population import BOT, SPECIALITIES, Player, populate
from worldchat.simulation.record import Record
from worldchat.simulation.scene import SAY, converse
from worldchat.simulation.session import Session
from worldchat.simulation.tables import World, tabulate

_FIRST_DAY = datetime.datetime(2002, 9, 1, tzinfo=datetime.UTC)
_YEAR = 365
_DAY = 86400
# Labels end before the day that the default split leaves out, May 31.
_LABELS_BEFORE = 272
_ONLINE = 40
_SECONDS_BETWEEN_STARTS = 150
_BOT_DAYS = 0.15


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
    geography = draw_island(size, random)
    everyone = populate(players, specialists, bots, geography, random)
    people = [player for player in everyone if player.planted != BOT]
    stands = [random.choice(list(geography.towns.values())) for _ in range(bots)]
    record = Record()
    for day in (number * _YEAR // days for number in range(days)):
        date = _FIRST_DAY + datetime.timedelta(day)
        midnight = int(date.timestamp())
        weekend = date.weekday() >= 5
        start = midnight + round(3600 * random.triangular(10 if weekend else 15, 22, 20))
        session = Session(day, _online(people, date.weekday(), random), geography, record, random)
        _play(session, start, random.randint(10, 21) if weekend else random.randint(5, 14))
        for number, bot in enumerate(everyone[players:]):
            if random.random() < _BOT_DAYS:
                hour = midnight + random.randrange(_DAY - 3600) if random.random() < 0.7 else start
                record.conversations.append(advertise(bot, number, stands[number], day, hour, random))
    return tabulate(record, everyone, geography, _labelled_days(record, labelled, random))


def _online(people: list[Player], weekday: int, random: Random) -> list[Player]:
    def wait(player: Player) -> float:
        return random.expovariate(player.keenness * (2 if weekday in player.free_days else 1))

    return sorted(people, key=wait)[:_ONLINE]


def _play(session: Session, start: int, count: int) -> None:
    random, plans = session.random, []
    for name in random.choices(list(scripts()), [script.share for script in scripts().values()], k=count):
        channels = scripts()[name].channels
        channel = random.choices(list(channels), list(channels.values()))[0]
        plans.append(
            (channel != SAY, start + random.randrange(count * _SECONDS_BETWEEN_STARTS), name, channel)
        )
    # Meetings come first, so that talk over a distance finds each player where those have put them.
    for _, time, name, channel in sorted(plans):
        if name == "hunt":
            hunt(session, time)
        else:
            converse(session, name, channel, time)


def _labelled_days(record: Record, wanted: int, random: Random) -> dict[int, str]:
    """The labelled days, each with its side: of every ten, seven train, one dev and two test."""
    days = [talk.day for talk in record.conversations if talk.day < _LABELS_BEFORE]
    sides: dict[int, str] = {}
    for day in random.sample(sorted(set(days)), len(set(days))):
        if wanted > 0:
            sides[day] = {1: "test", 3: "dev", 6: "test"}.get(len(sides) % 10, "train")
            wanted -= days.count(day)
    return sides
