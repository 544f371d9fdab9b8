"""Which logs to read, and how."""

from typing import Literal

from worldchat.config.fields import Section, Texts


class Input(Section):
    chat: Texts = []
    """Files, folders or globs. Empty means the simulated world."""
    events: Texts = []
    """The same for events. Empty when there are none, or the chat files hold them too."""
    labels: str | None = None
    """A folder of label files."""
    format: str = "auto"
    """The format of every file, or `auto` to detect each one's."""
    timezone: str = "UTC"
    """The zone of stamps that carry no offset."""
    date_order: Literal["auto", "day_first", "month_first"] = "auto"
    """How to read 03/04/2021."""
    event_time: Literal["auto", "exact", "end_of_minute"] = "auto"
    """Whether events are stamped to the minute, and so move to its last second."""
    max_rejected: float = 0.01
    """The share of all records that may be unreadable before the run stops."""
