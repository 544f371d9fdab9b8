"""Makes one record of a database and the text logs of its server.

What both hold is taken from the database, which has the place. The rest of the text logs is moved to the
database's clock, and into the world where its player then was.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, microseconds, with_columns
from worldchat.logs.formats.clocks import QUARTER_HOUR, dated, edge
from worldchat.logs.formats.matching import among
from worldchat.logs.formats.minecraft.server import server_folder
from worldchat.logs.formats.repeats import nearest, wording
from worldchat.logs.identities import renamed
from worldchat.logs.ids import hash_text, row_keys
from worldchat.logs.log_file import LogFile
from worldchat.logs.stamps import DAY
from worldchat.logs.zones import Clock
from worldchat.times import MICROSECONDS, spell

# How far apart the two stamps of a message may be, and those of an event, which the log tells in several lines.
_CHAT_REACH, _EVENT_REACH = 3 * MICROSECONDS, 10 * MICROSECONDS
_FARTHEST_ZONE = 14 * 4 * QUARTER_HOUR
_SAMPLE = 200
# `content` is a hash of a message's words, or of an event's type and players; 0 for what only one can hold.
_ENTRY = np.dtype({"names": ["key", "time", "content", "is_chat", "player", "world"], "formats": [*"QqQ?QO"]})


def _entries(log: LogFile) -> np.ndarray:
    """Of all a file's messages and events, in order of time, what it takes to find them in another."""
    pieces = [np.zeros(0, _ENTRY)]
    for rows in chain(log.rows("chat"), log.rows("events")):
        local = dated(microseconds(rows), log.settled.shift)
        rows = renamed(with_columns(rows, time=local), log.settled.accounts, log.settled.holders)
        if is_chat := "speaker" in rows.column_names:
            # A chat plugin may show a nickname, so the speaker is left out.
            content, player = wording(rows["text"]), rows["speaker"]
        else:
            party = pc.binary_join(rows["participants"], "|")
            content = hash_text(pc.binary_join_element_wise(rows["type"], party, "|"))
            content *= among(rows["type"], "join", "leave", "death", "kill")
            player = pc.list_element(pc.split_pattern(party.fill_null(""), "|"), 0)
        time, _ = Clock(log.timezone).to_utc(local, flags(rows["utc"]))
        columns = [row_keys(rows), time, content, np.full(len(rows), is_chat), hash_text(player)]
        pieces.append(np.rec.fromarrays([*columns, rows["world"].fill_null("").to_numpy()], _ENTRY))
    entries = np.concatenate(pieces)
    return entries[np.argsort(entries["time"], kind="stable")]


