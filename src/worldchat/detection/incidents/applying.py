"""The incidents of chat that the workflow has not read, as `worldchat apply` lists them."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa

from worldchat.config.detection import UNUSUAL
from worldchat.corpus.encoder import open_encoder
from worldchat.corpus.encoding import encode_messages
from worldchat.corpus.grid_names import grid_names
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages, Texts
from worldchat.corpus.tokenising import tokenise
from worldchat.detection.incidents.described import described_incidents
from worldchat.detection.incidents.merging import Incident
from worldchat.detection.incidents.trained import trained_incidents
from worldchat.detection.incidents.unusual import unusual_incidents
from worldchat.detection.incidents.windows import choose_grid
from worldchat.detection.models.base import Model
from worldchat.detection.models.described.descriptions import TOKENISER, Descriptions, encoder_of
from worldchat.detection.models.specs import Spec, needs_encoder
from worldchat.logs.schema import TIME
from worldchat.measures.chance import probability_of
from worldchat.results.arrays import read_arrays
from worldchat.results.folder import Results
from worldchat.times import MICROSECONDS

if TYPE_CHECKING:
    from worldchat.config.settings import Settings

_COLUMNS = pa.schema(
    {
        **dict.fromkeys(["task", "activity", "model", "grid"], pa.string()),
        "rank": pa.int64(),
        **dict.fromkeys(["score", "probability"], pa.float64()),
        **dict.fromkeys(["start", "end"], TIME),
        "world": pa.string(),
        **dict.fromkeys(["x", "y"], pa.float64()),
        **dict.fromkeys(["windows", "messages"], pa.int64()),
        **dict.fromkeys(["players", "words"], pa.list_(pa.string())),
        "match": pa.string(),
    }
)

log = logging.getLogger(__name__)


class NewChat:
    """Each ranking is a table of the `count` best incidents."""

    def __init__(self, chat: pa.Table, results: Results, count: int) -> None:
        self._chat, self._results, self._count = chat, results, count
        self.messages = encode_messages(chat)

    def grid(self, settings: "Settings", square: float | None, span_us: int | None) -> Grid:
        """The windows for what needs no trained model, with what the options say of them."""
        grid = choose_grid(self.messages, [Grid.named(name) for name in grid_names(settings, "detection")])
        asked = Grid(span_us / MICROSECONDS if span_us else grid.span, square or grid.square)
        return asked if len(self.messages.time[asked.placed(self.messages)]) else Grid(asked.span)

    def trained(self, activity: str, model: Model) -> pa.Table:
        found = trained_incidents(model, self._read_by(model.spec), activity, self._count)
        return self._table(activity, model.spec["name"], model.grid, found, model.calibrated)

    def unusual(self, grid: Grid) -> pa.Table:
        found = unusual_incidents(self._read_by({"tokeniser": TOKENISER}), grid, self._count)
        return self._table(UNUSUAL, UNUSUAL, grid, found)

    def described(self, activity: str, settings: "Settings", grid: Grid) -> list[pa.Table]:
        """Places and times, and players."""
        lines = settings.descriptions[activity]
        messages = self._read_by(
            {"tokeniser": TOKENISER, "encoder": settings.text.encoder, "sounds_like": lines}
        )
        descriptions = self._stored(activity, lines, encoder_of(messages).checksum)
        if descriptions is None:
            log.warning(
                "No run of `incidents` knows these lines of %s, so its slang is learnt from the new logs.",
                activity,
            )
            descriptions = Descriptions.learn(messages, {activity: lines})
        return [
            self._table(
                activity,
                "described",
                own,
                described_incidents(descriptions, messages, own, self._count, [activity])[activity],
            )
            for own in (grid, Grid(grid.span, by_speaker=True))
        ]

    def _stored(self, activity: str, lines: list[str], encoder: str) -> Descriptions | None:
        if not self._results.descriptions.exists():
            return None
        arrays, about = read_arrays(self._results.descriptions)
        fits = about.get("lines", {}).get(activity) == lines and about["encoder"] == encoder
        return Descriptions(arrays, about) if fits else None

    def _read_by(self, spec: Spec) -> Messages:
        """The messages with the words and the encoder that this model needs."""
        words = self.messages.words
        if (tokeniser := spec.get("tokeniser")) and tokeniser not in words:
            self.messages = replace(
                self.messages, words={**words, tokeniser: tokenise(self._chat["text"], tokeniser)}
            )
        encoder = open_encoder(spec["encoder"], self._results.encoder) if needs_encoder(spec) else None
        return replace(self.messages, text=Texts(self._chat, range(len(self._chat)), encoder))

    def _table(
        self, activity: str, model: str, grid: Grid, found: list[Incident], calibrated: bool = False
    ) -> pa.Table:
        about = {"task": grid.task, "activity": activity, "model": model, "grid": grid.label}
        rows = [
            about
            | {"rank": rank, "probability": float(probability_of(incident.score)) if calibrated else None}
            | incident.describe(self.messages)
            for rank, incident in enumerate(found, 1)
        ]
        return pa.Table.from_pylist(rows, _COLUMNS)
