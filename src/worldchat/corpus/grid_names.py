"""The grids' names in paths. They stand apart because the Snakefile needs them and must not load NumPy."""

from typing import TYPE_CHECKING

from worldchat.times import seconds

if TYPE_CHECKING:
    from worldchat.config.settings import Settings


def grid_name(task: str, span: float, square: float | None = None) -> str:
    """Such as detection-4x1800s, detection-30s or forensics-600s."""
    return f"{task}-{f'{square:.15g}x' if square else ''}{span:.15g}s"


def grid_sizes(name: str) -> tuple[float, float | None]:
    """The span and the square."""
    square, _, span = name.partition("-")[2].removesuffix("s").rpartition("x")
    return float(span), float(square) if square else None


def grid_names(settings: "Settings", task: str) -> list[str]:
    """In the order listed and each once."""
    if task == "forensics":
        names = [grid_name(task, seconds(span)) for span in settings.forensics.spans]
    else:
        names = [grid_name(task, seconds(grid.span), grid.square) for grid in settings.detection.grids]
    return list(dict.fromkeys(names))
