"""Signs that the logs do not fit together. Each gives a warning, and none changes a row."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.logs.cells import microseconds
from worldchat.logs.combine.events import MergedEvents
from worldchat.logs.combine.speech import Parties, Speech
from worldchat.logs.schema import EVENTS
from worldchat.times import MICROSECONDS, to_text

HOUR = 3600 * MICROSECONDS
NEAR = 180 * MICROSECONDS
"""A participant who speaks within this time before or after an event is in step with it."""
_YEAR = 8766 * HOUR
_SHIFTS = np.arange(-28, 29) * (HOUR // 2)
_SAMPLE = 2000


class Checks:
    """Sees the chat part by part. Its samples do not depend on where the parts are cut."""

    def __init__(self, events: MergedEvents, messages: int) -> None:
        self._events, self._chat_spread, self._event_spread = events, _Spread(messages), _Spread(len(events))
        self.players, self.worlds = (pa.array(list(n), pa.string()) for n in (events.players, events.worlds))
        self._spoke = np.zeros(len(self.players) + 1, bool)
        self._has_chat = np.zeros(len(self.worlds) + 1, bool)
        samples = [EVENTS.empty_table()]
        for table in events:
            rows = self._event_spread.add(time=microseconds(table), **{a: table[a].to_numpy() for a in "xy"})
            samples.append(table.take(rows))
        sample = pa.concat_tables(samples)
        time, parties = microseconds(sample), Parties.of(sample, self.players)
        if len(parties.event):
            pairs = slice(None, None, len(parties.event) // _SAMPLE + 1)
            time, self._player = time[parties.event[pairs]], parties.player[pairs]
        else:
            # With no participants every speaker is numbered -1, so anyone's message counts.
            time = time[:: len(time) // _SAMPLE + 1]
            self._player = np.full(len(time), -1)
        self._until = time + _SHIFTS[:, None] + NEAR
        self._in_step = np.zeros(len(_SHIFTS), np.int64)

    def add(self, speech: Speech) -> Speech:
        self._spoke[speech.player] = True
        self._has_chat[speech.world] = True
        shift, pair = np.nonzero((self._until >= speech.start) & (self._until < speech.end))
        until = self._until[shift, pair]
        first, last = speech.said(self._player[pair], until - 2 * NEAR, until)
        self._in_step += np.bincount(shift[last > first], minlength=len(_SHIFTS))
        own = slice(np.searchsorted(speech.time, speech.start), None)
        self._chat_spread.add(time=speech.time[own], x=speech.x[own], y=speech.y[own])
        return speech

    def warnings(self) -> Iterator[str]:
        if self._chat_spread.seen:
            yield from self._chat_spread.strays("message")
            if len(self._events):
                yield from self._event_spread.strays("event")
                yield from self._misfits()

    def _misfits(self) -> Iterator[str]:
        time, spoken = self._event_spread.extremes["time"], self._chat_spread.extremes["time"]
        named = self._events.named_apart
        silent = [name for name in self.players.filter(~self._spoke[:-1]).to_pylist() if name in named]
        if silent:
            names = ", ".join(repr(name[:40]) for name in sorted(silent, key=lambda name: -named[name])[:3])
            yield (
                f"{len(silent):,} of the {len(named):,} participants in events never appear in the chat, "
                f"such as {names}. If the chat spells them differently, add `input.aliases`."
            )
        if (lost := np.dot([*self._events.worlds.values()], ~self._has_chat[:-1])) > len(self._events) / 2:
            yield (
                f"{lost:,} of the {len(self._events):,} events are in a world without chat. "
                "If chat and events are from one server, give their entries the same `world`."
            )
        # Of shifts that do equally well, the smallest.
        best = max(range(len(_SHIFTS)), key=lambda shift: (self._in_step[shift], -abs(_SHIFTS[shift])))
        shifted, as_given = self._in_step[best], self._in_step[len(_SHIFTS) // 2]
        if shifted > 1.5 * as_given and shifted - as_given > 3 * np.sqrt(shifted + as_given):
            hours = int(_SHIFTS[best]) / HOUR
            side = "behind" if hours > 0 else "ahead of"
            yield (
                f"The events seem {abs(hours):g} hour{'s' * (abs(hours) != 1)} {side} "
                "the chat: moved by that much, far more of them have chat around them. "
                "Check the `timezone` of each file."
            )
        elif time[0] > max(spoken) + HOUR or time[-1] < min(spoken) - HOUR:
            yield (
                f"The events ({to_text(time[0])} to {to_text(time[-1])}) lie outside the time of the chat. "
                "Check the `timezone` and `date_order` of each file."
            )


class _Spread:
    """An even sample of some columns, and their extremes."""

    def __init__(self, total: int) -> None:
        self._stride, self.seen = total // 10_000 + 1, 0
        self._samples: dict[str, list[np.ndarray]] = defaultdict(list)
        self.extremes: dict[str, list[Any]] = defaultdict(list)

    def add(self, **columns: np.ndarray) -> np.ndarray:
        """Returns the rows that it took."""
        rows = np.arange(-self.seen % self._stride, len(columns["time"]), self._stride)
        self.seen += len(columns["time"])
        for name, values in columns.items():
            self._samples[name].append(values[rows].astype(float))
            self.extremes[name] += [np.fmin.reduce(values), np.fmax.reduce(values)]
        return rows

    def strays(self, row: str) -> Iterator[str]:
        for name, extremes in self.extremes.items():
            sample = np.concatenate(self._samples[name])
            sample = np.sort(sample[~np.isnan(sample)])
            if not len(sample):
                continue
            low, middle, high = (sample[round((len(sample) - 1) * share)] for share in (0.25, 0.5, 0.75))
            far = float(np.array(extremes)[np.nanargmax(np.abs(np.array(extremes) - middle))])
            if name == "time" and 0 <= low <= high < _YEAR:
                yield (
                    f"Most {row}s are stamped in 1970: small numbers count as seconds from its start. "
                    "If they are not times, name the right column in `input.columns`."
                )
            elif name == "time":
                if abs(far - middle) > max(10 * (high - low), 2 * _YEAR) or far < _YEAR < 20 * _YEAR < high:
                    yield (
                        f"At least one {row} is stamped {to_text(far)}, far from the others "
                        f"(around {to_text(middle)[:10]}). It is kept; check the clock of its log."
                    )
            elif abs(far - middle) > 1e4 * max(high - low, 10) or abs(far) >= 1e8 > 1e6 > min(
                abs(low), abs(high)
            ):
                yield (
                    f"At least one {row} has the coordinate {name} = {far:g}, far from the others "
                    f"(around {middle:g}). It is kept; empty the cell if it stands for no place."
                )
