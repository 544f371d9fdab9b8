"""Logs of Source engine servers: their broken lines, matches, accounts and assists."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import FormatFile
from worldchat.logs.cells import flags, map_distinct, whole, with_columns, with_items
from worldchat.logs.formats import matching
from worldchat.logs.formats.engine import LineReader, split_lines
from worldchat.logs.formats.format_files import game_file, line_format
from worldchat.logs.formats.matching import derive, fits, lacking, where
from worldchat.logs.identities import account_key
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.schema import CONSOLE
from worldchat.times import MICROSECONDS

_GAME = game_file("source")
_TERMS = _GAME.expressions
_TYPED = re.compile(_TERMS["typed"])
_FIRST_LONG_ID = 76561197960265728
_MOST_BREAKS = 4
_ASSIST_DELAY = 2 * MICROSECONDS


class _Reader(LineReader):
    own_columns, concealed = ("details",), (_TERMS["command"], r"\1")

    def __init__(self, game: FormatFile, log: LogFile) -> None:
        super().__init__(game, log)
        self._is_console = not re.search(_TERMS["server_line"], log.head)
        self.patterns = [one for one in self.patterns if self._is_console or "console" not in one.groups]
        self._world, self._is_over = "", False
        self._deaths: dict[str, tuple[int, list[str]]] = {}
        self._early_assists: dict[tuple[str, int], list[str]] = {}

    def entries(self, rows: pa.Table) -> pa.Table:
        """Joins the lines that a break in a name has split, and splits those that the next entry has cut off."""
        stamps = fits(rows["body"], r"/\d\d/\d{4} - ")
        starts, bare = np.flatnonzero(stamps), np.flatnonzero(~stamps)
        if len(tails := bare[fits(rows["body"].take(bare), _TERMS["end_of_name"])]) and len(starts):
            text, first, done = rows["body"].to_pylist(), rows["line"][0].as_py(), 0
            for row, start in zip(tails, starts[np.searchsorted(starts, tails) - 1], strict=True):
                is_open = _split(text[start])[-1].count('"') % 2 and not _TYPED.search(text[start])
                if is_open and start < row <= (done := max(start, done)) + _MOST_BREAKS:
                    text[start] = " ".join(filter(None, [text[start], *text[done + 1 : row + 1]]))
                    self.continued += range(first + done + 1, first + row + 1)
                    done = row
            rows = with_columns(rows, body=pa.array(text))
        return split_lines(rows, _TERMS["usual_stamp"], _split)

    def stamped(self, rows: pa.Table) -> pa.Table:
        """Names each match by its first line, so that a copy under another file name is the same world."""
        worlds = {-1: self._world or "".join(map(_match_name, rows[:1].to_pylist()))}
        for marker in matching.having(rows, _TERMS["match_line"]).to_pylist():
            if marker["body"].startswith("Game Over"):
                self._is_over = True
            elif self._is_over or not marker["body"].startswith("World"):
                worlds[marker["entry"]], self._is_over = _match_name(marker), False
        self._world = worlds[max(worlds)]
        world = pa.array(worlds.values()).take(np.searchsorted(list(worlds), rows["entry"], "right") - 1)
        body = matching.rewrite(rows["body"], _TERMS["colour"]) if self._is_console else rows["body"]
        return super().stamped(with_columns(rows, world=world, body=body))

    def found(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        chat, events = super().found(rows)
        said = derive(chat, _speaker, "speaker", "account", "channel")
        details, has_place = whole(events["details"]).fill_null(""), fits(events["x"], ".")
        places = zip("xy", pc.extract_regex(details, _TERMS["position"]).flatten(), strict=True)
        events = with_columns(
            events,
            **{axis: pc.if_else(has_place, events[axis], later) for axis, later in places},
            by=map_distinct(events["by"], lambda by: (_player(by)[0] or CONSOLE) if "<" in by else by),
            details=details,
        )
        if self._is_console:
            events = with_columns(events, details=pc.if_else(events["console"].is_null(), details, None))
            shown = where(chat, "console")
            said = matching.stack(
                matching.without(said, shown), self._in_console(shown, where(events, "console"))
            )
        return lacking(said, matching.LOGIN, "text"), events

    def _in_console(self, said: pa.Table, kills: pa.Table) -> pa.Table:
        """The console's own remarks have one space after the colon, as the chat of some games has."""
        players = self.log.players
        sure = fits(said["state"], ".") | fits(said["gap"], ".") | fits(said["channel"], "team")
        players.update(
            pc.list_flatten(pc.split_pattern(kills["players"], matching.JOINT)).unique().to_pylist()
        )
        players.update(said["speaker"].filter(sure).unique().to_pylist())

        def known(speaker: str) -> list[tuple[str, str]]:
            """The game writes `*DEAD*` and `(TEAM)` in the player's language."""
            name = re.sub(r"^(?:\*[^*]+\* ?)?(?:\([^()]+\) )?", "", speaker)
            return [(name if name in players else speaker, "")] if speaker in players else []

        return derive(said, known, "speaker", "account")

    def batches(self) -> Iterator[Batch]:
        """An assist in the next block may still add to a kill, so each block waits for the next."""
        read = ((batch, self._parties(batch.events)) for batch in super().batches())
        for (batch, parties), _ in pairwise(chain(read, [(Batch(), [])])):
            yield replace(batch, events=_with_parties(batch.events, parties))

    def _parties(self, events: pa.Table) -> list[list[str]]:
        """The players of each event, as logged. An assist belongs to the victim's death just before."""
        parties = [party or [] for party in events["participants"].to_pylist()]
        times = events["time"].cast(pa.int64()).fill_null(0)
        others = pc.if_else(fits(events["details"], '>"\\)'), events["details"], "")
        columns = (column.to_pylist() for column in (events["type"], times, others))
        for party, kind, time, details in zip(parties, *columns, strict=True):
            if kind == "kill" and party:
                self._deaths[party[-1]] = time, party
                party += self._early_assists.pop((party[-1], time), [])
            elif kind == "assist" and party:
                died, killers = self._deaths.get(party[-1], (0, []))
                if abs(time - died) > _ASSIST_DELAY:
                    killers = self._early_assists.setdefault((party[-1], time), [])
                killers.append(party[0])
            party += re.findall(_TERMS["named_player"], details[:20000]) if details else []
        return parties


