"""How sure each AUC is, and what may be said of it."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from worldchat.measures.intervals import MIN_BLOCKS, interval, resampled_aucs
from worldchat.measures.ranking import Ranking


def judge(rankings: Mapping[str, Ranking], kinds: Mapping[str, str], seed: int) -> dict[str, dict[str, Any]]:
    """Each model's interval, its paired differences from `paper` and message count, and a verdict."""
    blocks = int(np.count_nonzero(next(iter(rankings.values())).positives))
    if blocks < MIN_BLOCKS:
        note = (
            f"Only {blocks} separate stretches of the test side hold a positive, and an interval needs "
            f"{MIN_BLOCKS}, so there is no verdict. Raise split.folds, shorten the span or add logs."
        )
        plain = {name: np.array([ranking.auc]) for name, ranking in rankings.items()}
        return {
            name: {"blocks": blocks, "note": note, "comparisons": _against(name, plain, blocks)}
            for name in plain
        }
    # The first of each array is the AUC itself.
    aucs = {name: np.append(ranking.auc, resampled_aucs(ranking, seed)) for name, ranking in rankings.items()}
    rivals = {}
    if paper := _reference("paper", kinds):
        rivals["paper"] = aucs[paper]
    if volume := _reference("volume", kinds):
        # Quiet groups may be the likelier ones, so message count is read in its better direction.
        rivals["volume"] = np.maximum(aucs[volume], 1 - aucs[volume])
    if no_text := _reference("no_text", kinds):
        rivals["no_text"] = aucs[no_text]
    verdicts = {}
    for name, own in aucs.items():
        row: dict[str, Any] = {"blocks": blocks, "comparisons": _against(name, aucs, blocks)}
        row["auc_low"], row["auc_high"] = interval(own[1:], blocks)
        for rival, theirs in rivals.items():
            row[f"vs_{rival}"] = own[0] - theirs[0]
            row[f"vs_{rival}_low"], row[f"vs_{rival}_high"] = interval((own - theirs)[1:], blocks)
        if no_text and kinds[name] not in ("no_text", "volume"):
            row["words_verdict"] = _words_verdict(row)
        verdicts[name] = row | {"verdict": _verdict(row, "volume" in rivals and kinds[name] != "volume")}
    return verdicts


def _against(name: str, aucs: Mapping[str, np.ndarray], blocks: int) -> list[dict[str, Any]]:
    """The model's paired difference from each that is listed before it."""
    pairs = []
    for other in itertools.takewhile(name.__ne__, aucs):
        difference = aucs[name] - aucs[other]
        low, high = interval(difference[1:], blocks) if len(difference) > 1 else (None, None)
        pairs.append({"other": other, "difference": difference[0], "low": low, "high": high})
    return pairs


def _words_verdict(row: Mapping[str, float]) -> str:
    if row["vs_no_text_low"] > 0:
        return "the words helped"
    return "worse than without words" if row["vs_no_text_high"] < 0 else "the words made no clear difference"


def _reference(kind: str, kinds: Mapping[str, str]) -> str | None:
    """The model with the kind's own name, else the first of that kind."""
    return kind if kinds.get(kind) == kind else next((name for name in kinds if kinds[name] == kind), None)


def _verdict(row: Mapping[str, float], against_volume: bool) -> str:
    if row["auc_high"] < 0.5:
        return "worse than chance"
    if row["auc_low"] <= 0.5:
        return "cannot be told from chance"
    if not against_volume:
        return "better than chance"
    if row["vs_volume_low"] > 0:
        return "better than message count"
    return "worse than message count" if row["vs_volume_high"] < 0 else "cannot be told from message count"
