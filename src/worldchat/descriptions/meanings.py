"""The vectors of the chat's latest lines, in the chat's order, so that a search need not read a text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldchat.config.detection import BUILT_IN
from worldchat.corpus import ragged
from worldchat.corpus.encoder import DEFAULT_ENCODER, MOST_ENCODED, Encoder, fetch_encoder
from worldchat.descriptions.lines import built_in_lines
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.files import atomic_path, locked
from worldchat.results.folder import Results
from worldchat.results.parquet import take_rows

# A byte a number changes a cosine in the third decimal.
_STEPS = 127
_PHRASES, _NEAR = 12, 0.5


@dataclass(frozen=True)
class Meanings:
    encoder: Encoder
    vectors: np.ndarray
    phrases: np.ndarray
    """The vectors of the built-in lines."""
    first: int
    """The row of the chat at which they start."""

    @classmethod
    def stored(cls, results: Results, name: str | None) -> "Meanings | None":
        """If there are some for these logs and this `text.encoder`."""
        if not (folder := _fetched(results, name)) or not results.is_current(results.search_index):
            return None
        (arrays, about), encoder = read_arrays(results.search_index), Encoder(folder)
        return cls(encoder, first=about["first"], **arrays) if about["by"] == encoder.checksum else None

    @classmethod
    def made(cls, results: Results, name: str | None, messages: int, threads: int) -> "Meanings":
        """Fetches the encoder if no run has, and encodes the lines that are not in the cache."""
        results.vectors.mkdir(parents=True, exist_ok=True)
        with locked(results.vectors / "lock"):
            if stored := cls.stored(results, name):
                return stored
            if not (folder := _fetched(results, name)):
                with atomic_path(folder := results.search_encoder) as partial:
                    fetch_encoder(name, partial)
            encoder, first = Encoder(folder, results.vectors, threads), max(messages - MOST_ENCODED, 0)
            texts = take_rows(results.chat, np.arange(first, messages), ["text"])["text"].to_pylist()
            phrases = [line for name in (*BUILT_IN, "ordinary") for line in built_in_lines(name)]
            arrays = {"vectors": _as_bytes(encoder, texts), "phrases": _as_bytes(encoder, phrases)}
            with atomic_path(results.search_index) as partial:
                write_arrays(partial, arrays, {"first": first, "by": encoder.checksum})
        return cls(Encoder(folder), first=first, **arrays)

    def cosines(self, wordings: list[str], rows: np.ndarray) -> np.ndarray:
        """Of each of these ordered rows to the mean of the wordings. NaN for a row before the first."""
        asked = self.encoder.encode(wordings).sum(axis=0)
        asked /= np.linalg.norm(asked)
        # A question is not worded like the lines that answer it. The built-in lines nearest to it are.
        nearness = self.phrases @ asked / _STEPS
        nearest = np.argsort(-nearness, kind="stable")[:_PHRASES]
        asked += (
            (nearness[nearest] > _NEAR) @ self.phrases[nearest].astype(np.float32) / (_STEPS * _PHRASES / 1.5)
        )
        asked /= np.linalg.norm(asked) * _STEPS
        known = rows[rows >= self.first] - self.first
        found = (
            self.vectors[known[part]].astype(np.float32) @ asked for part in ragged.parts(len(known), 2048)
        )
        return np.concatenate([np.full(len(rows) - len(known), np.nan), *found])


def _as_bytes(encoder: Encoder, texts: list[str]) -> np.ndarray:
    parts = (encoder.encode(texts[rows]) for rows in ragged.parts(len(texts)))
    return np.concatenate([np.rint(part * _STEPS).astype(np.int8) for part in parts])


def _fetched(results: Results, name: str | None) -> Path | None:
    folders = (folder for folder in (results.encoder, results.search_encoder) if folder.exists())
    return next((folder for folder in folders if Encoder(folder).name == (name or DEFAULT_ENCODER)), None)
