"""Makes one record of a database and the text logs of its server.

What both hold is taken from the database, which has the place. The rest of the text logs is moved to the
database's clock, and into the world where its player then was.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import ids
from worldchat.logs.cells import flags, microseconds, whole, with_columns
from worldchat.logs.formats.clocks import DAY, QUARTER_HOUR, dated
from worldchat.logs.formats.minecraft.server import server_folder
from worldchat.logs.formats.repeats import nearest, row_keys, wording
from worldchat.logs.identities import renamed
from worldchat.logs.log_file import LogFile
from worldchat.logs.stamps import Clock
from worldchat.times import MICROSECONDS, spell

_IN_BOTH = pa.array(["join", "leave", "death", "kill"])
# How far apart the two stamps of a message may be, and those of an event, which the log tells in several lines.
_CHAT_REACH, _EVENT_REACH = 3 * MICROSECONDS, 10 * MICROSECONDS
_FARTHEST_ZONE = 14 * 4 * QUARTER_HOUR
_ANY_DAY = 2**62
_SAMPLE, _COPIES = 200, 200


@dataclass(frozen=True)
class _Entries:
    """Of all a file's messages and events, what it takes to find them in another."""

    key: np.ndarray
    time: np.ndarray
    content: np.ndarray
    """A hash of a message's words, or of an event's type and players. 0 for an event that only one can hold."""
    is_chat: np.ndarray
    player: np.ndarray
    world: pa.StringArray

    @classmethod
    def of(cls, log: LogFile) -> "_Entries | None":
        pieces = [_described(rows, log) for kind in ("chat", "events") for rows in log.rows(kind)]
        if not pieces:
            return None
        *columns, worlds = zip(*pieces, strict=True)
        key, time, content, is_chat, player = map(np.concatenate, columns)
        return cls(key, time, content, is_chat, player, pa.concat_arrays(worlds))


def _described(rows: pa.Table, log: LogFile) -> tuple:
    local = dated(microseconds(rows), log.settled.shift)
    rows = renamed(with_columns(rows, time=local), log.settled.accounts, log.settled.holders)
    time, _ = Clock(log.timezone).to_utc(local, flags(rows["utc"]))
    if is_chat := "speaker" in rows.column_names:
        # A chat plugin may show a nickname, so the speaker is left out.
        content, player = wording(rows["text"]), rows["speaker"]
    else:
        party = pc.binary_join(rows["participants"], "|")
        content = ids.hash_text(pc.binary_join_element_wise(rows["type"], party, "|"))
        content *= flags(pc.is_in(rows["type"], _IN_BOTH))
        player = pc.list_element(pc.split_pattern(party.fill_null(""), "|"), 0)
    kinds = np.full(len(rows), is_chat)
    return row_keys(rows), time, content, kinds, ids.hash_text(player), whole(rows["world"])


