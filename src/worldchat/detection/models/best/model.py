"""Puts the two levels together. The second learns from scores that the first gave out of fold."""

import itertools
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Vocabulary, Words
from worldchat.detection.models.base import Model, Scores, Training, Weighted
from worldchat.detection.models.best.features import Surroundings, Table
from worldchat.detection.models.best.history import History, fit_histories
from worldchat.detection.models.best.mentions import named_by
from worldchat.detection.models.best.message_model import MessageModel, fit_message_models
from worldchat.detection.models.best.sampling import sample_windows
from worldchat.detection.models.best.stack import Stack, fit_stack
from worldchat.detection.models.best.terms import NGrams
from worldchat.detection.models.best.trees import ObliviousTree
from worldchat.detection.models.best.view import View

_FOLDS = 4
# Windows described at once, so that their features stay in the processor's cache.
_CHUNK = 1 << 13


class StackedModel(Model):
    calibrated: ClassVar[bool] = True

    def fit(self, training: Training) -> None:
        messages, view = training.messages, self._view
        events = {name: own for name, own in training.events.items() if name not in self.lacking}
        self.learnt = {"stacks": {}}
        if not events:
            return
        random, activities = np.random.default_rng(self.spec["seed"]), [*events.values()]
        bounds = np.unique(np.linspace(0, len(messages), _FOLDS + 1).astype(int)).tolist()
        folds = [slice(*pair) for pair in itertools.pairwise(bounds)]
        scorers = fit_message_models(messages, self._words(messages), activities, view, folds, random)
        histories = fit_histories(messages, activities, self.grid, folds)
        examples = sample_windows(messages, activities, view, random)
        tables = self._out_of_fold(messages, examples.windows, folds, scorers, histories)
        for name, table, labels, shift in zip(events, tables, examples.labels, examples.shifts, strict=True):
            rows = np.flatnonzero(labels >= 0)
            own = {feature: values[rows] for feature, values in table.items()}
            truth, window = labels[rows].astype(np.float32), examples.windows["time"][rows]
            stack, auc = fit_stack(own, truth, window, self.grid.overlap, random)
            self.learnt["stacks"][name] = vars(replace(stack, intercept=stack.intercept + shift))
            if auc is not None:
                self.validation[name] = auc
        self._keep(MessageModel.mean(scorers), History.mean(histories), messages)

    def score(self, messages: Messages, groups: Groups) -> Scores:
        scores = np.zeros((len(self.activities), len(groups)), np.float32)
        if not self._stacks or not len(groups):
            return Scores(scores)
        numbers = {name: number for number, name in enumerate(self.learnt["speakers"])}
        known = np.array([numbers.get(name, -1) for name in messages.speakers])
        named, lattice = self._named(messages), groups.lattice
        for first, end, rows in self._view.parts(messages):
            keys = np.searchsorted(lattice.axes["time"], [first, end]) * lattice.strides["time"]
            start, stop = np.searchsorted(groups.keys, keys)
            part = messages[rows]
            read = self._message_model.score(self._words(part))
            around = Surroundings(part, self._words(part), read, named, self._view)
            for chunk in (slice(i, min(i + _CHUNK, stop)) for i in range(start, stop, _CHUNK)):
                windows = {axis: groups.position(chunk, axis) for axis in lattice.axes}
                players = {"speaker": known[windows["speaker"]]} if self.grid.by_speaker else {}
                tables = around.describe(windows, self._history.look_up(windows | players))
                for (name, stack), table in zip(self._stacks.items(), tables, strict=True):
                    scores[self.activities.index(name), chunk] = stack.score(table)
        return Scores(scores)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        if activity not in self._stacks:
            return np.zeros(len(messages))
        found = self._message_model.terms.find(self._words(messages))
        return found.sums(self._term_weights(activity))

    def telling_words(self, activity: str, count: int) -> Weighted:
        if activity not in self._stacks:
            return []
        weights = self._term_weights(activity)
        return self._spelt(np.argsort(-weights, kind="stable")[: 4 * count], weights, count)

    def explain(self, activity: str, messages: Messages, count: int) -> Weighted:
        if activity not in self._stacks:
            return []
        found = self._message_model.terms.find(self._words(messages))
        weights = self._term_weights(activity)
        added = np.bincount(found.flat, minlength=len(weights)) * weights
        return self._spelt(np.flatnonzero(added), added, count)

    def _spelt(self, terms: np.ndarray, weights: np.ndarray, count: int) -> Weighted:
        """A word that opens a message is a term of its own, and is shown as the word."""
        totals: dict[str, float] = defaultdict(float)
        for term in terms:
            totals[self._message_model.terms[term]] += float(weights[term])
        return sorted((pair for pair in totals.items() if pair[1] > 0), key=lambda pair: -pair[1])[:count]

    def _term_weights(self, activity: str) -> np.ndarray:
        return self._message_model.term_weights[:, [*self._stacks].index(activity)]

    def _out_of_fold(
        self,
        messages: Messages,
        windows: Positions,
        folds: list[slice],
        scorers: list[MessageModel],
        histories: list[History],
    ) -> list[Table]:
        """The features of training windows, with each message and window judged by the other folds."""
        words, named = self._words(messages), self._named(messages)
        fold_starts = messages.time[[fold.start for fold in folds[1:]]]
        fold = np.searchsorted(fold_starts, (windows["time"] + 1) * self.grid.span_us // 2, "right")
        history = np.choose(fold, [own.look_up(windows) for own in histories])
        described = []
        for first, end, rows in self._view.parts(messages):
            chosen = slice(*np.searchsorted(windows["time"], [first, end]))
            shares = [slice(*np.clip([f.start, f.stop], rows.start, rows.stop)) for f in folds]
            read = [r.score(words[own]) for r, own in zip(scorers, shares, strict=True)]
            around = Surroundings(
                messages[rows], words[rows], np.concatenate(read, axis=2), named, self._view
            )
            described.append(
                around.describe({a: at[chosen] for a, at in windows.items()}, history[:, chosen])
            )
        return [
            {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            for parts in zip(*described, strict=True)
        ]

    def _keep(self, scorer: MessageModel, history: History, messages: Messages) -> None:
        named = int(messages.speaker.max()) + 1 if self.grid.by_speaker else 0
        self.learnt["speakers"] = messages.speakers[:named]
        self.arrays = {"words": scorer.terms.words.as_array(), "pairs": scorer.terms.pairs}
        self.arrays |= {"weights": scorer.weights, "ordinary": scorer.ordinary}
        self.arrays |= {"record_keys": history.keys, "record_counts": history.counts}

    @cached_property
    def _message_model(self) -> MessageModel:
        terms = NGrams(Vocabulary(self.arrays["words"].tobytes()), self.arrays["pairs"])
        return MessageModel(terms, self.arrays["weights"], self.arrays["ordinary"])

    @cached_property
    def _history(self) -> History:
        return History(self.arrays["record_keys"], self.arrays["record_counts"])

    @cached_property
    def _stacks(self) -> dict[str, Stack]:
        return {
            name: Stack(kept["weights"], kept["intercept"], [ObliviousTree(*tree) for tree in kept["trees"]])
            for name, kept in self.learnt["stacks"].items()
        }

    @cached_property
    def _view(self) -> View:
        return View.of(self.spec, self.grid)

    def _words(self, messages: Messages) -> Words:
        return messages.words[self.spec["tokeniser"]]

    def _named(self, messages: Messages) -> np.ndarray:
        return named_by(messages, self.spec["tokeniser"]) if self.grid.by_speaker else np.zeros(0)
