"""Every method of the paper under its name, trained on some items and asked about others, or cross-validated.

An item is a conversation, or one speaker in it: the words, and how, where and when they were said. Five of the six
similarities follow from one inner product. A label is the nearest centroid's, the neighbours' or a language model's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.sparse import csr_array, hstack

from worldchat.config.tasks import Nonverbal, PaperMethods
from worldchat.corpus import ragged
from worldchat.corpus.terms import tally
from worldchat.roles.talks import Talks, document_frequencies, members_of, spelling, with_values
from worldchat.times import MICROSECONDS

NAMES: tuple[Nonverbal, ...] = get_args(Nonverbal)
MAJORITY = "majority class"
SVM = "SVM (tf-idf + non-verbal)"
COST, GAMMA = 1.0, 0.01
NONVERBAL = " + non-verbal"
# A term held by more than this share of the targets is multiplied faster as a dense column.
_COMMON = 0.04
_QUERIES_AT_ONCE = 128
_TINY = 1e-300

# From the inner products, the queries' squared norms (a column) and the targets' (a row).
FROM_PRODUCT: Mapping[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "inner product": lambda product, q, t: product,
    "Euclidean": lambda product, q, t: 2 * product - t - q,  # minus the squared distance
    "Dice": lambda product, q, t: product / (q / 2 + (t / 2 + _TINY)),
    "cosine": lambda product, q, t: product / np.sqrt(t + _TINY) / np.sqrt(q + _TINY),
    "Jaccard": lambda product, q, t: product / (q + t - product + _TINY),
}


@dataclass(frozen=True)
class Vectors:
    terms: csr_array
    nonverbal: np.ndarray
    """Further dimensions, already on the scale of the terms."""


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
        shape = len(home), max(len(words.vocabulary), 1)
        counts = {"word": tally(np.repeat(item, words.lengths), words.flat, shape)}
        for n in ngrams:
            spelt = spelling(words.vocabulary.words or [""], n, {}, grow=True)
            counts[f"char {n}-gram"] = counts["word"] @ spelt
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

    def vectors(known: csr_array, asked: csr_array) -> list[Vectors]:
        scale = training.nonverbal, known.data.max(initial=1), settings.weights
        sides = (known, training), (asked, queries)
        return [Vectors(terms, rescale(items.nonverbal, *scale)) for terms, items in sides]

    guesses = {MAJORITY: np.full(len(queries), np.bincount(labels).argmax())}
    spaces = {"binary": vectors(training.counts["word"].sign(), queries.counts["word"].sign())}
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
    return {name: classes[guesses[name]] for name in ((only, MAJORITY, SVM) if only else guesses)}


def _vector_space(
    space: str, training: Vectors, labels: np.ndarray, queries: Vectors, settings: PaperMethods
) -> dict[str, np.ndarray]:
    members = members_of(labels) / np.bincount(labels)[:, None]
    centroids = Vectors(members.tocsr() @ training.terms, members @ training.nonverbal)
    frequencies = document_frequencies(training.terms), np.count_nonzero(training.nonverbal, axis=0)
    idf = [np.log((len(labels) + 1) / (frequency + 0.5)) for frequency in frequencies]
    parts, ks = defaultdict(list), sorted(set(settings.neighbours))
    for name, extent, values in similarities(queries, centroids, idf, settings.squashing):
        parts[f"{name} / {space}{extent} / centroid"].append(values.argmax(axis=1))
    for name, extent, values in similarities(queries, training, idf, settings.squashing):
        for k, winners in zip(ks, votes(labels[nearest(values, ks[-1])], ks), strict=True):
            parts[f"{name} / {space}{extent} / {k}-NN"].append(winners)
    return {name: np.concatenate(guesses) for name, guesses in parts.items()}


def svm_labels(training: Vectors, labels: np.ndarray, queries: Vectors) -> np.ndarray:
    """The baseline: an SVM with a radial kernel on tf-idf and the non-verbal features."""
    if labels.min() == labels.max():
        return np.full(len(queries.nonverbal), labels[0])
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    weigh = TfidfTransformer().fit(training.terms).transform
    known, asked = (hstack([weigh(side.terms), side.nonverbal], "csr") for side in (training, queries))
    # libsvm takes several times longer to work the kernel out from sparse rows.
    machine = SVC(C=COST, kernel="precomputed").fit(rbf_kernel(known, gamma=GAMMA), labels)
    return machine.predict(rbf_kernel(asked, known, GAMMA))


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


def products(queries: csr_array, targets: csr_array) -> Iterator[tuple[slice, np.ndarray]]:
    """Inner products, a few queries at a time, summed in single precision: exact for counts below 2 ** 24."""
    queries, targets = queries.astype(np.float32), targets.astype(np.float32)
    common = document_frequencies(targets) > max(_COMMON * targets.shape[0], 30)
    dense, sparse = targets[:, common].toarray().T, targets[:, ~common].T.tocsr()
    asked_dense, asked_sparse = queries[:, common], queries[:, ~common]
    for rows in ragged.parts(queries.shape[0], _QUERIES_AT_ONCE):
        product = (asked_sparse[rows] @ sparse).toarray()
        product += asked_dense[rows].toarray() @ dense
        yield rows, product.astype(float)


def similarities(
    queries: Vectors, targets: Vectors, idf: list[np.ndarray], squashing: Sequence[float]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """(similarity, NONVERBAL or '', some queries by all targets), each pair of names in query order.

    `idf` is log((|C| + 1) / (df + 0.5)) over the training side, for the terms and for the non-verbal features.
    """
    verbal = [side.terms.power(2).sum(axis=1) for side in (queries, targets)]
    whole = [verbal[i] + (side.nonverbal**2).sum(axis=1) for i, side in enumerate((queries, targets))]
    for rows, product in products(queries.terms, targets.terms):
        wider = product + queries.nonverbal[rows] @ targets.nonverbal.T
        for extent, values, (q, t) in [("", product, verbal), (NONVERBAL, wider, whole)]:
            for name, similarity in FROM_PRODUCT.items():
                yield name, extent, similarity(values, q[rows, None], t)
    for k in squashing:
        asked, other = (_tf_idf(side, k, *idf) for side in (queries, targets))
        for rows, product in products(asked.terms, other.terms):
            yield f"TF/IDF (K={k:g})", "", product
            yield f"TF/IDF (K={k:g})", NONVERBAL, product + asked.nonverbal[rows] @ other.nonverbal.T


def _tf_idf(vectors: Vectors, k: float, idf: np.ndarray, extra_idf: np.ndarray) -> Vectors:
    """tf / (tf + K |G|) * idf, whose inner product is the paper's TF/IDF."""
    terms, extra = vectors.terms, vectors.nonverbal
    damping = k * terms.sum(axis=1)
    saturated = terms.data / (terms.data + np.repeat(damping, np.diff(terms.indptr)))
    saturated_extra = extra / (extra + damping[:, None] + _TINY)
    return Vectors(with_values(terms, saturated * idf[terms.indices]), saturated_extra * extra_idf)


