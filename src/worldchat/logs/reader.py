"""What a log format provides. For lines, `formats.format_files.line_format` makes it of a format file.

A reader only says what a file holds. Everything else is done for it: archives and encodings, time zones
and clock changes, ids, empty messages, overlaps between files, aliases, counting, and the cache.

Readers give rows as Arrow tables with a `line` column (a line number, or the number of a record) and any
of the columns of `schema.CHAT` or `schema.EVENTS`, in the order of the file.

- `time` is a timestamp without a zone for the log's local clock, or with one for a known instant. The
  two columns that `LogFile.times` gives may stand in its place.
- A row without a time, a speaker (chat) or a type (events) is rejected. A message without text is empty.
- In a format with `settle`, the column `account` of chat and `accounts` of events give each account one
  name in all files. They hold an `identities.account_key`, or nothing for those who go by their names.
- `LogFile.players` takes the names that a file shows to be players, and knows those of the other files.

Each row counts as a record, and so does each line that gives no row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from worldchat.errors import WorldchatError
from worldchat.logs.cells import as_text
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

LINK_REACH = 120 * MICROSECONDS


class NothingToRead(WorldchatError):
    """A file of a known kind holds neither chat nor events. It is passed over, unless the user named it."""


@dataclass
class Batch:
    """What a stretch of a file holds."""

    chat: pa.Table | None = None
    events: pa.Table | None = None
    rejected: pa.Table | None = None
    """`line` and `reason`, and `text` unless it is in `lines`. The text is redacted before it is kept."""
    lines: Lines | None = None
    """For a line format, the block that was read. Its lines that gave no row count as skipped."""
    context: pa.Table | None = None
    """A row for each of `lines`. A skipped one is shown to the user by its `body`, the text after the stamp, unless
    that is null. It draws no warning if it is `routine` to the reader. `chatty` says that it is likely chat."""
    skipped: int = 0
    """Records passed over, in a format without `lines`."""
    continued: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """The lines that are part of the record before them."""
    conceal: Callable[[pa.Array], pa.Array] | None = None
    """Takes out of bodies what nobody may see, such as the arguments of commands."""

    def bodies(self, rows: np.ndarray | None = None) -> pa.Array:
        """Of all `lines`, or those at some positions: the `body`, or the line where the format knows none."""
        has_body = self.context is not None and "body" in self.context.column_names
        text = as_text(self.context["body"] if has_body else self.lines.text)  # type: ignore[index, union-attr]
        text = text if rows is None else text.take(rows)
        return self.conceal(text) if self.conceal else text


@dataclass(frozen=True)
class Format:
    detect: Callable[[LogFile], float]
    """How surely a file is in this format, by `name` and `head`: 0 is no and 1 is certain. The first
    0.9 wins, or else the highest. A table with a known header gives 0.8, and only a table's suffix 0.1."""
    read: Callable[[LogFile], Iterator[Batch]]
    """Parses one file by itself. The result is cached, so it depends on nothing but the `LogFile`."""
    settle: Callable[[list[LogFile]], None] | None = None
    """Fills each file's `settled` from the `facts` of all files of the format, in the order of the input.
    It runs on every run. Its `note` and `warn` reach the user."""
    finish: Callable[[pa.Table, LogFile], pa.Table] | None = None
    """Changes a piece of chat or events by `settled.own`. Rows that it drops count as skipped. The piece
    has every column of its schema, `line`, `utc` (whether `time`, which has no zone here, is in UTC
    already) and `digest` (of the content as logged, so that a change leaves ids alone)."""
    link_events: Callable[[pa.Table], pa.Table] | None = None
    """The format's merged events, each changed by those within `LINK_REACH` of it. A null type drops one."""
    beside: tuple[str, Callable[[list[LogFile], list[LogFile]], None]] | None = None
    """Another format that tells of the same players and doings, and a function that takes the settled files
    of this one and of that one, and says in `settled` which rows they share."""