class _Database:
    def __init__(self, log: LogFile, rows: _Entries) -> None:
        self.log, self._rows = log, rows
        self._by_time = np.argsort(rows.time, kind="stable")
        self._times = rows.time[self._by_time]
        self._by_content = np.lexsort((rows.time, rows.content))
        self._contents = rows.content[self._by_content]

    def _nearest(
        self, column: str, key: np.ndarray, time: np.ndarray, reach: int, placed: bool
    ) -> np.ndarray:
        """For each key and time, the database's nearest row that has the key in a column, or -1."""
        first, last = np.searchsorted(self._times, [time.min() - reach, time.max() + reach + 1])
        near = self._by_time[first:last]
        near = near[flags(self._rows.world.take(near).is_valid())] if placed else near
        key, time = np.append(getattr(self._rows, column)[near], key), np.append(self._rows.time[near], time)
        return np.append(near, -1)[
            nearest(key, time, np.arange(len(near), len(key)), np.arange(len(near)), reach)
        ]

    def holds(self, rows: _Entries, ahead: int) -> np.ndarray:
        time = rows.time - ahead
        found = self._nearest("content", rows.content, time, _EVENT_REACH, placed=False)
        is_close = ~rows.is_chat | (np.abs(self._rows.time[found] - time) <= _CHAT_REACH)
        return (found >= 0) & (rows.content != 0) & is_close

    def clock_ahead(self, rows: _Entries, farthest: int) -> int | None:
        """The whole quarters of an hour by which a file's clock is ahead, if most of its rows then fit."""
        candidates = np.flatnonzero(rows.content)
        votes = []
        for row in candidates[:: len(candidates) // _SAMPLE + 1].tolist():
            ends = (np.searchsorted(self._contents, rows.content[row], side) for side in ("left", "right"))
            same = self._by_content[slice(*ends)]
            middle = int(np.searchsorted(self._rows.time[same], rows.time[row]))
            apart = rows.time[row] - self._rows.time[same[max(middle - _COPIES, 0) : middle + _COPIES]]
            quarters = np.rint(apart / QUARTER_HOUR).astype(np.int64) * QUARTER_HOUR
            fitting = (abs(apart - quarters) <= _CHAT_REACH) & (abs(quarters) <= farthest)
            votes += np.unique(quarters[fitting]).tolist()
        offsets, counts = np.unique(np.array(votes, np.int64), return_counts=True)
        for ahead in [0, *offsets[np.lexsort((abs(offsets), -counts))[:1]].tolist()]:
            held, time = self.holds(rows, ahead), rows.time - ahead
            # The plugin can be set to log no chat, or no sessions.
            covered = (rows.content != 0) & (time >= self._times[0]) & (time <= self._times[-1])
            covered &= np.isin(rows.is_chat, rows.is_chat[held])
            if len(np.unique(rows.content[held])) > (ahead != 0) and 2 * held.sum() >= covered.sum():
                return int(ahead)
        return None

    def move_into_worlds(self, log: LogFile, rows: _Entries, chosen: np.ndarray, ahead: int = 0) -> None:
        """The chosen rows go to the world in which their player was seen nearest in time."""
        if self.log.world or not chosen.any():
            return
        seen = self._nearest("player", rows.player[chosen], rows.time[chosen] - ahead, DAY, placed=True)
        own = self.log.settled.own
        prefix = "" if self.log.is_gone else own["prefix"]  # The history's rows have it already.
        world = pc.binary_join_element_wise(prefix, self._rows.world.take(seen[seen >= 0]), "")
        elsewhere = flags(pc.not_equal(world, own["main"]))
        log.settled.change(rows.key[chosen][seen >= 0][elsewhere], "world", world.filter(elsewhere))


def join_server_logs(databases: list[LogFile], logs: list[LogFile]) -> None:
    servers: dict[str, list[LogFile]] = defaultdict(list)
    for log in logs:
        servers[log.world or log.settled.columns["world"]].append(log)
    for log in databases:
        if not (rows := _Entries.of(log)):
            continue
        database = _Database(log, rows)
        database.move_into_worlds(log, rows, flags(rows.world.is_null()))
        for own in servers.values():
            _join(database, sorted(own, key=lambda log: dated(log.facts.get("first", 0), log.settled.shift)))


def _join(database: _Database, logs: list[LogFile]) -> None:
    """One server's logs, in order. They are the database's if they lie beside it, or tell the same."""
    measured: dict[int, int] = {}
    for number, log in enumerate(logs):
        rows = _Entries.of(log)
        # The date of `latest.log` is a guess, and may be years off.
        farthest = _FARTHEST_ZONE if any(map(str.isdigit, log.name)) else _ANY_DAY
        if rows and (ahead := database.clock_ahead(rows, farthest)) is not None:
            measured[number] = ahead
    if not measured and str(server_folder(logs[0].place)) != database.log.settled.own["server"]:
        return
    zones = {number: ahead for number, ahead in measured.items() if abs(ahead) <= _FARTHEST_ZONE}
    for number, log in enumerate(logs):
        neighbour = zones[min(zones, key=lambda other: abs(other - number))] if zones else 0
        log.settled.ahead = ahead = measured.get(number, log.settled.ahead or neighbour)
        log.settled.columns["world"] = database.log.world or database.log.settled.own["main"]
        if rows := _Entries.of(log):
            held = database.holds(rows, ahead)
            log.settled.duplicates += rows.key[held].tolist()
            database.move_into_worlds(log, rows, ~held, ahead)
    for number in measured.keys() - zones.keys():
        log = logs[number]
        log.notes[:] = [note for note in log.notes if " has no date. " not in note]
        log.note(f"{log.path} has no date, and was dated by what {database.log.path} holds too.")
    if offsets := sorted(set(zones.values()) - {0}):
        by = ", ".join(f"{'+-'[ahead < 0]}{spell(abs(ahead) / MICROSECONDS)}" for ahead in offsets[:4])
        database.log.note(
            f"The clock of the server's text logs differs from that of {database.log.path} by {by}, and was set "
            "right. To see times as on the server, name its zone in `input.timezone`."
        )
