"""The incidents of chat that the workflow has not read, as `worldchat apply` lists them."""

import logging
from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from worldchat.config.detection import UNUSUAL
from worldchat.corpus.encoder import open_encoder
from worldchat.corpus.encoding import encode_chat
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages, encoder_of, texts_of
from worldchat.descriptions.matching import scorer_for
from worldchat.descriptions.scorer import TOKENISER, Scorer
from worldchat.detection.incidents.described import described_incidents
from worldchat.detection.incidents.finding import TYPES, choose_grid, listed, proven, trained_incidents
from worldchat.detection.incidents.unusual import unusual_incidents
from worldchat.detection.models.base import Model
from worldchat.detection.models.specs import Spec, by_preference, needs_encoder, specs_of, tokenisers_of
from worldchat.detection.trial import trained_models
from worldchat.errors import WorldchatError
from worldchat.results.arrays import read_arrays
from worldchat.results.folder import Results
from worldchat.results.parts import grid_names
from worldchat.times import MICROSECONDS

if TYPE_CHECKING:
    from worldchat.config.settings import Settings

_COLUMNS = ["task", "activity", "model", "grid", "rank", "score", "probability", "start", "end", "world"]
_COLUMNS += ["x", "y", "windows", "messages", "players", "words", "match"]

log = logging.getLogger(__name__)


