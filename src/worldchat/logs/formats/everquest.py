"""EverQuest client logs, `eqlog_Mira_green.txt`, in which the log's owner is "You".

[Tue Jun 05 20:00:09 2018] Quill tells the guild, 'omw'
"""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import Calendar, day_number
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

_STAMP = r"\[[A-Za-z]{3} (?P<date>[A-Za-z]{3} +\d\d?) (?P<clock>\d\d:\d\d:\d\d) (?P<year>\d{4})\] "
_FILE_NAME = re.compile(r"eqlog_(?:\d+_)?([a-z]+)(?:_(?:\d+_)?([a-z][a-z0-9]*))?", re.IGNORECASE)
# A player's name is one word, with the server's before it in tells from elsewhere. Most others' are longer.
_PLAYER = r"(?:[A-Za-z]+\.)?[A-Za-z]+"
_CHANNELS = {
    "say": ("say", "says"),
    "ooc": ("say out of character", "says out of character"),
    "shout": ("shout", "shouts"),
    "auction": ("auction", "auctions"),
    "group": ("tell your party", "tell the group", "tells the group"),
    "guild": ("say to your guild", "tell the guild", "tells the guild"),
    "raid": ("tell your raid", "tell the raid", "tells the raid"),
    "fellowship": ("say to your fellowship", "tell the fellowship", "tells the fellowship"),
    "broadcast": ("BROADCAST", "BROADCASTS"),
}
_CHANNEL_OF = {verb: channel for channel, verbs in _CHANNELS.items() for verb in verbs}
_QUOTED = (
    rf"(?P<speaker>{_PLAYER}) (?P<verb>{'|'.join(_CHANNEL_OF)}|(?:tells?|told) [^ ,']+)"
    r"(?:, ?in [^,']+)?(?:, +'| '\[queued\], ?)"
)
_TELL_WINDOW = rf"(?P<speaker>{_PLAYER}) (?P<verb>-> {_PLAYER}): "
_PETS_AND_MERCHANTS = (
    r"^(?:(?:Attacking|Following you|At your service|Changing position|I am unable to wake|Now \w+ing"
    r"|(?:No longer t|T)aunting attackers|That is not a legal target|I beg forgiveness|Sorry,).* [Mm]aster\b"
    r"|.*[ .,]oh (?:splendid one|[Gg]reat [Oo]ne)\.$|My leader is \w+\.$"
    r"|(?:That'll be|I'll give you) \d+ (?:platinum|gold|silver|copper)|Welcome to my bank!$|Come back soon!$)"
)
_SLAIN = (
    r"^(?:You have slain (?P<own>.+)|(?P<victim>[^,]+) (?:has been|have been|was) slain by (?P<killer>.+))!$"
)
_FIGHTER = re.compile(r"([A-Z][a-z]+)([`']s (?:pet|warder|ward|familiar))?")


def _day(date: str) -> int | None:
    month, day, year = date.split()
    return day_number(year, month, day)


def _channel(verb: str) -> str:
    """`tells General:1` names a channel by its number in the owner's list, which differs among logs."""
    named, numbered, _ = verb.partition(" ")[2].partition(":")
    return _CHANNEL_OF.get(verb) or (named.lower() if numbered else "tell")


def _messages(rows: pa.Table, owner: str) -> pa.Table:
    def recipient(verb: str) -> str | None:
        name = verb.partition(" ")[2]
        return None if _channel(verb) != "tell" else owner if name.lower() == "you" else name.capitalize()

    rows = matching.having(rows, rf"^(?:{_QUOTED}|{_TELL_WINDOW})")
    quoted = matching.split_prefix(rows, _QUOTED, "text")
    forms = [
        matching.with_columns(quoted, text=matching.unquoted(quoted["text"].combine_chunks(), "'")),
        matching.split_prefix(matching.without(rows, quoted), _TELL_WINDOW, "text"),
    ]
    said = matching.stack(forms, "speaker", "verb", "text")
    said = matching.with_columns(
        said.drop_columns("verb"),
        speaker=pc.if_else(pc.equal(said["speaker"], "You"), owner, said["speaker"]),
        channel=map_distinct(said["verb"], _channel),
        recipient=map_distinct(said["verb"], recipient),
    )
    direct = said.filter(pc.is_in(said["channel"], pa.array(["say", "tell"])))
    return matching.without(said, matching.having(direct, _PETS_AND_MERCHANTS, "text"))


def _kills(rows: pa.Table, owner: str, players: set[str]) -> pa.Table:
    """A player's or a pet's victim is a `kill`, and a player who is slain by a monster a `death`."""

    def event(line: dict[str, str]) -> tuple[str | None, str, str]:
        victim, killer = (line["own"], "You") if line["own"] else (line["victim"], line["killer"])
        victim, killer = (owner if name.lower() == "you" else name for name in (victim, killer))
        fighter, fallen = _FIGHTER.fullmatch(killer), _FIGHTER.fullmatch(victim)
        if killer == owner or (fighter and (fighter[1] in players or victim not in players)):
            return "kill", _monster(victim), fighter[1] if fighter else owner
        return "death" if victim == owner or (fallen and not fallen[2]) else None, _monster(killer), victim

    rows = matching.extract(matching.having(rows, " slain .*!$"), _SLAIN)
    found = [event(line) for line in rows.select(["own", "victim", "killer"]).to_pylist()]
    kind, name, player = (pa.array([parts[index] for parts in found], pa.string()) for index in range(3))
    events = matching.with_columns(
        rows.select(["line", "time"]), type=kind, name=name, participants=matching.singletons(player)
    )
    return events.filter(kind.is_valid())


def _monster(name: str) -> str:
    """An article has a capital only at the start of a line."""
    return name[0].lower() + name[1:] if name.startswith(("A ", "An ")) else name


def detect(log: LogFile) -> float:
    """Web servers stamp their lines alike, but go on with another bracket."""
    return matching.confidence(log, rf"^{_STAMP}[^\[]")


def read(log: LogFile) -> Iterator[Batch]:
    named = _FILE_NAME.search(log.name)
    owner = named[1].capitalize() if named else "You"
    if not named:
        log.warn(
            f"{log.path}: its name is not like eqlog_Name_server.txt, so its owner is called You. "
            "Rename the file, or name the owner in `input.aliases`."
        )
    calendar, players = Calendar(log, _day), {owner}
    for lines in log.lines():
        rows = matching.split_prefix(matching.rows_of(lines), _STAMP)
        date = pc.binary_join_element_wise(rows["date"], rows["year"], " ")
        rows = calendar.stamp(matching.with_columns(rows, date=date)).select(["line", "time", "body"])
        chat = _messages(rows, owner)
        players.update(chat.filter(pc.field("channel") != "say")["speaker"].unique().to_pylist())
        events = _kills(matching.without(rows, chat), owner, players)
        yield Batch(chat, events, None, lines, matching.spread(rows, lines, "time", "body"))


def settle(logs: list[LogFile]) -> None:
    """A server is a world."""
    for log in logs:
        if (named := _FILE_NAME.search(log.name)) and named[2]:
            log.settled.columns["world"] = named[2].lower()


FORMAT = Format(detect, read, settle)
