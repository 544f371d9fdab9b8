"""The top-ranked places, times and players, with their messages and the words behind each score."""

from typing import Any

import numpy as np

from worldchat.detection.peaks import highest_peaks
from worldchat.detection.trial import Trial, describe_groups
from worldchat.measures.odds import probability_of

HITS = 10
_MESSAGES_SHOWN = 20
_WORDS_SHOWN = 8


def top_hits(
    trial: Trial,
    model: str,
    activity: str,
    scores: np.ndarray,
    labels: np.ndarray,
    judged: slice | np.ndarray,
) -> list[dict[str, Any]]:
    chosen = highest_peaks(trial.groups, scores, HITS, within=judged)
    places = describe_groups(trial.groups, chosen, trial.messages)
    scorer, hits = trial.models[model], []
    for number, group in enumerate(chosen):
        rows = trial.groups.rows_of(group, trial.messages)
        said = trial.messages[rows]
        shown = rows[np.argsort(-scorer.message_scores(activity, said), kind="stable")[:_MESSAGES_SHOWN]]
        score = float(scores[group])
        hits.append(
            {name: column[number] for name, column in places.items()}
            | {
                "score": score,
                "probability": float(probability_of(score)) if scorer.calibrated else None,
                "positive": bool(labels[group]),
                "messages": len(rows),
                "rows": trial.first_row + np.sort(shown),
                "words": [word for word, _ in scorer.explain(activity, said, _WORDS_SHOWN)],
            }
        )
    return hits
