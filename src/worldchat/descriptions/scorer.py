"""How much a single line sounds like a description.

Likeness to a few examples mostly measures how short and chatty a line is. So a logistic regression sets the examples
against ordinary talk, on the encoder's vector and on character n-grams, which also know misspellings and other
languages. A second one corrects it by a moderator's verdicts. Neither reads any other line of the server's, so a
line's score is the same in any log.

Most jobs that import this fit nothing, and are spared loading scikit-learn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from worldchat.config.detection import BUILT_IN
from worldchat.corpus import ragged
from worldchat.corpus.terms import inverse_document_frequency, tf_idf
from worldchat.descriptions.lines import built_in_lines
from worldchat.errors import WorldchatError
from worldchat.logs.redaction import mask_slurs
from worldchat.results.arrays import Arrays
from worldchat.wording import straight

if TYPE_CHECKING:
    from worldchat.corpus.encoder import Encoder

Description = Mapping[str, Sequence[str]]
"""Lines under `sounds_like`, and maybe under `unlike`. A built-in's name stands for all its lines."""

TOKENISER = "chat"
MATCH = 3.0
"""From this score a line matches."""
# The share of ordinary lines that match. They hold near misses of the built-ins, and none of a user's own lines.
_MATCHING_BUILT_IN, _MATCHING_TYPED, _FOLDS = 0.02, 0.005, 3
# Built-ins whose lines share words with these, but mean something else.
_CONTRASTS = {
    "threats": ["abuse", "fights", "deaths", "trades", "calls_for_help"],
    "accusations": ["abuse", "deaths", "trades", "calls_for_help"],
}
_ARRAYS = ("idf", "spelling", "meaning", "intercept", "telling", "slurs", "correction")
_NGRAMS, _MOST_CHARACTERS = 2**17, 500
# Chosen on CONDA's train file, the training side of ss13-fights and two small Minecraft servers.
_INVERSE_PENALTY, _SAME_AS_AN_EXAMPLE = 10.0, 0.7
# The scale of the encoder's vector, and how much a line's most telling word counts again. One word makes an
# insult, but the most telling word of a threat is "your".
_ABUSE, _OTHERS = (0.4, 1.0), (0.7, 0.25)
# Above a bare swear word, which reaches 11.5.
_SLUR_SCORE = MATCH + 9
_FEWEST_USUAL, _HIGHEST_USUAL = 50, -1.5
# What a point of score is worth before any verdict, and the most. People disagree even about the clearest lines.
_LOG_ODDS, _SUREST = 0.75, 3.0


class _Lines:
    """Texts as all descriptions read them."""

    def __init__(self, texts: Sequence[str], encoder: "Encoder | None") -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(
            analyzer=lambda text: straight(text[:_MOST_CHARACTERS]).lower().split() or [""]
        )
        self.words = sparse.csr_array(counter.fit_transform([*texts, ""]))[:-1]
        """Texts by their distinct words, of which each has one at least."""
        self._spelt = counter.get_feature_names_out()
        self.word_ngrams = _count_ngrams(self._spelt)
        self.ngrams = (self.words @ self.word_ngrams).sorted_indices()
        # In doubles, sums of half-precision products are exact, whatever order the library adds them in.
        self.vectors = encoder.encode(texts).astype(float) if encoder else np.zeros((len(texts), 0))

    @cached_property
    def has_slur(self) -> np.ndarray:
        return np.asarray(self.words @ np.array([mask_slurs(word) != word for word in self._spelt], int) > 0)


