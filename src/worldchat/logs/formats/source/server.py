"""A server's log lines, its chat, and each match as a world.

L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" say "hello"
10/05/2024 - 12:08:01.250 - "Mira<3><[U:1:11]><CT>" say_team "hello"
"""

import dataclasses
import hashlib
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_distinct, whole
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import Calendar, month_first, settle_dates
from worldchat.logs.formats.shared.entries import by_line, split_lines, stamps_per_line, whole_entries
from worldchat.logs.formats.shared.repeats import REMOVALS, without_repeats
from worldchat.logs.formats.source import client
from worldchat.logs.formats.source.events import SIGN, EventReader, PendingEvents
from worldchat.logs.formats.source.players import AFTER_NAME, MORE_FIELDS, account_of, name_of, team_of
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# A log that came over the network may keep each packet's mark, and the server's secret, before the L.
_STAMP = r"(?:ÿ*(?:R|S\d+)?L )?(?P<date>\d\d/\d\d/\d{4}) - (?P<clock>\d\d:\d\d:\d\d(?:\.\d{1,9})?)(?::| -) "
_SAID = rf'"(?P<actor>.*?{AFTER_NAME})" (?P<verb>say|say_team) "'
_MATCH_LINE = (
    r'^(?:Log file started|Loading map "|Started map "|Game Over:|World triggered "Match_Start"|Map: \S+$)'
)
_NOTABLE = rf'>" say|{SIGN}|{_MATCH_LINE}'
_COMMAND = r'^(?:(rcon from|server_cvar:|Bad Rcon:)|("[^"]*" =|"Console<0>[^"]*" say)|(\[\w+\.smx\])) .*'
_LONG_TAG = rf'({AFTER_NAME})<[^<>:]*>{MORE_FIELDS}"'
_PLACE = r".*<setpos_exact (?P<last_x>-?\d{1,15}(?:\.\d+)?) (?P<last_y>-?\d{1,15}(?:\.\d+)?) "
_EVENT_MARK = r'^\([A-Z]+\)"'
_MOST_BREAKS = 4
_SECOND_STAMP = r"L \d\d/\d\d/\d{4} - \d\d:\d\d:\d\d: "
# Whatever follows one of these was typed, and may imitate a line of the log.
_TYPED = re.compile(r'>" say(?:_team)? "|\(text |\(reason "|changed name to "|command "| :  ')
_ROUTINE = (
    r'^(?:\([A-Z]+\))?".*>"(?: \[[-\d. ]*\])? (?:triggered|picked|spawned|changed|joined|entered|connected|disconnected'
    r"|STEAM|committed|attacked|purchased|threw|money|left|switched|killed other|blinded|dropped|was incapped|stats"
    r'|(?:flash-)?assisted)|^"Console<0>|^(?:World|Team "[^"]*") |^rcon |^server_cvar|^"[^"]*" = |^\[[\w.]+\] |^Molotov'
    r'|"feign_death"'
)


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


