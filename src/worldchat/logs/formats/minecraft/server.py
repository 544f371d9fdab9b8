"""A server's log, or a player's own: where each line comes from, its events, and the server's folder as one world."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import FormatFile
from worldchat.logs.cells import flags, map_distinct, microseconds, whole
from worldchat.logs.formats import matching, repeats
from worldchat.logs.formats.clocks import settle_dates
from worldchat.logs.formats.display_names import known_player, only_name
from worldchat.logs.formats.engine import LineReader, any_of
from worldchat.logs.formats.format_files import confidence, line_format
from worldchat.logs.formats.matching import fits, having, kept, with_columns, without
from worldchat.logs.formats.minecraft import deaths, players
from worldchat.logs.formats.minecraft.chat import Chat
from worldchat.logs.formats.minecraft.players import GAME, TERMS
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import NothingToRead
from worldchat.logs.schema import CONSOLE
from worldchat.times import MICROSECONDS

RECONNECT = 60 * MICROSECONDS
_WITHIN_SERVER = re.compile(r"(?:(?:old|archived?)[-_ ]?)?logs?|old|archives?|[\d._-]+", re.IGNORECASE)
# Whether a line is from a chat thread, at the level of chat, from the game and not a mod, and to all players.
_ORIGINS = {"chatty": "thread", "info": "thread", "own": "logger", "broadcast": "logger"}


class _Reader(LineReader):
    own_columns = ("east", "south")

    def __init__(self, game: FormatFile, log: LogFile) -> None:
        super().__init__(game, log)
        self._chat, self._hosting, self._own_form = Chat(log.players), False, False
        self._is_proxy = bool(re.search(TERMS["proxy"], log.head)) and not re.search(TERMS["game"], log.head)
        if self._is_proxy and not log.patterns:
            raise NothingToRead(
                f"{log.path}: it is a proxy's log, which holds no chat. Give the logs of the servers behind it."
            )

    def entries(self, rows: pa.Table) -> pa.Table:
        return with_columns(rows, body=matching.rewrite(rows["body"], TERMS["colour"], ""))

    def stamped(self, rows: pa.Table) -> pa.Table:
        rows = self.match(rows, self.game.stamps)
        rows = self.calendar.stamp(with_columns(rows, date=map_distinct(rows["date"], _date), boxed=False))
        rows = self._out_of_chat_box(rows)
        coded = {
            column: whole(rows[column]).fill_null("").dictionary_encode() for column in ("thread", "logger")
        }
        origins = {name: _shows(coded[column], TERMS[name]) for name, column in _ORIGINS.items()}
        rows = rows.select(["entry", "line", "time", "utc", "boxed", "body"])
        return with_columns(rows, body=_without_lost_colours(whole(rows["body"])), **origins)

    def _out_of_chat_box(self, rows: pa.Table) -> pa.Table:
        """A player's own log repeats what the chat box showed. Those lines become bare, or go while the player
        hosts the world. `boxed` marks those of a server that never used the game's own form of chat."""
        if not fits(rows["thread"].unique(), TERMS["client_thread"]).any():
            return rows
        switches = having(rows, f"{TERMS['hosting']}|{TERMS['visiting']}")
        hosting = np.append(self._hosting, fits(switches["body"], TERMS["hosting"]))
        shown = having(having(rows, TERMS["chat_box"]), TERMS["client_thread"], "thread")
        visit = np.searchsorted(switches["line"].to_numpy(), shown["line"].to_numpy())
        body = matching.rewrite(shown["body"], TERMS["chat_box"], "")
        own_form = np.bincount(visit, fits(body, "^<[^<>]+> "), len(hosting)) > 0
        own_form[0] |= self._own_form
        self._hosting, self._own_form = hosting[-1], own_form[-1]
        bare = with_columns(shown, body=body, boxed=~own_form[visit]).filter(~hosting[visit])
        return matching.stack([without(rows, shown), bare])

    def found(self, rows: pa.Table) -> pa.Table:
        rows = rows[:0] if self._is_proxy else rows
        told = self._told(rows)
        plain = self._chat.without_ranks(rows, matching.given(told, "login"))
        rows, told = plain, told if plain["body"].equals(rows["body"]) else self._told(plain)
        info = kept(rows, flags(rows["info"]))
        rest = without(info, having(kept(info, ~_is_typed(info)), TERMS["routine"]))
        sure = self.merged(self._chat.in_own_form(rest), matching.given(told, "speaker"))
        given, made = (
            ("type", "name", "participant", "details", "by", "report", "tag"),
            ("type", "name", "players", "by"),
        )
        happened = matching.derive(without(told, sure), given, self._events, made)
        rest = without(rest, sure, happened)
        said = self._chat.messages(sure, rest, bool(flags(rows["chatty"]).any()))
        reworded = deaths.reworded(without(rest.filter(~flags(rest["chatty"])), said), happened, self.log)
        return self.merged(happened, reworded, said)

    def _told(self, rows: pa.Table) -> pa.Table:
        told = super().found(kept(rows, ~_is_typed(rows)))
        players.learn(told, self.log)
        return told

    def _events(self, kind: str, name: str, shown: str, details: str, *order: str) -> list[tuple]:
        """Type, name, players and `by` of what a pattern found, where it is about a player."""
        roster, (by, report, tag) = self.log.players, order
        if kind in players.ABOUT_NAMES or (tag and not players.is_tag(tag, roster)):
            return []
        if kind in repeats.ORDERS and (report or details):
            by = known_player(by, roster) or only_name(by) or (CONSOLE if report or by else "")
            # Whoever is banned may not have been online since the logs began.
            is_order = report or (by and (by.lower() == "console" or by in roster))
            offline = is_order and kind in ("ban", "pardon") and re.fullmatch(r"\.?\w{3,16}", shown)
            player = shown if offline else known_player(shown, roster)
        else:
            player = shown and players.subject(shown, roster)
        if kind == "death" and player:
            return [(*event, None) for event in deaths.events_of(player, *deaths.cause_of(details, roster))]
        return [] if player is None else [(kind, name, player, by)]

    def suspect(self, unread: pa.Table) -> pa.Table:
        return super().suspect(
            kept(unread, flags(pc.and_(unread["info"], pc.or_(unread["own"], unread["chatty"]))))
        )

    def conceal(self, bodies: pa.Array) -> pa.Array:
        return matching.rewrite(bodies, TERMS["command"], r"\1\2\3\4\5\6\7")


