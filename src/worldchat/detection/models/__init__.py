"""Models of detection and forensics. A new one is a subclass of `Model` in its own file, and a line here."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from worldchat.own_code import is_own
from worldchat.times import seconds


class Kind(NamedTuple):
    path: str
    """Named, not imported, so that a job loads only the models it runs."""
    settings: tuple[str, ...] = ()
    """The settings that it reads, and so those whose change trains it again."""
    quick: bool = False
    """Quick models share one job for each grid."""
    tokeniser: str | None = None
    """Its own choice, which goes before `text.tokeniser`."""
    reach: Callable[[float, Mapping[str, Any]], float] = lambda span, spec: 0
    """From a grid's span and the model's spec, the seconds before and after a window that its score reads.
    A part is scored with so much of its neighbours, and no score may depend on more."""
    shared: bool = False
    """Whether one job runs `Model.fit_shared` for all grids, before theirs."""


def _reach_of_best(span: float, spec: Mapping[str, Any]) -> float:
    """Its context, and beyond that the silence that tells an arrival."""
    return max(6 * span, 1800) + 600 + seconds(spec["lead_time"])


KINDS = {
    "paper": Kind(
        "worldchat.detection.models.paper:Paper",
        ("tokeniser", "smoothing", "participants_only", "bell", "by_role"),
        True,
    ),
    "volume": Kind("worldchat.detection.models.volume:Volume", quick=True),
    "regression": Kind(
        "worldchat.detection.models.regression:Regression",
        ("tokeniser", "seed"),
        reach=lambda span, spec: span,
    ),
    "best": Kind(
        "worldchat.detection.models.best.model:StackedModel",
        ("tokeniser", "encoder", "past_only", "lead_time", "seed"),
        tokeniser="chat",
        reach=_reach_of_best,
        shared=True,
    ),
    "no_text": Kind(
        "worldchat.detection.models.best.model:StackedModel",
        ("past_only", "lead_time", "seed"),
        reach=_reach_of_best,
    ),
    "described": Kind(
        "worldchat.detection.models.described.model:Described",
        ("encoder", "sounds_like"),
        tokeniser="chat",
        # The usual talk of the half hour around, and what else its speakers said within 30 s of that.
        reach=lambda span, spec: 1800 + 32,
        shared=True,
    ),
}
_OWN = Kind("worldchat.detection.models.own:OwnModel", ("seed",))


def kind_named(name: str) -> Kind:
    return _OWN if is_own(name) else KINDS[name]
