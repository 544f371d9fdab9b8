"""Every method of the paper under its name, trained on some items and asked about others, or cross-validated.

An item is a conversation, or one speaker in it: the words, and how, where and when they were said.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.config.tasks import Nonverbal, PaperMethods
from worldchat.corpus.terms import inverse_document_frequency
from worldchat.roles.paper.similarities import (
    Vectors,
    centroids,
    language_model_scores,
    nearest,
    products,
    similarities,
    votes,
)
from worldchat.roles.talks import (
    Talks,
    document_frequencies,
    spelling,
    squared_norms,
    tally,
    unit_length,
    with_values,
)
from worldchat.times import MICROSECONDS

NAMES: tuple[Nonverbal, ...] = get_args(Nonverbal)
MAJORITY = "majority class"
SVM = "SVM (tf-idf + non-verbal)"
_Guesses = Iterator[tuple[str, np.ndarray]]
COST, GAMMA = 1.0, 0.01


@dataclass(frozen=True)
class Items:
    counts: dict[str, csr_array]
    """Items by terms, under `word` and `char n-gram`."""
    nonverbal: np.ndarray

    def __len__(self) -> int:
        return len(self.nonverbal)

    def __getitem__(self, rows: np.ndarray) -> "Items":
        return Items({name: counts[rows] for name, counts in self.counts.items()}, self.nonverbal[rows])

    @classmethod
    def of(cls, talks: Talks, task: str, ngrams: Sequence[int]) -> "Items":
        item, home = talks.items(task)
        words = talks.messages.words["words"]
        counts = {
            "word": tally(np.repeat(item, words.lengths), words.flat, (len(home), len(words.vocabulary)))
        }
        for n in ngrams:
            counts[f"char {n}-gram"] = counts["word"] @ spelling(words.vocabulary.words, [n], {})
        return cls(counts, nonverbal_features(talks, task))


def nonverbal_features(talks: Talks, task: str) -> np.ndarray:
    """Items by NAMES. A role's features are those of the speaker's own messages, but for `players`."""
    item, home = talks.items(task)
    messages, count = talks.messages, len(home)
    lengths = messages.words["words"].lengths.astype(float)
    x, y = messages.x.astype(float), messages.y.astype(float)
    channel = messages.extra["channel"]
    located = np.flatnonzero(np.isfinite(x))
    before, after = _steps(item, np.arange(len(item)))
    pauses = (messages.time[after] - messages.time[before]) / MICROSECONDS
    start, end = _steps(talks.participant, located)
    features = [
        *_moments(item, lengths, count),
        np.bincount(item, minlength=count),
        np.bincount(item, lengths, count),
        np.diff(talks.cast_offsets)[home],
        tally(item, channel, (count, int(channel.max()) + 1)).argmax(axis=1).ravel(),
        _moments(item[located], x[located], count, np.nan)[0],
        _moments(item[located], y[located], count, np.nan)[0],
        *_moments(item[after], pauses, count),
        np.bincount(item[end], np.hypot(x[end] - x[start], y[end] - y[start]), count),
    ]
    return np.column_stack(features).astype(float)


def rescale(
    values: np.ndarray, training: np.ndarray, largest_count: float, weights: Mapping[Nonverbal, float]
) -> np.ndarray:
    """(x - min) / (max - min) * largest term count * weight, within the training range. Unknown is 0."""
    low, high = np.fmin.reduce(training), np.fmax.reduce(training)
    share = np.divide(values - low, high - low, out=np.zeros_like(values), where=high > low)
    return np.nan_to_num(share).clip(0, 1) * largest_count * np.array([weights.get(n, 1.0) for n in NAMES])


def _steps(owner: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of these rows that follow each other with one owner."""
    ordered = rows[np.argsort(owner[rows], kind="stable")]
    same = owner[ordered[1:]] == owner[ordered[:-1]]
    return ordered[:-1][same], ordered[1:][same]


