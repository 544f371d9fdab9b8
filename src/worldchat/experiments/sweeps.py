"""The grids that the settings ask for."""

from typing import TYPE_CHECKING

from worldchat.corpus.grid_names import grid_name
from worldchat.durations import seconds

if TYPE_CHECKING:
    from worldchat.config.settings import Settings


def grid_names(settings: "Settings", task: str) -> list[str]:
    """In the order listed and each once."""
    if task == "forensics":
        names = [grid_name(task, seconds(span)) for span in settings.forensics.spans]
    else:
        names = [grid_name(task, seconds(grid.span), grid.square) for grid in settings.detection.grids]
    return list(dict.fromkeys(names))
