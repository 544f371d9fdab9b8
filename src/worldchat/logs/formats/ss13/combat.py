"""Blows between players, joined into fights, and the deaths that they bring.

ATTACK: Bo Ray(other) attacked Ann Lee(@somekey) with toolbox (NEWHP: 88) (121,131,2)
ATTACK: Other/(Bo Ray) has shot Some Key/(Ann Lee) with laser (NEWHP: 68)  (Bar (121, 131, 2))
ATTACK: Some Key/(Ann Lee) has died (BRUTE: 201, BURN: 0, TOX: 0, OXY: 0) (Bar (120, 131, 2))
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_distinct, microseconds, whole
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.ss13.players import BRACKETS, KEY_NAME, account_of, group, with_places
from worldchat.times import MICROSECONDS

PAUSE = 30 * MICROSECONDS
"""The longest pause within a fight, and from a blow to a death that it is blamed for."""
# A human is helpless from 0 health down, and then dies within minutes, at -100.
_HELPLESS, _DEAD, _BLEEDING_OUT = 0, -100, 300 * MICROSECONDS
# The game deals the damage, and so logs the death, before it logs the blow.
_LOGGED_LATE = MICROSECONDS // 10

_VERBS = (
    "attacked|shot|punched|kicked|kneed|slashed|struck|disarmed|stunned|bitten|stomped|flamethrowered"
    "|bit|stabbed|knifed|strangled|smashed|clobbered|clawed|mauled|headbutted|stun attacked|threw and hit"
    "|grapple punched|grapple kicked"
)
_VERB = rf" (?:has been |was |has )?(?:{_VERBS})(?: on)?"
_BLOW = rf"(?P<first>.*?\)|UNKNOWN|\[[^\]]*\]|\*null\*){_VERB}(?P<passive> by)? (?:\([^()]*\) )?"
_DEATH = rf"(?P<first>{KEY_NAME})(?: \(mob_\d+\))? has died\b"
_DETAILS = r" ?\((?:[A-Z]{3,}[A-Z ]*: |<[aA] ).*"
_HEALTH = r"\(NEWHP: (?P<health>-?\d+(?:\.\d+)?)"
_NAMED = (
    re.compile(rf"(?P<account>[^/()]*)/(?P<character>{BRACKETS})"),
    re.compile(
        r"(?P<character>.*?)\((?!as )@?(?P<account>|[^()]*[A-Za-z][^()]*)\)(?! ?\(@?[a-z0-9]*[a-z]\w*\)| ?\(\))"
    ),
)
_WEAPON = re.compile(r"(?: \(mob_\d+\))? with (?:(?:the|an?) )*(.*?)[. ]*")
COLUMNS = ("line", "time", "round", "x", "y", "level")


def _named(text: str) -> re.Match[str] | None:
    return next(filter(None, (form.match(text[:300]) for form in _NAMED)), None)


def _account(text: str) -> str | None:
    return account_of(found["account"]) if (found := _named(text)) else None


def _body(text: str) -> str | None:
    """One account may live and die as several characters in a round."""
    found = _named(text)
    return f"{account_of(found['account'])}/{found['character'].strip('() ')}" if found else None


def _weapon(text: str) -> str | None:
    weapon = (found := _named(text)) and _WEAPON.fullmatch(text, found.end())
    return weapon[1] if weapon else None


def harm(rows: pa.Table) -> pa.Table:
    """Of some lines, the blows on players and their deaths: `attacker`, `victim`, `health` and so on."""
    rows = matching.with_columns(rows, body=matching.rewrite(rows["body"], "font", "(?i) ?</?font[^>]*>", ""))
    deaths = matching.split_prefix(with_places(matching.having(rows, " has died")), _DEATH)
    deaths = matching.with_columns(deaths, target=deaths["first"], died=pa.repeat(True, len(deaths)))

    blows = with_places(matching.having(rows.filter(pc.equal(rows["tag"], "ATTACK")), f"{_VERB} "))
    blows = matching.split_prefix(blows, _BLOW)
    second = pc.replace_substring_regex(blows["body"], _DETAILS, "")
    passive = pc.not_equal(blows["passive"], "")
    blows = matching.with_columns(
        blows,
        attacker=map_distinct(pc.if_else(passive, second, blows["first"]), _account),
        target=pc.if_else(passive, blows["first"], second),
        second=second,
        health=group(blows["body"], _HEALTH, "health").cast(pa.float64()),
        died=pa.repeat(False, len(blows)),
    )
    both = matching.stack([blows, deaths], *COLUMNS[2:], "attacker", "target", "second", "health", "died")
    both = matching.with_columns(
        both, victim=map_distinct(both["target"], _account), target=map_distinct(both["target"], _body)
    )
    return both.filter(pc.and_(both["victim"].is_valid(), both["time"].is_valid()))


def events(told: pa.Table) -> pa.Table:
    """The fights, deaths and kills in a file's `harm`."""
    between_players = pc.not_equal(told["attacker"], told["victim"])
    found = [_fights(told.filter(between_players)), *_deaths_and_kills(told)]
    return matching.stack(found, *COLUMNS[2:], "type", "name", "participants")


