"""Reads a log's lines by the patterns of a format file, and then by the user's own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import PLAYER, FormatFile, Pattern
from worldchat.logs.cells import Numbers, flags, map_distinct, whole
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import Calendar, head_lines, unwrapped
from worldchat.logs.formats.matching import JOINT, fits, kept, stack, with_columns, without
from worldchat.logs.identities import account_key
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.schema import CHAT, CONSOLE, EVENTS

_ALWAYS = ("type", "name", "players", "accounts", "by", "reason", "speaker", "text", "channel", "fault")
_KEPT = (*_ALWAYS, *CHAT.names, "entry", "line", "utc", "account")
_NAMELESS = r"(?:^|\x00)[\s\pZ\x0b\x1c-\x1f\x85]*(?:\x00|$)"
_ANY_ADDRESS = rf"{matching.ADDRESS}|\b(?:[0-9a-f]{{1,4}}::?){{3,}}[0-9a-f]+\b"


class Block(NamedTuple):
    lines: Lines
    rows: pa.Table
    """The entries that have a stamp: `entry`, which counts them, `line`, `time`, `body` and the stamp's groups."""
    found: pa.Table
    """Chat, events (which have a `type`) and unreadable rows (which have a `fault`), with their groups as text.
    An event's names are joined in `players`, and their accounts in `accounts`."""
    continued: list[int]
    """The lines that are part of the entry before them."""