class _Database:
    def __init__(self, log: LogFile) -> None:
        self.log, self.rows = log, _entries(log)
        self._placed = self.rows[self.rows["world"] != ""]
        self._by_content = self.rows[np.argsort(self.rows["content"], kind="stable")]

    def holds(self, rows: np.ndarray, ahead: int) -> np.ndarray:
        found, stored = _nearest(self.rows, rows, "content", ahead, _EVENT_REACH)
        apart = np.abs(rows["time"][found] - ahead - stored["time"])
        found[found] = ~stored["is_chat"] | (apart <= _CHAT_REACH)
        return found & (rows["content"] != 0)

    def clock_ahead(self, rows: np.ndarray, farthest: float) -> int | None:
        """The whole quarters of an hour by which a file's clock is ahead, if most of its rows then fit."""
        rows = rows[rows["content"] != 0]
        votes: Counter[int] = Counter()
        for row in rows[:: len(rows) // _SAMPLE + 1]:
            ends = (side(self._by_content["content"], row["content"]) for side in (bisect_left, bisect_right))
            apart = row["time"] - self._by_content["time"][slice(*ends)]
            quarters = np.rint(apart / QUARTER_HOUR).astype(np.int64) * QUARTER_HOUR
            fitting = (abs(apart - quarters) <= _CHAT_REACH) & (abs(quarters) <= farthest)
            votes.update(set(quarters[fitting].tolist()))
        for ahead in (0, min(votes, key=lambda ahead: (-votes[ahead], abs(ahead), ahead), default=0)):
            held, time = rows[self.holds(rows, ahead)], rows["time"] - ahead
            # The plugin can be set to log no chat, or no sessions.
            covered = (time >= self.rows["time"][0]) & (time <= self.rows["time"][-1])
            covered &= np.isin(rows["is_chat"], held["is_chat"])
            if len(set(held["content"])) > (ahead != 0) and 2 * len(held) >= covered.sum():
                return ahead
        return None

    def move_into_worlds(self, log: LogFile, rows: np.ndarray, ahead: int = 0) -> None:
        """The rows go to the world in which their player was seen nearest in time."""
        found, seen = _nearest(self._placed, rows, "player", ahead, DAY)
        # The history's rows have their prefix already.
        world = ("" if self.log.is_gone else self.log.settled.own["prefix"]) + seen["world"]
        if not self.log.world and (elsewhere := world != self.log.settled.own["main"]).any():
            log.settled.changes.append((rows["key"][found][elsewhere], "world", pa.array(world[elsewhere])))


def _nearest(stored: np.ndarray, rows: np.ndarray, key: str, ahead: int, reach: int) -> tuple:
    """Which of the rows have a stored one in reach with the same `key`, and the nearest of each."""
    time = rows["time"] - ahead
    span = (time[0] - reach, time[-1] + reach + 1) if len(rows) else (0, 0)
    near = stored[slice(*(bisect_left(stored["time"], end) for end in span))]
    is_stored = np.arange(len(near) + len(rows)) < len(near)
    keys, times = np.append(near[key], rows[key]), np.append(near["time"], time)
    found = nearest(keys, times, is_stored, reach)[~is_stored]
    return found >= 0, near[found[found >= 0]]


def join_server_logs(databases: list[LogFile], logs: list[LogFile]) -> None:
    servers: dict[str, list[LogFile]] = defaultdict(list)
    for log in logs:
        servers[log.world or log.settled.columns["world"]].append(log)
    for database in (database for database in map(_Database, databases) if len(database.rows)):
        database.move_into_worlds(database.log, database.rows[database.rows["world"] == ""])
        for together in servers.values():
            _join(database, sorted(together, key=lambda log: edge(log, "first")))


def _join(database: _Database, logs: list[LogFile]) -> None:
    """One server's logs, in order. They are the database's if they lie beside it, or tell the same."""
    # The date of `latest.log` is a guess, and may be years off.
    reaches = (_FARTHEST_ZONE if any(map(str.isdigit, log.name)) else np.inf for log in logs)
    clocks = map(database.clock_ahead, map(_entries, logs), reaches)
    measured = {number: ahead for number, ahead in enumerate(clocks) if ahead is not None}
    if not measured and str(server_folder(logs[0].place)) != database.log.settled.own["server"]:
        return
    zones = {number: ahead for number, ahead in measured.items() if abs(ahead) <= _FARTHEST_ZONE}
    for number, log in enumerate(logs):
        neighbour = zones[min(zones, key=lambda other: abs(other - number))] if zones else 0
        log.settled.ahead = ahead = measured.get(number, log.settled.ahead or neighbour)
        log.settled.columns["world"] = database.log.world or database.log.settled.own["main"]
        held = database.holds(rows := _entries(log), ahead)
        log.settled.duplicates += rows["key"][held].tolist()
        database.move_into_worlds(log, rows[~held], ahead)
        if abs(measured.get(number, 0)) > _FARTHEST_ZONE:
            log.notes[:] = [note for note in log.notes if " has no date. " not in note]
            log.note(f"{log.path} has no date, and was dated by what {database.log.path} holds too.")
    if offsets := sorted(set(zones.values()) - {0}):
        by = ", ".join(f"{'+-'[ahead < 0]}{spell(abs(ahead) / MICROSECONDS)}" for ahead in offsets[:4])
        database.log.note(
            f"The clock of the server's text logs differs from that of {database.log.path} by {by}, and was set "
            "right. To see times as on the server, name its zone in `input.timezone`."
        )
