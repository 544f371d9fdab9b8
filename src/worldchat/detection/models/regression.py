"""The plain baseline: logistic regression on the tf-idf of words and word pairs, and on message counts.

It reads a group, each of its halves, and the windows before and after it, each with weights of its own. Where a
group is one square's or one player's, it reads the same of the whole world too, and each square has a weight.
Nothing is tuned.
"""

import itertools
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from worldchat.corpus import ragged
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, run_starts
from worldchat.corpus.terms import NGrams, inverse_document_frequency, tf_idf
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.base import Model, Scores, Training, Weighted

# The half-spans of each stretch that is read, counted from a group's start.
_STRETCHES = ((0, 1), (0,), (1,), (-2, -1), (2, 3))
# Of larger logs it learns from a sample: of messages for the terms, and of groups for the weights.
_MOST_MESSAGES = 1 << 20
_MOST_GROUPS = 50_000
_MOST_COUNTS = 10_000_000
_GROUPS_AT_ONCE = 1 << 15


class Regression(Model):
    def fit(self, training: Training) -> None:
        from sklearn.linear_model import LogisticRegression

        said, random = training.messages, np.random.default_rng(self.spec["seed"])
        terms = NGrams.of(self._words(said.gather(np.arange(0, len(said), len(said) // _MOST_MESSAGES + 1))))
        self.arrays = {"words": terms.words.as_array(), "pairs": terms.pairs}
        # For each activity and stretch, a value for each term and a last one for the number of messages.
        shape = len(self.activities), len(self._grids) * len(_STRETCHES), len(terms) + 1
        rarity, weights = np.zeros((2, *shape), np.float32)
        intercepts = np.zeros(len(self.activities))
        examples = self._examples(training, random)
        self.arrays["squares"] = distinct(
            np.concatenate([np.zeros(0), *(own[1] for own in examples.values())])
        )
        square_weights = np.zeros((len(self.activities), len(self.arrays["squares"])))
        for activity, (labels, squares, stretches) in examples.items():
            row = self.activities.index(activity)
            if 0 < labels.sum() < len(labels):
                holders = np.stack([np.bincount(counts.indices, minlength=shape[2]) for counts in stretches])
                rarity[row] = np.where(holders, inverse_document_frequency(holders, len(labels)), 0)
                features = sparse.hstack(
                    [*map(_features, stretches, rarity[row]), self._one_hot(squares)], "csr"
                )
                fitted = LogisticRegression(solver="newton-cg", tol=1e-3).fit(features, labels)
                of_terms, square_weights[row] = np.split(fitted.coef_[0], [holders.size])
                weights[row], intercepts[row] = of_terms.reshape(holders.shape), fitted.intercept_[0]
        self.arrays |= {
            "rarity": rarity,
            "weights": weights,
            "square_weights": square_weights,
            "intercepts": intercepts,
        }

    def score(self, messages: Messages, groups: Groups) -> Scores:
        by_square = self._one_hot(_squares(groups, slice(None))) @ self.arrays["square_weights"].T
        scores = np.ascontiguousarray((by_square + self.arrays["intercepts"]).T)
        cells = self._cells(messages)
        for some in ragged.parts(len(groups), _GROUPS_AT_ONCE):
            for stretch, (counts, of_group) in enumerate(_stretches(cells, groups, some)):
                for row, own in enumerate(scores):
                    features = _features(counts, self.arrays["rarity"][row, stretch])
                    own[some] += (features @ self.arrays["weights"][row, stretch].astype(float))[of_group]
        return Scores(scores)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        return self._counts(messages) @ self._term_weights(activity)

    def telling_words(self, activity: str, count: int) -> Weighted:
        return self._largest(self.arrays["weights"][self.activities.index(activity), 0, :-1], count)

    def explain(self, activity: str, messages: Messages, count: int) -> Weighted:
        return self._largest(self._counts(messages).sum(axis=0) * self._term_weights(activity), count)

    def _examples(
        self, training: Training, random: np.random.Generator
    ) -> dict[str, tuple[np.ndarray, np.ndarray, list[sparse.csr_array]]]:
        """For each activity, the labels, squares and counts in each stretch of its judged groups, or of a sample."""
        found: dict[str, list] = {name: [] for name in self.activities if name not in self.lacking}
        for part in training.stretches() if found else []:
            cells = self._cells(part.messages)
            groups, in_world = cells[0][0], cells[-1][1]
            most = min(_MOST_GROUPS, _MOST_COUNTS * in_world.shape[0] // (8 * in_world.nnz + 1))
            most = most * len(part.messages) // len(training.messages) + 1
            for activity, examples in found.items():
                judged = np.arange(len(groups))[groups.judged(part.events[activity])]
                labels = groups.labels(part.events[activity])
                kinds = (judged[labels[judged] == kind] for kind in (True, False))
                chosen = np.sort(np.concatenate([random.permutation(own)[:most] for own in kinds]))
                counts = [counts[of_group] for counts, of_group in _stretches(cells, groups, chosen)]
                examples.append((labels[chosen], _squares(groups, chosen), *counts))
        gathered = {}
        for name, examples in found.items():
            labelled, squares, *stretches = zip(*examples, strict=True)
            gathered[name] = (
                np.concatenate(labelled),
                np.concatenate(squares),
                [sparse.vstack(own, "csr") for own in stretches],
            )
        return gathered

    def _one_hot(self, squares: np.ndarray) -> sparse.csr_array:
        return _ones(find(self.arrays["squares"], squares)[:, None], len(self.arrays["squares"]))

    @property
    def _grids(self) -> list[Grid]:
        return list(dict.fromkeys([self.grid, Grid(self.grid.span)]))

    def _cells(self, messages: Messages) -> list[tuple[Groups, sparse.csr_array]]:
        """Under each grid that it reads, the counts of terms and of messages in every half-cell."""
        said = sparse.hstack(
            [self._counts(messages), sparse.csr_array(np.ones((len(messages), 1), np.float32))], "csr"
        )
        cells = []
        for groups in (Groups.of(messages, grid) for grid in self._grids):
            held = _ones(
                np.where(groups.cell < len(groups.cell_keys), groups.cell, -1)[:, None], len(groups.cell_keys)
            )
            cells.append((groups, held.T.tocsr() @ said))
        return cells

    def _largest(self, values: np.ndarray, count: int) -> Weighted:
        # A word that opens a message is a term of its own, and is spelt as the word.
        spelt = {self._terms[term]: float(values[term]) for term in np.argsort(values)[-2 * count :]}
        return sorted((pair for pair in spelt.items() if pair[1] > 0), key=lambda pair: -pair[1])[:count]

    def _term_weights(self, activity: str) -> np.ndarray:
        row = self.activities.index(activity)
        return (self.arrays["weights"][row, 0] * self.arrays["rarity"][row, 0])[:-1]

    def _counts(self, messages: Messages) -> sparse.csr_array:
        found = self._terms.find(self._words(messages))
        entries = np.ones(len(found.flat), np.float32), found.flat, found.offsets
        return sparse.csr_array(entries, shape=(len(messages), len(self._terms)))

    def _words(self, messages: Messages) -> Words:
        return messages.words[self.spec["tokeniser"]]

    @cached_property
    def _terms(self) -> NGrams:
        return NGrams(Vocabulary(self.arrays["words"].tobytes()), self.arrays["pairs"])


def _stretches(
    cells: list[tuple[Groups, sparse.csr_array]], groups: Groups, chosen: slice | np.ndarray
) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
    """The counts in each stretch around these groups, and which row of them is each group's."""
    for read, counts in cells:
        lattice = read.lattice
        at = {axis: groups.position(chosen, axis) for axis in lattice.axes}
        # Groups of one moment and world stand together, and share the world's stretches.
        first = np.logical_or.reduce([run_starts(positions) for positions in at.values()])
        at = {axis: positions[first] for axis, positions in at.items()}
        for halves in _STRETCHES:
            moves = {"time": halves} | {axis: (0, 1) for axis in "xy" if axis in at}
            keys = [
                lattice.keys(at | {axis: at[axis] + step for axis, step in zip(moves, steps, strict=True)})
                for steps in itertools.product(*moves.values())
            ]
            yield _ones(find(read.cell_keys, np.stack(keys, 1)), counts.shape[0]) @ counts, first.cumsum() - 1


def _squares(groups: Groups, chosen: slice | np.ndarray) -> np.ndarray:
    """One number for each square, the same in every world."""
    if not groups.grid.square:
        return np.zeros(len(groups.keys[chosen]))
    return groups.position(chosen, "x") * 2.0**26 + groups.position(chosen, "y")


def _ones(columns: np.ndarray, width: int) -> sparse.csr_array:
    """A 1 in each row's columns, but for those that are -1."""
    entries = np.ones((columns >= 0).sum(), np.float32), columns[columns >= 0]
    return sparse.csr_array((*entries, ragged.offsets_of((columns >= 0).sum(axis=1))), (len(columns), width))


def _features(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    return sparse.hstack([tf_idf(counts[:, :-1], rarity), counts[:, -1:].log1p()], "csr")