class Application:
    """What the options ask for. It is settled, and refused if need be, before any log is read."""

    def __init__(self, settings: "Settings", options: Namespace) -> None:
        self._settings, self._options, self._results = settings, options, Results.at(settings.results)
        stored = self._results.descriptions
        self._arrays, self._about = read_arrays(stored) if stored.exists() else ({}, {})
        model, wanted = options.model, options.activity
        kind = next((one.kind for one in settings.models if one.name == model), model)
        if kind == "described" and not settings.descriptions:
            raise WorldchatError(f"--model {model} needs an activity with example lines under `sounds_like`.")
        self._described = settings.descriptions if kind in (None, "described") else {}
        self._unusual = wanted == UNUSUAL and all(one.name != UNUSUAL for one in settings.activities)
        # No trained grid has to fit --square and --span when no trained model is going to be used.
        by_lines = wanted in set(self._described) - {one["name"] for one in settings.logged_activities}
        self.models = [] if self._unusual or by_lines or kind == "described" else self._trained()
        self._activities = [] if self._unusual else self._asked_for(wanted)

    def rankings(self, chat: pa.Table) -> list[pa.Table]:
        """A table of the best incidents for each activity and task."""
        specs, count = [model.spec for model in self.models], self._options.top
        messages = encode_chat(chat, {TOKENISER, *tokenisers_of(specs)})
        squares = self._options.square or any(model.grid.square for model in self.models)
        if squares and np.isnan(messages.x).all():
            self.models = [model for model in self.models if not model.grid.square]
            log.warning("These logs have no coordinates, so no grid with squares is used.")
        grid, tables = self._grid(messages), []
        if self._unusual:
            tables.append(listed(unusual_incidents(messages, grid, count), messages, UNUSUAL, grid))
        for activity in self._activities:
            if self._goes_by_description(activity):
                said = self._read_by({"encoder": self._settings.text.encoder, "sounds_like": True}, messages)
                scorer = self._scorer(activity, said)
                for one in (grid, Grid(grid.span, by_speaker=True)):
                    found = described_incidents(scorer, {activity: {}}, said, one, count)
                    tables.append(listed(found, said, "described", one))
            is_trained = self._knowing(activity) or activity not in self._described
            for model in self._chosen(activity) if is_trained else []:
                said = self._read_by(model.spec, messages)
                trained = trained_incidents(model, said, [activity], count, proven(self._results, model))
                tables.append(listed(trained, said, model.spec["name"], model.grid, model.calibrated))
        if not tables:
            raise WorldchatError("No trained model can score these logs.")
        return [pa.Table.from_pylist(rows, pa.schema({n: TYPES[n] for n in _COLUMNS})) for rows in tables]

    def _grid(self, messages: Messages) -> Grid:
        """The windows for what needs no trained model, with what the options say of them."""
        grid = choose_grid(messages, [*map(Grid.named, grid_names(self._settings, "detection"))])
        asked = Grid((self._options.span or grid.span_us) / MICROSECONDS, self._options.square or grid.square)
        return asked if len(messages.time[asked.placed(messages)]) else Grid(asked.span)

    def _read_by(self, spec: Spec, messages: Messages) -> Messages:
        encoder = open_encoder(spec["encoder"], self._results.encoder) if needs_encoder(spec) else None
        return replace(messages, text=replace(texts_of(messages), encoder=encoder))

    def _goes_by_description(self, activity: str) -> bool:
        """Without a model, or beside one that has not beaten the message count, if a run has learnt it."""
        if activity not in self._described or not (models := self._knowing(activity)):
            return activity in self._described
        return self._has_learnt(activity) and activity not in proven(self._results, models[0])

    def _has_learnt(self, activity: str) -> bool:
        lines = self._about.get("lines", {}).get(activity)
        return lines == self._described[activity] and not self._about["unavailable"]

    def _scorer(self, activity: str, messages: Messages) -> Scorer:
        """That of the last run, which knows the verdicts, unless the description or the encoder has changed."""
        if self._has_learnt(activity) and self._about["encoder"] == encoder_of(messages).checksum:
            return Scorer.among(self._arrays, [[*self._about["lines"]].index(activity)])
        return scorer_for(messages, {activity: self._described[activity]})

    def _trained(self) -> list[Model]:
        """The trained models that the options allow, the preferred first."""
        specs, name = specs_of(self._settings), self._options.model
        named = [spec for spec in specs if spec["name"] == name]
        if name and not named:
            raise WorldchatError(f"--model should be one of {', '.join(spec['name'] for spec in specs)}.")
        grids = grid_names(self._settings, "detection") + grid_names(self._settings, "forensics")
        models = trained_models(self._results, grids, named or by_preference(specs) or specs)
        models = [model for model in models if model.spec["kind"] != "described"]
        if not models and not self._described:
            raise WorldchatError(
                f"{self._results.root} holds no trained model{f' {name}' if name else ''}. "
                "`worldchat run detection forensics` with the same config trains on logs that have events. "
                "Without events, give an activity example lines under `sounds_like`, or try --activity unusual."
            )
        places = [model.grid for model in models if not model.grid.by_speaker]
        known = dict.fromkeys(places or [model.grid for model in models])
        square, span = self._options.square, self._options.span
        fitting = [grid for grid in known if square in (None, grid.square) and span in (None, grid.span_us)]
        if models and not fitting:
            labels = "; ".join(grid.label for grid in known)
            raise WorldchatError(f"No trained grid has that --square and --span. There are: {labels}.")
        return [model for model in models if model.grid in fitting or (model.grid.by_speaker and places)]

    def _asked_for(self, wanted: str | None) -> list[str]:
        able = [*(name for model in self.models for name in model.activities), *self._described]
        known = [
            *dict.fromkeys([*(one.name for one in self._settings.activities if one.name in able), *able])
        ]
        if wanted in (*known, "all"):
            return [wanted] if wanted in known else known
        if wanted or not known:
            names = ", ".join(known) or "none"
            raise WorldchatError(
                f"--activity should be all, unusual or one of those trained or described: {names}."
            )
        first, *others = [name for name in known if name in self._described or self._knowing(name)] or known
        if others:
            log.warning("This ranks %s. --activity also takes %s or all.", first, ", ".join(others))
        return [first]

    def _knowing(self, activity: str) -> list[Model]:
        return [one for one in self.models if activity in one.activities and activity not in one.lacking]

    def _chosen(self, activity: str) -> list[Model]:
        """One for places and times, and one for players whose span is the nearest to it."""
        chosen = [model for model in self._knowing(activity) if not model.grid.by_speaker][:1]
        players = [model for model in self._knowing(activity) if model.grid.by_speaker]
        if not chosen:
            cure = "Add a grid such as {span: 10min} to detection.grids, and run detection."
            log.warning(
                "No grid that fits these logs has learnt %s, so times are not ranked. %s", activity, cure
            )
        if not players:
            log.warning("No forensics model has learnt %s, so players are not ranked.", activity)
            return chosen
        span = (chosen or players)[0].grid.span
        alike = [model for model in players if model.spec == players[0].spec]
        return [*chosen, min(alike, key=lambda model: abs(np.log(model.grid.span / span)))]
