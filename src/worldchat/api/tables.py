"""Logs as tables."""

from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from worldchat.logs import normalising
from worldchat.logs.schema import CHAT, EVENTS, all_event_columns
from worldchat.simulation import world

Table: TypeAlias = pd.DataFrame | pa.Table


def read_logs(chat: Any, events: Any = None, **settings: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The normalised chat and events, in order of time.

    `chat` and `events` are each a path, a glob, a table, or a list of these. `settings` are the keys of
    `input` in the config, such as `timezone="Europe/Berlin"`.
    """
    said, happened = normalising.read_logs(chat, events, settings)
    return said.to_pandas(), happened.to_pandas()


def simulate(seed: int = 0, days: int = 365) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The chat and events of the simulated world, on so many days spread over its year."""
    made = world.simulate(seed, days=days)
    return read_logs(made.chat, made.events)


def normalised(chat: Table, events: Table | None = None) -> tuple[pa.Table, pa.Table]:
    """Tables that `read_logs` gave pass as they are, so that no event is moved twice. Others are read by it."""
    said, happened = _as_is(chat, CHAT), EVENTS.empty_table() if events is None else _as_is(events, EVENTS)
    return (
        normalising.read_logs(chat, events)
        if said is None or happened is None
        else (said, all_event_columns(happened))
    )


def _as_is(table: Table, schema: pa.Schema) -> pa.Table | None:
    try:
        names = [name for name in schema.names if name not in ("by", "reason")]
        typed = pa.Table.from_pandas(table[names]) if isinstance(table, pd.DataFrame) else table
        if not pa.types.is_timestamp(typed.schema.field("time").type):
            return None
        typed = typed.select(names).cast(pa.schema(map(schema.field, names)))
    except (AttributeError, KeyError, pa.ArrowException):
        return None
    return None if typed["time"].null_count else typed.sort_by("time")
