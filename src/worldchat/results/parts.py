"""What detection is worked in: parts of the test side, with digests that tell what changed, and bundles of grids.

The corpus arrays are written again whenever a log grows, so a job that reads only some of their rows
has them as `ancient` inputs. Its settings hold their digests up to the last moment that it reads.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from worldchat.results.documents import read_document, write_document


@dataclass(frozen=True)
class Part:
    name: str
    """A digest of its bounds and of the messages up to its end. Format 1 had a single part with no name."""
    start: int | None = None
    end: int | None = None
    """Microseconds. The first part starts with the test side, and the last has no end."""


@dataclass(frozen=True)
class Parts:
    parts: list[Part]
    moments: list[int]
    digests: dict[str, list[str]]
    """For the messages and for each tokeniser, a digest of all rows before each moment, and then of all."""
    training_events: str
    """A digest of the events that any fold trains on."""

    def __getitem__(self, name: str) -> Part:
        return next(part for part in self.parts if part.name == name)

    def digests_until(self, moment: int | None, tokenisers: Iterable[str] = ()) -> list[str]:
        place = len(self.moments) if moment is None else bisect_left(self.moments, moment)
        return [self.digests[name][place] for name in ("messages", *tokenisers)]

    def save(self, path: Path) -> None:
        write_document(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Parts":
        stored = read_document(path)
        return cls([Part(**part) for part in stored.pop("parts")], **stored)


def bundle_name(grids: Sequence[str]) -> str:
    """Such as forensics-20s_60s for forensics-20s and forensics-60s."""
    return "_".join([grids[0], *(grid.partition("-")[2] for grid in grids[1:])])


def grids_in(bundle: str) -> list[str]:
    task, _, sizes = bundle.partition("-")
    return [f"{task}-{size}" for size in sizes.split("_")]


def folder_in(bundle: str, grid: str) -> str:
    """Where a grid's files lie within an output of its bundle."""
    return "" if bundle == grid else grid
