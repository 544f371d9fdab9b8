"""Tells what happened in an online world from what its players said.

The names below are the Python interface (docs/research.md). Every other module is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worldchat.api.exploring import group_conversations, map_world
    from worldchat.api.judging import evaluate
    from worldchat.api.matching import match
    from worldchat.api.modelling import groups, load_model, read_scores, save_model, score, train
    from worldchat.api.tables import read_logs, simulate
    from worldchat.errors import WorldchatError

__version__ = "0.1.0"
__all__ = [
    "WorldchatError",
    "evaluate",
    "group_conversations",
    "groups",
    "load_model",
    "map_world",
    "match",
    "read_logs",
    "read_scores",
    "save_model",
    "score",
    "simulate",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, since every job of the workflow loads this file."""
    if name in __all__:
        for part in ("errors", "api.tables", "api.modelling", "api.judging", "api.exploring", "api.matching"):
            if hasattr(module := importlib.import_module(f"{__name__}.{part}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
