"""Blows between players, joined into fights, and the deaths that they bring.

A round's blows and deaths may lie in different files, so each is first kept as a row of its own.
"""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import ids
from worldchat.logs.cells import flags, map_distinct, microseconds, whole
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import dated
from worldchat.logs.formats.format_files import game_file
from worldchat.logs.formats.matching import JOINT, with_columns
from worldchat.logs.formats.ss13.rounds import with_worlds
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

GAME = game_file("ss13")
TERMS = GAME.expressions
COLUMNS = ("striker", "struck", "weapon", "health")
PAUSE = 30 * MICROSECONDS
"""The longest pause within a fight, and from a blow to a death that it is blamed for."""
# A human is helpless from 0 health down, and then dies within minutes, at -100.
_HELPLESS, _DEAD, _BLEEDING_OUT = 0, -100, 300 * MICROSECONDS
# The game deals the damage, and so logs the death, before it logs the blow.
_LOGGED_LATE = MICROSECONDS // 10
_SETTLED = pa.schema(
    {"line": pa.int64()}
    | dict.fromkeys(["type", "name", "players"], pa.string())
    | dict.fromkeys(["x", "y", "level"], pa.float64())
)


@lru_cache(1 << 14)
def account_of(spelling: str) -> str | None:
    """The game compares accounts in lower case, letters and digits only. None is a creature without a player."""
    account = re.sub(r"[^a-z0-9]", "", spelling.lower().replace("[dc]", ""))
    return None if re.match(TERMS["no_player"], spelling) else account or None


def as_harm(rows: pa.Table) -> pa.Table:
    """The blows and deaths on players, with `COLUMNS`. Each has a row for each event that it may turn into."""
    second = matching.rewrite(rows["details"], TERMS["after_blow"], "")
    health = pc.extract_regex(whole(rows["details"]), TERMS["health"]).flatten()[0].cast(pa.float64())
    rows = with_columns(rows, second=second, health=health)
    rows = matching.derive(rows, ("first", "passive", "second"), _sides, COLUMNS[:3])
    counts = 1 + flags(pc.equal(rows["type"], "death")) + 2 * flags(pc.less_equal(rows["health"], _DEAD))
    return rows.take(np.repeat(np.arange(len(rows)), counts))


def _sides(first: str, passive: str, second: str) -> list[tuple]:
    """Who struck whom, and with what. A death has only its `first` name."""
    (one, _), (other, rest) = _side(first), _side(second)
    weapon = re.fullmatch(TERMS["weapon"], rest)
    striker, struck = (other, one) if passive or not second else (one, other)
    return [(striker, struck, weapon and weapon[1])] if struck else []


@lru_cache(1 << 14)
def _side(text: str) -> tuple[str, str]:
    """`account/character!`, with `?` for the `!` where the account stood bare in brackets; and the rest."""
    found = re.match(TERMS["key_and_name"], text[:300]) or re.match(TERMS["name_and_key"], text[:300])
    if not found or not (account := account_of(found["account"])):
        return "", text[found.end() :] if found else ""
    doubt = "?" if found[0].endswith(f"({found['account']})") and "/(" not in found[0] else "!"
    return f"{account}/{found['character'].strip('() ')}{doubt}", text[found.end() :]


def settle_harm(logs: list[LogFile], known: set[str]) -> None:
    """Puts into each `settled.own` of a folder the `events` that its blows and deaths make."""
    has_logins = any(log.facts["players"] for log in logs)

    def account(side: str) -> str | None:
        """What stands bare in brackets after a name may be a creature's or a weapon's own mark."""
        name = side.partition("/")[0]
        return name if name and (side.endswith("!") or name in known or not has_logins) else None

    pieces = []
    for number, log in enumerate(logs):
        log.settled.own["events"] = []
        for rows in (matching.given(rows, "struck") for rows in log.rows("events")):
            rows = with_columns(
                rows, time=dated(microseconds(rows), log.settled.shift), file=np.full(len(rows), number)
            )
            pieces.append(with_worlds(rows, log.settled.own["starts"]))
    if not pieces:
        return
    harm = pa.concat_tables(pieces, promote_options="permissive").sort_by("time")
    sides = {"attacker": "striker", "victim": "struck"}
    harm = with_columns(harm, **{name: map_distinct(harm[side], account) for name, side in sides.items()})
    harm = matching.given(harm, "victim")
    found = [_fights(harm.filter(pc.field("attacker") != pc.field("victim"))), *_deaths_and_kills(harm)]
    for event in (row for table in found for row in table.select(["file", *_SETTLED.names]).to_pylist()):
        log = logs[event.pop("file")]
        log.settled.own["events"].append(event)
        log.facts["names"] += set(event["players"].split(JOINT)).difference(log.facts["names"])