def _is_typed(rows: pa.Table) -> np.ndarray:
    return flags(pc.or_(pc.starts_with(rows["body"], "<"), rows["chatty"]))


def _date(logged: str) -> str:
    """Forge spells the month in the machine's language. One that is not known leaves the line without a date."""
    if not (found := re.fullmatch(r"(\d\d)(\D.*|\d\d?[月월])(\d{4})", logged)):
        return logged if "-" in logged else ""
    month = next(
        (month for month, name in GAME.mappings["months"].items() if re.match(f"(?i){name}", found[2])), None
    )
    return f"{found[3]}-{month}-{found[1]}" if month else ""


def _shows(coded: pa.DictionaryArray, pattern: str) -> pa.Array:
    found = [bool(re.search(pattern, text)) for text in coded.dictionary.to_pylist()]
    return pa.array(found, pa.bool_()).take(coded.indices)


def _without_lost_colours(body: pa.Array) -> pa.Array:
    """`?6` and `&6` are also punctuation. They are codes in a line that shows one before its text: anywhere up
    to the text, and at the edges of its words if it is coloured itself."""
    if not (lost := fits(body, TERMS["lost_colours"])).any():
        return body
    head, text = pc.extract_regex(body.filter(lost), TERMS["head_and_text"]).flatten()
    bare = matching.rewrite(
        matching.rewrite(text, TERMS["code_at_edge"], r"\1\2"), TERMS["code_at_edge"], r"\1\2"
    )
    text = pc.if_else(fits(text, TERMS["coloured_text"]) | fits(head, "^$"), bare, text)
    head = pc.replace_substring_regex(head, TERMS["lost_code"], "")
    return pc.replace_with_mask(body, pa.array(lost), pc.binary_join_element_wise(head, text, ""))


def _detect(log: LogFile) -> float:
    """Many programs begin their lines in one of these ways, so without the game's words it is a weak guess."""
    sure = confidence(log, any_of(GAME.stamps[1:]))
    return sure if sure and re.search(TERMS["own_words"], log.head) else min(sure, 0.3)


def server_folder(path: Path) -> Path:
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link to a log belongs where the link is)
    for above in (folder, *folder.parents):
        if not _WITHIN_SERVER.fullmatch(above.name):
            return folder
        # Numbered folders are years or months only inside a folder of logs. Else they may be servers.
        if any(map(str.isalpha, above.name)):
            return above.parent.parent if above.parent.name.lower() == "logs" else above.parent
    return folder


def _settle(logs: list[LogFile]) -> None:
    deaths.note_guesses(logs)
    servers: dict[Path | str, list[LogFile]] = defaultdict(list)
    for log in logs:
        servers[log.world or server_folder(log.place)].append(log)
    names = Counter(Path(server).name for server in servers)
    for server, own in servers.items():
        settle_dates(own, guess=True)
        name = Path(server).name
        for log in own:
            log.settled.columns["world"] = name if name and names[name] == 1 else str(server)
    players.settle_names(logs)


def _finish(rows: pa.Table, log: LogFile) -> pa.Table:
    """Drops the rows of those who are no players. A login's place is added here, so that it is no part of its id."""
    if "speaker" in rows.column_names:
        return kept(rows, ~flags(pc.is_in(rows["speaker"], pa.array(log.settled.own, pa.string()))))
    for axis, own in (("x", "east"), ("y", "south")):
        logged = pc.if_else(pc.equal(rows[own], ""), None, rows[own]).cast(pa.float64())
        rows = with_columns(rows, **{axis: pc.coalesce(rows[axis], logged)})
    is_stranger = flags(
        pc.is_in(pc.list_flatten(rows["participants"]), pa.array(log.settled.own, pa.string()))
    )
    events = pc.list_parent_indices(whole(rows["participants"])).to_numpy()[is_stranger]
    return kept(rows, ~np.isin(np.arange(len(rows)), events))


def link_sessions(events: pa.Table) -> pa.Table:
    """Keeps one of the lines that tell of an event, and turns a leave that a join follows into a `reconnect`."""
    events = repeats.without_repeats(events, GAME.repeats)
    party, time = repeats.parties(events), microseconds(events)
    left, back = repeats.in_turn(party, repeats.of_type(events, "leave", "join"))
    pair = np.isin(left, repeats.of_type(events, "leave")) & np.isin(back, repeats.of_type(events, "join"))
    pair &= time[back] - time[left] <= RECONNECT
    # To be thrown out is no lost connection, however soon the player is back.
    pair &= repeats.nearest(party, time, left, repeats.of_type(events, "kick", "ban"), MICROSECONDS) < 0
    rows = np.arange(len(events))
    types = pc.if_else(np.isin(rows, left[pair]), "reconnect", whole(events["type"]))
    return with_columns(events, type=pc.if_else(np.isin(rows, back[pair]), None, types))


FORMAT = line_format(GAME, _Reader, detect=_detect, settle=_settle, finish=_finish, link_events=link_sessions)
