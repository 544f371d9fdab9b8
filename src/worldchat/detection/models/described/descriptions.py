"""How much a single message sounds like each described activity.

Two things count. Its likeness is its highest cosine to an example, and more as far as the scorer matches it. Its
slang score is what its words, channel and capitals say about the likeness of the messages around it: the server's
own words for the activity are those that are said near the plain ones.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from worldchat.corpus import ragged
from worldchat.corpus.encoder import DEFAULT_ENCODER, MOST_ENCODED, SAMPLE_ENCODED, Encoder
from worldchat.corpus.messages import Messages, Texts, encoder_of, texts_of
from worldchat.corpus.terms import ridge
from worldchat.corpus.words import Vocabulary
from worldchat.descriptions.scorer import TOKENISER, Description, Scorer, spelt_out
from worldchat.detection.hits import tie_breaks
from worldchat.detection.models.described.context import mean_of_neighbours
from worldchat.results.arrays import Arrays

_MOST_LEARNT_FROM, _RUN = 200_000, 500
# Chosen on the training sides of ss13-fights and minecraft-building.
_ORDINARY_SHARE = 0.7
_LIKENESS_WEIGHT, _SCORER_WEIGHT = 0.5, 0.02
_SLANG_PENALTY, _STAND_IN_PENALTY = 100.0, 1.0
# Slang counts in full once it predicts held-out messages' surroundings with this correlation.
_TRUSTED_CORRELATION = 0.1
_HIGHEST_WEIGHT = 6.0
_SAMPLE = 2000

log = logging.getLogger(__name__)


def rows_to_learn_from(count: int) -> np.ndarray:
    """All rows, or runs of them from all over the log. Added messages displace few of those chosen."""
    starts = np.arange(0, count, _RUN)
    starts = np.sort(starts[np.argsort(tie_breaks(starts // _RUN))[: _MOST_LEARNT_FROM // _RUN]])
    return ragged.ranges(starts, np.minimum(starts + _RUN, count))


@dataclass(frozen=True)
class Descriptions:
    """Arrays have a column for each activity."""

    arrays: Arrays
    about: dict[str, Any]

    @classmethod
    def learn(
        cls,
        messages: Messages,
        lines: Mapping[str, Description],
        verdicts: Mapping[str, Mapping[str, bool]] | None = None,
    ) -> "Descriptions":
        """From a long chat it encodes a sample, on which a word model learns to stand in for the scorer."""
        said = messages.gather(rows_to_learn_from(len(messages)))
        texts, words = texts_of(said), said.words[TOKENISER]
        encoder = encoder_of(said)
        known = words.vocabulary.first(int(words.flat.max(initial=-1)) + 1)
        channels = said.channels[: int(said.channel.max(initial=-1)) + 1]
        sample = texts[:: len(texts) // _SAMPLE + 1].read()
        _warn_of_another_script(encoder, lines, sample)
        arrays = dict(Scorer.learn(lines, encoder, verdicts).for_chat(sample, encoder).arrays)
        examples = [spelt_out(one["sounds_like"]) for one in lines.values()]
        arrays["examples"] = np.concatenate([encoder.encode(own) for own in examples], dtype=np.float16)
        arrays["example_starts"] = ragged.offsets_of(np.array([*map(len, examples)]))[:-1]
        about = {"lines": dict(lines), "encoder": encoder.checksum, "channels": channels}
        learnt = cls(arrays, about | {"sampled": len(messages) > MOST_ENCODED})

        bag = _bag_of_words(said, len(known))
        taught = np.arange(len(said))
        if learnt.about["sampled"]:
            taught = np.sort(np.argsort(tie_breaks(texts.positions))[:SAMPLE_ENCODED])
        encoded = learnt.likeness(texts[taught])
        stand_in, usual = ridge(bag[taught], encoded, _STAND_IN_PENALTY), encoded.mean(axis=0)
        likeness = bag @ stand_in + usual if learnt.about["sampled"] else encoded

        features = sparse.hstack([bag, _style(said, len(channels))], format="csr")
        around = mean_of_neighbours(said, _above_ordinary(likeness))
        # A word that only one match or round uses says nothing about the activity, however much of it that one had.
        sums = np.column_stack([np.bincount(said.world, column) for column in around.T])
        around -= sums[said.world] / np.bincount(said.world)[said.world, None]
        slang = ridge(features, around, _SLANG_PENALTY)
        slang *= _trust(features, around) / _spread(features @ slang)
        likeness_weight = _LIKENESS_WEIGHT / _spread(likeness)
        combined = features @ slang + likeness_weight * likeness
        arrays |= {
            "vocabulary": known.as_array(),
            "uses": np.bincount(words.flat, minlength=len(known)).astype(np.int32),
            "word_weights": np.hstack([stand_in, slang[: len(known)]]).astype(np.float32),
            "style_weights": slang[len(known) :],
            "usual_likeness": usual,
            "likeness_weight": likeness_weight,
            "ordinary": np.quantile(combined, _ORDINARY_SHARE, axis=0),
        }
        return learnt

    @property
    def activities(self) -> list[str]:
        return [*self.about["lines"]]

    def weights(self, messages: Messages) -> np.ndarray:
        """How far each message stands above ordinary talk, in standard deviations; 0 for most."""
        encoder_of(messages, self.about["encoder"])
        texts, vocabulary = texts_of(messages), messages.words[TOKENISER].vocabulary
        likeness, slang = np.hsplit(
            _bag_of_words(messages, len(vocabulary)) @ self._weights_for(vocabulary), 2
        )
        likeness += self.arrays["usual_likeness"]
        if not self.about["sampled"]:
            # By row, so that neither the parts nor later messages change which are encoded.
            early = np.flatnonzero(texts.positions < 2 * MOST_ENCODED)
            likeness[early] = self.likeness(texts[early])
        slang += _style(messages, len(messages.channels)) @ self._style_weights_for(messages.channels)
        combined = slang + self.arrays["likeness_weight"] * likeness
        return np.clip(combined - self.arrays["ordinary"], 0, _HIGHEST_WEIGHT)

    def likeness(self, texts: Texts) -> np.ndarray:
        return np.concatenate([self._likeness(texts[rows]) for rows in ragged.parts(len(texts), 1 << 13)])

    def _likeness(self, texts: Texts) -> np.ndarray:
        # In doubles these sums of half-precision products are exact, whatever order the library adds them in.
        cosines = texts.vectors().astype(float) @ self.arrays["examples"].T.astype(float)
        nearest = np.maximum.reduceat(cosines, self.arrays["example_starts"], axis=1)
        # Alone, the scorer finds too few of the lines from which to learn slang.
        scores = self.scorer.scores(texts.read(), texts.encoder) if self.scorer.arrays else -np.inf
        return np.asarray(nearest + _SCORER_WEIGHT * np.logaddexp(0, scores - 1))

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.among(self.arrays)

    def word_weights(self, activity: str, vocabulary: Vocabulary) -> np.ndarray:
        """What each word adds to a message's weight."""
        column = self.activities.index(activity)
        likeness, slang = np.hsplit(self._weights_for(vocabulary), 2)
        return slang[:, column] + self.arrays["likeness_weight"][column] * likeness[:, column]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.arrays["vocabulary"].tobytes())

    @cached_property
    def _translations(self) -> dict[Vocabulary, np.ndarray]:
        return {}

    def _weights_for(self, vocabulary: Vocabulary) -> np.ndarray:
        if vocabulary not in self._translations:
            translated = self.vocabulary.translate(self.arrays["word_weights"], vocabulary)
            self._translations[vocabulary] = np.ascontiguousarray(translated)
        return self._translations[vocabulary]

    def _style_weights_for(self, channels: list[str]) -> np.ndarray:
        weights, known = self.arrays["style_weights"], Vocabulary.of(self.about["channels"])
        return np.vstack([weights[:1], known.translate(weights[1:], Vocabulary.of(channels))])


