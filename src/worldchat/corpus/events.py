"""The events as arrays in time order, with the worlds and players numbered as in the chat."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.corpus import ragged
from worldchat.results.arrays import narrow, read_arrays, write_arrays

_COLUMNS = ("row", "time", "world", "x", "y", "type", "name")


@dataclass(frozen=True)
class Events:
    row: np.ndarray
    """The position in the normalised events table."""
    time: np.ndarray
    world: np.ndarray
    """-1 for a world with no chat."""
    x: np.ndarray
    y: np.ndarray
    type: np.ndarray
    """An index into `types`."""
    name: np.ndarray
    """An index into `names`."""
    participants: np.ndarray
    """Each event's distinct participants, one event after the other; -1 for one who never spoke."""
    offsets: np.ndarray
    types: list[str]
    names: list[str]

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: np.ndarray) -> "Events":
        participants, offsets = ragged.take(self.participants, self.offsets, rows)
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return replace(self, **columns, participants=participants, offsets=offsets)

    @property
    def party(self) -> np.ndarray:
        return np.diff(self.offsets)

    def of(self, activity: Mapping[str, Any]) -> "Events":
        """The events of an activity: its `type`, and optionally `min_party` and `names`, in any letter case."""
        chosen = _among(self.types, [activity["type"]])[self.type] & (
            self.party >= activity.get("min_party", 0)
        )
        if activity.get("names"):
            chosen &= _among(self.names, activity["names"])[self.name]
        return self[np.flatnonzero(chosen)]

    def between(self, start: int | None, end: int | None) -> "Events":
        """The events with start <= time < end."""
        first = 0 if start is None else np.searchsorted(self.time, start)
        return self[np.arange(first, len(self) if end is None else np.searchsorted(self.time, end))]

    def save(self, folder: Path) -> None:
        arrays = {name: narrow(getattr(self, name)) for name in (*_COLUMNS, "participants", "offsets")}
        write_arrays(folder, arrays | {"time": self.time}, {"types": self.types, "names": self.names})

    @classmethod
    def load(cls, folder: Path) -> "Events":
        arrays, names = read_arrays(folder)
        return cls(**arrays, types=names["types"], names=names["names"])


def _among(names: list[str], wanted: list[str]) -> np.ndarray:
    folded = {name.casefold() for name in wanted}
    return np.array([name.casefold() in folded for name in names], bool)