def _fights(blows: pa.Table) -> pa.Table:
    """A fight has the time of its first blow, and the place of the first that has one."""
    fight = _fight_numbers(blows)
    numbered = matching.with_columns(blows, fight=fight)
    firsts = [(name, "first") for name in COLUMNS if name != "time"]
    fights = numbered.group_by("fight", use_threads=False).aggregate(firsts)
    fights = fights.rename_columns({f"{name}_first": name for name, _ in firsts}).sort_by("fight")
    parties: dict[int, dict[str, None]] = {number: {} for number in fights["fight"].to_pylist()}
    pairs = numbered.group_by(["fight", "attacker", "victim"], use_threads=False).aggregate([("line", "min")])
    for pair in pairs.sort_by("line_min").to_pylist():
        parties[pair["fight"]] |= {pair["attacker"]: None, pair["victim"]: None}
    participants = pa.array(map(list, parties.values()), pa.list_(pa.string()))
    time = blows["time"].take(fights["fight"])
    return matching.with_columns(fights, time=time, type="fight", participants=participants)


def _fight_numbers(blows: pa.Table) -> np.ndarray:
    """For each blow, the first of those that are linked to it by a shared player and short pauses."""
    from scipy.sparse import coo_array, csgraph

    count = len(blows)
    players = pa.concat_arrays([whole(blows["attacker"]), whole(blows["victim"])])
    player, blow = players.dictionary_encode().indices.to_numpy(), np.tile(np.arange(count), 2)
    order = np.lexsort((blow, player))
    player, blow = player[order], blow[order]
    rounds = whole(blows["round"]).dictionary_encode(null_encoding="encode").indices.to_numpy()
    linked = (np.diff(player) == 0) & (np.diff(rounds[blow]) == 0)
    linked &= np.abs(np.diff(microseconds(blows)[blow])) <= PAUSE
    links = coo_array((np.ones(linked.sum()), (blow[:-1][linked], blow[1:][linked])), (count, count))
    _, component = csgraph.connected_components(links, directed=False)
    return np.unique(component, return_index=True)[1][component]


def _deaths_and_kills(told: pa.Table) -> list[pa.Table]:
    """A death is logged as such, or, for a character with no such line, is a blow that leaves `_DEAD` health."""
    key = pc.binary_join_element_wise(told["round"].fill_null(""), told["target"], "|")
    body = whole(key).dictionary_encode().indices.to_numpy()
    order = np.argsort(body, kind="stable")
    told, body = told.take(order), body[order]
    time, died, health = microseconds(told), flags(told["died"]), told["health"].to_numpy()

    known = np.flatnonzero(~np.isnan(health))
    dead = health[known] <= _DEAD
    dead[1:] &= ~(dead[:-1] & (np.diff(body[known]) == 0))
    fatal = known[dead & ~np.isin(body[known], body[died])]

    logged = np.flatnonzero(died)
    before, after = np.maximum(logged - 1, 0), np.minimum(logged + 1, len(told) - 1)
    reach = np.where(health[before] <= _HELPLESS, _BLEEDING_OUT, PAUSE)
    earlier = (body[before] == body[logged]) & ~died[before] & (time[logged] - time[before] <= reach)
    later = (body[after] == body[logged]) & ~died[after] & (time[after] - time[logged] <= _LOGGED_LATE)
    blamed = np.where(later, after, np.where(earlier, before, logged))

    deaths, blows = told.take(np.concatenate([fatal, logged])), told.take(np.concatenate([fatal, blamed]))
    by_player = flags(pc.not_equal(blows["attacker"], blows["victim"]))
    kills, blows = deaths.filter(by_player), blows.filter(by_player)
    pairs = pc.split_pattern(pc.binary_join_element_wise(blows["attacker"], blows["victim"], "|"), "|")
    cause = pc.if_else(by_player, "player", None)
    return [
        matching.with_columns(
            deaths, type="death", name=cause, participants=matching.singletons(deaths["victim"])
        ),
        matching.with_columns(
            kills, type="kill", name=map_distinct(blows["second"], _weapon), participants=pairs
        ),
    ]
