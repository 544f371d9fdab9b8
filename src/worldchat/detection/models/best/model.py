"""Puts the two levels together. The second learns from scores that the first gave out of fold."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, encoder_of
from worldchat.detection.models.base import Model, Scores, Terms, Training
from worldchat.detection.models.best.cues import CUES
from worldchat.detection.models.best.features import PAPER, PRIOR, Features, Surroundings, View, feature_names
from worldchat.detection.models.best.message_model import MessageModel, fit_message_models, mean_arrays
from worldchat.detection.models.best.priors import Prior, fit_paper, paper_signal
from worldchat.detection.models.best.sampling import Record, WindowSample, fit_records, sample_windows
from worldchat.detection.models.best.signals import Names, Signals, commonest_channels, signal_names
from worldchat.detection.models.best.stack import Examples, Stack, fit_stack
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import append_arrays, read_arrays, release, write_arrays

_FOLDS = 4
# Messages and windows in hand at once.
_TRAINING_RUN, _SCORING_RUN, _WINDOWS = 1 << 18, 1 << 15, 1 << 17
# Scoring takes time in proportion to groups times features, so from so many groups a corpus counts as large.
_MANY_GROUPS = 500_000
# With more events of every activity, `paper` adds nothing to the message model.
_FEW_EVENTS = 200
# The share of a description's word scores that the telling words start from. Events soon outweigh it.
_PRIOR_WORDS = 0.04


class StackedModel(Model):
    calibrated: ClassVar[bool] = True

    @classmethod
    def fit_shared(cls, spec: Spec, messages: Messages, events: Mapping[str, Events], folder: Path) -> None:
        """The message model with its scores of the training side out of fold, and the same for descriptions."""
        if not (activities := [*filter(len, events.values())]) or not len(messages):
            write_arrays(folder, {})
            return
        folds = _folds(messages)
        with threadpool_limits(1):  # BLAS adds in another order with more threads
            models = fit_message_models(messages, activities, folds, spec)
        for model, fold in zip(models, folds, strict=True):
            for rows in (said := messages[fold]).stretches(_SCORING_RUN):
                append_arrays(folder, {"scores": model.score(said[rows]).transpose(2, 0, 1).ravel()})
        arrays, about = mean_arrays(models), {}
        descriptions = {name: spec["sounds_like"].get(name) for name in events if len(events[name])}
        if described := [name for name in descriptions if descriptions[name]]:
            prior = Prior.learn(descriptions, messages, spec["tokeniser"], models[0].terms.words)
            signal = np.concatenate([prior.signal(messages[rows]) for rows in messages.stretches()])
            arrays |= prior.arrays | {"prior": signal}
            about = {"described": described, "checksum": prior.encodes and encoder_of(messages).checksum}
        write_arrays(folder, arrays, about, appended=["scores"])

    def fit(self, training: Training) -> None:
        self.learnt = {"stacks": {}}
        if set(training.events) - set(self.lacking):
            with threadpool_limits(1):
                self._fit(training)
        if "encoder" in self.spec and not self.learnt.get("checksum"):
            # What it taught is in the weights by now, and whoever scores with them need not fetch it.
            self.learnt["encoder"] = self.spec["encoder"]
            self.spec = self.spec | {"encoder": None, "sounds_like": {}}

    def _fit(self, training: Training) -> None:
        messages, cue_scores = replace(training.messages, extra=(extra := {})), None
        with_events = {name: events for name, events in training.events.items() if len(events)}
        self.learnt |= {"with_events": [*with_events], "channels": commonest_channels(messages)}
        if tokeniser := self.spec.get("tokeniser"):
            arrays, about = read_arrays(training.shared[self.spec["name"]])
            cue_scores, self.learnt = arrays.pop("scores"), self.learnt | about
            extra |= {"prior": arrays.pop("prior")} if about else {}
            self.arrays = {name: np.array(array) for name, array in arrays.items()}
            if len(messages) <= _TRAINING_RUN and min(map(len, with_events.values())) < _FEW_EVENTS:
                paper, extra["paper"] = fit_paper(
                    Training(messages, with_events, self.grid), tokeniser, _folds(messages)
                )
                self.arrays |= paper
        self.learnt["speakers"] = messages.speakers if self.grid.by_speaker else []
        records = fit_records(messages, [*with_events.values()], self.grid, _folds(messages))
        self.arrays["record_keys"] = records[0].keys
        self.arrays["record_counts"] = np.mean([record.counts for record in records], axis=0)

        random = np.random.default_rng(self.spec["seed"])
        sample = sample_windows(training, [*with_events], random)
        signals = signal_names(self.spec.get("tokeniser"), self.learnt["channels"], self._view.past_only)
        names = feature_names(self._view, signals) + [PAPER] * ("paper" in messages.extra)
        names += PRIOR if "prior" in messages.extra else []
        tables = self._describe(messages, sample, names, cue_scores, records)
        for number, name in enumerate(with_events):
            if name in self.lacking:
                continue
            rows = sample.labels[number] >= 0
            truth, window = sample.labels[number, rows].astype(np.float32), sample.windows["time"][rows]
            # An activity without a description has no use for the last features.
            read = slice(None if name in self.learnt.get("described", [name]) else -len(PRIOR))
            table, shift = tables[number][read], sample.shifts[number]
            examples = Examples(names[read], table, truth, window, self.grid, shift)
            stack, auc = fit_stack(examples, sample.groups > _MANY_GROUPS, int(random.integers(2**31)))
            self.learnt["stacks"][name], trees = stack.as_stored(f"trees_{self.activities.index(name)}")
            self.arrays |= trees
            if auc is not None:
                self.validation[name] = auc

    def _describe(
        self,
        messages: Messages,
        sample: WindowSample,
        names: list[str],
        cue_scores: np.ndarray | None,
        records: list[Record],
    ) -> list[np.ndarray]:
        """For each activity, features by examples. Each message and window is judged by the other folds."""
        windows, labels = sample.windows, sample.labels
        fold_starts = messages.time[[fold.start for fold in _folds(messages)[1:]]]

        def history(some: Positions) -> np.ndarray:
            fold = np.searchsorted(fold_starts, (some["time"] + 1) * self.grid.span_us // 2, "right")
            return np.choose(fold, [record.look_up(some) for record in records])

        def scores_of(rows: slice) -> np.ndarray:
            assert cue_scores is not None
            release(cue_scores)
            return cue_scores.reshape(len(messages), len(labels), len(CUES))[rows].transpose(1, 2, 0)

        tables = [np.zeros((len(names), np.count_nonzero(row >= 0)), np.float32) for row in labels]
        time, named, done = windows["time"], self._names(messages), [0] * len(labels)
        for first, end, rows in self._view.runs(messages, time, _TRAINING_RUN):
            chosen = slice(*np.searchsorted(time, [first, end]))
            sampled = {axis: at[chosen] for axis, at in windows.items()}
            signals = self._signals(messages[rows], partial(scores_of, rows), named)
            features = Features(Surroundings(signals, self._view, sampled), sampled, history)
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
        record = Record(self.arrays["record_keys"], self.arrays["record_counts"])
        numbers = {name: number for number, name in enumerate(self.learnt["speakers"])}
        known = np.array([numbers.get(name, -1) for name in messages.speakers] if numbers else [])

        def history(some: Positions) -> np.ndarray:
            return record.look_up(some | ({"speaker": known[some["speaker"]]} if numbers else {}))

        if checksum := self.learnt.get("checksum"):
            encoder_of(messages, checksum)
        named = self._names(messages)
        for first, end, rows in self._view.runs(messages, groups.moments(slice(None))[0], _SCORING_RUN):
            said, during = self._with_priors(messages[rows]), groups.during(first, end)
            signals = self._signals(said, lambda said=said: self._message_model.score(said), named)
            around = Surroundings(signals, self._view)
            for start in range(during.start, during.stop, _WINDOWS):
                chunk = slice(start, min(start + _WINDOWS, during.stop))
                features = Features(around, groups.positions(chunk), history)
                for name, stack in self._stacks.items():
                    found = stack.score(features, self.learnt["with_events"].index(name))
                    scores[self.activities.index(name), chunk][features.order] = found
        return Scores(scores)

    def terms(self, activity: str) -> Terms | None:
        if activity not in self._stacks or "tokeniser" not in self.spec:
            return None
        model, column = self._message_model, self.learnt["with_events"].index(activity)
        weights, words = model.weights[:, column].mean(axis=1), slice(len(model.terms.words))
        if activity in (described := self.learnt.get("described", [])):
            weights[words] += _PRIOR_WORDS * self.arrays["prior_weights"][words, described.index(activity)]
        return Terms(model.terms.spelling, weights, model.terms.find)

    def _with_priors(self, said: Messages) -> Messages:
        """With the signals `prior` and `paper`, if this model reads them."""
        extra, tokeniser = {}, self.spec.get("tokeniser", "")
        if "prior_words" in self.arrays:
            extra["prior"] = Prior(tokeniser, self.arrays).signal(said)
        if "log_ratios" in self.arrays:
            extra["paper"] = paper_signal(self.arrays, said, tokeniser)
        return replace(said, extra=extra)

    def _signals(
        self, said: Messages, scores: Callable[[], np.ndarray], names: Callable[[], Names]
    ) -> Signals:
        return Signals(said, self.spec.get("tokeniser"), self.learnt["channels"], scores, names)

    def _names(self, messages: Messages) -> Callable[[], Names]:
        return cache(
            lambda: Names.of(messages, self.spec["tokeniser"], self.learnt.get("shared_names", True))
        )

    @cached_property
    def _message_model(self) -> MessageModel:
        return MessageModel.from_arrays(self.spec["tokeniser"], self.learnt["channels"], self.arrays)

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
