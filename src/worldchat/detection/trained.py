"""The models that a run has left under its results."""

from worldchat.detection.models.base import Model, load_model
from worldchat.detection.models.specs import Spec, batch_of, tokenisers_of
from worldchat.results.folder import Results


def trained_models(results: Results, grids: list[str], specs: list[Spec]) -> list[Model]:
    """Each from the fold that learnt from the most, in the order of the specs and then of the grids."""
    models = []
    for spec in specs:
        for grid in grids:
            if folds := list((results.models(grid, batch_of(spec)) / spec["name"]).glob("[0-9]*")):
                models.append(load_model(max(folds, key=lambda fold: int(fold.name)), tokenisers_of(specs)))
    return models
