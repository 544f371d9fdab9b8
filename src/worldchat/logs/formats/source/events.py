"""Kills, round wins, captures, kicks and bans."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.source.players import AFTER_NAME, account_of, name_of
from worldchat.times import MICROSECONDS

_NUMBER = r"-?\d{1,15}(?:\.\d+)?"
_GROUND = rf"(?P<x>{_NUMBER}) (?P<y>{_NUMBER}) "
_ASSIST = r'triggered "kill assist" against|(?:flash-)?assisted killing'
_DEED = rf'"(?P<actor>.*?{AFTER_NAME})"(?: \[[-\d. ]*\])? (?P<verb>killed|{_ASSIST}) "(?P<victim>.*?{AFTER_NAME})"'
_WEAPON = rf'(?: \[{_GROUND}[-\d.]*\])?(?: with "(?P<name>[^"]*)")?'
_ROUND_END = (
    r"SFUI_Notice_\w*(?:_Win|Bombed|Defused|Saved|Rescued|Surrender)|(?:CTs|Terrorists)_Win|Target_(?:Bombed|Saved)"
    r"|Bomb_Defused|All_Hostages_Rescued|Hostages_Not_Rescued|VIP_(?:Not_)?Escaped|VIP_Assassinated|round_win"
)
_WIN = (
    rf'^(?:World triggered "Round_Win"(?: \(winner "(?P<winner>[^"]*)"\))?'
    rf'|Team "(?P<team>[^"]*)" triggered "(?:{_ROUND_END})")'
)
_POINT = r'^Team "[^"]*" triggered "(?:pointcaptured|captured_loc)"'
_FLAG = rf'^"(?P<actor>.*?{AFTER_NAME})" triggered "flagevent" \(event "captured"\)'
_NAMED_PLAYER = re.compile(rf'\((?:player\d*|assist\w*) "(.{{0,200}}?{AFTER_NAME})"\)')
_REMOVED = (
    rf'^(?:(?:Banid|Addip|Kick): "(?P<actor>.*?{AFTER_NAME})" was (?P<verb>(?:kicked and )?banned|kicked)'
    rf'|"(?P<leaver>.*?{AFTER_NAME})" disconnected \(reason "(?P<reason>(?i:[^"]*(?:kick|\bbann|voted off)[^"]*))'
    rf'|\[\w+\.smx\] "[^"]*{AFTER_NAME}" (?P<order>kicked|banned) "(?P<ordered>.*?{AFTER_NAME})")'
)
_TYPED = r'>" (?:disconnected \(|changed name to ")'
_ASSIST_DELAY = 2 * MICROSECONDS
SIGN = (
    rf'>"(?: \[[-\d. ]*\])? (?:killed "|{_ASSIST}|triggered "flagevent")|^(?:Team "[^"]*"|World) triggered '
    r'|^(?:Banid|Addip|Kick): |>" (?:disconnected \(|kicked "|banned ")'
)


@dataclass
class PendingEvents:
    """A block's events. An assist in the next block may still add to `parties`."""

    rows: pa.Table
    parties: list[list[str]]
    """Each row's players as logged. A feigned death has a row, with a null type, to take its assists."""

    def table(self) -> pa.Table:
        parties = pa.array(self.parties, pa.list_(pa.string()))
        tags = pa.chunked_array([parties.values])
        names, accounts = map_distinct(tags, name_of), map_distinct(tags, account_of)
        is_player = names.is_valid()
        kept = np.concatenate([[0], np.cumsum(is_player.to_numpy(zero_copy_only=False))])
        offsets = kept[parties.offsets.to_numpy()].astype(np.int32)
        events = matching.with_columns(
            self.rows,
            participants=pa.ListArray.from_arrays(offsets, names.filter(is_player)),
            accounts=pa.ListArray.from_arrays(offsets, accounts.filter(is_player)),
        )
        return events.filter(events["type"].is_valid()).sort_by("line")


