"""The split by time: train on the past, leave a gap, test on what follows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldchat.errors import WorldchatError
from worldchat.results.documents import read_document, write_document
from worldchat.times import microseconds, to_microseconds, to_text


@dataclass(frozen=True)
class Fold:
    """Train is t < train_until; test is test_from <= t < test_until. Times are microseconds."""

    train_until: int
    test_from: int
    test_until: int | None

    @property
    def train(self) -> tuple[None, int]:
        return None, self.train_until

    @property
    def test(self) -> tuple[int, int | None]:
        return self.test_from, self.test_until


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    reason: str | None = None
    """Why there are no folds."""

    def save(self, path: Path) -> None:
        write_document(path, {"folds": [vars(fold) for fold in self.folds], "reason": self.reason}, indent=1)

    @classmethod
    def load(cls, path: Path) -> "Split":
        stored = read_document(path)
        return cls([Fold(**fold) for fold in stored["folds"]], stored["reason"])


def split_by_time(
    time: np.ndarray,
    test_from: str = "auto",
    gap: str = "1d",
    folds: int | list[str] = 1,
    timezone: str = "UTC",
) -> Split:
    """`time` is the messages' ordered times."""
    if not len(time):
        return Split([], "the logs hold no messages.")
    width = microseconds(gap)
    if test_from == "auto":
        count = folds if isinstance(folds, int) else len(folds) + 1
        first = len(time) * 3 // 4 if count == 1 else len(time) // (count + 1)
        start = int(time[first])
        # The last bound keeps a stray early stamp from stretching the gap over the training side.
        width = min(width, int(time[-1] - time[0]) // 20, max(0, start - int(time[first // 2]) - 1))
        if start - width <= time[0]:
            return Split([], "the messages are too few, or too close in time, to split into train and test.")
    else:
        start = to_microseconds(test_from, timezone)
        if not time[0] < start - width or time[-1] < start:
            empty = "test" if time[-1] < start else "training"
            raise WorldchatError(
                f"split.test_from: {test_from} with a gap of {gap} leaves the {empty} side empty: the logs run "
                f"from {to_text(time[0], timezone)} to {to_text(time[-1], timezone)} ({timezone}). "
                "Set split.test_from to auto, or to a date in that range."
            )
    tested = time[np.searchsorted(time, start) :]
    if isinstance(folds, int):
        later = {int(tested[len(tested) * i // folds]) for i in range(1, folds)} - {int(tested[0])}
    else:
        later = {to_microseconds(date, timezone) for date in folds}
        if not np.diff([0, *np.searchsorted(tested, sorted(later)), len(tested)]).all():
            raise WorldchatError(
                f"split.folds: these dates leave a fold without messages. The test side runs from "
                f"{to_text(start, timezone)} to {to_text(time[-1], timezone)} ({timezone}). "
                "List dates in that range with chat between them, or give a number."
            )
    starts = [start, *sorted(later)]
    return Split(
        [Fold(begin - width, begin, end) for begin, end in zip(starts, [*starts[1:], None], strict=True)]
    )
