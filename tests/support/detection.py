"""The workflow's stages of detection, run in this process."""

import pyarrow as pa

from support.worlds import encoded
from worldchat.corpus.events import save_events
from worldchat.corpus.messages import save_messages
from worldchat.corpus.words import save_words
from worldchat.detection.models.specs import batch_of
from worldchat.logs.schema import CHAT
from worldchat.planning.division import Reading
from worldchat.results.files import read_document
from worldchat.results.folder import Results
from worldchat.results.parquet import write_parquet
from worldchat.stages import detection
from worldchat.stages.job import Job
from worldchat.times import to_text


class Stages:
    def __init__(self, folder, chat, events, specs, test_from, parts=1, folds=1, gap="0s", **split_by):
        self.results, self.specs = Results(folder), specs
        self.tokenisers = sorted({spec["tokeniser"] for spec in specs if "tokeniser" in spec}) or ["words"]
        for tokeniser in self.tokenisers:
            messages, happened = encoded(chat, events, tokeniser)
            save_words(self.results.words(tokeniser), [messages.words[tokeniser]])
        save_messages(self.results.message_arrays, [messages])
        save_events(self.results.event_arrays, [happened])
        self.results.chat.mkdir(parents=True, exist_ok=True)
        write_parquet(self.results.chat / "0.parquet", pa.Table.from_pylist(chat, CHAT))
        self.results.split.parent.mkdir(exist_ok=True)
        settings = {
            "split": {"test_from": to_text(test_from), "gap": gap, "folds": folds} | split_by,
            "timezone": "UTC",
        }
        outputs = {"split": self.results.split, "parts": self.results.parts_file}
        self._run(detection.split, settings | {"parts": parts, "slow": False}, {}, outputs)
        self.reading = Reading(self.results)
        self.parts = [part.name for part in self.results.parts()]

    def _run(self, stage, settings, inputs, outputs):
        inputs = inputs | {"events": self.results.event_arrays}
        stage(Job({"tokenisers": self.tokenisers} | settings, inputs, outputs, self.results, 1, False))

    def train(self, grid, activities):
        for batch, own in self._batches().items():
            folder = self.results.models(grid.name, batch)
            folder.parent.mkdir(parents=True, exist_ok=True)
            settings = {"bundle": grid.name, "models": own, "activities": activities}
            self._run(detection.train, settings | self.reading.of_training(own), {}, {"models": folder})

    def score(self, grid):
        for part in self.parts:
            settings = {"bundle": grid.name, "part": part} | self.reading.of_part(part, grid.name, self.specs)
            groups = {"groups": self.results.groups(grid.name, part)}
            self._run(detection.group, settings, {}, groups)
            for batch, own in self._batches().items():
                inputs = groups | {"models": self.results.models(grid.name, batch)}
                outputs = {"scores": self.results.scores(grid.name, batch, part)}
                self._run(
                    detection.score, settings | {"models": [spec["name"] for spec in own]}, inputs, outputs
                )

    def evaluate(self, grid, activities, per_day=()):
        settings = {"bundle": grid.name, "models": self.specs, "activities": activities, "seed": 0}
        path = self.results.root / "evaluation.json"
        self._run(detection.evaluate, settings | {"false_alarms_per_day": per_day}, {}, {"evaluation": path})
        return read_document(path)["rows"]

    def _batches(self):
        return {
            batch_of(spec): [own for own in self.specs if batch_of(own) == batch_of(spec)]
            for spec in self.specs
        }
