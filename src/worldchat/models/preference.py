"""Which model answers when the user names none."""

from worldchat.models.specs import Spec


def by_preference(specs: list[Spec]) -> list[Spec]:
    """The models that read words: `best` first, and otherwise as listed."""
    return sorted((spec for spec in specs if "tokeniser" in spec), key=lambda spec: spec["kind"] != "best")
