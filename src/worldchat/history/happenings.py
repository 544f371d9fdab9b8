"""Logged events, incidents and floods in one list: those of a period, the most notable, and their episodes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from worldchat.corpus.encoding import encode_events
from worldchat.corpus.events import Events
from worldchat.descriptions.verdicts import Verdicts
from worldchat.history import gathering, ranking
from worldchat.history.gathering import COMING_AND_GOING, FLOOD, LAG, Happening, type_of
from worldchat.history.periods import Period
from worldchat.history.ranking import EVERYDAY, SAME_EPISODE, URGENCY, URGENT, LagRuns, surprise
from worldchat.logs.ids import find_ids
from worldchat.logs.schema import EVENTS, all_event_columns
from worldchat.results.arrays import narrow
from worldchat.results.parquet import read_parquet
from worldchat.results.tables import Row, rows_of

if TYPE_CHECKING:
    from worldchat.history.logbook import Logbook

# The nth of one type in a list loses this many times log2 n bits, and so does the nth of one source.
_REPEAT_COST = 2
# Talk near an event is often about something else, so it counts for less than what the log states.
_TALK_WEIGHT = 0.25
_CANDIDATES = 20_000
# Every flood has more lines than this, so only those beyond make one notable.
_NO_FLOOD_YET = 4
# In these formats a kill lists the killer and then the victim. In others it lists a party.
_KILLER_FIRST = {"minecraft", "source", "ss13", "coreprotect"}


class Happenings:
    """All of them in time order. The methods take and give positions in that order."""

    def __init__(self, book: "Logbook") -> None:
        self._book, self._verdicts_by = book, lru_cache(1)(self._verdicts)
        self._found = gathering.found_in_chat(book)
        self._events = all_event_columns(read_parquet(book.results.events))
        self._logged = len(self._events)
        self.all = _in_time_order(self._events, self._found, book)
        self.is_event = self.all.row < self._logged
        self._at = narrow(np.argsort(self.all.row, kind="stable"))
        found_at = self._at[self._logged :]
        self.end = self.all.time.copy()
        self.end[found_at] = [one.end for one in self._found]
        self._longest = int((self.end - self.all.time).max(initial=0))
        self._owner = np.repeat(narrow(np.arange(len(self.all))), self.all.party)
        """For each of `all.participants`, the happening that it is in."""
        self.routine, self.is_lag = self.of_type(*COMING_AND_GOING), self.of_type(LAG)
        self.is_incident = ~(self.is_event | self.of_type(FLOOD))
        self._ids = {one.id: row for row, one in enumerate(self._found, self._logged)}
        self._weak = np.zeros(len(self.all), bool)
        self._weak[found_at] = [one.weak or one.trained for one in self._found]
        self._ranked = ~(self.routine | self.is_lag | self._weak)
        formats = {file["format"] for file in book.results.rows("ingest") if file["events"]}
        self._killer_first = bool(formats) and formats <= _KILLER_FIRST
        self._rank(found_at)

    def of_type(self, *kinds: str) -> np.ndarray:
        return np.array([kind.casefold() in kinds for kind in self.all.types], bool)[self.all.type]

    def _rank(self, found_at: np.ndarray) -> None:
        events = self.all
        self._runs = runs = ranking.find_runs(events, self.is_event & ~self.routine)
        self._talk, players_talk = ranking.talk_around(events, self.end, self._book.messages)
        kind = pa.array(events.type.astype(np.int64) * len(events.names) + events.name).dictionary_encode()
        kind = kind.indices.to_numpy()
        self._alike = narrow(np.bincount(kind))[kind]
        # A run counts once, or one long feud would make killings look common.
        pool = np.flatnonzero(self._ranked & (runs.first == np.arange(len(events))))
        types, kinds = (
            np.bincount(codes[pool], minlength=len(codes)).clip(1).astype(np.float32)[codes]
            for codes in (events.type, kind)
        )
        as_rare = np.sqrt(types * kinds)
        # What was found in chat is as rare as its rank: only so many of its kind are as strong.
        as_rare[found_at] = [one.rank for one in self._found]
        repeats = runs.length.astype(np.int32)
        repeats[found_at] = [
            max(one.messages - _NO_FLOOD_YET, 1) if one.source == "flood" else 1 for one in self._found
        ]
        self.score = np.log2(max(len(pool), 1) / as_rare * repeats, dtype=np.float32)
        self.score += surprise(events.party.clip(1), pool)
        self.score += _TALK_WEIGHT * (surprise(self._talk, pool) + surprise(players_talk, pool))
        flagged = {type_of(one.name): URGENT for one in self._book.settings.activities if one.is_flagged}
        urgency = [URGENCY.get(kind.casefold(), flagged.get(kind, 0)) for kind in events.types]
        self._urgency = np.array(urgency, np.int16)[events.type]
        # Servers kick by themselves whoever is idle or seems to fly.
        automatic = np.array([name in ("idle", "flying") for name in events.names], bool)[events.name]
        self._urgency[automatic & self.of_type("kick")] = 0
        self.score += np.where(self._weak, 3 * EVERYDAY, self._urgency)

    def within(
        self, period: Period, world: str = "", player: str = "", kind: str = "", weak: bool = False
    ) -> np.ndarray:
        """Those that overlap the period, and have this world, player and type. A verdict of no leaves one out."""
        span = replace(period, start=period.start - self._longest).rows(self.all.time)
        kept = (self.end[span] >= period.start) & (weak | ~self._weak[span])
        if world:
            kept &= self.all.world[span] == self._book.worlds.index(world)
        if kind:
            kept &= self.all.type[span] == self.all.types.index(kind)
        rows = span.start + np.flatnonzero(kept)
        if self.is_incident[rows].any():
            dismissed = [self._ids[one.id] for one, verdict in self.verdicts() if verdict == "no"]
            rows = rows[~np.isin(self.all.row[rows], dismissed)]
        if player:
            theirs = self._owner[self.all.participants == self._book.player_numbers[player]]
            rows = theirs[np.isin(theirs, rows, kind="table")]
        return rows

    def listed(self, period: Period, world: str = "", player: str = "") -> np.ndarray:
        """What a list of events holds, and so what every count of them counts: all but joins and leaves."""
        rows = self.within(period, world, player)
        return rows[~self.routine[rows]]

    def by_player(self, rows: np.ndarray) -> list[int]:
        """In how many of these each player is."""
        theirs = self.all.participants[np.isin(self._owner, rows, kind="table")]
        return np.bincount(theirs, minlength=len(self._book.players)).tolist()

    def times(self, world: str) -> np.ndarray:
        """When anything but lag happened."""
        rows = self.within(self._book.whole, world)
        return self.all.time[rows[~self.is_lag[rows]]]

    def folded(self, rows: np.ndarray, only_near: bool = False) -> tuple[np.ndarray, LagRuns]:
        """These with one for each run of lag, and the runs for `describe`."""
        runs = ranking.lag_runs(self.all, rows, self.is_lag, only_near)
        return rows[~self.is_lag[rows] | np.isin(rows, [*runs])], runs

    def verdicts(self) -> list[tuple[Happening, str | None]]:
        """Each incident with its verdict. It has one once all its telling lines have: yes, if any has."""
        return self._verdicts_by(self._book.verdicts)

    def _verdicts(self, given: Verdicts) -> list[tuple[Happening, str | None]]:
        incidents = [one for one in self._found if one.telling]
        on_lines = iter(given.on([(one.activity, id_) for one in incidents for id_ in one.telling]))
        theirs = [{next(on_lines) for _ in one.telling} for one in incidents]
        verdicts = [None if None in all_ else "yes" if "yes" in all_ else "no" for all_ in theirs]
        return [*zip(incidents, verdicts, strict=True)]

    def top(self, among: np.ndarray, count: int, skip: int = 0) -> list[Happening]:
        """The most notable after the first `skip`, each with the lesser ones of its episode."""
        among = among[self._ranked[among]]
        if len(among) > _CANDIDATES:
            among = np.sort(among[np.argpartition(-self.score[among], _CANDIDATES)[:_CANDIDATES]])
        # Events, floods and incidents are the three sources.
        sources = np.where(self.is_event[among], 0, 1 + self.is_incident[among])
        types, scores = self.all.type[among], self.score[among]
        of_type, of_source = np.ones(len(self.all.types)), np.ones(3)
        told = np.zeros(len(self.all), bool)
        episodes: list[list[int]] = []
        while len(episodes) < skip + count and not told[among].all():
            costs = _REPEAT_COST * (np.log2(of_type)[types] + np.log2(of_source)[sources])
            chosen = np.where(told[among], -np.inf, scores - costs).argmax()
            best = int(among[chosen])
            episode = [best, *(at for at in self.episode(best) if not told[at])]
            told[episode] = True
            of_type[types[chosen]] += 1
            of_source[sources[chosen]] += 1
            episodes.append(episode)
        episodes = episodes[skip:]
        described = iter(self.describe([at for episode in episodes for at in episode]))
        return [_folded([next(described) for _ in episode]) for episode in episodes]

    def episode(self, at: int) -> list[int]:
        """The others in its world, within minutes of its run, that share a player with it. The most notable first."""
        start, end = self._span(at)
        near = self.within(self._book.period(start - SAME_EPISODE, end + SAME_EPISODE))
        near = near[self._ranked[near] & (self.all.world[near] == self.all.world[at]) & (near != at)]
        # A ban is never hidden under the fight that led to it.
        near = near[self._urgency[near] <= max(self._urgency[at], 0)]
        others, players = self.all[near], self.all[np.array([at])].participants
        if len(players):
            related = np.unique(np.repeat(near, others.party)[np.isin(others.participants, players)])
        else:
            related = near[self._runs.first[near] == self._runs.first[at]]
        return list(related[np.argsort(-self.score[related], kind="stable")].tolist())

    def find(self, wanted: str) -> int | None:
        row = self._ids.get(wanted, find_ids(pa.array([wanted]), [self._events["id"]])[0])
        return int(self._at[row]) if row >= 0 else None

    def incidents(self, activity: str) -> list[Happening]:
        """One activity's, in the order of their ranks."""
        return [one for one in self._found if one.activity == activity]

    def counts(self, among: np.ndarray) -> list[tuple[str, int]]:
        """How many there are of each type, the most urgent first and then the commonest."""
        counted = zip(self.all.types, np.bincount(self.all.type[among]).tolist(), strict=False)
        urgency = URGENCY | dict.fromkeys(COMING_AND_GOING, 2 * EVERYDAY)
        return sorted(filter(itemgetter(1), counted), key=lambda pair: (-urgency.get(pair[0], 0), -pair[1]))

    def describe(self, positions: Sequence[int] | np.ndarray, runs: LagRuns | None = None) -> list[Happening]:
        rows, runs = self.all.row[np.asarray(positions, np.int64)].tolist(), runs or {}
        picked = [self._events.slice(row, 1) for row in rows if row < self._logged]
        logged = iter(rows_of(pa.concat_tables(picked).combine_chunks()) if picked else [])
        return [
            self._event(next(logged), at, runs) if row < self._logged else self._found[row - self._logged]
            for at, row in zip(positions, rows, strict=True)
        ]

    def _span(self, at: int) -> tuple[int, int]:
        """The start and the end of its run."""
        return int(self.all.time[self._runs.first[at]]), int(self.end[self._runs.last[at]])

    def _event(self, event: Row, at: int, runs: LagRuns) -> Happening:
        run = runs.get(at)
        return gathering.logged_event(
            event,
            killer_first=self._killer_first and event["type"] == "kill",
            messages=int(self._talk[at]),
            alike=int(self._alike[at]),
            repeats=int(self._runs.length[at]) if run is None else len(run),
            run=self._span(at) if run is None else (event["time"], int(self.end[run[-1]])),
        )


def _in_time_order(logged: pa.Table, found: list[Happening], book: "Logbook") -> Events:
    """As arrays, with the rows of `found` numbered after those of `logged`."""
    rows = [vars(one) | {"time": one.start, "participants": one.players} for one in found]
    table = pa.concat_tables([logged, pa.Table.from_pylist(rows, EVENTS).cast(logged.schema)])
    events = encode_events(table, replace(book.messages, speakers=book.players, worlds=book.worlds))
    small: dict[str, Any] = {name: narrow(getattr(events, name)) for name in ("row", "world", "type", "name")}
    return replace(events, **small)[np.argsort(events.time, kind="stable")]


def each_once(listed: list[Happening]) -> list[Happening]:
    """A killing is logged twice, and its `kill` says more than its `death`."""
    kills = {(one.start, *one.players[1:2]): one for one in listed if one.killer_first}
    told = [kills.get((one.start, *one.players), one) if one.type == "death" else one for one in listed]
    return [*{one.id: one for one in told}.values()]


def _folded(episode: list[Happening]) -> Happening:
    """The first with the rest under it."""
    first, *rest = each_once(episode)
    return replace(first, also=[one for one in rest if (one.type, one.run) != (first.type, first.run)])
