"""Weighs the clues into a score for each message, and says why it belongs."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.measures.chance import probability_of
from worldchat.stories.clues import find_clues
from worldchat.stories.excerpt import Excerpt
from worldchat.stories.language import Language
from worldchat.stories.moment import about_the_event, at_the_moment

MIN_SCORE = 0.4
WEIGHTS = Path(__file__).with_name("weights.json")


def tell(
    excerpt: Excerpt, language: Language | None = None, min_score: float | None = None, explain: bool = True
) -> pa.Table:
    """The story's messages in order, each with its `score`, from 0 to 1, and if `explain` its `reason`.

    It is empty if nobody spoke of the event. With `min_score`, it is simply all that scores as much.
    """
    clues, scores, chosen = {}, np.zeros(0), np.zeros(0, np.int64)
    if len(excerpt.rows):
        clues = find_clues(excerpt, language)
        clues["moment"] = at_the_moment(excerpt, clues)
        scores = np.maximum(weigh(clues, json.loads(WEIGHTS.read_bytes())), MIN_SCORE * clues["moment"])
        if min_score is None:
            chosen = about_the_event(excerpt, clues, scores >= MIN_SCORE)
        else:
            chosen = np.flatnonzero(scores >= min_score)
    story = excerpt.table.take(chosen).append_column("score", pa.array(scores[chosen].round(6)))
    if not explain:
        return story
    reasons = []
    for at in chosen:
        own = {name: value[at] for name, value in clues.items()}
        telling = language.telling(excerpt.rows[at]) if language and own["language"] > 0.8 else []
        reasons.append(_reason(own, telling, known_party=bool(excerpt.query.players)))
    return story.append_column("reason", pa.array(reasons, pa.string()))


def weigh(clues: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    return probability_of(sum(weight * clues[name] for name, weight in weights.items()))


def _reason(clue: Mapping[str, float], telling: list[str], known_party: bool) -> str:
    holds = {
        "participant" if known_party else "was there": clue["participant"],
        "as it happened": clue["moment"],
        "nearby": clue["near"],
        "names the event": clue["names_event"] >= 0.5,
        "names a participant": clue["names_party"],
        f"activity's language ({', '.join(telling)})": telling,
        "the party replies": clue["calls"] > 0.25,
        "the caller": clue["caller"] > 0.25 >= clue["calls"] and not clue["participant"],
        "replies to a call": clue["answers_call"] > 0.25,
        "in talk with the party": max(clue["calls"], clue["answers_call"]) <= 0.25
        and clue["among_party"] + clue["with_companions"] > 0.25,
    }
    return "; ".join(reason for reason, held in holds.items() if held) or "near in time"
