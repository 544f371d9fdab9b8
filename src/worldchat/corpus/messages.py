"""The chat as arrays in time order. Row i here is row i of the normalised chat table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus import ragged
from worldchat.corpus.words import Words
from worldchat.errors import WorldchatError
from worldchat.results.arrays import Arrays, append_arrays, narrow, read_arrays, release, write_arrays
from worldchat.results.files import remove
from worldchat.times import microseconds

if TYPE_CHECKING:
    import pyarrow as pa

    from worldchat.corpus.encoder import Encoder

_COLUMNS = ("time", "world", "speaker", "x", "y", "channel", "capitals")
_STRETCH_ROWS = 1 << 20
_DAY = microseconds("1d")
# At most this share of the stamps at either end are strays, if so long a silence parts them from the rest.
_STRAYS = ((0.002, 270 * _DAY), (0.1, 3650 * _DAY))


@dataclass(frozen=True)
class Texts:
    chat: "Path | pa.Table"
    """The normalised chat."""
    rows: range | np.ndarray
    encoder: "Encoder | None" = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice | np.ndarray) -> "Texts":
        if isinstance(rows, slice):
            return replace(self, rows=self.rows[rows])
        if isinstance(self.rows, range) and rows.dtype != bool:
            return replace(self, rows=self.rows.start + self.rows.step * rows.astype(np.int64))
        return replace(self, rows=self.positions[rows])

    @property
    def positions(self) -> np.ndarray:
        """Each message's row in the whole chat."""
        rows = self.rows
        return np.arange(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows

    def read(self, column: str = "text") -> list[str]:
        from worldchat.results.parquet import take_rows

        if isinstance(self.chat, Path):
            return take_rows(self.chat, self.positions, [column])[column].to_pylist()
        return self.chat[column].take(self.positions).to_pylist()

    def vectors(self) -> np.ndarray:
        """A row of the sentence encoder for each message. New texts cost about 2 ms each."""
        assert self.encoder, "the messages were loaded without an encoder"
        return self.encoder.encode(self.read())


@dataclass(frozen=True)
class Messages:
    """Stored columns have the narrowest type that holds them, so widen them before doing arithmetic."""

    time: np.ndarray
    """Microseconds since the Unix epoch."""
    world: np.ndarray
    """An index into `worlds`, where a message of no world has the name ''."""
    speaker: np.ndarray
    """An index into `speakers`."""
    x: np.ndarray
    """NaN, like y, where the place is unknown."""
    y: np.ndarray
    worlds: list[str]
    speakers: list[str]
    words: Mapping[str, Words] = field(default_factory=dict)
    """Under the name of each tokeniser that was asked for."""
    extra: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Further columns that were asked for, such as `role`."""
    text: Texts | None = None
    channel: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))
    """An index into `channels`."""
    channels: list[str] = field(default_factory=lambda: [""])
    capitals: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))
    """1 for a message written all in capitals."""
    other_names: Mapping[str, str] = field(default_factory=dict)
    """Former names and nicknames, each with its speaker, where mentions are looked for."""

    def __post_init__(self) -> None:
        for name in ("channel", "capitals"):
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.zeros(len(self), np.int8))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | np.ndarray) -> "Messages":
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in _COLUMNS},
            words={name: words[rows] for name, words in self.words.items()},
            extra={name: column[rows] for name, column in self.extra.items()},
            text=None if self.text is None else self.text[rows],
        )

    def between(self, start: int | None, end: int | None) -> slice:
        return ragged.between(self.time, start, end)

    def days(self) -> list[int]:
        """The start of each UTC day with chat."""
        days, row = [], 0
        while row < len(self):
            days.append(int(self.time[row]) // _DAY * _DAY)
            row = int(np.searchsorted(self.time, days[-1] + _DAY))
            release(self.time)
        return days

    def until(self, end: int) -> "Messages":
        """The messages before `end`, without the names that first appear later."""
        early = self[self.between(None, end)]
        last = [
            [int(column[rows].max(initial=-1)) for column in (early.world, early.speaker)]
            for rows in early.stretches()
        ]
        worlds, speakers = np.max(last, axis=0) + 1
        return replace(early, worlds=self.worlds[:worlds], speakers=self.speakers[:speakers])

    def stretches(self, size: int = _STRETCH_ROWS) -> Iterator[slice]:
        """The rows in at least one run. Of stored messages, only the run in hand takes memory."""
        for start in range(0, max(len(self), 1), size):
            yield slice(start, min(start + size, len(self)))
            self.release()

    def gather(self, rows: np.ndarray) -> "Messages":
        """These ordered rows, however far apart they lie, without holding the stored arrays between them."""
        pieces = [self[rows[slice(*np.searchsorted(rows, [s.start, s.stop]))]] for s in self.stretches()]
        return replace(Messages.joined(pieces), text=None if self.text is None else self.text[rows])

    @classmethod
    def joined(cls, pieces: list["Messages"]) -> "Messages":
        """Runs of messages, one after the other. The last has the names of all."""
        last = pieces[-1]
        columns: Arrays = {name: np.concatenate([vars(one)[name] for one in pieces]) for name in _COLUMNS}
        words = {name: Words.joined([one.words[name] for one in pieces]) for name in last.words}
        extra = {name: np.concatenate([one.extra[name] for one in pieces]) for name in last.extra}
        return replace(last, **columns, words=words, extra=extra)

    def release(self) -> None:
        words = (array for said in self.words.values() for array in (said.ids, said.offsets))
        release(*(getattr(self, name) for name in _COLUMNS), *words, *self.extra.values())

    @classmethod
    def load(cls, folder: Path, words: list[Path] | None = None) -> "Messages":
        """Each folder of `words` is named after its tokeniser."""
        arrays, names = read_arrays(folder)
        loaded = {path.name: Words.load(path) for path in words or []}
        return cls(**arrays, **names, words=loaded)


def texts_of(messages: Messages) -> Texts:
    assert messages.text is not None, "the messages were loaded without their text"
    return messages.text


def encoder_of(messages: Messages, checksum: str | None = None) -> "Encoder":
    """With the `checksum` of the encoder that a model learnt with, it refuses any other."""
    encoder = texts_of(messages).encoder
    assert encoder, "the messages were loaded without an encoder"
    if checksum and checksum != encoder.checksum:
        other = f"The model learnt with another encoder than {encoder.name} is now. Train it again."
        raise WorldchatError(encoder.unavailable or other)
    return encoder


def save_messages(folder: Path, pieces: Iterable[Messages]) -> None:
    """Stores at least one piece as a whole. The last has the names of all."""
    remove(folder)
    for piece in pieces:
        append_arrays(
            folder, {name: narrow(getattr(piece, name)) for name in _COLUMNS} | {"time": piece.time}
        )
    names = {"worlds": piece.worlds, "speakers": piece.speakers, "channels": piece.channels}
    write_arrays(folder, {}, names, appended=_COLUMNS)


def usual_range(*times: np.ndarray) -> tuple[int, int]:
    """The first and the last of these ordered times, without strays: the few that lie far from all the rest."""
    times, total = tuple(time for time in times if len(time)), sum(map(len, times))
    if not total:
        return 0, 0
    firsts, lasts = [], []
    for share, far in _STRAYS:
        few = max(int(share * total), min(3, total // 4))
        cores = [time[few : len(time) - few] for time in times if len(time) > 2 * few] or times
        first, last, before = min(int(core[0]) for core in cores), max(int(core[-1]) for core in cores), None
        while before != (first, last):
            before = first, last
            for time in times:
                near = time[slice(*np.searchsorted(time, [first - far, last + far]))]
                first, last = int(near[:1].min(initial=first)), int(near[-1:].max(initial=last))
        firsts.append(first)
        lasts.append(last)
    return max(firsts), min(lasts)