def with_events(rows: pa.Table, settled: list[dict[str, Any]]) -> pa.Table:
    """A piece of events in which the blows and deaths have become what they were settled to be."""
    harm, made = matching.given(rows, "struck"), pa.Table.from_pylist(settled, _SETTLED)
    made = matching.given(with_columns(made, row=pc.index_in(made["line"], whole(harm["line"]))), "row")
    events = with_columns(
        harm.take(made["row"]), **{name: made[name] for name in ("type", "name", "x", "y", "level")}
    )
    events = with_columns(events, participants=pc.split_pattern(made["players"], JOINT))
    events = with_columns(events, digest=ids.digest(events)).cast(rows.schema)
    return pa.concat_tables([rows.filter(rows["struck"].is_null()), events]).sort_by("line")


def _fights(blows: pa.Table) -> pa.Table:
    """A fight has the time of its first blow, and the place of the first that has one."""
    numbered = with_columns(blows, fight=_fight_numbers(blows))
    firsts = [(name, "first") for name in ("file", "line", "x", "y", "level")]
    fights = numbered.group_by("fight", use_threads=False).aggregate(firsts)
    fights = fights.rename_columns({f"{name}_first": name for name, _ in firsts})
    parties: dict[int, dict[str, None]] = {number: {} for number in fights["fight"].to_pylist()}
    pairs = with_columns(numbered, row=np.arange(len(blows))).group_by(["fight", "attacker", "victim"])
    for pair in pairs.aggregate([("row", "min")]).sort_by("row_min").to_pylist():
        parties[pair["fight"]] |= {pair["attacker"]: None, pair["victim"]: None}
    return with_columns(
        fights, type="fight", name=pa.nulls(len(fights)), players=list(map(JOINT.join, parties.values()))
    )


def _fight_numbers(blows: pa.Table) -> np.ndarray:
    """The same number for the blows that are linked by a shared player and short pauses."""
    from scipy.sparse import coo_array, csgraph

    count = len(blows)
    players = pa.concat_arrays([whole(blows["attacker"]), whole(blows["victim"])])
    player, blow = players.dictionary_encode().indices.to_numpy(), np.tile(np.arange(count), 2)
    order = np.lexsort((blow, player))
    player, blow = player[order], blow[order]
    rounds = whole(blows["world"]).dictionary_encode().indices.to_numpy()
    linked = (
        (np.diff(player) == 0) & (np.diff(rounds[blow]) == 0) & (np.diff(microseconds(blows)[blow]) <= PAUSE)
    )
    links = coo_array((np.ones(linked.sum()), (blow[:-1][linked], blow[1:][linked])), (count, count))
    return csgraph.connected_components(links, directed=False)[1]


def _deaths_and_kills(harm: pa.Table) -> list[pa.Table]:
    """A death is logged as such, or, for a character with no such line, is a blow that leaves `_DEAD` health."""
    # One account may live and die as several characters in a round.
    key = pc.binary_join_element_wise(harm["world"], pc.utf8_slice_codeunits(harm["struck"], 0, -1), "|")
    body = whole(key).dictionary_encode().indices.to_numpy()
    order = np.argsort(body, kind="stable")
    time, died = microseconds(harm), flags(pc.equal(harm["type"], "death"))
    # Two files may log one death.
    again = died[order[1:]] & died[order[:-1]] & (np.diff(body[order]) == 0) & (np.diff(time[order]) <= PAUSE)
    order = np.delete(order, np.flatnonzero(again) + 1)
    harm, body, time, died = harm.take(order), body[order], time[order], died[order]
    health = harm["health"].to_numpy()

    known = np.flatnonzero(~np.isnan(health))
    dead = health[known] <= _DEAD
    dead[1:] &= ~(dead[:-1] & (np.diff(body[known]) == 0))
    fatal = known[dead & ~np.isin(body[known], body[died])]

    logged = np.flatnonzero(died)
    before, after = np.maximum(logged - 1, 0), np.minimum(logged + 1, len(harm) - 1)
    reach = np.where(health[before] <= _HELPLESS, _BLEEDING_OUT, PAUSE)
    earlier = (body[before] == body[logged]) & ~died[before] & (time[logged] - time[before] <= reach)
    later = (body[after] == body[logged]) & ~died[after] & (time[after] - time[logged] <= _LOGGED_LATE)
    blamed = np.where(later, after, np.where(earlier, before, logged))

    deaths, blows = harm.take(np.concatenate([fatal, logged])), harm.take(np.concatenate([fatal, blamed]))
    by_player = flags(pc.not_equal(blows["attacker"], blows["victim"]))
    pairs = pc.binary_join_element_wise(blows["attacker"], blows["victim"], JOINT)
    return [
        with_columns(
            deaths, type="death", name=pc.if_else(by_player, "player", None), players=deaths["victim"]
        ),
        with_columns(deaths, type="kill", name=blows["weapon"], players=pairs).filter(by_player),
    ]