@dataclass(frozen=True)
class Scorer:
    """The last axis of each array is the descriptions, in the order in which they were given."""

    arrays: Arrays

    @classmethod
    def learn(
        cls,
        descriptions: Mapping[str, Description],
        encoder: "Encoder | None",
        verdicts: Mapping[str, Mapping[str, bool]] | None = None,
    ) -> "Scorer":
        """`verdicts` are on texts, by description. Without an encoder it goes by spelling alone."""
        given = [((*one["sounds_like"],), (*one.get("unlike", []),)) for one in descriptions.values()]
        fitted = [dict(_fit(*lines, encoder)) for lines in given]
        if verdicts and any(verdicts.values()):
            for name, weights in zip(descriptions, fitted, strict=True):
                weights["correction"] = _fit_correction(weights, verdicts.get(name, {}), encoder)
        return cls({key: np.stack([one[key] for one in fitted], axis=-1) for key in fitted[0]})

    @classmethod
    def among(cls, arrays: Arrays, descriptions: slice | list[int] = slice(None)) -> "Scorer":
        """From stored arrays, of which others may be a model's."""
        return cls({key: arrays[key][..., descriptions] for key in _ARRAYS if key in arrays})

    def for_chat(self, sample: Sequence[str], encoder: "Encoder | None") -> "Scorer":
        """Lowered where a chat's usual line nearly matches, as all do in the examples' language if we lack it."""
        if len(distinct := sorted(set(sample))) < _FEWEST_USUAL:
            return self
        excess = np.maximum(np.median(self.scores(distinct, encoder), axis=0) - _HIGHEST_USUAL, 0)
        return Scorer(self.arrays | {"intercept": self.arrays["intercept"] - excess})

    def scores(self, texts: Sequence[str], encoder: "Encoder | None") -> np.ndarray:
        """Texts by descriptions. Most ordinary talk lies under 0, and a match from `MATCH`."""
        parts = (
            _Lines(texts[rows], encoder if len(self.arrays["meaning"]) else None)
            for rows in ragged.parts(len(texts), 1 << 13)
        )
        return np.concatenate([np.column_stack([_scores(one, part) for one in self._each]) for part in parts])

    def word_scores(self, words: Sequence[str]) -> np.ndarray:
        """Words by descriptions: what each word's spelling says by itself. It needs no encoder."""
        ngrams = _count_ngrams(words)
        return np.column_stack([tf_idf(ngrams, one["idf"]) @ one["spelling"] for one in self._each])

    @cached_property
    def _each(self) -> list[Arrays]:
        columns = range(len(self.arrays["intercept"]))
        return [{key: array[..., at].copy() for key, array in self.arrays.items()} for at in columns]


def _scores(weights: Arrays, lines: _Lines) -> np.ndarray:
    scores, features = _read(weights, lines, "correction" in weights)
    return scores if features is None else scores + features @ weights["correction"]


def _read(weights: Arrays, lines: _Lines, with_features: bool) -> tuple[np.ndarray, sparse.csr_array | None]:
    """The scores before any verdict, and the features from which verdicts correct them."""
    spelling, words = (tf_idf(counts, weights["idf"]) for counts in (lines.ngrams, lines.word_ngrams))
    whole = spelling @ weights["spelling"] + lines.vectors @ weights["meaning"]
    by_word, lengths = (words @ weights["spelling"]), np.diff(lines.words.indptr)
    order = np.lexsort((-by_word[lines.words.indices], np.repeat(np.arange(len(lengths)), lengths)))
    most_telling = lines.words.indices[order[lines.words.indptr[:-1]]]
    telling = np.maximum(by_word[most_telling], 0)
    scores = whole + weights["telling"] * telling + weights["intercept"]
    if weights["slurs"]:
        scores = np.where(lines.has_slur, np.logaddexp(scores, _SLUR_SCORE), scores)
    if not with_features:
        return scores, None
    # A feature's scale is how far verdicts may move its weight. A few on the clearest lines must not shift all others.
    general = [np.full(len(whole), 0.5), 0.15 * (whole - 2), 0.15 * (telling - 2)]
    general.append(1.5 * (np.log1p(lengths) - 1.5))
    doubt = np.exp(-((_LOG_ODDS * (scores - MATCH) / _SUREST) ** 2) / 2)
    dense = sparse.csr_array(np.column_stack([*(doubt * general), 2 * lines.vectors]))
    return scores, sparse.hstack([dense, 1.6 * spelling, 1.6 * words[most_telling]], format="csr")


