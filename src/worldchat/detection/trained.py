"""The models that a run has left under its results."""

from pathlib import Path

from worldchat.detection.models.base import Model, load_model
from worldchat.detection.models.specs import Spec, folder_of


def latest_fold(results: Path, grid: str, spec: Spec) -> Path | None:
    """The folder of the fold that learnt from the most, if this model was trained on this grid."""
    folds = folder_of(results / "models", grid, spec).glob("[0-9]*")
    return max(folds, key=lambda fold: int(fold.name), default=None)


def trained_models(results: Path, grids: list[str], specs: list[Spec]) -> list[Model]:
    """In the order of the specs, then of the grids."""
    folders = [latest_fold(results, grid, spec) for spec in specs for grid in grids]
    return [load_model(folder) for folder in folders if folder]