class LineReader:
    """Reads one file. A game that needs state, such as who has logged in, overrides the steps that it must."""

    own_columns: tuple[str, ...] = ()
    """What a game keeps of a row, for its `settle` and `finish`."""

    def __init__(self, game: FormatFile, log: LogFile) -> None:
        self.game, self.log = game, log
        added = list(map(Pattern.model_validate, log.patterns)) if game.stamp else []
        self.patterns: list[Pattern] = [pattern for pattern in game.patterns if not pattern.states_day]
        self._added = [pattern for pattern in added if not pattern.states_day]
        days = [pattern for pattern in (*game.patterns, *added) if pattern.states_day]
        self.calendar, self._numbers = Calendar(log, game.date_order, days), Numbers()
        self._start = any_of(game.stamps or self.patterns)
        *plain, last = head_lines(log.head)
        self._is_wrapped = bool(plain) and fits(last, self._start).sum() > fits(plain[0], self._start).sum()
        self._entries = 0
        self._names: dict[str, str] = {}
        self.continued: list[int] = []

    def batches(self) -> Iterator[Batch]:
        return map(self._batch, self.blocks())

    def blocks(self) -> Iterator[Block]:
        start = self._start.replace("(?:^", "(?:") if self._is_wrapped else self._start
        for lines in matching.whole_entries(self.log.lines(), start):
            plain, self.continued = matching.rows_of(lines), []
            plain = unwrapped(plain, self.log) if self._is_wrapped else plain
            days, rows = self.calendar.read_days(plain), self.entries(plain)
            rows = with_columns(rows, entry=np.arange(len(rows)) + self._entries)
            self._entries += len(rows)
            rows = self.stamped(rows) if self.game.stamp else rows
            found = self._with_added(self.found(rows), rows, plain) if self._added else self.found(rows)
            if "multiline" in found.column_names:
                starts = np.union1d(days, (rows if self.game.stamp else found)["line"])
                found = self._with_next_lines(found, starts, plain)
            yield Block(lines, rows, found if self.game.stamp else self.calendar.stamp(found), self.continued)

    def entries(self, rows: pa.Table) -> pa.Table:
        """From the lines, as `line` and `body`, to a row for each entry."""
        return rows

    def stamped(self, rows: pa.Table) -> pa.Table:
        return self.calendar.stamp(self.match(rows, self.game.stamps))

    def found(self, rows: pa.Table) -> pa.Table:
        return self.match(rows, self.patterns)

    def visible(self, rows: pa.Table) -> pa.Table:
        """The entries that the user's patterns may read, and that `init` may show."""
        private = [pattern for pattern in self.game.patterns if pattern.skip == "private"]
        return matching.lacking(rows, any_of(private)) if private else rows

    def conceal(self, bodies: pa.Array) -> pa.Array:
        """Takes out of those what nobody may see, such as the arguments of commands."""
        return bodies

    def suspect(self, unread: pa.Table) -> pa.Table:
        """Of the entries that gave no row, those that may hold chat or events."""
        routine = [pattern for pattern in self.game.patterns if pattern.skip]
        return matching.lacking(unread, any_of(routine)) if routine else unread

    def match(self, rows: pa.Table, patterns: Sequence[Pattern]) -> pa.Table:
        """The rows that fit a pattern, each with the groups of the first that does in place of its `body`."""
        wanted = [pattern for pattern in patterns if not getattr(pattern, "skip", False)]
        rest = rows.select(["entry", "body"])
        rest = matching.having(rest, any_of(wanted)) if len(wanted) > 2 else rest
        groups = ["clock" if name == "time" else name for pattern in wanted for name in pattern.groups]
        columns = groups if "body" in groups else [*_ALWAYS, *groups]
        parts = [pa.schema(dict.fromkeys(columns, pa.string()) | {"entry": pa.int64()}).empty_table()]
        for pattern in patterns:
            if not len(rest):
                break
            # Where nearly every line fits, looking first would only cost time.
            is_usual = "body" in groups or len(patterns) == 1
            if len(fitting := rest if is_usual else matching.having(rest, pattern.sign)):
                parts += self._as_rows(fitting, pattern) if pattern in wanted else []
                rest = without(rest, parts[-1] if is_usual else fitting)
        found, beside = stack(parts), rows.drop_columns("body")
        if not found["entry"].equals(rows["entry"]):
            beside = beside.take(np.searchsorted(rows["entry"].to_numpy(), found["entry"].to_numpy()))
        return with_columns(found, **dict(zip(beside.column_names, beside.columns, strict=True)))

    def merged(self, *tables: pa.Table) -> pa.Table:
        """For `found`: the rows of several tables in order, without the groups that have done their work."""
        return stack(_only(table, *_KEPT, *self.own_columns) for table in tables)

    def _as_rows(self, rows: pa.Table, pattern: Pattern) -> list[pa.Table]:
        last = pattern.last_group
        rows = matching.split_prefix(rows, *last) if last else matching.extract(rows, pattern.for_re2)
        groups = {}
        for name in pattern.groups:
            same = [whole(rows[own]) for own in rows.column_names if own.startswith(f"{name}__")]
            groups["clock" if name == "time" else name] = reduce(_or_else, reversed(same))
            for term, meanings in self.game.mappings.items():
                if f"<{name}>(?:{self.game.expressions[term]}))" in pattern.regex:
                    groups[name] = _meant(groups[name], meanings)
            if name.endswith("_account"):
                groups[name] = map_distinct(groups[name], lambda account: account and account_key(account))
        for name in ("type", "name", "channel", "multiline"):
            if fixed := getattr(pattern, name):
                groups[name] = _or_else(groups[name], fixed) if name in groups else fixed
        if "year" in groups and "date" in groups:
            groups["date"] = pc.binary_join_element_wise(groups["date"], groups.pop("year"), " ")
        if pattern.time_format:
            stamp = pc.binary_join_element_wise(groups.pop("date", ""), groups["clock"], " ")
            groups["clock"] = map_distinct(pc.utf8_trim_whitespace(stamp), pattern.respelt)
        if "participants" in groups:
            groups["participants"] = pc.replace_substring(groups["participants"], pattern.separator, JOINT)
        rows = with_columns(rows.select(["entry"]), **groups)
        players = sorted(filter(PLAYER.fullmatch, groups), key=lambda name: name != "killer")
        if pattern.type == "kill" and {"killer", "victim"} <= groups.keys():
            second = [_with_players(with_columns(rows, type="death", name="player"), ["victim"])]
        else:
            bare = rows.drop_columns(list(groups.keys() & {"name", "by", "reason"}))
            second = [_with_players(with_columns(bare, type=pattern.also), players)] if pattern.also else []
        return [*second, _with_players(rows, players)]

    def _with_added(self, found: pa.Table, rows: pa.Table, plain: pa.Table) -> pa.Table:
        """Adds what the user's patterns find. They see no chat, so that no player can forge an event."""
        rows = without(self.visible(matching.given(rows, "time")), matching.given(found, "speaker"))
        after_stamp = self.conceal(whole(rows["body"]))
        whole_line = plain["body"].take(np.searchsorted(plain["line"], rows["line"]))
        added = [found[:0]]
        for pattern in self._added:
            for body in [whole_line] if "time" in pattern.groups else [after_stamp, whole_line]:
                added.append(self.match(without(with_columns(rows, body=body), *added), [pattern]))
        faulty = matching.given(found, "fault")
        return stack([without(found, faulty), without(faulty, *added), *added])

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

    def _batch(self, block: Block) -> Batch:
        lines, rows, found, continued = block
        fault = whole(found["fault"])
        if axes := [axis for axis in "xy" if axis in found.column_names]:
            values, unreadable = self._numbers.parse([found[axis] for axis in axes])
            found = with_columns(found, **dict(zip(axes, values, strict=True)))
            fault = pc.if_else(unreadable, "a coordinate is not a number", fault)
        rejected = pa.table({"line": found["line"], "reason": fault}).drop_null()
        is_event, is_sound = flags(found["type"].is_valid()), flags(fault.is_null())
        columns = ("line", "utc", *self.own_columns)
        chat = kept(_only(self._with_speakers(found), *CHAT.names, *columns, "account"), is_sound & ~is_event)
        events = _only(found, *EVENTS.names, *columns, "players", "accounts").filter(is_sound & is_event)

        unread = self.visible(without(rows, found))
        place, routine = np.full(len(lines), -1), np.ones(len(lines), bool)
        place[unread["line"].to_numpy() - lines.first] = np.arange(len(unread))
        routine[self.suspect(unread)["line"].to_numpy() - lines.first] = False
        context = _only(unread, "body", "chatty").take(pa.array(place, mask=place < 0))
        context, joined = with_columns(context, routine=routine), np.array(continued, np.int64)
        return Batch(chat, _as_events(events), rejected, lines, context, 0, joined, self.conceal)

    def _with_speakers(self, found: pa.Table) -> pa.Table:
        """A line that gives only an account has the name that the account had in the file's other lines."""
        if "speaker_account" not in found.column_names:
            return found
        account, speaker = found["speaker_account"], whole(found["speaker"])
        pairs = {
            "key": pc.coalesce(account, found["accounts"]),
            "name": pc.coalesce(speaker, found["players"]),
        }
        named = pa.table(pairs).filter(pc.field("name") != "").group_by("key", use_threads=False)
        for pair in named.aggregate([("name", "first")]).to_pylist():
            self._names.setdefault(pair["key"], pair["name_first"])
        speaker = _or_else(speaker, map_distinct(account, lambda key: self._names.get(key, "unnamed")))
        return with_columns(found, speaker=speaker, account=account)


