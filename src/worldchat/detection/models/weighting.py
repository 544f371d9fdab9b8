"""The papers' own next steps: which messages speak for an activity, and how much."""

from dataclasses import replace

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import positive_holders
from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Training
from worldchat.detection.models.specs import Spec

# A role's weight moves away from 1 only once it would hold about this many positive messages by chance.
_ROLE_PRIOR = 20


def positive_messages(training: Training, spec: Spec) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each activity, the rows that its language model counts, and the weight of each."""
    holders, grid = training.holders, training.grid
    if spec.get("participants_only"):
        grid = replace(grid, by_speaker=True)
        holders = positive_holders(training.messages, training.events, grid)
    if width := spec.get("bell"):
        holders = {
            name: (rows, counts * bell(training.messages[rows], training.events[name], grid, width))
            for name, (rows, counts) in holders.items()
        }
    return holders


def bell(messages: Messages, events: Events, grid: Grid, width: float) -> np.ndarray:
    """A Gaussian of each message's distance to the nearest event, `width` windows wide on each axis."""
    from scipy.spatial import KDTree

    def points(source: Messages | Events, rows: np.ndarray, speaker: np.ndarray) -> np.ndarray:
        # Another world or speaker is put further off than anything in the same window.
        axes = [
            source.time[rows] / grid.span_us,
            source.world[rows] * 100.0,
            speaker * 100.0 * grid.by_speaker,
        ]
        if grid.square:
            axes += [getattr(source, axis)[rows].astype(float) / grid.square for axis in "xy"]
        return np.stack(axes, axis=1)

    if not len(messages):
        return np.zeros(0)
    event, windows = grid.windows_of(events)
    once = slice(len(event) // grid.overlap)
    centres = points(events, event[once], windows.get("speaker", event)[once])
    distance, _ = KDTree(centres).query(points(messages, np.arange(len(messages)), messages.speaker))
    return np.exp(-0.5 * (distance / width) ** 2)


def role_weights(training: Training) -> np.ndarray:
    """For each role and activity, how much likelier than others its messages are to lie in positive groups."""
    role = training.messages.extra["role"]
    # The last row stays 1, for the roles that first turn up on the test side.
    size = int(role.max(initial=0)) + 2
    said, found = np.zeros(size), np.zeros((size, len(training.events)))
    for stretch in training.stretches():
        role = stretch.messages.extra["role"]
        said += np.bincount(role, minlength=size)
        for column, (rows, counts) in enumerate(stretch.holders.values()):
            found[:, column] += np.bincount(role[rows], counts, size) / training.grid.overlap
    return (found + _ROLE_PRIOR) / (np.outer(said / max(said.sum(), 1), found.sum(axis=0)) + _ROLE_PRIOR)
