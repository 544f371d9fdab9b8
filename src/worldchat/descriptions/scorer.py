"""How much a single line sounds like a description.

Likeness to a few examples mostly measures how short and chatty a line is. So a logistic regression sets the examples
against ordinary talk, on the encoder's vector and on character n-grams, which also know misspellings and other
languages. It reads nothing of the server's chat but the verdicts, so a line's score is the same in any log.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.linear_model import LogisticRegression

from worldchat.config.detection import BUILT_IN
from worldchat.corpus import ragged
from worldchat.corpus.terms import inverse_document_frequency, tf_idf
from worldchat.results.arrays import Arrays

if TYPE_CHECKING:
    from worldchat.corpus.encoder import Encoder

Description = Mapping[str, Sequence[str]]
"""Lines under `sounds_like`, and maybe under `unlike`. A built-in's name stands for all its lines."""
Verdicts = Mapping[str, bool]
"""Texts that somebody has judged."""

# Built-ins whose lines share words with these, but mean something else.
_CONTRASTS = {
    "threats": ["abuse", "fights", "deaths", "trades", "calls_for_help"],
    "accusations": ["abuse", "deaths", "trades", "calls_for_help"],
}
_NGRAMS = HashingVectorizer(
    analyzer="char_wb", ngram_range=(2, 5), n_features=2**17, alternate_sign=False, norm=None
)
_MOST_CHARACTERS = 500
# Chosen on CONDA's train file and the training side of ss13-fights.
_MEANING_SCALE, _INVERSE_PENALTY, _VERDICT_WEIGHT = 0.4, 10.0, 2.0
_SAME_AS_AN_EXAMPLE = 0.7


@cache
def built_in_lines(name: str) -> list[str]:
    """Those of a built-in description, or of `ordinary` talk."""
    lines = (Path(__file__).with_name("lines") / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@dataclass(frozen=True)
class Scorer:
    """Arrays have a column for each description, in the order in which they were given."""

    arrays: Arrays

    @classmethod
    def learn(
        cls,
        descriptions: Mapping[str, Description],
        encoder: "Encoder | None",
        verdicts: Mapping[str, Verdicts] | None = None,
    ) -> "Scorer":
        """Without an encoder it goes by spelling alone."""
        fitted = [
            _fit(lines, encoder, (verdicts or {}).get(name, {})) for name, lines in descriptions.items()
        ]
        return cls({key: np.stack([one[key] for one in fitted], axis=-1) for key in fitted[0]})

    def scores(self, texts: Sequence[str], encoder: "Encoder | None") -> np.ndarray:
        """Texts by descriptions. Ordinary talk lies under 0, and a clear match over 3."""
        return np.concatenate([self._scores(texts[rows], encoder) for rows in ragged.parts(len(texts))])

    def word_scores(self, words: Sequence[str]) -> np.ndarray:
        """Words by descriptions: what each word's spelling says by itself. It needs no encoder."""
        return self._by_spelling(_count_ngrams(words))

    def _scores(self, texts: Sequence[str], encoder: "Encoder | None") -> np.ndarray:
        words, ngrams = _words_and_ngrams(texts)
        scores = self._by_spelling(words @ ngrams) + self.arrays["intercept"]
        if len(self.arrays["meaning"]):
            assert encoder, "the scorer learnt with an encoder"
            scores += encoder.encode(texts).astype(float) @ self.arrays["meaning"]
        # A long line with one insult is an insult, so its most telling word counts again.
        telling = np.maximum(self._by_spelling(ngrams), 0)[words.indices]
        return scores + np.maximum.reduceat(telling, words.indptr[:-1])

    def _by_spelling(self, counts: sparse.csr_array) -> np.ndarray:
        columns = zip(self.arrays["idf"].T, self.arrays["spelling"].T, strict=True)
        return np.column_stack([tf_idf(counts, idf) @ weights for idf, weights in columns])


def _fit(description: Description, encoder: "Encoder | None", verdicts: Verdicts) -> Arrays:
    given = description["sounds_like"]
    typed = [line for line in given if line not in BUILT_IN]
    contrasts = {other for name in given for other in _CONTRASTS.get(name, [])} - set(given)
    ordinary = _spelt_out(sorted(contrasts)) + built_in_lines("ordinary")
    if typed and encoder:
        # Whoever describes greetings or lag does not hold them to be ordinary.
        nearest = (encoder.encode(ordinary) @ encoder.encode(typed).T).max(axis=1)
        ordinary = [line for line, near in zip(ordinary, nearest, strict=True) if near < _SAME_AS_AN_EXAMPLE]
    examples, unlike = _spelt_out(given), _spelt_out(description.get("unlike", []))
    # Where a text is given twice, the later source is right.
    labels = dict.fromkeys(ordinary, False) | dict.fromkeys(examples, True) | dict.fromkeys(unlike, False)
    # The examples weigh as much as the rest together, and a line of `unlike` as much as an example.
    weights = dict.fromkeys(ordinary, 1.0) | dict.fromkeys(
        unlike, len(ordinary) / max(len(examples), len(unlike))
    )
    weights |= dict.fromkeys(examples, len(ordinary) / len(examples))
    for text, verdict in sorted(verdicts.items()):
        labels[text], weights[text] = verdict, _VERDICT_WEIGHT * len(ordinary) / len(examples)

    texts = [*labels]
    words, ngrams = _words_and_ngrams(texts)
    counts = words @ ngrams
    idf = inverse_document_frequency(np.bincount(counts.indices, minlength=counts.shape[1]), len(texts))
    vectors = _MEANING_SCALE * encoder.encode(texts) if encoder else np.zeros((len(texts), 0))
    features = sparse.hstack([sparse.csr_array(vectors), tf_idf(counts, idf)], format="csr")
    model = LogisticRegression(
        C=_INVERSE_PENALTY, solver="liblinear", dual=True, max_iter=1000, random_state=0
    )
    model.fit(features, [*labels.values()], [weights[text] for text in texts])
    meaning, spelling = np.split(model.coef_[0].astype(np.float32), [vectors.shape[1]])
    return {
        "idf": idf.astype(np.float16),
        "spelling": spelling,
        # In doubles, sums of half-precision products are exact, whatever order the library adds them in.
        "meaning": (_MEANING_SCALE * meaning).astype(np.float16),
        # An ordinary line's most telling word adds about 1.
        "intercept": model.intercept_[0] - 1,
    }


def _spelt_out(lines: Sequence[str]) -> list[str]:
    return [text for line in lines for text in (built_in_lines(line) if line in BUILT_IN else [line])]


def _words_and_ngrams(texts: Sequence[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Texts by their distinct words, of which each has one at least, and those words by n-grams."""
    counter = CountVectorizer(analyzer=lambda text: text[:_MOST_CHARACTERS].lower().split() or [""])
    words = sparse.csr_array(counter.fit_transform([*texts, ""]))[:-1]
    return words, _count_ngrams(counter.get_feature_names_out())


def _count_ngrams(words: Sequence[str]) -> sparse.csr_array:
    return sparse.csr_array(_NGRAMS.transform([*words, ""]))[:-1]
