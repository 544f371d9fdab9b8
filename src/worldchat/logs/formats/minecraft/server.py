"""A server's log, or a player's own: where each line comes from, its events, and the server's folder as one world."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import FormatFile
from worldchat.logs.cells import flags, map_distinct, microseconds, whole, with_columns
from worldchat.logs.formats import repeats
from worldchat.logs.formats.clocks import settle_dates
from worldchat.logs.formats.engine import LineReader, any_of
from worldchat.logs.formats.format_files import confidence, line_format
from worldchat.logs.formats.matching import JOINT, among, fits, having, kept, rewrite, stack, without
from worldchat.logs.formats.minecraft.chat import Chat
from worldchat.logs.formats.minecraft.events import Events
from worldchat.logs.formats.minecraft.players import GAME, TERMS, first_key, learn, settle_names
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import NothingToRead
from worldchat.times import MICROSECONDS
from worldchat.wording import counted

RECONNECT = 60 * MICROSECONDS
_WITHIN_SERVER = re.compile(r"(?:(?:old|archived?)[-_ ]?)?logs?|old|archives?|[\d._-]+", re.IGNORECASE)


class _Reader(LineReader):
    own_columns, concealed = ("east", "south"), (TERMS["command"], r"\1\2\3\4\5\6\7")

    def __init__(self, game: FormatFile, log: LogFile) -> None:
        super().__init__(game, log)
        self._chat, self._events, self._hosting, self._own_form = Chat(log.players), Events(log), False, False
        self._is_proxy = bool(re.search(TERMS["proxy"], log.head)) and not re.search(TERMS["game"], log.head)
        if self._is_proxy and not log.patterns:
            raise NothingToRead(
                f"{log.path}: it is a proxy's log, which holds no chat. Give the logs of the servers behind it."
            )

    def entries(self, rows: pa.Table) -> pa.Table:
        return with_columns(rows, body=rewrite(rows["body"], TERMS["colour"]))

    def stamped(self, rows: pa.Table) -> pa.Table:
        rows = super().stamped(with_columns(rows, date=map_distinct(rows["date"], _date)))
        thread, logger = (
            whole(rows[name]).fill_null("").dictionary_encode() for name in ("thread", "logger")
        )
        # Whether a line is from a thread for chat or from a player's game, and at the level of chat.
        origins = {term: _shows(thread, term) for term in ("chatty", "client", "info")}
        # Whether it is from the game and no mod, and to all players.
        origins |= {term: _shows(logger, term) for term in ("own", "broadcast")}
        rows = rows.select(["entry", "line", "time", "utc", "body"])
        rows = with_columns(rows, **origins, vouched=origins["chatty"])
        rows = self._out_of_chat_box(rows) if flags(rows["client"]).any() else rows
        return with_columns(rows, body=_without_lost_colours(whole(rows["body"])))

    def _out_of_chat_box(self, rows: pa.Table) -> pa.Table:
        """A player's own log repeats what the chat box showed. Those lines become bare, or go while the player
        hosts the world. They are `vouched` for on a server that never used the game's own form of chat."""
        switches = having(rows, f"{TERMS['hosting']}|{TERMS['visiting']}")
        hosting = np.append(self._hosting, fits(switches["body"], TERMS["hosting"]))
        shown = having(rows.filter(rows["client"]), TERMS["chat_box"])
        visit = np.searchsorted(switches["line"], shown["line"])
        body = rewrite(shown["body"], TERMS["chat_box"])
        own_form = np.bincount(visit, fits(body, "^<[^<>]+> "), len(hosting)) > 0
        own_form[0] |= self._own_form
        self._hosting, self._own_form = hosting[-1], own_form[-1]
        bare = with_columns(shown, body=body, vouched=~own_form[visit]).filter(~hosting[visit])
        return stack(without(rows, shown), bare)

    def found(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        bridged, told = self._told(rows := rows[:0] if self._is_proxy else rows)
        if not (body := self._chat.without_ranks(rows, told)).equals(whole(rows["body"])):
            bridged, told = self._told(rows := with_columns(rows, body=body))
        info = kept(rows, flags(rows["info"]))
        self._unusual = rest = without(info, having(_untyped(info), TERMS["routine"]))
        sure = stack(self._chat.in_own_form(rest), bridged)
        rest = without(rest, sure, happened := self._events.told(without(told, sure)))
        said = self._chat.messages(sure, rest, bool(flags(rows["chatty"]).any()))
        return said, self._events.with_reworded(happened, without(kept(rest, ~flags(rest["chatty"])), said))

    def _told(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        bridged, told = super().found(_untyped(rows))
        learn(told, bridged, self.log)
        return bridged, told

    def suspect(self, unread: pa.Table) -> pa.Table:
        unread = kept(unread, np.isin(unread["entry"], self._unusual["entry"]))
        return super().suspect(kept(unread, flags(pc.or_(unread["own"], unread["chatty"]))))


def _untyped(rows: pa.Table) -> pa.Table:
    return kept(rows, ~flags(pc.or_(pc.starts_with(rows["body"], "<"), rows["chatty"])))


def _date(logged: str) -> str:
    """Forge spells the month in the machine's language. One that is not known leaves the line without a date."""
    if not (found := re.fullmatch(r"(\d\d)(\D.*|\d\d?[月월])(\d{4})", logged)):
        return logged if "-" in logged else ""
    month = first_key(GAME.mappings["months"], "(?i)^(?:{})", found[2])
    return f"{found[3]}-{month}-{found[1]}" if month else ""


def _shows(texts: pa.DictionaryArray, term: str) -> pa.Array:
    return map_distinct(texts, lambda text: bool(re.search(TERMS[term], text)), "bool")


def _without_lost_colours(body: pa.Array) -> pa.Array:
    """`?6` and `&6` are also punctuation. They are codes in a line that shows one before its text: anywhere up
    to the text, and at the edges of its words if it is coloured itself."""
    if not (lost := fits(body, TERMS["lost_colours"])).any():
        return body
    head, text = pc.extract_regex(body.filter(lost), TERMS["head_and_text"]).flatten()
    bare = rewrite(rewrite(text, TERMS["code_at_edge"], r"\1\2"), TERMS["code_at_edge"], r"\1\2")
    text = pc.if_else(fits(text, TERMS["coloured_text"]) | fits(head, "^$"), bare, text)
    plain = pc.binary_join_element_wise(rewrite(head, TERMS["lost_code"]), text, "")
    return pc.replace_with_mask(body, pa.array(lost), plain)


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
    if guesses := [(log, line) for log in logs for line in log.facts.get("guessed deaths", ())]:
        (log, line), lines = guesses[0], counted(len(guesses), "line")
        log.note(
            f"A mod's own words about a player were taken for a death in {lines}, such as {log.path}, line {line}."
        )
    servers: dict[Path | str, list[LogFile]] = defaultdict(list)
    for log in logs:
        servers[log.world or server_folder(log.place)].append(log)
    names = Counter(Path(server).name for server in servers)
    for server, together in servers.items():
        settle_dates(together, guess=True)
        name = Path(server).name
        for log in together:
            log.settled.columns["world"] = name if name and names[name] == 1 else str(server)
    settle_names(logs)


def _finish(rows: pa.Table, log: LogFile) -> pa.Table:
    """Drops the rows of those who are no players. A login's place is added here, so that it is no part of its id."""
    if "speaker" in rows.column_names:
        return kept(rows, ~among(rows["speaker"], *log.settled.own))
    for axis, column in (("x", "east"), ("y", "south")):
        logged = pc.if_else(pc.equal(rows[column], ""), None, rows[column]).cast(pa.float64())
        rows = with_columns(rows, **{axis: pc.coalesce(rows[axis], logged)})
    are_players, parties = set(log.settled.own).isdisjoint, pc.binary_join(rows["participants"], JOINT)
    return kept(rows, flags(map_distinct(parties, lambda party: are_players(party.split(JOINT)), "bool")))


def link_sessions(events: pa.Table) -> pa.Table:
    """Keeps one of the lines that tell of an event, and turns a leave that a join follows into a `reconnect`."""
    events = repeats.without_repeats(events, GAME.repeats)
    party, time, types = repeats.parties(events), microseconds(events), events["type"].to_numpy()
    left, back = repeats.in_turn(party, among(events["type"], "leave", "join"))
    pair = (types[left] == "leave") & (types[back] == "join") & (time[back] - time[left] <= RECONNECT)
    # To be thrown out is no lost connection, however soon the player is back.
    pair &= repeats.nearest(party, time, among(events["type"], "kick", "ban"), MICROSECONDS)[left] < 0
    types[left[pair]], types[back[pair]] = "reconnect", None
    return with_columns(events, type=pa.array(types, pa.string()))


FORMAT = line_format(GAME, _Reader, detect=_detect, settle=_settle, finish=_finish, link_events=link_sessions)
