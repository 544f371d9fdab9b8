"""Puts the two levels together. The second learns from scores that the first gave out of fold."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Model, Scores, Training, Weighted
from worldchat.detection.models.best.cues import CUES
from worldchat.detection.models.best.features import Features, Surroundings, View, feature_names
from worldchat.detection.models.best.message_model import MANNERS, MessageModel, fit_message_models
from worldchat.detection.models.best.sampling import Record, fit_histories, sample_windows
from worldchat.detection.models.best.signals import Names, Signals, commonest_channels, signal_names
from worldchat.detection.models.best.stack import Examples, Stack, fit_stack
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import append_arrays, read_arrays, release, write_arrays

_FOLDS = 4
# Messages and windows in hand at once.
_TRAINING_RUN, _SCORING_RUN, _WINDOWS = 1 << 18, 1 << 15, 1 << 17
# Scoring takes time in proportion to groups times features, so from so many groups a stack is thrifty.
_MANY_GROUPS = 500_000


@dataclass
class StackedModel(Model):
    calibrated: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.learnt.get("stacks") and "version" not in self.learnt:
            # The first version knew no channels or manners. Its features are all among today's.
            self.learnt |= {"version": 1, "cued": [*self.learnt["stacks"]], "channels": []}
            self.arrays["manners"] = np.zeros(
                (math.prod(MANNERS), *self.arrays["ordinary"].shape), np.float32
            )

    @classmethod
    def fit_shared(cls, spec: Spec, messages: Messages, events: Mapping[str, Events], folder: Path) -> None:
        """The message model, and its scores of the training side out of fold."""
        if not (activities := [own for own in events.values() if len(own)]) or not len(messages):
            write_arrays(folder, {})
            return
        folds = _folds(messages)
        with _one_thread():
            models = fit_message_models(messages, activities, folds, spec)
        for model, fold in zip(models, folds, strict=True):
            for rows in (said := messages[fold]).stretches(_SCORING_RUN):
                append_arrays(folder, {"scores": model.score(said[rows]).transpose(2, 0, 1).ravel()})
        write_arrays(folder, MessageModel.mean(models).as_arrays(), appended=["scores"])

    def fit(self, training: Training) -> None:
        self.learnt = {"version": 2, "stacks": {}}
        if "encoder" in self.spec:
            # What it taught is in the weights by now, and whoever scores with them need not fetch it.
            self.learnt["encoder"], self.spec = self.spec["encoder"], self.spec | {"encoder": None}
        if set(training.events) - set(self.lacking):
            with _one_thread():
                self._fit(training)

    def _fit(self, training: Training) -> None:
        messages, cue_scores = training.messages, None
        if "tokeniser" in self.spec:
            arrays, _ = read_arrays(training.shared[self.spec["name"]])
            cue_scores = arrays.pop("scores")
            self.arrays = {name: np.array(array) for name, array in arrays.items()}
        cued = [name for name, events in training.events.items() if len(events)]
        self.learnt |= {"cued": cued, "channels": commonest_channels(messages)}
        self.learnt["speakers"] = messages.speakers if self.grid.by_speaker else []
        activities = [training.events[name] for name in cued]
        histories = fit_histories(messages, activities, self.grid, _folds(messages))
        history = Record.mean(histories)
        self.arrays |= {"record_keys": history.keys, "record_counts": history.counts}

        random = np.random.default_rng(self.spec["seed"])
        sample = sample_windows(training, cued, random)
        signals = signal_names(self.spec.get("tokeniser"), self.learnt["channels"], self._view.past_only)
        names = feature_names(self._view, signals)
        tables = self._describe(messages, sample.windows, sample.labels, names, cue_scores, histories)
        thrifty = bool(sample.groups > _MANY_GROUPS)
        for number, name in enumerate(cued):
            if name in self.lacking:
                continue
            rows = sample.labels[number] >= 0
            truth, window = sample.labels[number, rows].astype(np.float32), sample.windows["time"][rows]
            examples = Examples(
                names, tables[number], truth, window, self.grid.overlap, sample.shifts[number]
            )
            stack, auc = fit_stack(examples, thrifty, int(random.integers(2**31)))
            self.learnt["stacks"][name], trees = stack.as_stored(f"trees_{self.activities.index(name)}")
            self.arrays |= trees
            if auc is not None:
                self.validation[name] = auc

    def _describe(
        self,
        messages: Messages,
        windows: Positions,
        labels: np.ndarray,
        names: list[str],
        cue_scores: np.ndarray | None,
        histories: list[Record],
    ) -> list[np.ndarray]:
        """For each activity, features by examples. Each message and window is judged by the other folds."""
        fold_starts = messages.time[[fold.start for fold in _folds(messages)[1:]]]

        def history(some: Positions) -> np.ndarray:
            fold = np.searchsorted(fold_starts, (some["time"] + 1) * self.grid.span_us // 2, "right")
            return np.choose(fold, [own.look_up(some) for own in histories])

        def scores_of(rows: slice) -> np.ndarray:
            assert cue_scores is not None
            release(cue_scores)
            return cue_scores.reshape(len(messages), len(labels), len(CUES))[rows].transpose(1, 2, 0)

        tables = [np.zeros((len(names), np.count_nonzero(own >= 0)), np.float32) for own in labels]
        time, named, done = windows["time"], self._names(messages), [0] * len(labels)
        for first, end, rows in self._view.runs(messages, time, _TRAINING_RUN):
            chosen = slice(*np.searchsorted(time, [first, end]))
            around = self._surroundings(messages[rows], partial(scores_of, rows), named)
            features = Features(around, {axis: own[chosen] for axis, own in windows.items()}, history)
            place = np.argsort(features.order)
            for number, table in enumerate(tables):
                wanted = place[labels[number, chosen] >= 0]
                columns = slice(done[number], done[number] + len(wanted))
                table[:, columns] = np.stack([features.get(name, number) for name in names])[:, wanted]
                done[number] = columns.stop
        return tables

    def score(self, messages: Messages, groups: Groups) -> Scores:
        scores = np.zeros((len(self.activities), len(groups)), np.float32)
        if not self._stacks or not len(groups):
            return Scores(scores)
        numbers = {name: number for number, name in enumerate(self.learnt["speakers"])}
        known = np.array([numbers.get(name, -1) for name in messages.speakers] if numbers else [])

        def history(some: Positions) -> np.ndarray:
            return self._history.look_up(some | ({"speaker": known[some["speaker"]]} if numbers else {}))

        named = self._names(messages)
        for first, end, rows in self._view.runs(messages, groups.moments(slice(None))[0], _SCORING_RUN):
            said, during = messages[rows], groups.during(first, end)
            around = self._surroundings(said, partial(self._cue_scores, said), named)
            for start in range(during.start, during.stop, _WINDOWS):
                chunk = slice(start, min(start + _WINDOWS, during.stop))
                windows = {axis: groups.position(chunk, axis) for axis in groups.lattice.axes}
                features = Features(around, windows, history)
                for name, stack in self._stacks.items():
                    own = stack.score(features, self.learnt["cued"].index(name))
                    scores[self.activities.index(name), chunk][features.order] = own
        return Scores(scores)

    def message_scores(self, activity: str, messages: Messages) -> np.ndarray:
        if not self._has_words(activity):
            return np.zeros(len(messages))
        found = self._message_model.terms.find(messages.words[self.spec["tokeniser"]])
        return found.sums(self._term_weights(activity))

    def telling_words(self, activity: str, count: int) -> Weighted:
        if not self._has_words(activity):
            return []
        weights = self._term_weights(activity)
        return self._spelt(np.argsort(-weights, kind="stable")[: 4 * count], weights, count)

    def explain(self, activity: str, messages: Messages, count: int) -> Weighted:
        if not self._has_words(activity):
            return []
        found = self._message_model.terms.find(messages.words[self.spec["tokeniser"]])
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
        return self._message_model.term_weights[:, self.learnt["cued"].index(activity)]

    def _cue_scores(self, messages: Messages) -> np.ndarray:
        return self._message_model.score(messages)

    def _has_words(self, activity: str) -> bool:
        return activity in self._stacks and "tokeniser" in self.spec

    def _surroundings(
        self, messages: Messages, cue_scores: Callable[[], np.ndarray], names: Callable[[], Names]
    ) -> Surroundings:
        signals = Signals(messages, self.spec.get("tokeniser"), self.learnt["channels"], cue_scores, names)
        return Surroundings(signals, self._view)

    def _names(self, messages: Messages) -> Callable[[], Names]:
        return cache(lambda: Names.of(messages, self.spec["tokeniser"], shared=self.learnt["version"] > 1))

    @cached_property
    def _message_model(self) -> MessageModel:
        return MessageModel.from_arrays(self.spec["tokeniser"], self.learnt["channels"], self.arrays)

    @cached_property
    def _history(self) -> Record:
        return Record(self.arrays["record_keys"], self.arrays["record_counts"])

    @cached_property
    def _stacks(self) -> dict[str, Stack]:
        return {
            name: Stack.from_stored(f"trees_{self.activities.index(name)}", kept, self.arrays)
            for name, kept in self.learnt["stacks"].items()
        }

    @cached_property
    def _view(self) -> View:
        return View.of(self.spec, self.grid)


def _folds(messages: Messages) -> list[slice]:
    bounds = np.unique(np.linspace(0, len(messages), _FOLDS + 1).astype(int)).tolist()
    return [slice(*pair) for pair in itertools.pairwise(bounds)]


def _one_thread() -> AbstractContextManager:
    """BLAS adds in another order with more threads."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)