def nearest(similarity: np.ndarray, k: int) -> np.ndarray:
    """Each row's k most similar columns, in order. Of equals, the earlier column comes first."""
    queries, targets = similarity.shape
    k = min(k, targets)
    bins = min(4 * k, targets)
    # The k-th largest maximum of disjoint bins cannot exceed the k-th largest value, and few values pass it.
    maxima = similarity[:, : targets - targets % bins].reshape(queries, -1, bins).max(axis=1)
    floor = np.partition(maxima, bins - k, axis=1)[:, bins - k, None]
    row, column = np.divmod(np.flatnonzero(similarity >= floor), targets)
    values, starts = similarity[row, column], np.searchsorted(row, np.arange(queries))
    # Counts tie often, and of those at the floor only a row's first k can be wanted.
    at_floor = values == floor[row, 0]
    earlier = np.cumsum(at_floor) - at_floor
    kept = np.flatnonzero(~at_floor | (earlier - earlier[starts][row] < k))
    row, starts = row[kept], np.searchsorted(kept, starts)
    place = np.arange(len(kept)) - starts[row]
    candidates = np.full((queries, place.max() + 1), np.inf)
    candidates[row, place] = -values[kept]
    return column[kept[starts[:, None] + np.argsort(candidates, axis=1, kind="stable")[:, :k]]]


def votes(neighbours: np.ndarray, ks: Sequence[int]) -> list[np.ndarray]:
    """For each k, the commonest of each row's first k labels. A tie goes to the label met first."""
    rows, classes = np.arange(len(neighbours))[:, None], int(neighbours.max()) + 1
    winners = []
    for k in ks:
        first = neighbours[:, :k]
        counts = np.bincount((rows * classes + first).ravel(), minlength=len(rows) * classes)
        winners.append(first[rows[:, 0], counts[rows * classes + first].argmax(axis=1)])
    return winners


def language_model_scores(
    training: csr_array, labels: np.ndarray, queries: csr_array, smoothing: float
) -> np.ndarray:
    """log p(A) + the sum over terms of log(L f_A(w) + (1 - L) f(w)). A term unseen in training adds 0."""
    sizes, counts = np.bincount(labels), (members_of(labels) @ training).toarray()
    in_class = counts / counts.sum(axis=1, keepdims=True).clip(1)
    overall = counts.sum(axis=0) / max(counts.sum(), 1)
    mixed = smoothing * in_class + (1 - smoothing) * overall
    return np.log(sizes / len(labels)) + queries @ np.log(np.where(overall > 0, mixed, 1)).T
