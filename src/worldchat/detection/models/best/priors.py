"""What `best` leans on while events are few: the activities' descriptions, and the papers' model.

What reads descriptions is slow to import, and most runs have none.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from worldchat.corpus.messages import Messages, texts_of
from worldchat.corpus.tokenisers import tokeniser_named
from worldchat.corpus.words import Vocabulary
from worldchat.detection.models.base import Training
from worldchat.detection.models.best.signals import UNIT
from worldchat.detection.models.paper import Paper, message_ratios
from worldchat.measures.chance import probability_of
from worldchat.results.arrays import Arrays

if TYPE_CHECKING:
    from worldchat.descriptions.scorer import Description

# A line that matches counts as so many lines. The words' scores are stretched to the scale of a line's.
_MATCH_WEIGHT, _WORD_SCALE = 8, 1.5
_SMOOTHING = 0.9


def fit_prior(
    activities: Mapping[str, "Description | None"], messages: Messages, tokeniser: str, known: Vocabulary
) -> Arrays:
    """Without the encoder, or of more chat than it can read, only the `known` words and the examples' count."""
    from worldchat.corpus.encoder import MOST_ENCODED
    from worldchat.descriptions.matching import scorer_for
    from worldchat.descriptions.scorer import Scorer, spelt_out

    descriptions = {name: description for name, description in activities.items() if description}
    texts, split = texts_of(messages), tokeniser_named(tokeniser)
    lines = [line for one in descriptions.values() for line in spelt_out(one["sounds_like"])]
    words = [*dict.fromkeys([*known.words, *(word for line in lines for word in split(line))])]
    scores = Scorer.learn(descriptions, None).word_scores(words)
    arrays = {"prior_words": Vocabulary.of(words).as_array(), "prior_weights": _WORD_SCALE * scores}
    # An activity without a description gets any column, which is never read.
    arrays["prior_columns"] = np.cumsum([*map(bool, activities.values())]) - 1
    if texts.encoder and not texts.encoder.unavailable and len(messages) <= MOST_ENCODED:
        arrays |= scorer_for(messages, descriptions).arrays
    return arrays


def prior_signal(arrays: Arrays, messages: Messages, tokeniser: str) -> np.ndarray:
    """How much each message sounds like each activity's description, in whole numbers of 1 / UNIT."""
    from worldchat.corpus.encoder import MOST_ENCODED
    from worldchat.descriptions.scorer import MATCH, Scorer

    words = messages.words[tokeniser]
    by_word = Vocabulary.stored(arrays["prior_words"]).translate(arrays["prior_weights"], words.vocabulary)
    scores = words.sums(by_word) / np.sqrt(words.lengths + 1.0)[:, None]
    if (scorer := Scorer.among(arrays)).arrays:
        # By row, so that neither the parts nor later messages change which are encoded.
        early = np.flatnonzero((texts := texts_of(messages)).positions < 2 * MOST_ENCODED)
        scores[early] = scorer.scores(texts[early].read(), texts.encoder)
    matches = probability_of(scores[:, arrays["prior_columns"]] - MATCH)
    return np.rint(matches * _MATCH_WEIGHT * UNIT).astype(np.int16)


def fit_paper(training: Training, tokeniser: str, folds: list[slice]) -> tuple[Arrays, np.ndarray]:
    """The arrays of the papers' model, and each message's signal from a model of the other folds."""
    said, spec = training.messages, {"tokeniser": tokeniser, "smoothing": _SMOOTHING}

    def without(fold: slice) -> Arrays:
        others = replace(training, messages=said[np.delete(np.arange(len(said)), fold)])
        model = Paper(spec, others.grid, [*others.events], others.lacking)
        model.fit(others)
        return model.arrays

    signals = [paper_signal(without(fold), said[fold], tokeniser) for fold in folds]
    return without(slice(0)), np.concatenate(signals)


def paper_signal(arrays: Arrays, messages: Messages, tokeniser: str) -> np.ndarray:
    """Messages by activities, in whole numbers of 1 / UNIT. A window's sum is its score under `paper`."""
    return np.rint(message_ratios(arrays, messages.words[tokeniser]) * UNIT).astype(np.int32)
