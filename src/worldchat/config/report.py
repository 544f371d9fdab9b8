"""Settings of the report."""

from worldchat.config.fields import Section


class Report(Section):
    quotes: bool = True
    """False gives a page that can be shared, with no messages or names."""
