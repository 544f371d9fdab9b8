"""Who the players are: which names exist, and which of them are one person.

A reader keeps a `Roster` while it reads a file. `Identities` then joins the sightings of all files.
"""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct, microseconds, whole, with_columns
from worldchat.names import Mention, NameFinder

_WORD = re.compile(r"\w+")
_MOST_UNKNOWN = 50_000

Holders = dict[str, list[tuple[int, str]]]
"""For each name, the players who used it, each with the time from which they did."""


def account_key(account: str) -> str:
    """What stands for an account in the cache, which holds no account's id."""
    return hashlib.blake2b(account.encode(), digest_size=8).hexdigest()


class Sighting(NamedTuple):
    """A log's word that a name belongs to an account, or to the player who went by another name."""

    time: int
    name: str
    account: str = ""
    """An `account_key`, or several with spaces between them."""
    former: str = ""
    nickname: bool = False
    """Whether the name only stands for the player, and never becomes theirs."""


class Roster:
    """The names that a reader knows. It notes the words that it was asked about in vain, so that a file is
    read again if, and only if, one of them turns out to be a player."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names: set[str] = set()
        self.unknown: set[int] = set()
        self.shown: dict[str, str] = {}
        """How the file has shown players where it left no doubt, as in `Red Mira`."""
        self._finder = NameFinder()
        self._sightings: dict[tuple, Sighting] = {}
        self.update(names)

    def update(self, names: Iterable[str]) -> None:
        new = set(names) - self.names
        self.names |= new
        self._finder.update(new)

    def ask(self, text: str) -> None:
        if len(self.unknown) < _MOST_UNKNOWN:
            self.unknown.update(_marks(text))

    def __contains__(self, name: str) -> bool:
        if name not in self.names:
            self.ask(name)
        return name in self.names

    def find(self, text: str) -> list[Mention]:
        """The known names in a text, in their own letter case. `Mira_2` is not Mira."""
        if text in self:
            return [Mention(0, len(text), text)]
        found = self._finder.find(text, any_case=False)
        return [name for name in found if "_" not in text[: name.start][-1:] + text[name.end :][:1]]

    def sight(self, sighting: Sighting) -> None:
        first = self._sightings.setdefault(sighting[1:], sighting)
        self._sightings[sighting[1:]] = min(first, sighting)

    def sight_accounts(self, rows: pa.Table) -> None:
        """From the column `account` of chat, or `accounts` of events."""
        if {"account", "accounts"}.isdisjoint(rows.column_names):
            return
        firsts = _appearances(rows).filter(pc.field("account") != "").group_by(["name", "account"])
        for row in firsts.aggregate([("time", "min")]).to_pylist():
            self.sight(Sighting(row["time_min"], row["name"], row["account"]))

    @property
    def facts(self) -> dict[str, list]:
        sightings = sorted(self._sightings.values())
        return {"players": sorted(self.names), "unknown": sorted(self.unknown), "sightings": sightings}


def _marks(text: str) -> list[int]:
    """Checksums of the words, since a line's words may be secrets."""
    return [zlib.crc32(word.encode()) for word in _WORD.findall(text)]


def names_missed(names: Iterable[tuple[str, str]], asked: Iterable[tuple[str, list]]) -> Iterator[list[str]]:
    """For each file's `Roster.unknown`, the names that its reader should have known. Both come after their format."""
    by_word: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for form, name in names:
        for mark in _marks(name):
            by_word[form].setdefault(mark, []).append(name)
    for form, unknown in asked:
        marks = by_word[form] if len(unknown) >= _MOST_UNKNOWN else by_word[form].keys() & unknown
        yield sorted({name for mark in marks for name in by_word[form][mark]})


