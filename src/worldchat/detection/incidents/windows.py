"""The windows in which to look for incidents that no event log tells of."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages

# Seconds. A shorter window cuts an exchange in two, and a longer one buries it.
_SHORTEST, _LONGEST = 120, 600
_LOOKED_AT = 100_000


def choose_grid(messages: Messages, listed: Sequence[Grid]) -> Grid:
    """The first grid that suits the logs, with a span of 2 to 10 minutes; else 2 minutes of time alone.

    Squares suit if most messages have a place, and if they do not part nearly all players who talk together.
    """
    said = messages[max(0, len(messages) - _LOOKED_AT) :]
    for grid in listed:
        grid = replace(grid, span=float(np.clip(grid.span, _SHORTEST, _LONGEST)))
        placed = 2 * len(said.time[grid.placed(said)]) > len(said)
        if not grid.square or (placed and 10 * _in_company(said, grid) >= _in_company(said, Grid(grid.span))):
            return grid
    return Grid(_SHORTEST)


def _in_company(messages: Messages, grid: Grid) -> float:
    """The messages of the windows in which several players speak, each counted once if all its windows are such."""
    groups = Groups.of(messages, grid)
    speaker = messages.speaker.astype(float)
    count, total, squares = (groups.sum_cells(groups.cell_sums(speaker**power)) for power in range(3))
    # Their numbers vary exactly if there are several.
    return float(count[count * squares > total**2].sum()) / grid.overlap
