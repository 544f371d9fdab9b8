"""The events as arrays in time order, with the worlds and players numbered as in the chat."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import append_arrays, narrow, read_arrays, write_arrays
from worldchat.results.files import remove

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
        chosen = _among(self.types, [activity["type"]] if activity["type"] else [])[self.type] & (
            self.party >= activity.get("min_party", 0)
        )
        if activity.get("names"):
            chosen &= _among(self.names, activity["names"])[self.name]
        return self[np.flatnonzero(chosen)]

    def between(self, start: int | None, end: int | None) -> "Events":
        rows = ragged.between(self.time, start, end)
        offsets = self.offsets[rows.start : rows.stop + 1]
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in _COLUMNS},
            participants=self.participants[offsets[0] : offsets[-1]],
            offsets=offsets.astype(np.int64) - offsets[0],
        )

    def known_to(self, messages: Messages) -> "Events":
        """As if the chat had ended with these messages: who has not spoken by then is -1."""
        return replace(
            self,
            world=np.where(self.world < len(messages.worlds), self.world, -1),
            participants=np.where(self.participants < len(messages.speakers), self.participants, -1),
        )

    @classmethod
    def load(cls, folder: Path) -> "Events":
        arrays, names = read_arrays(folder)
        return cls(**arrays, types=names["types"], names=names["names"])


def save_events(folder: Path, pieces: Iterable[Events]) -> None:
    """Stores at least one piece as a whole. The last has the names of all."""
    remove(folder)
    listed = 0
    append_arrays(folder, {"offsets": np.zeros(1, np.int8)})
    for piece in pieces:
        arrays = {name: getattr(piece, name) for name in (*_COLUMNS, "participants")}
        arrays["offsets"] = listed + piece.offsets[1:]
        append_arrays(folder, {name: narrow(array) for name, array in arrays.items()} | {"time": piece.time})
        listed += len(piece.participants)
    write_arrays(folder, {}, {"types": piece.types, "names": piece.names}, appended=arrays)


def _among(names: list[str], wanted: list[str]) -> np.ndarray:
    folded = {name.casefold() for name in wanted}
    return np.array([name.casefold() in folded for name in names], bool)
