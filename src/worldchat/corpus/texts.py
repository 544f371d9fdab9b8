"""The messages as they were written, read only when a model asks for them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa

    from worldchat.corpus.encoder import Encoder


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
