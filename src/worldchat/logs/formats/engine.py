"""Reads a log's lines by the patterns of a format file, and then by the user's own."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import PLAYER, FormatFile, Pattern
from worldchat.logs.cells import Numbers, flags, map_distinct, whole, with_columns
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import Calendar, head_lines, rows_of, unwrapped
from worldchat.logs.formats.matching import JOINT, fits, kept, or_else, stack, where, without
from worldchat.logs.identities import account_key
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.schema import CHAT, CONSOLE, EVENTS

_OF_EVENTS = ("type", "name", "players", "accounts", "by", "reason")
_NAMELESS = r"(?:^|\x00)[\s\pZ\x0b\x1c-\x1f\x85]*(?:\x00|$)"
_ANY_ADDRESS = rf"{matching.ADDRESS}|\b(?:[0-9a-f]{{1,4}}::?){{3,}}[0-9a-f]+\b"
_MOST_LINES, _MOST_BYTES = 1000, 1 << 24  # in one entry


class LineReader:
    """Reads one file. A game that needs state, such as who has logged in, overrides the steps that it must.

    They are `entries`, `stamped` and `found`, for a block at a time. Each row keeps its `line` and `entry`.
    """

    own_columns: tuple[str, ...] = ()
    """What a game keeps of a row, for its `settle` and `finish`."""
    concealed: tuple[str, str] | None = None
    """What nobody may see of a line, such as the arguments of a command, and its replacement."""

    def __init__(self, game: FormatFile, log: LogFile) -> None:
        self.game, self.log = game, log
        added = list(map(Pattern.model_validate, log.patterns)) if game.stamp else []
        self.patterns: list[Pattern] = [pattern for pattern in game.patterns if not pattern.states_day]
        self._added = [pattern for pattern in added if not pattern.states_day]
        days = [pattern for pattern in (*game.patterns, *added) if pattern.states_day]
        self.calendar, self._numbers = Calendar(log, game.date_order, days), Numbers()
        self._names: dict[str, str] = {}
        self.continued: list[int] = []
        """The block's lines that are part of the entry before them."""

    def batches(self) -> Iterator[Batch]:
        start, (*own, bare) = any_of(self.game.stamps or self.patterns), head_lines(self.log.head)
        is_wrapped = bool(own) and fits(bare, start).sum() > fits(own[0], start).sum()
        for lines in _whole_entries(self.log.lines(), start.replace("(?:^", "(?:") if is_wrapped else start):
            plain, self.continued = unwrapped(rows_of(lines), self.log) if is_wrapped else rows_of(lines), []
            days, rows = self.calendar.read_days(plain), self.entries(plain)
            rows = with_columns(rows, entry=np.arange(len(rows)))
            if self.game.stamp:
                rows = self.stamped(_joined(self._match(rows, self.game.stamps), rows, self.game.stamps))
            chat, events = self.found(rows)
            if self._added:
                chat, events = self._with_added(chat, events, rows, plain)
            if "multiline" in chat.column_names:
                starts = [table["line"] for table in ([rows] if self.game.stamp else [chat, events])]
                chat = self._with_next_lines(chat, reduce(np.union1d, starts, days), plain)
            yield self._batch(lines, rows, chat, events)

    def entries(self, rows: pa.Table) -> pa.Table:
        """From the lines, as `line` and `body`, to a row for each entry."""
        return rows

    def stamped(self, rows: pa.Table) -> pa.Table:
        """From the entries that have a stamp, with its groups and with what follows it as `body`, to their `time`."""
        return self.calendar.stamp(rows)

    def found(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        """The chat and the events, with their patterns' groups as text. An event's names are joined in `players`,
        and their accounts in `accounts`. A message with a `fault` is rejected."""
        parts = self._match(rows, self.patterns)
        if not self.game.stamp:
            stamps = [_only(part, "entry", "date", "time") for part in parts]
            rows = self.stamped(_joined(stamps, rows, [], "time"))
        return _by_kind(parts, rows, self.patterns)

    def visible(self, rows: pa.Table) -> pa.Table:
        """The entries that the user's patterns may read, and that `init` may show."""
        private = [pattern for pattern in self.game.patterns if pattern.skip == "private"]
        return matching.lacking(rows, any_of(private)) if private else rows

    def suspect(self, unread: pa.Table) -> pa.Table:
        """Of the entries that gave no row, those that may hold chat or events."""
        routine = [pattern for pattern in self.game.patterns if pattern.skip]
        return matching.lacking(unread, any_of(routine)) if routine else unread

    def _conceal(self, bodies: pa.Array) -> pa.Array:
        return matching.rewrite(bodies, *self.concealed) if self.concealed else bodies

    def _match(self, rows: pa.Table, patterns: Sequence[Pattern]) -> list[pa.Table]:
        """For each pattern, the `entry` and the groups of the rows that it is the first to fit."""
        wanted = {number: one for number, one in enumerate(patterns) if not getattr(one, "skip", False)}
        rest, parts = rows.select(["entry", "body"]), []
        if len(wanted) > 2:
            rest = matching.having(rest, any_of(wanted.values()))
        for number, pattern in enumerate(patterns[: max(wanted) + 1]):
            # Where the first line has a stamp nearly all do, so looking at each first would only cost time.
            if patterns is self.game.stamps and fits(rest["body"][:1], pattern.sign).any():
                parts += self._as_rows(rest, pattern)
                rest = without(rest, parts[-1])
            elif (fitting := fits(rest["body"], pattern.sign)).any():
                parts += self._as_rows(kept(rest, fitting), pattern) if number in wanted else []
                rest = kept(rest, ~fitting)
        return parts

    def _as_rows(self, rows: pa.Table, pattern: Pattern) -> list[pa.Table]:
        last = pattern.last_group
        rows = matching.split_prefix(rows, *last) if last else matching.extract(rows, pattern.for_re2)
        groups = {name: self._group(rows, name, pattern) for name in pattern.groups}
        for name in ("type", "name", "channel", "multiline"):
            if fixed := getattr(pattern, name):
                groups[name] = or_else(groups[name], fixed) if name in groups else fixed
        if "year" in groups and "date" in groups:
            groups["date"] = pc.binary_join_element_wise(groups["date"], groups.pop("year"), " ")
        if pattern.time_format:
            stamp = pc.binary_join_element_wise(groups.pop("date", ""), groups["time"], " ")
            groups["time"] = map_distinct(pc.utf8_trim_whitespace(stamp), pattern.respelt)
        rows = with_columns(rows.select(["entry"]), **groups)
        players = sorted(filter(PLAYER.fullmatch, groups), key=lambda name: name != "killer")
        if pattern.type == "kill" and {"killer", "victim"} <= groups.keys():
            second = [_with_players(with_columns(rows, type="death", name="player"), ["victim"])]
        else:
            bare = rows.drop_columns(list(groups.keys() & {"name", "by", "reason"}))
            second = [_with_players(with_columns(bare, type=pattern.also), players)] if pattern.also else []
        return [*second, _with_players(rows, players)]

    def _group(self, rows: pa.Table, name: str, pattern: Pattern) -> pa.Array:
        """A group may stand in several branches. Where it is a mapping, it takes the key of the first that fits."""
        same = [whole(rows[column]) for column in rows.column_names if column.startswith(f"{name}__")]
        text = reduce(or_else, reversed(same))
        for term, meanings in self.game.mappings.items():
            if f"<{name}>(?:{self.game.expressions[term]}))" in pattern.regex:
                keys = spellings = text.unique()
                for key, form in reversed(meanings.items()):
                    whole_form = Pattern.model_construct(regex=f"^(?:{form})$").for_re2
                    keys = pc.if_else(fits(spellings, whole_form), key, keys)
                text = keys.take(pc.index_in(text, spellings))
        if name.endswith("_account"):
            return map_distinct(text, lambda account: account and account_key(account))
        return pc.replace_substring(text, pattern.separator, JOINT) if name == "participants" else text

    def _with_added(self, chat: pa.Table, events: pa.Table, rows: pa.Table, plain: pa.Table) -> tuple:
        """Adds what the user's patterns find. They see no chat, so that no player can forge an event."""
        rows = without(self.visible(where(rows, "time")), where(chat, "speaker"))
        after_stamp = self._conceal(whole(rows["body"]))
        whole_line = plain["body"].take(np.searchsorted(plain["line"], rows["line"]))
        parts: list[pa.Table] = []
        for pattern in self._added:
            for body in [whole_line] if "time" in pattern.groups else [after_stamp, whole_line]:
                parts += self._match(without(with_columns(rows, body=body), *parts), [pattern])
        said, happened = _by_kind(parts, rows, self._added)
        return stack(without(chat, *parts), said), stack(events, happened)

    def _with_next_lines(self, found: pa.Table, starts: np.ndarray, plain: pa.Table) -> pa.Table:
        """Joins to each `multiline` message the lines after it that start nothing else."""
        line, first, text = found["line"].to_numpy(), plain["line"][0].as_py(), whole(found["text"])
        end = np.append(starts, first + len(plain))[np.searchsorted(starts, line, "right")]
        counts = np.where(flags(found["multiline"]), end - line - 1, 0)
        joined = np.repeat(end - np.cumsum(counts), counts) + np.arange(counts.sum())
        self.continued += joined.tolist()
        offsets = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
        more = pa.ListArray.from_arrays(offsets, whole(plain["body"]).take(joined - first))
        longer = pc.utf8_trim(pc.binary_join_element_wise(text, pc.binary_join(more, "\n"), "\n"), "\n")
        return with_columns(found, text=pc.if_else(counts > 0, longer, text))

    def _batch(self, lines: Lines, rows: pa.Table, chat: pa.Table, events: pa.Table) -> Batch:
        unread = self.visible(without(rows, chat, events))
        place, routine = np.full(len(lines), -1), np.ones(len(lines), bool)
        place[unread["line"].to_numpy() - lines.first] = np.arange(len(unread))
        routine[self.suspect(unread)["line"].to_numpy() - lines.first] = False
        context = _only(unread, "body", "chatty").take(pa.array(place, mask=place < 0))
        context, joined = with_columns(context, routine=routine), np.array(self.continued, np.int64)
        chat, bad_chat = self._sound(self._with_speakers(chat, events), *CHAT.names, "account")
        events, bad_events = self._sound(_as_events(events), *EVENTS.names, "accounts")
        rejected = pa.concat_tables([bad_chat, bad_events]).drop_null()
        return Batch(chat, events, rejected, lines, context, 0, joined, self._conceal)

    def _sound(self, rows: pa.Table, *columns: str) -> tuple[pa.Table, pa.Table]:
        """The rows without a fault, with only those columns and with numbers for places; and each line's fault."""
        fault = rows["fault"] if "fault" in rows.column_names else pa.nulls(len(rows), pa.string())
        rows = _only(rows, *columns, "line", "utc", *self.own_columns)
        if axes := [axis for axis in "xy" if axis in rows.column_names]:
            values, unreadable = self._numbers.parse([rows[axis] for axis in axes])
            rows = with_columns(rows, **dict(zip(axes, values, strict=True)))
            fault = pc.if_else(unreadable, "a coordinate is not a number", fault)
        return kept(rows, flags(fault.is_null())), pa.table({"line": rows["line"], "reason": fault})

    def _with_speakers(self, chat: pa.Table, events: pa.Table) -> pa.Table:
        """A line that gives only an account has the name that the account first had in the file's other lines."""
        if "speaker_account" not in chat.column_names:
            return chat
        for rows, pair in ((events, ["accounts", "players"]), (chat, ["speaker_account", "speaker"])):
            named = matching.having(rows.group_by(pair, use_threads=False).aggregate([]), ".", pair[1])
            self._names = dict(zip(*named[::-1].to_pydict().values(), strict=True)) | self._names
        name = map_distinct(chat["speaker_account"], lambda account: self._names.get(account, "unnamed"))
        return with_columns(chat, speaker=or_else(chat["speaker"], name), account=chat["speaker_account"])


def any_of(patterns: Iterable[Pattern]) -> str:
    return "|".join(re.sub(r"\(\?P<\w+>", "(?:", f"(?:{pattern.sign})") for pattern in patterns)


def split_lines(rows: pa.Table, stamp: str, split: Callable[[str], list[str]]) -> pa.Table:
    """For `entries`: a row for each that a function finds in the lines that have a `stamp` further on."""
    if not (crowded := fits(rows["body"], f".{stamp}")).any():
        return rows
    parts = [row | {"body": body} for row in rows.filter(crowded).to_pylist() for body in split(row["body"])]
    return pa.concat_tables([rows.filter(~crowded), pa.Table.from_pylist(parts, rows.schema)]).sort_by("line")


def _whole_entries(blocks: Iterator[Lines], start: str) -> Iterator[Lines]:
    """The blocks, cut so that an entry of several lines lies in one. Its first line matches `start`."""
    waiting = next(blocks, Lines(pa.array([], pa.string()), 1))
    for lines in blocks:
        starts = np.flatnonzero(fits(lines.text[:_MOST_LINES], start)).tolist()
        cut = min(starts, default=_MOST_LINES if waiting.text.nbytes < _MOST_BYTES else 0)
        if cut:
            waiting = Lines(pa.concat_arrays([waiting.text, lines.text[:cut]]), waiting.first)
        if cut < len(lines):
            yield waiting
            waiting = Lines(lines.text[cut:], lines.first + cut)
    if len(waiting):
        yield waiting


def _by_kind(parts: list[pa.Table], rows: pa.Table, patterns: Sequence[Pattern]) -> tuple[pa.Table, pa.Table]:
    chat = [part for part in parts if "type" not in part.column_names]
    events = [part for part in parts if "type" in part.column_names]
    said = _joined(chat, rows, [one for one in patterns if not one.is_event], "speaker", "channel")
    return said, _joined(events, rows, [one for one in patterns if one.is_event], *_OF_EVENTS)


def _joined(parts: list[pa.Table], rows: pa.Table, patterns: Sequence[Pattern], *columns: str) -> pa.Table:
    """The parts in order, with the rows' other columns. The groups of patterns that fit no row are null."""
    found = stack(*parts) if parts else rows.select(["entry"])[:0]
    beside = rows.select([name for name in rows.column_names if name != "body"])
    if not found["entry"].equals(rows["entry"]):
        beside = beside.take(np.searchsorted(rows["entry"].to_numpy(), found["entry"].to_numpy()))
    names = chain(columns, *(pattern.groups for pattern in patterns))
    merged = dict.fromkeys(names, pa.nulls(len(found), pa.string()))
    for table in (found, beside):
        merged |= zip(table.column_names, table.columns, strict=True)
    return pa.table(merged)


def _only(rows: pa.Table, *columns: str) -> pa.Table:
    return rows.select([name for name in rows.column_names if name in columns])


def _with_players(rows: pa.Table, groups: list[str]) -> pa.Table:
    for column, names in (("players", groups), ("accounts", [f"{name}_account" for name in groups])):
        if names and set(names) <= set(rows.column_names):
            joined = pc.binary_join_element_wise(*rows.select(names).columns, JOINT)
            rows = with_columns(rows, **{column: joined})
    return rows


def _as_events(rows: pa.Table) -> pa.Table:
    # A blank name is dropped later, and its row's accounts would then be others'.
    accounts = pc.if_else(fits(rows["players"], _NAMELESS), None, rows["accounts"])
    return with_columns(
        rows,
        participants=pc.split_pattern(rows["players"], JOINT),
        accounts=pc.split_pattern(accounts, JOINT),
        by=map_distinct(rows["by"], partial(re.sub, "(?i)^<?(?:console|server|rcon|@)>?$", CONSOLE)),
        reason=map_distinct(rows["reason"], partial(re.sub, _ANY_ADDRESS, "[address]")),
    )
