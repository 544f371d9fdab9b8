"""Models of detection and forensics. A new one is a subclass of `Model` in its own file, and a line here."""

from typing import NamedTuple


class Kind(NamedTuple):
    path: str
    """Named, not imported, so that a job loads only the models it runs."""
    settings: tuple[str, ...] = ()
    """The settings that it reads, and so those whose change trains it again."""
    quick: bool = False
    """Quick models share one job for each grid."""
    tokeniser: str | None = None
    """Its own choice, which goes before `text.tokeniser`."""


KINDS = {
    "paper": Kind(
        "worldchat.detection.models.paper:Paper",
        ("tokeniser", "smoothing", "participants_only", "bell", "by_role"),
        True,
    ),
    "volume": Kind("worldchat.detection.models.volume:Volume", quick=True),
    "best": Kind(
        "worldchat.detection.models.best.model:StackedModel",
        ("tokeniser", "past_only", "lead_time", "seed"),
        tokeniser="chat",
    ),
}
