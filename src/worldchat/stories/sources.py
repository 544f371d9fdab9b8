"""Which of a run's models lend stories their language."""

import math
from typing import TYPE_CHECKING

from worldchat.results.parts import grid_name
from worldchat.times import seconds

if TYPE_CHECKING:
    from worldchat.config.settings import Settings

_USUAL_STORY_SECONDS = 300


def story_grids(settings: "Settings") -> list[str]:
    """Of each task, the grid whose windows are most like a story in length."""
    tasks: dict[str, list[tuple[float, float | None]]] = {
        "forensics": [(seconds(span), None) for span in settings.forensics.spans],
        "detection": [(seconds(grid.span), grid.square) for grid in settings.detection.grids],
    }
    return [
        grid_name(task, *min(grids, key=lambda grid: abs(math.log(grid[0] / _USUAL_STORY_SECONDS))))
        for task, grids in tasks.items()
        if grids
    ]
