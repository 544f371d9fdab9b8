"""The two normalised tables. Both are in time order, and what a log does not give is null."""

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

CONSOLE = "Console"
"""In `by`, the server itself. It is no player, and so gets no pseudonym."""
ADMIN_CHANNEL = "admin"
"""The channel of what players and admins say to each other in private."""


def all_event_columns(events: pa.Table) -> pa.Table:
    """Events that an earlier release stored lack `by` and `reason`."""
    return pa.concat_tables([EVENTS.empty_table(), events], promote_options="default")
