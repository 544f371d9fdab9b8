"""How the work is divided among jobs: shares of the files, bundles of grids, and what a part's job reads."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from worldchat.detection.models.specs import Spec, reach_of, tokenisers_of
from worldchat.own_code import digest_of, is_own
from worldchat.results.files import read_document
from worldchat.results.folder import Results
from worldchat.results.parts import Parts, bundle_name, grid_sizes, grids_in
from worldchat.times import MICROSECONDS

# Less is done sooner than a further job has started and its result has been joined to the others.
_SHARE_MB = 500
# A bundle's grids times the size of the logs. Its name has to fit a file's.
_BUNDLE_MB, _MOST_BUNDLED = 2000, 9
# A part also groups the window after its last, which ends up to a span later.
_MARGIN_SPANS = 1


def count_shares(parts: int | str, megabytes: float) -> int:
    return parts if isinstance(parts, int) else int(megabytes // _SHARE_MB) + 1


def share_files(parts: int | str, megabytes: Sequence[float]) -> list[slice]:
    """The runs of files that are each parsed by a job, or none if one job reads all.

    With `auto`, an added file changes only the last run.
    """
    if isinstance(parts, int):
        count = min(parts, len(megabytes))
        edges = [len(megabytes) * share // count for share in range(count)]
    else:
        edges, held = [0], 0.0
        for number, size in enumerate(megabytes):
            if held >= _SHARE_MB:
                edges.append(number)
                held = 0
            held += size
    return [slice(*pair) for pair in itertools.pairwise([*edges, len(megabytes)])] if len(edges) > 1 else []


def bundle_grids(results: Results, grids: Sequence[str], megabytes: float) -> dict[str, str]:
    """Each grid's bundle. On small logs starting a job costs more than a grid's work, so grids share their jobs.

    A grid stays in the bundle in which it was trained, so adding or dropping another reruns nothing of it.
    """
    bundles = {grid: bundle for bundle in results.bundles() for grid in grids_in(bundle)}
    new = [grid for grid in grids if grid not in bundles]
    count = math.ceil(len(new) / max(1, min(_MOST_BUNDLED, int(_BUNDLE_MB / (megabytes + 1)))))
    for start in range(count):
        bundles |= dict.fromkeys(new[start::count], bundle_name(new[start::count]))
    return {grid: bundles[grid] for grid in grids}


@dataclass
class Reading:
    """What a job of detection reads of the corpus, once the checkpoint has run. See `results.parts`."""

    results: Results

    @cached_property
    def parts(self) -> Parts:
        return Parts.load(self.results.parts_file)

    @cached_property
    def _folds(self) -> list[dict[str, Any]]:
        return read_document(self.results.split)["folds"]

    def _content(self, until: int | None, tokenisers: list[str]) -> list[str]:
        return [self.parts.digest_until(until), *(digest_of(name) for name in tokenisers if is_own(name))]

    def of_training(self, specs: list[Spec]) -> dict[str, Any]:
        folds, tokenisers = self._folds, tokenisers_of(specs)
        if own := [digest_of(spec["kind"]) for spec in specs if is_own(spec["kind"])]:
            # It scores the test side in the same job, so any change of the chat reruns it.
            return {"folds": folds, "tokenisers": tokenisers, "content": own}
        content = self._content(folds[-1]["train_until"], tokenisers) if folds else []
        return {"folds": folds, "tokenisers": tokenisers, "content": [*content, self.parts.training_events]}

    def of_part(self, name: str, bundle: str, specs: list[Spec]) -> dict[str, Any]:
        part, tokenisers = self.parts[name], tokenisers_of(specs)
        span = max(grid_sizes(grid)[0] for grid in grids_in(bundle))
        margin = round(_MARGIN_SPANS * span * MICROSECONDS) + 1 + (reach_of(specs, span) if specs else 0)
        content = self._content(None if part.end is None else part.end + margin, tokenisers)
        return {
            "bounds": [part.start, part.end],
            "folds": self._folds,
            "tokenisers": tokenisers,
            "content": content,
        }
