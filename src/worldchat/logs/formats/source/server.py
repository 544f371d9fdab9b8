"""A server's log lines, its chat, and each match as a world.

L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" say "hello"
10/05/2024 - 12:08:01.250 - "Mira<3><[U:1:11]><CT>" say_team "hello"
"""

import dataclasses
import hashlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import Calendar, month_first, settle_dates
from worldchat.logs.formats.source.events import SIGN, EventReader, Happenings
from worldchat.logs.formats.source.players import AFTER_NAME, account_of, name_of, team_of
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# A log that came over the network may keep each packet's mark, and the server's secret, before the L.
_STAMP = r"(?:ÿ*(?:R|S\d+)?L )?(?P<date>\d\d/\d\d/\d{4}) - (?P<clock>\d\d:\d\d:\d\d(?:\.\d{1,9})?)(?::| -) "
_SAID = rf'"(?P<actor>.*?{AFTER_NAME})" (?P<verb>say|say_team) "'
_MATCH_LINE = r'^(?:Log file started|Loading map "|Started map "|Game Over:|World triggered "Match_Start")'
_NOTABLE = rf'>" say|{SIGN}|{_MATCH_LINE}'
_COMMAND = r'^(?:(rcon from|server_cvar:|Bad Rcon:)|("[^"]*" =|"Console<0>[^"]*" say)|(\[\w+\.smx\])) .*'


class _Matches:
    """Names each match by its first line, so that a copy under another file name is the same world."""

    def __init__(self) -> None:
        self._world: str | None = None
        self._over = False

    def label(self, rows: pa.Table, notable: pa.Table) -> pa.ChunkedArray | pa.Array:
        """The world of each row."""
        columns = ["line", "date", "clock", "body"]
        markers = matching.having(notable, _MATCH_LINE).select(columns).to_pylist()
        self._world = self._world or next(map(self._name, rows.select(columns).slice(0, 1).to_pylist()), None)
        starts, worlds = [], [self._world]
        for marker in markers:
            if marker["body"].startswith("Game Over"):
                self._over = True
            elif self._over or not marker["body"].startswith("World"):
                self._world, self._over = self._name(marker), False
                starts.append(marker["line"])
                worlds.append(self._world)
        return pa.array(worlds, pa.string()).take(np.searchsorted(starts, rows["line"].to_numpy(), "right"))

    @staticmethod
    def _name(line: dict[str, str]) -> str:
        month, day, year = line["date"].split("/")
        mark = hashlib.blake2b(line["body"].strip().encode(), digest_size=2).hexdigest()
        return f"{year}-{month}-{day} {line['clock'][:8]} {mark}"


def _messages(said: pa.Table) -> pa.Table:
    text = matching.rewrite(said["text"], r'" \(dead\)$', r" \(dead\)$", "")
    teams = map_distinct(said["actor"], lambda tag: f"team {team_of(tag)}".strip())
    chat = matching.with_columns(
        said.select(["line", "time", "world"]),
        speaker=map_distinct(said["actor"], name_of),
        account=map_distinct(said["actor"], account_of),
        text=matching.unquoted(text, '"'),
        channel=pc.if_else(pc.equal(said["verb"], "say"), "everyone", teams),
    )
    return matching.lacking(chat.filter(chat["speaker"].is_valid()), matching.LOGIN, "text")


def detect(log: LogFile) -> float:
    return matching.confidence(log, f"^{_STAMP}")


def read(log: LogFile) -> Iterator[Batch]:
    calendar, matches, events = Calendar(log, month_first), _Matches(), EventReader()
    waiting: tuple[Batch, Happenings] | None = None
    for lines in log.lines():
        rows = calendar.stamp(matching.split_prefix(matching.rows_of(lines), _STAMP))
        is_notable = pc.match_substring_regex(rows["body"], _NOTABLE)
        world = matches.label(rows, rows.filter(is_notable))
        rows = matching.with_columns(rows.select(["line", "time", "body"]), world=world)
        notable = rows.filter(is_notable)
        said = matching.split_prefix(matching.having(notable, f"^{_SAID}"), _SAID, "text")
        happened = events.read(matching.without(notable, said))
        rows = matching.with_columns(rows, body=matching.rewrite(rows["body"], _COMMAND, _COMMAND, r"\1\2\3"))
        context = matching.spread(rows, lines, "time", "body", "world")
        if waiting:
            yield dataclasses.replace(waiting[0], events=waiting[1].table())
        waiting = Batch(_messages(said), None, None, lines, context), happened
    if waiting:
        yield dataclasses.replace(waiting[0], events=waiting[1].table())


FORMAT = Format(detect, read, settle_dates)
