"""EverQuest client logs, `eqlog_Mira_green.txt`, in which the log's owner is "You".

[Tue Jun 05 20:00:09 2018] Quill tells the guild, 'omw'
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import Calendar, day_number
from worldchat.logs.formats.shared.entries import by_line, split_lines, stamps_per_line
from worldchat.logs.identities import Roster
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format
from worldchat.times import MICROSECONDS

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
    r"^(?:You have slain (?P<own>.+)!|(?P<victim>.+) (?:has been|have been|was) slain by (?P<killer>.+)!"
    r"|(?P<fallen>.+?) (?:(?:has|have) )?died\.)$"
)
_SPEECH = r" (?:says|shouts|tells \S+|told \S+),? '"
_OPENS_TEXT = r", +'|'\[queued| -> \w+: "
_SECOND_STAMP = re.compile(r"(?<=.)(?=\[[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d \d{4}\] )")
_EVENT = pa.schema(
    {"row": "int64", "type": "string", "name": "string", "participants": pa.list_(pa.string())}
)
_SAME_DEATH = 2 * MICROSECONDS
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


def _split(line: str) -> list[str]:
    """A message may quote the log, so it goes on unless a quote closes it and the same day's stamp follows."""
    first, *parts = _SECOND_STAMP.split(line)
    entries = [first]
    for part in parts:
        closed = entries[-1].endswith("'") and part[:11] == line[:11]
        if not re.search(_OPENS_TEXT, entries[-1]) or (
            closed and (not part.endswith("'") or re.search(_OPENS_TEXT, part))
        ):
            entries.append(part)
        else:
            entries[-1] += part
    return entries


def _fate(victim: str, killer: str | None, players: Roster) -> list[tuple[str, str | None, list[str]]]:
    """A player's or a pet's victim is a `kill`, and a player who is slain a `death`."""
    fighter, fallen = _FIGHTER.fullmatch(killer or ""), _FIGHTER.fullmatch(victim)
    may_be_player = fallen and not fallen[2]
    if killer is None:
        return (
            [("death", None, [victim])]
            if may_be_player
            else []
            if fallen
            else [("kill", _monster(victim), [])]
        )
    if fighter and fighter[1] in players and victim in players and victim != fighter[1]:
        return [("death", "player", [victim]), ("kill", None, [fighter[1], victim])]
    if fighter and (fighter[1] in players or victim not in players):
        return [("kill", _monster(victim), [fighter[1]])]
    return [("death", _monster(killer), [victim])] if may_be_player else []


def _kills(rows: pa.Table, owner: str, players: Roster) -> pa.Table:
    rows = matching.lacking(matching.having(rows, r" slain .*!$| died\.$"), _SPEECH)
    rows = matching.extract(rows, _SLAIN)
    found, slain = [], {}
    columns = (rows[name].to_pylist() for name in ("own", "victim", "killer", "fallen"))
    times = rows["time"].cast(pa.int64()).fill_null(0).to_pylist()
    for row, (time, own, victim, killer, fallen) in enumerate(zip(times, *columns, strict=True)):
        victim, killer = (
            owner if name.lower() == "you" else name
            for name in (own or victim or fallen, "You" if own else killer)
        )
        if killer:
            slain[_monster(victim)] = time
        elif time - slain.get(_monster(victim), 0) <= _SAME_DEATH:
            continue
        found += [(row, *event) for event in _fate(victim, killer or None, players)]
    events = pa.table([list(column) for column in zip(*found, strict=True)] or [[]] * 4, schema=_EVENT)
    rows = rows.select(["line", "time"]).take(events["row"])
    return matching.with_columns(rows, **{name: events[name] for name in _EVENT.names[1:]})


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
    calendar, players = Calendar(log, _day), log.players
    players.update([owner])
    for lines in log.lines():
        rows = matching.rows_of(lines)
        rows = matching.split_prefix(
            split_lines(rows, stamps_per_line(rows, b":..:.. ....] ") > 1, _split), _STAMP
        )
        date = pc.binary_join_element_wise(rows["date"], rows["year"], " ")
        rows = calendar.stamp(matching.with_columns(rows, date=date)).select(["line", "time", "body"])
        chat = _messages(rows, owner)
        players.update(chat.filter(pc.field("channel") != "say")["speaker"].unique().to_pylist())
        rest = matching.without(rows, chat)
        events = _kills(rest, owner, players)
        # Nearly every line names a player. Those that quote one, and are no pet's, are worth a look.
        odd = matching.lacking(
            matching.having(rest.filter(pc.ends_with(rest["body"], "'")), rf"^{_PLAYER} [\w :]+, +'"), _SPEECH
        )
        rows = matching.with_columns(rows, routine=~np.isin(rows["line"].to_numpy(), odd["line"].to_numpy()))
        context = matching.spread(by_line(rows), lines, "time", "body", "routine")
        yield Batch(by_line(chat), by_line(events), None, lines, context)


def settle(logs: list[LogFile]) -> None:
    """A server is a world."""
    for log in logs:
        if (named := _FILE_NAME.search(log.name)) and named[2]:
            log.settled.columns["world"] = named[2].lower()


FORMAT = Format(detect, read, settle)
