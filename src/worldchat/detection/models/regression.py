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
from worldchat.corpus.groups import Groups, indicator
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, find, run_starts
from worldchat.corpus.terms import NGrams, inverse_document_frequency, tf_idf
from worldchat.corpus.words import Vocabulary
from worldchat.detection.models.base import Model, Scores, Terms, Training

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
        sample = said.gather(np.arange(0, len(said), len(said) // _MOST_MESSAGES + 1))
        terms = NGrams.of(self.words_of(sample))
        self.arrays = {"words": terms.words.as_array(), "pairs": terms.pairs}
        # For each activity and stretch, a value for each term and a last one for the number of messages.
        shape = len(self.activities), len(self._grids) * len(_STRETCHES), len(terms) + 1
        idf, weights = np.zeros((2, *shape), np.float32)
        examples = self._examples(training, random)
        seen = distinct(np.concatenate([[], *(part[1] for parts in examples.values() for part in parts)]))
        by_square, intercepts = np.zeros((shape[0], len(seen))), np.zeros(shape[0])
        self.arrays |= {"idf": idf, "weights": weights, "intercepts": intercepts}
        self.arrays |= {"squares": seen, "square_weights": by_square}
        for activity, parts in examples.items():
            row, columns = self.activities.index(activity), [*zip(*parts, strict=True)]
            labels, squares = map(np.concatenate, columns[:2])
            if 0 < labels.sum() < len(labels):
                stretches = [sparse.vstack(counts, "csr") for counts in columns[2:]]
                frequency = np.stack([np.bincount(one.indices, minlength=shape[2]) for one in stretches])
                idf[row] = np.where(frequency, inverse_document_frequency(frequency, len(labels)), 0)
                features = sparse.hstack(
                    [*map(_features, stretches, idf[row]), self._one_hot(squares)], "csr"
                )
                fitted = LogisticRegression(solver="newton-cg", tol=1e-3).fit(features, labels)
                of_terms, by_square[row] = np.split(fitted.coef_[0], [frequency.size])
                weights[row], intercepts[row] = of_terms.reshape(frequency.shape), fitted.intercept_[0]

    def score(self, messages: Messages, groups: Groups) -> Scores:
        by_square = self._one_hot(_squares(groups, slice(None))) @ self.arrays["square_weights"].T
        scores = np.ascontiguousarray((by_square + self.arrays["intercepts"]).T)
        cells = self._cells(messages)
        for some in ragged.parts(len(groups), _GROUPS_AT_ONCE):
            for stretch, (counts, of_group) in enumerate(_stretches(cells, groups, some)):
                for row, idf in enumerate(self.arrays["idf"][:, stretch]):
                    weights = self.arrays["weights"][row, stretch].astype(float)
                    scores[row, some] += (_features(counts, idf) @ weights)[of_group]
        return Scores(scores)

    @cached_property
    def terms(self) -> dict[str, Terms]:
        terms = {}
        for row, activity in enumerate(self.activities):
            weights, idf = self.arrays["weights"][row, 0, :-1], self.arrays["idf"][row, 0, :-1]
            ranked = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
            terms[activity] = Terms(self._ngrams.spelling, weights * idf, self._ngrams.find, ranked)
        return terms

    def _examples(self, training: Training, random: np.random.Generator) -> dict[str, list]:
        """For each activity and part, the labels, squares and counts in each stretch of a sample of judged groups."""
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
                chosen = np.sort(np.concatenate([random.permutation(kind)[:most] for kind in kinds]))
                counts = [counts[of_group] for counts, of_group in _stretches(cells, groups, chosen)]
                examples.append((labels[chosen], _squares(groups, chosen), *counts))
        return found

    def _one_hot(self, squares: np.ndarray) -> sparse.csr_array:
        return indicator(find(self.arrays["squares"], squares)[:, None], len(self.arrays["squares"]))

    @property
    def _grids(self) -> list[Grid]:
        return list(dict.fromkeys([self.grid, Grid(self.grid.span)]))

    def _cells(self, messages: Messages) -> list[tuple[Groups, sparse.csr_array]]:
        """Under each grid that it reads, the counts of terms and of messages in every half-cell."""
        terms = self._ngrams.matrix(self.words_of(messages), np.float32)
        said = sparse.hstack([terms, sparse.csr_array(np.ones((len(messages), 1), np.float32))], "csr")
        grouped = (Groups.of(messages, grid) for grid in self._grids)
        return [(groups, groups.cell_members() @ said) for groups in grouped]

    @cached_property
    def _ngrams(self) -> NGrams:
        return NGrams(Vocabulary.stored(self.arrays["words"]), self.arrays["pairs"])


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
            held = find(read.cell_keys, np.stack(keys, 1))
            yield indicator(held, counts.shape[0]) @ counts, first.cumsum() - 1


def _squares(groups: Groups, chosen: slice | np.ndarray) -> np.ndarray:
    """One number for each square, the same in every world."""
    if not groups.grid.square:
        return np.zeros(len(groups.keys[chosen]))
    return groups.position(chosen, "x") * 2.0**26 + groups.position(chosen, "y")


def _features(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    return sparse.hstack([tf_idf(counts[:, :-1], idf), counts[:, -1:].log1p()], "csr")
