"""How sure each AUC is, and what may be said of it."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from worldchat.measures.intervals import MIN_BLOCKS, interval, resampled_aucs
from worldchat.measures.ranking import Ranking

_RIVALS = ("paper", "volume", "no_text")
_TOO_FEW = (
    f"Only {{}} separate stretches of the test side hold a positive, and an interval needs {MIN_BLOCKS}, "
    "so there is no verdict. Raise split.folds, shorten the span or add logs."
)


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
