"""Applies `input.patterns` to the lines that a format's reader left."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import PARTICIPANT, Pattern
from worldchat.logs.cells import flags, map_distinct, whole
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import Calendar
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import ABOUT_LINES, Batch
from worldchat.logs.values.numbers import Numbers

_CHAT = ("speaker", "text", "channel", "recipient")
_EVENT = ("type", "name", "participants")
_BOTH = ("utc", "world", "id", "x", "y")
_TIME_OF_DAY = r"(?i)^(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:(?P<half>[ap])\.?m\.?)?$"


def with_patterns(batches: Iterator[Batch], log: LogFile) -> Iterator[Batch]:
    """Every file's batches pass through here when `log.patterns` is not empty."""
    reader = _Reader(log)
    for batch in batches:
        yield batch if batch.lines is None else reader.add_to(batch, batch.lines)


class _Reader:
    def __init__(self, log: LogFile) -> None:
        self._log = log
        patterns = map(Pattern.model_validate, log.patterns)
        self._patterns = [pattern for pattern in patterns if not pattern.states_day]
        self._calendar, self._numbers = Calendar(log, lambda _: None), Numbers()

    def add_to(self, batch: Batch, lines: Lines) -> Batch:
        found = self._matches(batch, lines)
        days = self._calendar.read_days(lines) if batch.context is None else []
        if not found:
            return batch
        rows = matching.stack(found, "stamp", "is_chat", "multiline", *_CHAT, *_EVENT, *_BOTH)
        if any(pattern.multiline for pattern in self._patterns):
            # In a known format, a line with a stamp is an entry of its own.
            stamped = (
                []
                if batch.context is None
                else [pa.table({"line": lines.numbers}).filter(batch.context["time"].is_valid())]
            )
            rows, joined = _continued(rows, days + stamped, lines)
            batch = dataclasses.replace(batch, continued=np.union1d(batch.continued, joined))
        rows = self._timed(rows) if batch.context is None else _in_context(rows, batch.context, lines)
        rejected = batch.rejected
        if rejected is not None:
            rejected = matching.without(rejected, rows)
        if axes := [axis for axis in "xy" if axis in rows.column_names]:
            values, unreadable = self._numbers.parse([rows[axis] for axis in axes])
            rows = matching.with_columns(rows, **dict(zip(axes, values, strict=True)))
            faulty = rows.filter(unreadable).select(["line"])
            rejected = _joined(rejected, matching.with_columns(faulty, reason="a coordinate is not a number"))
            rows = rows.filter(~unreadable)
        chat = matching.stack([rows.filter(rows["is_chat"])], *_CHAT, *_BOTH)
        events = matching.stack([rows.filter(pc.invert(rows["is_chat"]))], *_EVENT, *_BOTH)
        return dataclasses.replace(
            batch, chat=_joined(batch.chat, chat), events=_joined(batch.events, events), rejected=rejected
        )

    def _matches(self, batch: Batch, lines: Lines) -> list[pa.Table]:
        """A line goes to the first pattern that fits it. Chat is left out, so no player can forge an event."""
        texts = [matching.rows_of(lines)]
        if batch.context is not None:
            stamped = matching.with_columns(texts[0], after=batch.bodies())
            stamped = stamped.filter(batch.context["time"].is_valid())
            texts = [stamped.select(["line", "after"]).rename_columns(["line", "body"]), stamped]
        found: list[pa.Table] = []
        taken = [] if batch.chat is None else [batch.chat]
        for pattern in self._patterns:
            if batch.context is None and "time" not in pattern.groups:
                continue
            for rows in texts[-1:] if "time" in pattern.groups else texts:
                rows = matching.without(rows, *taken, *found) if taken or found else rows
                if len(rows := matching.matches(rows, pattern.for_re2)):
                    found.append(_as_rows(rows, pattern))
        return found

    def _timed(self, rows: pa.Table) -> pa.Table:
        """A stamp that is only a time of day gets its date later, from the file's name or the user."""
        clocks = matching.extract(matching.having(rows, _TIME_OF_DAY, "stamp"), _TIME_OF_DAY, "stamp")
        dated = matching.without(rows, clocks)
        parts = [matching.with_columns(dated, **self._log.times(dated["stamp"]))]
        if len(clocks):
            hour, half = clocks["hour"].cast(pa.int64()).to_numpy(), pc.ascii_lower(clocks["half"]).to_numpy()
            hour = np.where((half == "") | (hour > 12), hour, hour % 12 + 12 * (half == "p"))
            clock = pc.binary_join_element_wise(pa.array(hour).cast(pa.string()), clocks["rest"], "")
            clocks = self._calendar.stamp(matching.with_columns(clocks, date="", clock=clock))
            parts.append(matching.with_columns(clocks, utc=pa.repeat(False, len(clocks))))
        return matching.stack(parts, "is_chat", *_CHAT, *_EVENT, *_BOTH)


