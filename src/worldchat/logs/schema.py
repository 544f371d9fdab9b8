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
    }
)
