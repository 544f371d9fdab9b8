"""Normalised logs without a results folder, from files or from tables in memory."""

import logging
from typing import Any

import pyarrow as pa

from worldchat.config.inputs import Input
from worldchat.config.settings import check
from worldchat.logs.discovery import Listed, list_files
from worldchat.logs.normalising import Normalised, normalise


def load_logs(settings: Input) -> Normalised:
    """All that the `ingest` stage finds, in memory, and a sample of each file's skipped lines."""
    return normalise(list_files(settings), settings)


def read_logs(
    chat: Any, events: Any = None, settings: Input | dict[str, Any] | None = None
) -> tuple[pa.Table, pa.Table]:
    """The normalised chat and events.

    Each of `chat` and `events` is a path, a glob, an entry as in the config, a pandas or Arrow table, or a
    list of these. `settings` holds the other keys of `input`, but for `history`. Warnings, and notes of what was
    guessed, go to the `worldchat` logger.
    """
    given = {"chat": _as_list(chat), "events": _as_list(events)}
    values = (
        settings.model_dump(exclude_defaults=True) if isinstance(settings, Input) else dict(settings or {})
    )
    paths = {role: [item for item in items if not _is_table(item)] for role, items in given.items()}
    checked = check(Input, values | paths | {"history": None})
    files: list[Listed] = list_files(checked)
    for role, items in given.items():
        for number, item in enumerate(filter(_is_table, items), 1):
            name = f"the {role} table" + f" {number}" * (len(items) > 1)
            files.append({"path": name, "role": role, "named": True, "table": _as_arrow(item)})
    logs = normalise(files, checked)
    logger = logging.getLogger("worldchat")
    for warning in logs.warnings + logs.notes:
        logger.warning("%s", warning)
    if rejected := sum(file.account.rejected for file in logs.files):
        logger.warning("%d records could not be read, and were left out.", rejected)
    return logs.chat, logs.events


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _is_table(value: Any) -> bool:
    return hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__")


def _as_arrow(table: Any) -> pa.Table:
    if not hasattr(table, "iloc"):
        return pa.table(table)
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    return pa.table([_series(series) for _, series in table.items()], [str(name) for name in table.columns])


def _series(series: Any) -> pa.Array:
    """A column that mixes types, such as names and numbers, is read as text."""
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        texts = ("|".join(map(str, v)) if isinstance(v, list | tuple | set) else str(v) for v in series)
        return pa.array(list(texts), pa.string(), mask=series.isna().to_numpy())
