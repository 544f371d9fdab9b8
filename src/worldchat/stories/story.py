"""Weighs the clues into a score for each message, and says why it belongs."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.stories.clues import Clues, find_clues
from worldchat.stories.excerpt import Excerpt
from worldchat.stories.language import Language

MIN_SCORE = 0.4
WEIGHTS = Path(__file__).with_name("weights.json")
Weights = Mapping[str, float]


@cache
def _weights() -> dict[str, Weights]:
    return json.loads(WEIGHTS.read_bytes())


def weigh(values: Mapping[str, np.ndarray], weights: Weights) -> np.ndarray:
    total = sum(weight * values[name] for name, weight in weights.items())
    return 1 / (1 + np.exp(-total))


def with_replies(clues: Clues, scores: np.ndarray) -> dict[str, np.ndarray]:
    """The clues and one more: how well the messages that this one answers, or is answered by, scored."""
    return {**clues.values, "replies": clues.links @ scores}


def tell(excerpt: Excerpt, language: Language | None = None, min_score: float | None = None) -> pa.Table:
    """The messages of the story in order, each with its `score`, from 0 to 1, and its `reason`."""
    chosen, scores, reasons = np.zeros(0, np.int64), np.zeros(0), []
    if len(excerpt.rows):
        clues = find_clues(excerpt, language)
        values = with_replies(clues, weigh(clues.values, _weights()["alone"]))
        scores = weigh(values, _weights()["with_replies"])
        chosen = np.flatnonzero(scores >= (_bar(excerpt) if min_score is None else min_score))
        for at in chosen:
            own = {name: value[at] for name, value in values.items()}
            telling = language.telling(excerpt.rows[at]) if language and own["language"] > 0.8 else []
            reasons.append(_reason(own, telling, known_party=bool(excerpt.query.players)))
    story = excerpt.table.take(chosen).append_column("score", pa.array(scores[chosen].round(6)))
    return story.append_column("reason", pa.array(reasons, pa.string()))


def _bar(excerpt: Excerpt) -> float:
    """Lower for one player, such as a lone victim, whose last words no party answers."""
    return MIN_SCORE / 2 if len(excerpt.query.players) == 1 else MIN_SCORE


def _reason(clue: Mapping[str, float], telling: list[str], known_party: bool) -> str:
    holds = {
        "participant" if known_party else "was there": clue["participant"],
        "nearby": clue["near"],
        "names the event": clue["names_event"] >= 0.5,
        "names a participant": clue["names_party"],
        f"activity's language ({', '.join(telling)})": telling,
        "the party replies": clue["answered"] > 0.5 and not clue["participant"],
        "reply within the story": clue["replies"] > 0.4,
    }
    return "; ".join(reason for reason, held in holds.items() if held) or "near in time"
