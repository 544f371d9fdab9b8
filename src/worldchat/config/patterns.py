"""The user's own line formats."""

from worldchat.config.fields import Section


class Pattern(Section):
    regex: str
    """A regular expression with named groups."""
