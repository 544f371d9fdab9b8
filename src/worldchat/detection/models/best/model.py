"""Puts the two levels together. The second learns from scores that the first gave out of fold."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Positions
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, encoder_of
from worldchat.corpus.ragged import find
from worldchat.detection.models.base import Model, Scores, Terms, Training
from worldchat.detection.models.best.features import PAPER, PRIOR, Features, Surroundings, View, feature_names
from worldchat.detection.models.best.message_model import MessageModel, fit_message_models
from worldchat.detection.models.best.priors import fit_paper, fit_prior, paper_signal, prior_signal
from worldchat.detection.models.best.sampling import WindowSample, fit_records, record_keys, sample_windows
from worldchat.detection.models.best.signals import CUES, Names, Signals, commonest_channels, signal_names
from worldchat.detection.models.best.stack import Stack, fit_stack
from worldchat.detection.models.best.trees import Trees
from worldchat.detection.models.specs import Spec
from worldchat.results.arrays import Arrays, append_arrays, read_arrays, write_arrays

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
            *models, mean = fit_message_models(messages, activities, folds, spec)
        descriptions = {name: spec["sounds_like"].get(name) for name in events if len(events[name])}
        described, arrays = [name for name in descriptions if descriptions[name]], mean.arrays
        prior = fit_prior(descriptions, messages, spec["tokeniser"], mean.terms.words) if described else {}
        for model, fold in zip(models, folds, strict=True):
            for signals in _model_signals(model, prior, messages[fold]):
                append_arrays(folder, {name: values.ravel() for name, values in signals.items()})
        about = {"described": described, "checksum": "meaning" in prior and encoder_of(messages).checksum}
        write_arrays(folder, arrays | prior, about if prior else {}, appended=signals)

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
        messages, signals = training.messages, {}
        with_events = {name: events for name, events in training.events.items() if len(events)}
        self.learnt |= {"with_events": [*with_events], "channels": commonest_channels(messages)}
        if tokeniser := self.spec.get("tokeniser"):
            arrays, about = read_arrays(training.shared[self.spec["name"]])
            signals = {
                name: arrays.pop(name).reshape(len(messages), -1)
                for name in (*CUES, "prior")
                if name in arrays
            }
            self.arrays = {name: np.array(array) for name, array in arrays.items()}
            self.learnt |= about
            if len(messages) <= _TRAINING_RUN and min(map(len, with_events.values())) < _FEW_EVENTS:
                few = Training(messages, with_events, self.grid)
                paper, signals["paper"] = fit_paper(few, tokeniser, _folds(messages))
                self.arrays |= paper
        self.learnt["speakers"] = messages.speakers if self.grid.by_speaker else []
        keys, records = fit_records(messages, [*with_events.values()], self.grid, _folds(messages))
        self.arrays |= {"record_keys": keys, "record_counts": records.mean(axis=0)}

        random = np.random.default_rng(self.spec["seed"])
        sample = sample_windows(training, [*with_events], random)
        names = feature_names(
            self._view, signal_names(tokeniser, self.learnt["channels"], self._view.past_only)
        )
        names += [PAPER] * ("paper" in signals) + [*PRIOR] * ("prior" in signals)
        tables = self._describe(replace(messages, extra=signals), sample, names, records)
        for number, name in enumerate(with_events):
            if name in self.lacking:
                continue
            rows = sample.labels[number] >= 0
            truth, window = sample.labels[number, rows].astype(np.float32), sample.windows["time"][rows]
            # An activity without a description has no use for the last features.
            read = slice(None if name in self.learnt.get("described", [name]) else -len(PRIOR))
            large, seed = sample.groups > _MANY_GROUPS, int(random.integers(2**31))
            stack, auc = fit_stack(names[read], tables[number][read], truth, window, self.grid, large, seed)
            intercept = stack.intercept + sample.shifts[number]
            self.learnt["stacks"][name] = {
                "weights": stack.weights,
                "intercept": intercept,
                "names": stack.names,
            }
            prefix = f"trees_{self.activities.index(name)}"
            self.arrays |= {f"{prefix}_{part}": array for part, array in vars(stack.trees).items()}
            if auc is not None:
                self.validation[name] = auc

    def _describe(
        self, messages: Messages, sample: WindowSample, names: list[str], records: np.ndarray
    ) -> list[np.ndarray]:
        """For each activity, features by examples. Each message and window is judged by the other folds."""
        windows, labels = sample.windows, sample.labels
        fold_starts = messages.time[[fold.start for fold in _folds(messages)[1:]]]

        def history(some: Positions) -> np.ndarray:
            fold = np.searchsorted(fold_starts, (some["time"] + 1) * self.grid.span_us // 2, "right")
            return records[fold, :, find(self.arrays["record_keys"], record_keys(some))].T

        tables = [np.zeros((len(names), np.count_nonzero(row >= 0)), np.float32) for row in labels]
        time, named, done = windows["time"], self._names(messages), [0] * len(labels)
        for first, end, rows in self._view.runs(messages, time, _TRAINING_RUN):
            chosen = slice(*np.searchsorted(time, [first, end]))
            sampled = {axis: at[chosen] for axis, at in windows.items()}
            features = Features(self._around(messages[rows], named, sampled), sampled, history)
            place = np.argsort(features.order)
            for number, table in enumerate(tables):
                wanted = place[labels[number, chosen] >= 0]
                columns = slice(done[number], done[number] + len(wanted))
                table[:, columns] = np.stack([features.get(name, number) for name in names])[:, wanted]
                done[number] = columns.stop
        return tables

    def prepared(self, messages: Messages) -> Messages:
        if not self._stacks or "tokeniser" not in self.spec or CUES[0] in messages.extra:
            return messages
        if checksum := self.learnt.get("checksum"):
            encoder_of(messages, checksum)
        runs = [*_model_signals(self._message_model, self.arrays, messages)]
        signals = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        return replace(messages, extra=signals)

    def score(self, messages: Messages, groups: Groups) -> Scores:
        scores = np.zeros((len(self.activities), len(groups)), np.float32)
        if not self._stacks or not len(groups):
            return Scores(scores)
        numbers = {name: number for number, name in enumerate(self.learnt["speakers"])}
        known = np.array([numbers.get(name, -1) for name in messages.speakers] if numbers else [])

        def history(some: Positions) -> np.ndarray:
            keys = record_keys(some | ({"speaker": known[some["speaker"]]} if numbers else {}))
            return self.arrays["record_counts"].take(find(self.arrays["record_keys"], keys), axis=1)

        named = self._names(messages)
        for first, end, rows in self._view.runs(messages, groups.moments(slice(None))[0], _SCORING_RUN):
            said, during = self.prepared(messages[rows]), groups.during(first, end)
            if "log_ratios" in self.arrays:
                paper = paper_signal(self.arrays, said, self.spec["tokeniser"])
                said = replace(said, extra={**said.extra, "paper": paper})
            around = self._around(said, named)
            for start in range(during.start, during.stop, _WINDOWS):
                chunk = slice(start, min(start + _WINDOWS, during.stop))
                features = Features(around, groups.positions(chunk), history)
                for name, stack in self._stacks.items():
                    found = stack.score(features, self.learnt["with_events"].index(name))
                    scores[self.activities.index(name), chunk][features.order] = found
        return Scores(scores)

    @cached_property
    def terms(self) -> dict[str, Terms]:
        terms, described = {}, self.learnt.get("described", [])
        for name in self._stacks if "tokeniser" in self.spec else ():
            ngrams, column = self._message_model.terms, self.learnt["with_events"].index(name)
            weights, words = self.arrays["weights"][:, column].mean(axis=1), slice(len(ngrams.words))
            if name in described:
                weights[words] += _PRIOR_WORDS * self.arrays["prior_weights"][words, described.index(name)]
            terms[name] = Terms(ngrams.spelling, weights, ngrams.find)
        return terms

    def _around(self, said: Messages, names: Names | None, sampled: Positions | None = None) -> Surroundings:
        signals = Signals(said, self.spec.get("tokeniser"), self.learnt["channels"], names)
        return Surroundings(signals, self._view, sampled)

    def _names(self, messages: Messages) -> Names | None:
        if self.grid.by_speaker and "tokeniser" in self.spec:
            return Names.of(messages, self.spec["tokeniser"], self.learnt.get("shared_names", True))
        return None

    @cached_property
    def _message_model(self) -> MessageModel:
        return MessageModel(self.spec["tokeniser"], self.learnt["channels"], self.arrays)

    @cached_property
    def _stacks(self) -> dict[str, Stack]:
        stacks = {}
        for name, kept in self.learnt["stacks"].items():
            prefix = f"trees_{self.activities.index(name)}"
            parts = (self.arrays[f"{prefix}_{part.name}"] for part in fields(Trees))
            stacks[name] = Stack(kept["weights"], kept["intercept"], kept["names"], Trees(*parts))
        return stacks

    @cached_property
    def _view(self) -> View:
        return View.of(self.spec, self.grid)


def _model_signals(model: MessageModel, priors: Arrays, messages: Messages) -> Iterator[Arrays]:
    """For one run of messages after the other: the cues, and `prior` if its arrays are among the `priors`."""
    for rows in messages.stretches(_SCORING_RUN):
        signals = model.score(said := messages[rows])
        if "prior_words" in priors:
            signals["prior"] = prior_signal(priors, said, model.tokeniser)
        yield signals


def _folds(messages: Messages) -> list[slice]:
    bounds = np.unique(np.linspace(0, len(messages), _FOLDS + 1).astype(int)).tolist()
    return [slice(*pair) for pair in itertools.pairwise(bounds)]