# Each fold of a run asks for the same.
@lru_cache(maxsize=16)
def _fit(given: tuple[str, ...], refused: tuple[str, ...], encoder: "Encoder | None") -> Arrays:
    from sklearn.linear_model import LogisticRegression

    typed = [line for line in given if line not in BUILT_IN]
    contrasts = {other for name in given for other in _CONTRASTS.get(name, [])} - set(given)
    ordinary = spelt_out(sorted(contrasts)) + built_in_lines("ordinary")
    if typed and encoder:
        # Whoever describes greetings or lag does not hold them to be ordinary.
        nearest = (encoder.encode(ordinary) @ encoder.encode(typed).T).max(axis=1)
        ordinary = [line for line, near in zip(ordinary, nearest, strict=True) if near < _SAME_AS_AN_EXAMPLE]
    examples, unlike = spelt_out(given), spelt_out(refused)
    # The examples weigh as much as the rest together, and a line of `unlike` as much as an example.
    # Where a text is given twice, the later source is right.
    signed = dict.fromkeys(ordinary, -1.0) | dict.fromkeys(examples, len(ordinary) / len(examples))
    signed |= dict.fromkeys(unlike, -len(ordinary) / max(len(examples), len(unlike)))
    lines, weight = _Lines([*signed], encoder), np.array([*signed.values()])
    if not (weight > 0).any():
        raise WorldchatError("Each line of `sounds_like` is under `unlike` too. Take some out there.")
    scale, telling = _ABUSE if "abuse" in given else _OTHERS
    idf = inverse_document_frequency(np.bincount(lines.ngrams.indices, minlength=_NGRAMS), len(signed))
    idf = idf.astype(np.float16)
    features = sparse.hstack(
        [sparse.csr_array(scale * lines.vectors), tf_idf(lines.ngrams, idf)], format="csr"
    )

    def fit(rows: np.ndarray) -> Arrays:
        model = LogisticRegression(
            C=_INVERSE_PENALTY, solver="liblinear", dual=True, tol=0.01, random_state=0
        )
        model.set_params(max_iter=1000).fit(features[rows], weight[rows] > 0, abs(weight[rows]))
        meaning, spelling = np.split(model.coef_[0].astype(np.float32), [lines.vectors.shape[1]])
        weights = {"idf": idf, "spelling": spelling, "meaning": (scale * meaning).astype(np.float16)}
        return weights | {"intercept": model.intercept_[0], "telling": telling, "slurs": False}

    # What ordinary lines score when they are not learnt from puts all descriptions on one scale.
    plain = np.isin([*signed], built_in_lines("ordinary")) & (weight < 0)
    folds = [plain & (np.arange(len(plain)) % _FOLDS == fold) for fold in range(_FOLDS)]
    held_out = np.concatenate([_scores(fit(~fold), lines)[fold] for fold in folds])
    weights = fit(np.ones(len(plain), bool)) | {"slurs": "abuse" in given}
    share = _MATCHING_TYPED if len(typed) == len(given) else _MATCHING_BUILT_IN
    weights["intercept"] += MATCH - np.quantile(held_out, 1 - share)
    return weights


def _fit_correction(weights: Arrays, verdicts: Mapping[str, bool], encoder: "Encoder | None") -> np.ndarray:
    """A logistic regression that starts from the scores. scikit-learn's takes no such offset."""
    from scipy.optimize import minimize
    from scipy.special import expit

    texts = sorted(verdicts)
    scores, features = _read(weights, _Lines(texts, encoder), with_features=True)
    assert features is not None
    correction, used = np.zeros(features.shape[1], np.float32), np.unique(features.indices)
    features, sign = features[:, used], np.array([1 if verdicts[text] else -1 for text in texts])
    expected = _SUREST * np.tanh(_LOG_ODDS * (scores - MATCH) / _SUREST)

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        margins = sign * (expected + features @ change)
        gradient = change - features.T @ (sign * expit(-margins))
        return np.logaddexp(0, -margins).sum() + change @ change / 2, gradient

    if texts:
        correction[used] = minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B").x / _LOG_ODDS
    return correction


def spelt_out(lines: Sequence[str]) -> list[str]:
    return [text for line in lines for text in (built_in_lines(line) if line in BUILT_IN else [line])]


def _count_ngrams(words: Sequence[str]) -> sparse.csr_array:
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), n_features=_NGRAMS, alternate_sign=False
    )
    return sparse.csr_array(hasher.set_params(norm=None).transform([*words, ""]))[:-1]
