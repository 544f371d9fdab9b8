"""What a job of detection reads of the corpus, as it stands on its ticket. See `results.parts`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from worldchat.corpus.grid_names import grid_sizes
from worldchat.detection.models.specs import Spec, reach_of, tokenisers_of
from worldchat.own_code import digest_of, is_own
from worldchat.results.documents import read_document
from worldchat.results.folder import Results
from worldchat.results.parts import Parts
from worldchat.times import MICROSECONDS

# A part also groups the window after its last, which ends up to a span later.
_MARGIN_SPANS = 1


@dataclass
class Reading:
    """It may be asked only once the checkpoint has run."""

    results: Results

    @cached_property
    def parts(self) -> Parts:
        return Parts.load(self.results.parts_file)

    @cached_property
    def _folds(self) -> list[dict[str, Any]]:
        return read_document(self.results.split)["folds"]

    def of_training(self, specs: list[Spec]) -> dict[str, Any]:
        folds, tokenisers = self._folds, tokenisers_of(specs)
        if own := [digest_of(spec["kind"]) for spec in specs if is_own(spec["kind"])]:
            # It scores the test side in the same job, and has the chat among its inputs.
            return {"folds": folds, "tokenisers": tokenisers, "content": own}
        content = self.parts.digests_until(folds[-1]["train_until"], tokenisers) if folds else []
        return {"folds": folds, "tokenisers": tokenisers, "content": [*content, self.parts.training_events]}

    def of_part(self, name: str, grid: str, specs: list[Spec]) -> dict[str, Any]:
        part, (span, _), tokenisers = self.parts[name], grid_sizes(grid), tokenisers_of(specs)
        margin = round(_MARGIN_SPANS * span * MICROSECONDS) + 1 + (reach_of(specs, span) if specs else 0)
        content = self.parts.digests_until(None if part.end is None else part.end + margin, tokenisers)
        return {
            "bounds": [part.start, part.end],
            "folds": self._folds,
            "tokenisers": tokenisers,
            "content": content,
        }