def any_of(patterns: Iterable[Pattern]) -> str:
    return "|".join(re.sub(r"\(\?P<\w+>", "(?:", f"(?:{pattern.sign})") for pattern in patterns)


def _or_else(text: pa.Array, other: pa.Array | str) -> pa.Array:
    return pc.if_else(pc.equal(text, ""), other, text)


def _meant(text: pa.Array, meanings: dict[str, str]) -> pa.Array:
    """For each text, the key of the first expression that it fits."""
    coded = text.dictionary_encode()
    keys = coded.dictionary
    for key, form in reversed(meanings.items()):
        keys = pc.if_else(
            fits(coded.dictionary, f"^(?:{Pattern.model_construct(regex=form).for_re2})$"), key, keys
        )
    return keys.take(coded.indices)


def _only(rows: pa.Table, *columns: str) -> pa.Table:
    return rows.select([name for name in rows.column_names if name in columns])


def _with_players(rows: pa.Table, groups: list[str]) -> pa.Table:
    for column, names in (("players", groups), ("accounts", [f"{name}_account" for name in groups])):
        if names and set(names) <= set(rows.column_names):
            joined = pc.binary_join_element_wise(*(rows[name] for name in names), JOINT)
            rows = with_columns(rows, **{column: joined})
    return rows


def _as_events(rows: pa.Table) -> pa.Table:
    # A blank name is dropped later, and its row's accounts would then be others'.
    accounts = pc.if_else(fits(rows["players"], _NAMELESS), None, rows["accounts"])
    return with_columns(
        rows.drop_columns("players"),
        participants=pc.split_pattern(rows["players"], JOINT),
        accounts=pc.split_pattern(accounts, JOINT),
        by=map_distinct(
            rows["by"], lambda by: CONSOLE if re.fullmatch("(?i)<?(console|server|rcon|@)>?", by) else by
        ),
        reason=map_distinct(rows["reason"], lambda reason: re.sub(_ANY_ADDRESS, "[address]", reason)),
    )
