"""What detection is worked in: parts of the test side, with digests that tell what changed, and bundles of grids.

The corpus arrays are written again whenever a log grows, so a job that reads only some of their rows
has them as `ancient` inputs. Its settings hold their digests up to the last moment that it reads.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from worldchat.results.files import read_document, write_document
from worldchat.times import seconds

if TYPE_CHECKING:
    from worldchat.config.settings import Settings


@dataclass(frozen=True)
class Part:
    name: str
    """A digest of its bounds and of the messages up to its end."""
    start: int | None = None
    end: int | None = None
    """Microseconds. The first part starts with the test side, and the last has no end."""


@dataclass(frozen=True)
class Parts:
    parts: list[Part]
    moments: list[int]
    digests: list[str]
    """A digest of all messages before each moment, and then of all."""
    training_events: str
    """A digest of the events that any fold trains on."""

    def __getitem__(self, name: str) -> Part:
        return next(part for part in self.parts if part.name == name)

    def digest_until(self, moment: int | None) -> str:
        return self.digests[-1 if moment is None else bisect_left(self.moments, moment)]

    def save(self, path: Path) -> None:
        write_document(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Parts":
        stored = read_document(path)
        return cls([Part(**part) for part in stored.pop("parts")], **stored)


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


def bundle_name(grids: Sequence[str]) -> str:
    """Such as forensics-20s_60s for forensics-20s and forensics-60s."""
    return "_".join([grids[0], *(grid.partition("-")[2] for grid in grids[1:])])


def grids_in(bundle: str) -> list[str]:
    task, _, sizes = bundle.partition("-")
    return [f"{task}-{size}" for size in sizes.split("_")]


def folder_in(bundle: str, grid: str) -> str:
    """Where a grid's files lie within an output of its bundle."""
    return "" if bundle == grid else grid


def story_grids(settings: "Settings") -> list[str]:
    """Of each task, the grid whose windows are nearest to a story's five minutes. Its model reads stories."""
    tasks = filter(None, (grid_names(settings, task) for task in ("forensics", "detection")))
    return [min(names, key=lambda name: abs(math.log(grid_sizes(name)[0] / 300))) for names in tasks]
