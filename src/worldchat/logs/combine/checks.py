"""Signs that the logs do not fit together. Each gives a warning, and none changes a row."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from worldchat.logs.cells import microseconds
from worldchat.logs.combine.speech import Parties, Speech
from worldchat.times import MICROSECONDS, to_text

HOUR = 3600 * MICROSECONDS
NEAR = 180 * MICROSECONDS
"""A participant who speaks within this time before or after an event is in step with it."""
_YEAR = 8766 * HOUR
_SHIFTS = np.arange(-28, 29) * (HOUR // 2)
_SAMPLE = 2000


class Checks:
    """Sees the chat part by part. Its samples do not depend on where the parts are cut."""

    def __init__(self, events: pa.Table, parties: Parties, world: np.ndarray, messages: int) -> None:
        self._events, self._parties = events, parties
        self._spoke = np.zeros(len(parties.players) + 1, bool)
        self._has_chat = np.zeros(world.max(initial=0) + 2, bool)
        self._world = world
        time = microseconds(events)
        if len(parties.event):
            pairs = slice(None, None, len(parties.event) // _SAMPLE + 1)
            time, self._player = time[parties.event[pairs]], parties.player[pairs]
        else:
            # With no participants every speaker is numbered -1, so anyone's message counts.
            time = time[:: len(time) // _SAMPLE + 1]
            self._player = np.full(len(time), -1)
        self._until = time + _SHIFTS[:, None] + NEAR
        self._in_step = np.zeros(len(_SHIFTS), np.int64)
        self._stride, self._seen = messages // 10_000 + 1, 0
        self._samples: dict[str, list[np.ndarray]] = {"time": [], "x": [], "y": []}
        self._extremes: dict[str, list[float]] = {"time": [], "x": [], "y": []}

    def add(self, speech: Speech) -> None:
        self._spoke[speech.player] = True
        self._has_chat[speech.world] = True
        shift, pair = np.nonzero((self._until >= speech.start) & (self._until < speech.end))
        until = self._until[shift, pair]
        first, last = speech.said(self._player[pair], until - 2 * NEAR, until)
        self._in_step += np.bincount(shift[last > first], minlength=len(_SHIFTS))
        own = int(np.searchsorted(speech.time, speech.start))
        for name, values in (("time", speech.time), ("x", speech.x), ("y", speech.y)):
            self._samples[name].append(values[own + -self._seen % self._stride :: self._stride].astype(float))
            self._extremes[name] += [np.fmin.reduce(values), np.fmax.reduce(values)]
        self._seen += len(speech.time) - own

    def warnings(self) -> Iterator[str]:
        if not self._seen:
            return
        yield from self._strays(
            "message", {k: (np.concatenate(v), self._extremes[k]) for k, v in self._samples.items()}
        )
        if len(self._events):
            columns = {"time": microseconds(self._events)} | {a: self._events[a].to_numpy() for a in "xy"}
            spread = {
                name: (values[:: len(values) // 10_000 + 1], [np.fmin.reduce(values), np.fmax.reduce(values)])
                for name, values in columns.items()
            }
            yield from self._strays("event", spread)
            yield from self._misfits(columns["time"])

    def _misfits(self, time: np.ndarray) -> Iterator[str]:
        silent = np.flatnonzero(~self._spoke[:-1])
        if len(silent):
            most = silent[np.argsort(-np.bincount(self._parties.player)[silent], kind="stable")[:3]]
            names = ", ".join(repr(name[:40]) for name in self._parties.players.take(most).to_pylist())
            yield (
                f"{len(silent):,} of the {len(self._spoke) - 1:,} participants in events never appear in the chat, "
                f"such as {names}. If the chat spells them differently, add `input.aliases`."
            )
        if (lost := (~self._has_chat[self._world]).sum()) > len(time) / 2:
            yield (
                f"{lost:,} of the {len(time):,} events are in a world without chat. "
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
        elif time[0] > max(self._extremes["time"]) + HOUR or time[-1] < min(self._extremes["time"]) - HOUR:
            yield (
                f"The events ({to_text(time[0])} to {to_text(time[-1])}) lie outside the time of the chat. "
                "Check the `timezone` and `date_order` of each file."
            )

    @staticmethod
    def _strays(row: str, columns: dict[str, tuple[np.ndarray, list[float]]]) -> Iterator[str]:
        for name, (sample, extremes) in columns.items():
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