class Identities:
    """One name for each player of some files: the first, so that adding later logs renames nobody. Where
    another account has that name, it becomes `Mira (2)`."""

    def __init__(self, sightings: Iterable[Sighting], logged: set[str]) -> None:
        self.accounts: dict[str, str] = {}
        self._holders: Holders = defaultdict(list)
        self._players: dict[Sighting, str] = {}
        self._copies: dict[str, int] = {}
        self._with_account: set[str] = set()
        for seen in sorted(set(sightings), key=lambda seen: (seen.nickname, seen)):
            if not seen.nickname:
                self._add(seen, self._player_of(seen, logged))
            elif seen.name not in self._copies and not (seen.account and seen.name in logged):
                self._add(seen, self._known(seen) or seen.former)
        for held in self._holders.values():
            held.sort()

    def _known(self, seen: Sighting) -> str | None:
        player = next((self.accounts[key] for key in seen.account.split() if key in self.accounts), None)
        return player or (self._holders[seen.former][-1][1] if seen.former in self._holders else None)

    def _player_of(self, seen: Sighting, logged: set[str]) -> str:
        if player := self._known(seen):
            return player
        holder = self._holders[seen.name][-1][1] if seen.name in self._holders else None
        if holder and not (seen.account and holder in self._with_account):
            return holder
        return self._unused(seen.former if seen.former in logged else seen.name)

    def _add(self, seen: Sighting, player: str) -> None:
        if seen.account:
            self.accounts |= dict.fromkeys([*seen.account.split(), seen.account], player)
            self._with_account.add(player)
        self._players[seen] = player
        self._holders[seen.name].append((seen.time, player))
        if seen.former and seen.former not in self._holders:
            self._holders[seen.former].append((seen.time, player))

    def _unused(self, first: str) -> str:
        name = first
        while name in self._copies:
            self._copies[first] += 1
            name = f"{first} ({self._copies[first]})"
        self._copies[name] = 1
        return name

    @property
    def other_names(self) -> dict[str, str]:
        """The names that are no player's own, each with the last player who used it."""
        others = {name: held[-1][1] for name, held in self._holders.items() if name not in self._copies}
        return {name: player for name, player in others.items() if name != player}

    def holders(self, names: Iterable[str], own: Iterable[Sighting], start: int) -> Holders:
        """Whom the names of one file stand for, where not for themselves. The file's own sightings say, or
        else the last before its start."""
        found: Holders = defaultdict(list)
        for seen in sorted(self._players.keys() & own):
            found[seen.name].append((seen.time, self._players[seen]))
        for name in (self._holders.keys() & names) - found.keys():
            earlier = [player for since, player in self._holders[name] if since <= start]
            found[name].append((0, earlier[-1] if earlier else self._holders[name][0][1]))
        return {name: held for name, held in sorted(found.items()) if any(who != name for _, who in held)}


def renamed(rows: pa.Table, accounts: dict[str, str], holders: Holders) -> pa.Table:
    """Chat or events with each player under one name. An empty account goes by its name alone."""
    if not accounts and not holders:
        return rows
    seen = _appearances(rows)
    names = _by_holder(whole(seen["name"]), seen["time"], holders)
    if seen["account"].null_count < len(seen):
        by_account = pc.coalesce(map_distinct(seen["account"], accounts.get), whole(seen["name"]))
        names = pc.if_else(whole(seen["account"]).is_valid(), by_account, names)
    if "speaker" in rows.column_names:
        recipient = _by_holder(whole(rows["recipient"]), seen["time"], holders)
        return with_columns(rows, speaker=names, recipient=recipient)
    offsets = whole(rows["participants"]).offsets
    participants = pa.ListArray.from_arrays(pc.subtract(offsets, offsets[0]), names)
    by = _by_holder(whole(rows["by"]), pa.array(microseconds(rows)), holders)
    return with_columns(rows, participants=participants, by=by)


def _by_holder(names: pa.Array, time: pa.ChunkedArray, holders: Holders) -> pa.Array:
    players = map_distinct(names, lambda name: holders[name][0][1] if name in holders else name)
    for name, held in holders.items():
        for since, player in held[1:]:
            later = pc.and_(pc.equal(names, name), whole(pc.greater_equal(time, since)))
            players = pc.if_else(later.fill_null(False), player, players)
    return players


def _appearances(rows: pa.Table) -> pa.Table:
    """`time`, `name` and `account` of each speaker or participant. The user's patterns give no account."""
    time = microseconds(rows)
    if "speaker" in rows.column_names:
        account = rows["account"] if "account" in rows.column_names else pa.nulls(len(rows), pa.string())
        return pa.table({"time": time, "name": rows["speaker"], "account": account})
    parties = whole(rows["participants"])
    event = pc.list_parent_indices(parties).to_numpy()
    account = pa.nulls(len(event), pa.string())
    if "accounts" in rows.column_names:
        own = whole(rows["accounts"])
        account = pc.replace_with_mask(account, own.is_valid().take(event), own.flatten())
    return pa.table({"time": time[event], "name": parties.flatten(), "account": account})
