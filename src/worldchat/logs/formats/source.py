"""Logs of Source engine servers: their broken lines, matches, accounts and assists."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import FormatFile
from worldchat.logs.cells import flags, map_distinct, whole, with_items
from worldchat.logs.formats import matching
from worldchat.logs.formats.engine import Block, LineReader
from worldchat.logs.formats.format_files import game_file, line_format
from worldchat.logs.formats.matching import JOINT, fits, with_columns
from worldchat.logs.identities import account_key
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import CONSOLE
from worldchat.times import MICROSECONDS

_GAME = game_file("source")
_TERMS = _GAME.expressions
_TAG = re.compile(r"(.{0,200})<-?\d+><([^<>]*)><([^<>]*)>", re.DOTALL)
_ACCOUNT = re.compile(_TERMS["account"])
_FIRST_LONG_ID = 76561197960265728
_NAMED_PLAYER = re.compile(_TERMS["named_player"])
_STAMP, _TYPED = _TERMS["usual_stamp"], re.compile(_TERMS["typed"])
_MOST_BREAKS = 4
_NO_BLOCK: Any = None
_ASSIST_DELAY = 2 * MICROSECONDS


@lru_cache(4096)
def _player(tag: str) -> tuple[str | None, str | None]:
    """The name and account in `Mira<3><[U:1:11]><Red>`. The console, and what is no single player, has no name.
    All three spellings of an id give one account. Bots and LAN players have none, and go by their names."""
    parts = _TAG.fullmatch(tag)
    if (
        not parts
        or "console" in map(str.lower, parts.groups()[1:])
        or re.search(_TERMS["other_tag"], parts[1])
    ):
        return None, None
    odd, half, short, long = found.groups() if (found := _ACCOUNT.fullmatch(parts[2])) else ("", "", "0", "")
    number = 2 * int(half) + int(odd) if half else int(short) if short else int(long) - _FIRST_LONG_ID
    return parts[1].replace("\r", " ").strip() or "unnamed", account_key(str(number)) if number else ""


def _speaker(tag: str, channel: str) -> list[tuple]:
    team = f"team {tag.rpartition('<')[2][:-1].lower()}".strip()
    return [(*_player(tag), team if channel == "team" else channel)] if _player(tag)[0] else []


def _split(line: str) -> list[str]:
    starts = [found.start() for found in re.finditer(_STAMP, _TYPED.split(line)[0]) if found.start()]
    return [line[start:end] for start, end in pairwise([0, *starts, None])]


class _Reader(LineReader):
    def __init__(self, game: FormatFile, log: LogFile) -> None:
        super().__init__(game, log)
        self._is_console = not re.search(_TERMS["server_line"], log.head)
        self.patterns = [one for one in self.patterns if self._is_console or "console" not in one.groups]
        self._world: str | None = None
        self._over = False
        self._deaths: dict[str, tuple[int, list[str]]] = {}
        self._early: dict[tuple[str, int], list[str]] = {}

    def blocks(self) -> Iterator[Block]:
        """An assist in the next block may still add to a kill, so each block waits for the next."""
        blocks = ((block, self._parties(block.found)) for block in super().blocks())
        for (block, parties), _ in pairwise(chain(blocks, [_NO_BLOCK])):
            yield block._replace(found=_with_parties(block.found, parties))

    def entries(self, rows: pa.Table) -> pa.Table:
        """Joins the lines that a break in a name has split, and splits those that the next entry has cut off."""
        text, stamps = whole(rows["body"]), fits(rows["body"], r"/\d\d/\d{4} - ")
        starts, bare = np.flatnonzero(stamps), np.flatnonzero(~stamps)
        tails = bare[fits(text.take(bare), _TERMS["end_of_name"])]
        changed: dict[int, str] = {}
        joined: list[int] = []
        for row, before in zip(tails.tolist(), np.searchsorted(starts, tails).tolist(), strict=True):
            start = int(starts[before - 1]) if before else row
            done = max(start, joined[-1] if joined else 0)
            line = changed.get(start) or text[start].as_py()
            is_open = _split(line)[-1].count('"') % 2 and not _TYPED.search(line)
            if is_open and start < row <= done + _MOST_BREAKS:
                changed[start] = " ".join([line, *filter(None, text[done + 1 : row + 1].to_pylist())])
                joined += range(done + 1, row + 1)
        if changed:
            mask = pa.array(np.isin(np.arange(len(text)), list(changed)))
            rows = with_columns(rows, body=pc.replace_with_mask(text, mask, pa.array(changed.values())))
        self.continued += rows["line"].to_numpy()[joined].tolist()
        return matching.split_lines(rows, fits(rows["body"], f".{_STAMP}"), _split)

    def stamped(self, rows: pa.Table) -> pa.Table:
        """Names each match by its first line, so that a copy under another file name is the same world."""
        rows = super().stamped(rows)
        self._world = self._world or next(map(_match_name, rows.slice(0, 1).to_pylist()), None)
        starts, worlds = [], [self._world]
        for marker in matching.having(rows, _TERMS["match_line"]).to_pylist():
            if marker["body"].startswith("Game Over"):
                self._over = True
            elif self._over or not marker["body"].startswith("World"):
                self._world, self._over = _match_name(marker), False
                starts.append(marker["entry"])
                worlds.append(self._world)
        world = pa.array(worlds, pa.string()).take(np.searchsorted(starts, rows["entry"].to_numpy(), "right"))
        if self._is_console:
            rows = with_columns(rows, body=matching.rewrite(rows["body"], _TERMS["colour"], ""))
        return with_columns(rows, world=world)

    def found(self, rows: pa.Table) -> pa.Table:
        found = super().found(rows)
        is_shown = flags(found["console"].is_valid()) if self._is_console else np.zeros(len(found), bool)
        is_event = flags(found["type"].is_valid())
        said, events = found.filter(~is_event & ~is_shown), found.filter(is_event & ~is_shown)
        said = matching.derive(said, ("speaker", "channel"), _speaker, ("speaker", "account", "channel"))
        x, y = pc.extract_regex(whole(events["details"]), _TERMS["position"]).flatten()
        has_place = flags(pc.not_equal(events["x"], ""))
        x, y = pc.if_else(has_place, events["x"], x), pc.if_else(has_place, events["y"], y)
        by = map_distinct(events["by"], lambda by: (_player(by)[0] or CONSOLE) if "<" in by else by)
        parts = [said, with_columns(events, tags=events["players"].fill_null(""), by=by, x=x, y=y)]
        parts += self._in_console(found.filter(is_shown)) if self._is_console else []
        return matching.lacking(matching.stack(parts), matching.LOGIN, "text")

    def _in_console(self, found: pa.Table) -> list[pa.Table]:
        """The console's own remarks have one space after the colon, as the chat of some games has."""
        players = self.log.players
        kills, said = matching.where(found, "type", "kill"), matching.given(found, "text")
        marks = pc.binary_join_element_wise(said["state"], said["gap"], "")
        sure = flags(pc.not_equal(marks, "")) | flags(pc.equal(said["channel"], "team"))
        players.update(pc.list_flatten(pc.split_pattern(kills["players"], JOINT)).unique().to_pylist())
        players.update(said["speaker"].filter(sure).unique().to_pylist())

        def speaker(shown: str) -> str | None:
            """The game writes `*DEAD*` and `(TEAM)` in the player's language."""
            name = re.sub(r"^(?:\*[^*]+\* ?)?(?:\([^()]+\) )?", "", shown)
            return None if shown not in players else name if name in players else shown

        said = with_columns(said, speaker=map_distinct(said["speaker"], speaker), account="")
        return [kills, matching.given(said, "speaker")]

    def _parties(self, found: pa.Table) -> list[list[str]]:
        """The players of each event, as logged. An assist belongs to the victim's death just before."""
        events = found.filter(found["tags"].is_valid())
        others = pc.if_else(fits(events["details"], '>"\\)'), events["details"], "").to_pylist()
        times = events["time"].cast(pa.int64()).fill_null(0).to_pylist()
        kinds, parties = events["type"].to_pylist(), pc.split_pattern(events["tags"], JOINT).to_pylist()
        for kind, time, party, details in zip(kinds, times, parties, others, strict=True):
            actor, victim = party[0], party[-1]
            if kind == "kill":
                party[:] = dict.fromkeys(party + self._early.pop((victim, time), []))
                self._deaths[victim] = time, party
            elif kind == "assist":
                death = self._deaths.get(victim)
                is_after = death and abs(time - death[0]) <= _ASSIST_DELAY
                killers = death[1] if death and is_after else self._early.setdefault((victim, time), [])
                killers.extend([actor] * (actor not in killers))
            if details and kind != "assist":
                party += _NAMED_PLAYER.findall(details[:20000])
        return parties

    def conceal(self, bodies: pa.Array) -> pa.Array:
        return matching.rewrite(bodies, _TERMS["command"], r"\1")


def _match_name(line: dict[str, str]) -> str:
    month, day, year = line["date"].split("/")
    mark = hashlib.blake2b(line["body"].strip().encode(), digest_size=2).hexdigest()
    return f"{year}-{month}-{day} {line['clock'][:8]} {mark}"


def _with_parties(found: pa.Table, parties: list[list[str]]) -> pa.Table:
    """Also drops the assists, and the feigned deaths, which were only there to take theirs."""
    tags, is_tagged = pa.array(parties, pa.list_(pa.string())), whole(found["tags"]).is_valid()
    for side, name in enumerate(("players", "accounts")):
        names = {tag: _player(tag)[side] for tag in tags.flatten().unique().to_pylist()}
        players = with_items(tags, partial(map_distinct, change=names.get))
        joined = pc.replace_with_mask(whole(found[name]), is_tagged, pc.binary_join(players, JOINT))
        found = with_columns(found, **{name: joined})
    is_assist = flags(pc.equal(found["type"], "assist")) & flags(is_tagged)
    return matching.kept(found, ~is_assist & ~fits(found["details"], r'\(customkill "feign_death"\)'))


FORMAT = line_format(_GAME, _Reader)
