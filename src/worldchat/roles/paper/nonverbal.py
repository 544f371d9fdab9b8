"""How, where and when something was said: the paper's non-verbal features."""

from collections.abc import Mapping
from typing import get_args

import numpy as np

from worldchat.config.roles import Nonverbal
from worldchat.roles.counting import tally
from worldchat.roles.talks import Talks
from worldchat.times import MICROSECONDS

NAMES: tuple[Nonverbal, ...] = get_args(Nonverbal)


def nonverbal_features(talks: Talks, task: str) -> np.ndarray:
    """Items by NAMES. A role's features are those of the speaker's own messages, but for `players`."""
    item, home = talks.items(task)
    messages, count = talks.messages, len(home)
    lengths = messages.words["words"].lengths.astype(float)
    x, y = messages.x.astype(float), messages.y.astype(float)
    channel = messages.extra["channel"]
    located = np.flatnonzero(np.isfinite(x))
    before, after = _steps(item, np.arange(len(item)))
    pauses = (messages.time[after] - messages.time[before]) / MICROSECONDS
    start, end = _steps(talks.participant, located)
    features = [
        *_moments(item, lengths, count),
        np.bincount(item, minlength=count),
        np.bincount(item, lengths, count),
        np.diff(talks.cast_offsets)[home],
        tally(item, channel, (count, int(channel.max()) + 1)).argmax(axis=1).ravel(),
        _moments(item[located], x[located], count, np.nan)[0],
        _moments(item[located], y[located], count, np.nan)[0],
        *_moments(item[after], pauses, count),
        np.bincount(item[end], np.hypot(x[end] - x[start], y[end] - y[start]), count),
    ]
    return np.column_stack(features).astype(float)


def rescale(
    values: np.ndarray, training: np.ndarray, largest_count: float, weights: Mapping[Nonverbal, float]
) -> np.ndarray:
    """(x - min) / (max - min) * largest term count * weight, within the training range. Unknown is 0."""
    low, high = np.fmin.reduce(training), np.fmax.reduce(training)
    share = np.divide(values - low, high - low, out=np.zeros_like(values), where=high > low)
    return np.nan_to_num(share).clip(0, 1) * largest_count * np.array([weights.get(n, 1.0) for n in NAMES])


def _steps(owner: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of these rows that follow each other with one owner."""
    ordered = rows[np.argsort(owner[rows], kind="stable")]
    same = owner[ordered[1:]] == owner[ordered[:-1]]
    return ordered[:-1][same], ordered[1:][same]


def _moments(
    item: np.ndarray, values: np.ndarray, count: int, absent: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.bincount(item, minlength=count)
    mean = np.bincount(item, values, count) / sizes.clip(1)
    variance = np.bincount(item, (values - mean[item]) ** 2, count) / sizes.clip(1)
    return np.where(sizes > 0, mean, absent), variance