def _with_parties(events: pa.Table, parties: list[list[str]]) -> pa.Table:
    """From tags to names. Drops the assists, and the feigned deaths, which were only there to take theirs."""
    tags = pa.array([list(dict.fromkeys(party)) for party in parties], pa.list_(pa.string()))
    is_tagged = whole(events["details"]).is_valid()  # Unlike the console's kills and the user's own events.
    for side, name in enumerate(("participants", "accounts")):
        names = {tag: _player(tag)[side] for tag in tags.flatten().unique().to_pylist()}
        players = with_items(tags, partial(map_distinct, change=names.get))
        events = with_columns(events, **{name: pc.if_else(is_tagged, players, whole(events[name]))})
    is_assist = flags(is_tagged) & fits(events["type"], "^assist$")
    return lacking(events.filter(~is_assist), _TERMS["feigned"], "details").drop_columns("details")


@lru_cache(4096)
def _player(tag: str) -> tuple[str | None, str | None]:
    """The name and account in `Mira<3><[U:1:11]><Red>`. The console, and what is no single player, has no name.
    All three spellings of an id give one account. Bots and LAN players have none, and go by their names."""
    parts = re.fullmatch(_TERMS["tag_parts"], tag)
    if not parts or re.search(_TERMS["no_player"], tag):
        return None, None
    found = re.fullmatch(_TERMS["account"], parts[2])
    odd, half, short, long = found.groups() if found else ("", "", "0", "")
    number = 2 * int(half) + int(odd) if half else int(short) if short else int(long) - _FIRST_LONG_ID
    return parts[1].replace("\r", " ").strip() or "unnamed", account_key(str(number)) if number else ""


def _speaker(speaker: str, channel: str) -> list[tuple]:
    team = f"team {speaker.rpartition('<')[2][:-1].lower()}".strip()
    return [(*_player(speaker), team if channel == "team" else channel)] if _player(speaker)[0] else []


def _split(line: str) -> list[str]:
    stamps = re.finditer(_TERMS["usual_stamp"], _TYPED.split(line)[0])
    return [line[start:end] for start, end in pairwise([*sorted({0, *map(re.Match.start, stamps)}), None])]


def _match_name(line: dict[str, str]) -> str:
    month, day, year = line["date"].split("/")
    mark = hashlib.blake2b(line["body"].strip().encode(), digest_size=2).hexdigest()
    return f"{year}-{month}-{day} {line['time'][:8]} {mark}"


FORMAT = line_format(_GAME, _Reader)