def _bag_of_words(messages: Messages, size: int) -> sparse.csr_array:
    """Scaled so that a long line counts no more than a short one."""
    words = messages.words[TOKENISER]
    shares = np.repeat(np.maximum(words.lengths, 1).astype(np.float32) ** -0.5, words.lengths)
    offsets = words.offsets.astype(np.int64) - words.offsets[0]
    return sparse.csr_array((shares, words.flat.astype(np.int32), offsets), shape=(len(words), size))


def _style(messages: Messages, channels: int) -> sparse.csr_array:
    """A column for writing in capitals, and one for each channel."""
    entries = np.ones(len(messages)), messages.channel.astype(np.int32), np.arange(len(messages) + 1)
    channel = sparse.csr_array(entries, shape=(len(messages), channels))
    return sparse.hstack([sparse.csr_array(messages.capitals[:, None]), channel], format="csr")


def _trust(features: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """From 0 to 1: how surely slang that is learnt on half of the messages holds on the others."""
    held_out = np.arange(len(targets)) // (_RUN // 5) % 2 == 1
    if not held_out.any():
        return np.zeros(targets.shape[1])
    predicted = features[held_out] @ ridge(features[~held_out], targets[~held_out], _SLANG_PENALTY)
    true = targets[held_out] - targets[held_out].mean(axis=0)
    correlation = (predicted * true).mean(axis=0) / _spread(predicted) / _spread(true)
    return np.clip((correlation - 2 / np.sqrt(len(true))) / _TRUSTED_CORRELATION, 0, 1)


def _warn_of_another_script(encoder: Encoder, lines: Mapping[str, Description], chat: list[str]) -> None:
    """To the default encoder, all lines of another script are alike."""
    typed = {f"the lines of {name} are": one["sounds_like"] for name, one in lines.items()}
    for what, texts in ({"most of this chat is": chat} | typed).items():
        letters = [letter for text in texts for letter in text if letter.isalpha()]
        if 2 * sum(map(str.isascii, letters)) < len(letters) and encoder.name.startswith(DEFAULT_ENCODER):
            cure = "Set `text.encoder` to a multilingual one."
            log.warning(
                "The default encoder reads English, and %s not, so only spelling counts. %s", what, cure
            )
            return


def _above_ordinary(values: np.ndarray) -> np.ndarray:
    return np.maximum(values - np.quantile(values, _ORDINARY_SHARE, axis=0), 0)


def _spread(values: np.ndarray) -> np.ndarray:
    return np.maximum(values.std(axis=0), 1e-6)
