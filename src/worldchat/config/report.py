"""Settings of the report."""

from worldchat.config.fields import Section, Span


class Report(Section):
    quotes: bool = True
    """False gives a page that can be shared, with no messages or names."""
    window: Span = "2min"
    """How long before and after an event its words are compared."""
