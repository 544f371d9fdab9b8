"""How sure each AUC is, and what may be said of it.

Groups overlap, so the 95% intervals resample whole worlds or blocks of time, never groups.
"""

import itertools
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from worldchat.measures.ranking import Ranking

MIN_WORLDS = 30
MIN_BLOCKS = 10
_MAX_BLOCKS = 100
# Windows start every half span, so this is five spans.
_WINDOWS_IN_BLOCK = 10
_RESAMPLES = 2000
_Z = 1.959964
_RIVALS = ("paper", "volume", "no_text")
_TOO_FEW = (
    f"Only {{}} separate stretches of the test side hold a positive, and an interval needs {MIN_BLOCKS}, "
    "so there is no verdict. Raise split.folds, shorten the span or add logs."
)


class Blocks:
    """What is resampled. Past a hundred, neighbouring blocks are joined: that keeps each whole and bounds the cost."""

    def __init__(self, windows: np.ndarray, worlds: np.ndarray) -> None:
        """From the numbers of the time windows, and of the worlds, that hold a judged group."""
        worlds = np.unique(worlds)
        self._by_world = len(worlds) >= MIN_WORLDS
        self._units = worlds if self._by_world else np.unique(windows // _WINDOWS_IN_BLOCK)

    def __len__(self) -> int:
        return min(len(self._units), _MAX_BLOCKS)

    def of(self, window: np.ndarray, world: np.ndarray) -> np.ndarray:
        rank = np.searchsorted(self._units, world if self._by_world else window // _WINDOWS_IN_BLOCK)
        return (rank * len(self) // len(self._units)).astype(np.uint8)


def blocks_of(window: np.ndarray, world: np.ndarray) -> np.ndarray:
    """The block of each time window of a world, given the numbers of both."""
    return Blocks(window, world).of(window, world)


def resampled_aucs(ranking: Ranking, seed: int) -> np.ndarray:
    """The AUC under each draw of blocks. Rankings of the same groups get the same draws, so they pair up."""
    times = _draws(len(ranking.wins), seed)
    pairs = (times @ ranking.positives) * (times @ ranking.negatives)
    return ((times @ ranking.wins) * times).sum(axis=1)[pairs > 0] / pairs[pairs > 0]


@lru_cache(maxsize=4)
def _draws(blocks: int, seed: int) -> np.ndarray:
    """How often each resample takes each block."""
    drawn = np.random.default_rng(seed).integers(blocks, size=(_RESAMPLES, blocks))
    drawn += blocks * np.arange(_RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def interval(resampled: np.ndarray, blocks: int) -> tuple[float, float]:
    """Percentiles, widened as Student's t widens a normal interval: plain ones are too short with few blocks."""
    freedom = blocks - 1
    t = _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
    tail = math.erfc(t * math.sqrt(blocks / freedom / 2)) / 2
    ordered = np.sort(resampled)
    outside = int(tail * len(ordered))
    return float(ordered[outside]), float(ordered[-1 - outside])


def judge(rankings: Mapping[str, Ranking], kinds: Mapping[str, str], seed: int) -> dict[str, dict[str, Any]]:
    """Each model's interval, its paired differences from its rivals and from the models before it, and a verdict."""
    blocks = int(np.count_nonzero(next(iter(rankings.values())).positives))
    enough = blocks >= MIN_BLOCKS
    # The first of each array is the AUC itself.
    aucs = {n: np.append(r.auc, resampled_aucs(r, seed) if enough else []) for n, r in rankings.items()}
    rivals = {kind: aucs[name] for kind in _RIVALS if (name := _reference(kind, kinds))}

    def estimate(values: np.ndarray, *keys: str) -> dict[str, float | None]:
        ends = interval(values[1:], blocks) if enough else (None, None)
        return dict(zip(keys, (values[0], *ends), strict=True))

    verdicts: dict[str, dict[str, Any]] = {}
    for name, auc in aucs.items():
        earlier = itertools.takewhile(name.__ne__, aucs)
        pairs = [{"other": one} | estimate(auc - aucs[one], "difference", "low", "high") for one in earlier]
        row = verdicts[name] = {"blocks": blocks, "comparisons": pairs}
        if not enough:
            row["note"] = _TOO_FEW.format(blocks)
            continue
        row["auc_low"], row["auc_high"] = interval(auc[1:], blocks)
        for kind, theirs in rivals.items():
            row |= estimate(auc - theirs, f"vs_{kind}", f"vs_{kind}_low", f"vs_{kind}_high")
        if "no_text" in rivals and kinds[name] not in ("no_text", "volume"):
            row["words_verdict"] = _words_verdict(row)
        count = None if kinds[name] == "volume" else rivals.get("volume")
        # Quiet groups may be the likelier ones, so message count has to be beaten in its better direction.
        lead = None if count is None else interval((auc - np.maximum(count, 1 - count))[1:], blocks)
        row["verdict"] = _verdict(row, lead)
    return verdicts


def _words_verdict(row: Mapping[str, float]) -> str:
    if row["vs_no_text_low"] > 0:
        return "the words helped"
    return "worse than without words" if row["vs_no_text_high"] < 0 else "the words made no clear difference"


def _reference(kind: str, kinds: Mapping[str, str]) -> str | None:
    """The model with the kind's own name, else the first of that kind."""
    return kind if kinds.get(kind) == kind else next((name for name in kinds if kinds[name] == kind), None)


def _verdict(row: Mapping[str, float], lead: tuple[float, float] | None) -> str:
    if row["auc_high"] < 0.5:
        return "worse than chance"
    if row["auc_low"] <= 0.5:
        return "cannot be told from chance"
    if lead is None:
        return "better than chance"
    if lead[0] > 0:
        return "better than message count"
    return "worse than message count" if lead[1] < 0 else "cannot be told from message count"