def _entries(rows: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """Joins the lines that a break in a name has split, and splits those that the next entry has cut off.
    Also returns the lines that were joined to an earlier one."""
    stamps = stamps_per_line(rows, b"/../.... - ")
    text, starts, bare = whole(rows["body"]), np.flatnonzero(stamps), np.flatnonzero(stamps == 0)
    tails = bare[flags(pc.match_substring_regex(text.take(bare), f'^[^"]*{AFTER_NAME}'))]
    changed: dict[int, str] = {}
    joined: list[int] = []
    for row, before in zip(tails.tolist(), np.searchsorted(starts, tails).tolist(), strict=True):
        start = int(starts[before - 1]) if before else row
        done = max(start, joined[-1] if joined else 0)
        line = changed.get(start) or text[start].as_py()
        if start < row <= done + _MOST_BREAKS and _split(line)[-1].count('"') % 2 and not _TYPED.search(line):
            changed[start] = " ".join([line, *filter(None, text[done + 1 : row + 1].to_pylist())])
            joined += range(done + 1, row + 1)
    if changed:
        mask = pa.array(np.isin(np.arange(len(text)), list(changed)))
        rows = matching.with_columns(rows, body=pc.replace_with_mask(text, mask, pa.array(changed.values())))
    cut_in_stamp = flags(pc.match_substring_regex(text, r"^L[ \d/-]{0,13}L \d"))
    return split_lines(rows, (stamps > 1) | cut_in_stamp, _split), rows["line"].to_numpy()[joined]


def _split(line: str) -> list[str]:
    starts = [found.start() for found in re.finditer(_SECOND_STAMP, _TYPED.split(line)[0]) if found.start()]
    return [line[start:end] for start, end in pairwise([0, *starts, None])]


def _with_stamps(rows: pa.Table) -> pa.Table:
    """The usual stamp is cut at fixed places, which is several times as fast as finding its groups."""
    if not len(rows) or len(matching.lacking(rows, f"^{_SECOND_STAMP}")):
        return matching.split_prefix(rows, _STAMP)
    text = whole(rows["body"])
    size = pc.binary_length(text).to_numpy()
    date, clock = (matching.trimmed(text, start, size - end) for start, end in ((2, 12), (15, 23)))
    return matching.with_columns(rows, date=date, clock=clock, body=matching.trimmed(text, 25, 0))


def _with_short_tags(rows: pa.Table) -> pa.Table:
    """Left 4 Dead 2's lines as other games write them, with the place of the last player that each names."""
    if not len(matching.having(rows, rf'^[^"]*"[^"]*{AFTER_NAME}<')):
        return matching.with_columns(rows, last_x="", last_y="")
    places = pc.extract_regex(pc.replace_substring_regex(whole(rows["body"]), '>" say.*', ""), f"^{_PLACE}")
    body = matching.rewrite(rows["body"], _LONG_TAG, _LONG_TAG, r'\1"')
    x, y = (column.fill_null("") for column in places.flatten())
    return matching.with_columns(
        rows, body=matching.rewrite(body, _EVENT_MARK, _EVENT_MARK, '"'), last_x=x, last_y=y
    )


def _messages(said: pa.Table) -> pa.Table:
    text = matching.rewrite(said["text"], r'" \(dead\)$', r" \(dead\)$", "")
    teams = map_distinct(said["actor"], lambda tag: f"team {team_of(tag)}".strip())
    chat = matching.with_columns(
        said.select(["line", "time", "world"]),
        speaker=map_distinct(said["actor"], name_of),
        account=map_distinct(said["actor"], account_of),
        text=matching.unquoted(text, '"'),
        channel=pc.if_else(pc.equal(said["verb"], "say"), "everyone", teams),
        **{
            a: pc.if_else(pc.equal(said[f"last_{a}"], ""), None, said[f"last_{a}"]).cast("float64")
            for a in "xy"
        },
    )
    return matching.lacking(chat.filter(chat["speaker"].is_valid()), matching.LOGIN, "text")


def detect(log: LogFile) -> float:
    return matching.confidence(log, f"^{_STAMP}")


def read(log: LogFile) -> Iterator[Batch]:
    calendar, matches, events = Calendar(log, month_first), _Matches(), EventReader()
    waiting: tuple[Batch, PendingEvents] | None = None
    is_client = not re.search(f'{AFTER_NAME}["<]', log.head) and not re.search(
        f"(?m)^{_SECOND_STAMP}", log.head
    )
    for lines in whole_entries(log.lines(), f"^{_STAMP}"):
        rows, joined = _entries(matching.rows_of(lines))
        rows = calendar.stamp(_with_stamps(rows))
        is_notable = pc.match_substring_regex(rows["body"], _NOTABLE)
        world = matches.label(rows, rows.filter(is_notable))
        rows = matching.with_columns(rows.select(["line", "time", "body"]), world=world)
        notable = _with_short_tags(rows.filter(is_notable))
        said = matching.split_prefix(matching.having(notable, f"^{_SAID}"), _SAID, "text")
        happened = events.read(matching.without(notable, said))
        chat, kills = _messages(said), None
        if is_client:
            kills = client.kills(matching.lacking(rows, ' : |>" '), log.players)
            own = matching.lacking(
                client.messages(matching.without(rows, said), log.players), matching.LOGIN, "text"
            )
            chat = matching.stack([chat, own], *chat.column_names[2:])
        rows = matching.with_columns(rows, routine=pc.match_substring_regex(rows["body"], _ROUTINE))
        context = matching.spread(by_line(rows), lines, "time", "body", "world", "routine")
        if waiting:
            yield _with_events(*waiting)
        waiting = (
            Batch(chat, kills, None, lines, context, continued=joined, conceal=_without_commands),
            happened,
        )
    if waiting:
        yield _with_events(*waiting)


def _with_events(batch: Batch, happened: PendingEvents) -> Batch:
    events = happened.table()
    if batch.events is not None:
        events = pa.concat_tables([events, batch.events], promote_options="default").sort_by("line")
    return dataclasses.replace(batch, chat=by_line(batch.chat), events=by_line(events))


def _without_commands(bodies: pa.Array) -> pa.Array:
    return matching.rewrite(bodies, _COMMAND, _COMMAND, r"\1\2\3")


FORMAT = Format(detect, read, settle_dates, link_events=lambda events: without_repeats(events, *REMOVALS))