def _moments(
    item: np.ndarray, values: np.ndarray, count: int, absent: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.bincount(item, minlength=count)
    mean = np.bincount(item, values, count) / sizes.clip(1)
    variance = np.bincount(item, (values - mean[item]) ** 2, count) / sizes.clip(1)
    return np.where(sizes > 0, mean, absent), variance


def predict_all(
    training: Items, labels: np.ndarray, queries: Items, settings: PaperMethods, only: str | None = None
) -> dict[str, np.ndarray]:
    """Each method's labels for the queries, or with `only` that method's and the two baselines'."""
    classes, labels = np.unique(labels, return_inverse=True)

    def vectors(known: csr_array, asked: csr_array) -> tuple[Vectors, Vectors]:
        scale = training.nonverbal, known.data.max(initial=1), settings.weights
        return (
            Vectors(known, rescale(training.nonverbal, *scale)),
            Vectors(asked, rescale(queries.nonverbal, *scale)),
        )

    guesses = {MAJORITY: np.full(len(queries), np.bincount(labels).argmax())}
    spaces = {"binary": vectors(_binary(training.counts["word"]), _binary(queries.counts["word"]))}
    for unit, counts in training.counts.items():
        spaces[f"{unit} counts"] = vectors(counts, queries.counts[unit])
        for weight in settings.smoothing:
            scores = language_model_scores(counts, labels, queries.counts[unit], weight)
            guesses[f"{unit} LM (smoothing {weight:g})"] = scores.argmax(axis=1)
    for space, (known, asked) in spaces.items():
        if only is None or f" / {space}" in only:
            guesses.update(_vector_space(space, known, labels, asked, settings))
    known, asked = spaces["word counts"]
    guesses[SVM] = svm_labels(known, labels, asked)
    return {
        name: classes[guess]
        for name, guess in guesses.items()
        if only is None or name in (only, MAJORITY, SVM)
    }


def _vector_space(
    space: str, training: Vectors, labels: np.ndarray, queries: Vectors, settings: PaperMethods
) -> _Guesses:
    parts = defaultdict(list)
    for name, extent, values in similarities(
        queries, centroids(training, labels), training, settings.squashing
    ):
        parts[f"{name} / {space}{extent} / centroid"].append(values.argmax(axis=1))
    ks = sorted(set(settings.neighbours))
    neighbours = defaultdict(list)
    for name, extent, values in similarities(queries, training, training, settings.squashing):
        neighbours[f"{name} / {space}{extent}"].append(labels[nearest(values, ks[-1])])
    yield from ((name, np.concatenate(guesses)) for name, guesses in parts.items())
    for name, found in neighbours.items():
        yield from zip((f"{name} / {k}-NN" for k in ks), votes(np.concatenate(found), ks), strict=True)


def _binary(counts: csr_array) -> csr_array:
    return with_values(counts, np.ones_like(counts.data))


def svm_labels(training: Vectors, labels: np.ndarray, queries: Vectors) -> np.ndarray:
    """The baseline: an SVM with a radial kernel on tf-idf and the non-verbal features."""
    if labels.min() == labels.max():
        return np.full(len(queries), labels[0])
    from sklearn.svm import SVC

    idf = inverse_document_frequency(document_frequencies(training.terms), len(training))
    known, asked = (
        hstack([unit_length((side.terms * idf).tocsr()), csr_array(side.nonverbal)], "csr")
        for side in (training, queries)
    )
    # libsvm takes several times longer to work the kernel out from sparse rows.
    machine = SVC(C=COST, kernel="precomputed").fit(_kernel(known, known), labels)
    return machine.predict(_kernel(asked, known))


def _kernel(queries: csr_array, targets: csr_array) -> np.ndarray:
    kernel = np.empty((queries.shape[0], targets.shape[0]))
    asked, other = squared_norms(queries), squared_norms(targets)
    for rows, product in products(queries, targets):
        product -= other / 2
        product -= asked[rows, None] / 2
        product *= 2 * GAMMA
        np.exp(product, out=kernel[rows])
    return kernel


def cross_validate(
    items: Items, labels: np.ndarray, fold: np.ndarray, settings: PaperMethods, threads: int = 1
) -> dict[str, np.ndarray]:
    """Each method's label for each item, from the other folds. There are at least two."""
    held = [np.flatnonzero(fold == number) for number in np.unique(fold)]

    def predict(rows: np.ndarray) -> dict[str, np.ndarray]:
        rest = np.setdiff1d(np.arange(len(items)), rows)
        return predict_all(items[rest], labels[rest], items[rows], settings)

    with ThreadPoolExecutor(threads) as pool:
        guesses = list(pool.map(predict, held))
    order = np.argsort(np.concatenate(held))
    return {method: np.concatenate([part[method] for part in guesses])[order] for method in guesses[0]}


def within_limit(conversation: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """The items of a seeded sample of whole conversations, about `limit` in all."""
    if len(conversation) <= limit:
        return np.arange(len(conversation))
    lot = np.random.default_rng(seed).random(conversation.max() + 1)[conversation]
    return np.flatnonzero(lot <= np.partition(lot, limit - 1)[limit - 1])
