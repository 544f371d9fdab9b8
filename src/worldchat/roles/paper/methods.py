"""Every method of the paper under its name, trained on some items and asked about others."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from worldchat.config.roles import PaperMethods
from worldchat.roles.counting import with_values
from worldchat.roles.paper.items import Items
from worldchat.roles.paper.nonverbal import rescale
from worldchat.roles.paper.similarities import Vectors, similarities
from worldchat.roles.paper.strategies import centroids, language_model_scores, nearest, votes
from worldchat.roles.paper.svm import svm_labels

MAJORITY = "majority class"
SVM = "SVM (tf-idf + non-verbal)"
_Guesses = Iterator[tuple[str, np.ndarray]]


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