def _as_rows(found: pa.Table, pattern: Pattern) -> pa.Table:
    """From a pattern's groups to the columns of chat or events."""
    columns = {"is_chat": pa.repeat("speaker" in pattern.groups, len(found))}
    columns["multiline"] = pa.repeat(pattern.multiline, len(found))
    for name in ("type", "channel"):
        if fixed := getattr(pattern, name):
            given = found[name] if name in pattern.groups else pa.repeat("", len(found))
            columns[name] = pc.if_else(pc.equal(given, ""), fixed, given)
    if "time" in pattern.groups:
        parts = [found[name] for name in ("date", "time") if name in pattern.groups]
        columns["stamp"] = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, " "))
        if pattern.time_format:
            columns["stamp"] = map_distinct(columns["stamp"], pattern.respelt)
    names = [
        pc.replace_substring(found[name], pattern.separator, "\0") if name == "participants" else found[name]
        for name in pattern.groups
        if PARTICIPANT.fullmatch(name)
    ]
    if names:
        columns["participants"] = pc.split_pattern(pc.binary_join_element_wise(*names, "\0"), "\0")
    return matching.with_columns(found.drop_columns(["time"] if "time" in pattern.groups else []), **columns)


def _continued(rows: pa.Table, others: list[pa.Table], lines: Lines) -> tuple[pa.Table, np.ndarray]:
    """Joins to each `multiline` message the lines after it that are nothing else. Also returns those lines."""
    starts = np.unique(np.concatenate([table["line"].to_numpy() for table in (rows, *others)]))
    first = rows["line"].to_numpy()
    end = np.append(starts, lines.first + len(lines))[np.searchsorted(starts, first, "right")]
    counts = np.where(flags(rows["multiline"]), end - first - 1, 0)
    joined = np.repeat(end - np.cumsum(counts), counts) + np.arange(counts.sum())
    if not len(joined):
        return rows, joined
    offsets = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
    more = pa.ListArray.from_arrays(
        offsets, whole(matching.rows_of(lines)["body"]).take(joined - lines.first)
    )
    text = pc.binary_join_element_wise(whole(rows["text"]), pc.binary_join(more, "\n"), "\n")
    text = pc.if_else(counts > 0, pc.utf8_trim(text, "\n"), whole(rows["text"]))
    return matching.with_columns(rows, text=text), joined


def _in_context(rows: pa.Table, context: pa.Table, lines: Lines) -> pa.Table:
    """In a known format a line has its time, and maybe its world, whatever the pattern says."""
    own = context.select([name for name in context.column_names if name not in ABOUT_LINES]).take(
        rows["line"].to_numpy() - lines.first
    )
    return matching.with_columns(rows, **dict(zip(own.column_names, own.columns, strict=True)))


def _joined(known: pa.Table | None, added: pa.Table) -> pa.Table | None:
    if known is None or not len(added):
        return added if len(added) else known
    return pa.concat_tables([known, added], promote_options="default").sort_by("line")
