"""The two normalised tables. Both are in time order, and what a log does not give is null."""

from dataclasses import dataclass

import pyarrow as pa

TIME = pa.timestamp("us", "UTC")

CHAT = pa.schema(
    {
        "id": pa.string(),
        "time": TIME,
        "world": pa.string(),
        "speaker": pa.string(),
        "text": pa.string(),
        "x": pa.float64(),
        "y": pa.float64(),
        "channel": pa.string(),
        "recipient": pa.string(),
    }
)

EVENTS = pa.schema(
    {
        "id": pa.string(),
        "time": TIME,
        "world": pa.string(),
        "type": pa.string(),
        "name": pa.string(),
        "participants": pa.list_(pa.string()),
        "x": pa.float64(),
        "y": pa.float64(),
        "by": pa.string(),
        "reason": pa.string(),
    }
)
SCHEMAS = {"chat": CHAT, "events": EVENTS}
REJECTED = pa.schema({"line": pa.int64(), "reason": pa.string(), "text": pa.string()})

CONSOLE = "Console"
"""In `by`, the server itself. It is no player, and so gets no pseudonym."""
ADMIN_CHANNEL = "admin"
"""The channel of what players and admins say to each other in private."""


@dataclass
class Account:
    """What became of a file's records."""

    file: str
    format: str
    records: int = 0
    messages: int = 0
    events: int = 0
    empty: int = 0
    skipped: int = 0
    duplicates: int = 0
    rejected: int = 0
    encoding: str = ""


def all_event_columns(events: pa.Table) -> pa.Table:
    """Events that an earlier release stored lack `by` and `reason`."""
    return pa.concat_tables([EVENTS.empty_table(), events], promote_options="default")
