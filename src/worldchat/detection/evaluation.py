"""Judges every model on one grid, with all folds pooled into one ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from worldchat.corpus.events import Events
from worldchat.detection.alarms import Alarms, days_with_chat
from worldchat.detection.hits import HITS, top_hits
from worldchat.detection.notes import why_unjudged
from worldchat.detection.trial import Trial
from worldchat.detection.verdicts import judge
from worldchat.measures.intervals import blocks_of
from worldchat.measures.ranking import Ranking

RANKS = (5, 10, 15, 20, 30, 100)
_TELLING_WORDS = 30
# Where ROC curves are kept: closely at the left, where they rise.
ROC_RATES = np.concatenate([np.arange(50) / 500, np.arange(10, 101) / 100])

Row = dict[str, Any]


@dataclass(frozen=True)
class _Truth:
    """What one activity makes of one trial's groups."""

    trial: Trial
    events: Events
    held: tuple[np.ndarray, np.ndarray]
    labels: np.ndarray
    judged: slice | np.ndarray

    @classmethod
    def of(cls, trial: Trial, activity: Mapping[str, Any]) -> "_Truth":
        events = trial.events.of(activity)
        held = trial.groups.holding(events)
        labels = np.zeros(len(trial.groups), bool)
        labels[held[1]] = True
        return cls(trial, events, held, labels, trial.groups.judged(events))


def evaluate(
    trials: list[Trial],
    events: Events,
    activities: Sequence[Mapping[str, Any]],
    false_alarms_per_day: Sequence[float] = (),
    seed: int = 0,
) -> list[Row]:
    """A row for each activity and model. Its `roc`, `alarms`, `hits` and `words` hold lists."""
    if not trials:
        return []
    grid = trials[0].groups.grid
    kinds = {name: model.spec["kind"] for name, model in trials[0].models.items()}
    rows: list[Row] = []
    # In detection all groups are judged, so activities that use the same folds share their blocks.
    blocks: dict[Any, np.ndarray] = {}
    for activity in activities:
        name = activity["name"]
        truths = [_Truth.of(trial, activity) for trial in trials if not trial.lacks(name)]
        labels = _pooled(
            [truth.labels[truth.judged] for truth in truths or [_Truth.of(trials[-1], activity)]]
        )
        positives = int(np.count_nonzero(labels))
        setting = {"activity": name, "square": grid.square, "span_s": grid.span}
        if not truths or positives in (0, len(labels)):
            side = "test" if truths else "training"
            kind = ("negative" if positives else "positive") if truths else str(trials[-1].lacks(name))
            note = why_unjudged(trials, events, activity, side, kind)
            rows += [setting | {"model": model, "note": note} for model in kinds]
            continue
        happened = sum(len(truth.events) for truth in truths)
        covered = sum(np.count_nonzero(np.bincount(truth.held[0])) for truth in truths)
        setting |= {"positives": positives, "negatives": len(labels) - positives, "folds": len(truths)}
        setting |= {"events": happened, "events_covered": covered / happened}
        used = name if grid.by_speaker else tuple(truth.trial.first_row for truth in truths)
        if used not in blocks:
            blocks[used] = _blocks(truths)
        rankings, details = {}, {}
        for model in kinds:
            scores, details[model] = _look_closely(truths, model, name, list(false_alarms_per_day))
            rankings[model] = Ranking.of(scores, labels, blocks[used])
        for model, verdict in judge(rankings, kinds, seed).items():
            # Only the first fold's training side is no fold's test side.
            trained = {"model": model, "validation_auc": trials[0].models[model].validation.get(name)}
            rows.append(setting | trained | figures_of(rankings[model]) | verdict | details[model])
    return rows


def figures_of(ranking: Ranking) -> Row:
    return {
        "auc": ranking.auc,
        "tpr_at_10pct_fpr": float(ranking.true_positive_rate(0.1)),
        "average_precision": ranking.average_precision,
        **{f"p_at_{k}": ranking.precision_at(k) for k in RANKS},
        "roc": ranking.true_positive_rate(ROC_RATES).round(6),
    }


def _blocks(truths: list[_Truth]) -> np.ndarray:
    runs = (truth.trial.groups.moments(truth.judged) for truth in truths)
    window, world, lengths = (np.concatenate(column) for column in zip(*runs, strict=True))
    return np.repeat(blocks_of(window, world), lengths)


def _look_closely(
    truths: list[_Truth], model: str, activity: str, per_day: list[float]
) -> tuple[np.ndarray, Row]:
    """A model's pooled scores, and what a reader wants to see of them."""
    alarms = Alarms(per_day, days_with_chat([truth.trial for truth in truths]))
    pooled, hits = [], []
    for truth in truths:
        scores = truth.trial.scores_of(model, activity)
        pooled.append(scores[truth.judged])
        hits += top_hits(truth.trial, model, activity, scores, truth.labels, truth.judged)
        if per_day:
            alarms.add(truth.trial, truth.events, truth.held, scores)
    return _pooled(pooled), {
        "alarms": alarms.shares_found() if per_day else [],
        "hits": sorted(hits, key=lambda hit: -hit["score"])[:HITS],
        "words": truths[-1].trial.models[model].telling_words(activity, _TELLING_WORDS),
    }


def _pooled(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