class EventReader:
    """Reads a file's events, block by block."""

    def __init__(self) -> None:
        self._deaths: dict[str, tuple[int, list[str]]] = {}
        self._early: dict[str, tuple[int, list[str]]] = {}

    def read(self, rows: pa.Table) -> PendingEvents:
        deeds = matching.split_prefix(matching.lacking(matching.having(rows, '^"'), _TYPED), _DEED)
        rows = matching.without(rows, deeds)
        found = [self._kills(deeds), _wins(rows), _points(rows), _flags(rows), _removals(rows)]
        columns = ["line", "time", "world", "type", "name", "x", "y"]
        tables = [
            part.rows.select([name for name in columns if name in part.rows.column_names]) for part in found
        ]
        parties = [party for part in found for party in part.parties]
        return PendingEvents(pa.concat_tables(tables, promote_options="default"), parties)

    def _kills(self, deeds: pa.Table) -> PendingEvents:
        is_kill = pc.equal(deeds["verb"], "killed")
        parties = self._parties(deeds, is_kill.to_pylist())
        kills = matching.split_prefix(deeds.filter(is_kill), _WEAPON)
        for row in np.flatnonzero(pc.match_substring(kills["body"], '>")').to_numpy()):
            parties[row] += _NAMED_PLAYER.findall(kills["body"][row].as_py()[:2000])
        feigned = pc.match_substring(kills["body"], '(customkill "feign_death")')
        kills = matching.with_columns(
            kills, **{a: pc.if_else(pc.equal(kills[a], ""), kills[f"last_{a}"], kills[a]) for a in "xy"}
        )
        kills = matching.with_columns(kills, type=pc.if_else(feigned, pa.scalar(None, pa.string()), "kill"))
        return PendingEvents(_placed(kills, "victim_position"), parties)

    def _parties(self, deeds: pa.Table, is_kill: list[bool]) -> list[list[str]]:
        """Killer, victim and assisters of each kill. An assist belongs to the victim's death just before."""
        times = deeds["time"].cast(pa.int64()).fill_null(0).to_pylist()
        parties = []
        columns = (deeds[name].to_numpy().tolist() for name in ("actor", "victim"))
        for kill, time, actor, victim in zip(is_kill, times, *columns, strict=True):
            if kill:
                party = [actor, victim] if actor != victim else [victim]
                if (early := self._early.pop(victim, None)) and early[0] == time:
                    party += early[1]
                parties.append(party)
                self._deaths[victim] = time, party
            elif (death := self._deaths.get(victim)) and abs(time - death[0]) <= _ASSIST_DELAY:
                if actor not in death[1]:
                    death[1].append(actor)
            else:
                self._early[victim] = time, [actor]
        for recent in (self._deaths, self._early):
            for victim in [
                victim for victim, (time, _) in recent.items() if times and times[-1] - time > _ASSIST_DELAY
            ]:
                del recent[victim]
        return parties


def _placed(rows: pa.Table, key: str) -> pa.Table:
    """Turns `x` and `y` into numbers. Where a row has none, they come from the property `key`."""
    rest = pc.list_slice(pc.split_pattern(rows["body"], f'({key} "', max_splits=1), 1, 2)
    given = pc.extract_regex(pc.binary_join(rest, "").combine_chunks(), f"^{_GROUND}")
    columns = {}
    for axis, text in zip("xy", given.flatten(), strict=True):
        if axis in rows.column_names:
            text = pc.if_else(pc.equal(rows[axis], ""), text, rows[axis])
        columns[axis] = text.cast(pa.float64())
    return matching.with_columns(rows, **columns)


def _wins(rows: pa.Table) -> PendingEvents:
    wins = matching.extract(rows, _WIN)
    winner = pc.binary_join_element_wise(wins["winner"], wins["team"], "")
    return PendingEvents(
        matching.with_columns(wins, type="round_win", name=winner), [[] for _ in range(len(wins))]
    )


def _points(rows: pa.Table) -> PendingEvents:
    points = matching.extract(rows, _POINT + r'(?:.*?\((?:cp|flag)name "#?(?P<name>[^"]*)"\))?')
    parties = [_NAMED_PLAYER.findall(body[:20000]) for body in points["body"].to_pylist()]
    return PendingEvents(_placed(matching.with_columns(points, type="capture"), "position1"), parties)


def _flags(rows: pa.Table) -> PendingEvents:
    flags = matching.with_columns(matching.extract(rows, _FLAG), type="capture", name="flag")
    return PendingEvents(_placed(flags, "position"), [[actor] for actor in flags["actor"].to_pylist()])


def _removals(rows: pa.Table) -> PendingEvents:
    """An operator's reason is their own text, and is not read."""
    found = matching.matches(rows, _REMOVED)
    how, who = (
        pc.binary_join_element_wise(*(found[name] for name in names), "")
        for names in (("verb", "reason", "order"), ("actor", "leaver", "ordered"))
    )
    kind = pc.if_else(pc.match_substring(how, "bann", ignore_case=True), "ban", "kick")
    return PendingEvents(matching.with_columns(found, type=kind), [[tag] for tag in who.to_pylist()])
