"""Flagged lines as items to act on: who said them, at whom, and whether the other side joined in."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from worldchat.conversations.audience import NOBODY
from worldchat.conversations.names import addressees, find_mentions
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages, texts_of
from worldchat.descriptions.lines import built_in_lines
from worldchat.descriptions.verdicts import SPELT
from worldchat.history.flagged import FLAGGED
from worldchat.names import NameFinder
from worldchat.results.tables import Row, grouped
from worldchat.times import microseconds

_READ = ("id", "speaker", "world", "text", "channel", "recipient")
_PAUSE, _NEAR = microseconds("30min"), microseconds("10min")
# The lines before a flagged one in which to look for who is there, and those around it for whom it answers.
_PRESENT, _NEIGHBOURS = 300, 30


def flagged_table(
    messages: Messages,
    conversations: np.ndarray,
    scores: Mapping[str, Mapping[int, float]],
    verdicts: Mapping[str, Mapping[int, bool]],
) -> pa.Table:
    """`scores` and `verdicts` are by activity and row. `messages.other_names` may hold players who never spoke."""
    rows = np.array(sorted({row for flagged in scores.values() for row in flagged}), np.int64)
    lines = _with_targets(messages, conversations, rows) if len(rows) else {}
    flagged: list[Row] = [
        lines[row] | {"activity": activity, "rank": rank, "score": score}
        | {"verdict": SPELT[verdicts.get(activity, {}).get(row)]}
        for activity, by_row in scores.items()
        for rank, (row, score) in enumerate(sorted(by_row.items(), key=lambda one: (-one[1], one[0])), 1)
    ]  # fmt: skip
    flagged.sort(key=lambda line: -line["score"])
    standing = grouped((line for line in flagged if line["verdict"] != "no"), "speaker", "world")
    # Without a named target, lines of different kinds have little to do with each other.
    for line in flagged:
        line["kind"] = line["target_named"] or line["activity"]
    for number, item in enumerate(grouped(flagged, "run", "target", "kind").values(), 1):
        back = _lines_back(item, standing.get((item[0]["target"], item[0]["world"]), []))
        # One retort to a stream of insults is no banter.
        mutual = back / 3 <= len({line["id"] for line in item}) <= 3 * back
        for line in item:
            line |= {"item": number, "lines_back": back, "mutual": mutual}
    return pa.Table.from_pylist(flagged, FLAGGED)


def _with_targets(messages: Messages, conversations: np.ndarray, rows: np.ndarray) -> dict[int, Row]:
    """A run is one player's flagged lines without a long pause. A line that names nobody is like its neighbours."""
    said, names = messages.gather(rows), np.array([*messages.speakers, None])
    columns = {name: texts_of(said).read(name) for name in _READ}
    columns |= {"time": said.time.tolist(), "named": names[_named(messages, rows)].tolist()}
    columns["partner"] = names[_partners(messages, conversations, rows)].tolist()
    lines = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    # Somebody who has been silent for hours is known only by a whole name that is no word.
    words = {word for name in ("ordinary", "abuse") for line in built_in_lines(name) for word in line.split()}
    known = {**messages.other_names, **{name: name for name in messages.speakers}}
    finder = NameFinder(name for name in known if name.lower() not in words)
    for line in lines:
        whole = (known[one.name] for one in finder.find(line["text"]) if known[one.name] != line["speaker"])
        line["named"] = line["recipient"] or line["named"] or next(whole, None)
    for number, run in enumerate(_runs(lines)):
        named = [line for line in run if line["named"]]
        times = np.array([line["time"] for line in named])
        partners = Counter(line["partner"] for line in run if line["partner"])
        for line in run:
            if named:
                line["target"] = line["named"] or named[abs(times - line["time"]).argmin()]["named"]
            else:
                line["target"] = max(partners, key=partners.__getitem__, default=None)
            line |= {"run": number, "target_named": bool(named)}
    return dict(zip(rows.tolist(), lines, strict=True))


def _runs(lines: list[Row]) -> Iterator[list[Row]]:
    for theirs in grouped(lines, "speaker", "world").values():
        pauses = np.flatnonzero(np.diff([line["time"] for line in theirs]) > _PAUSE) + 1
        yield from (theirs[start:end] for start, end in zip([0, *pauses], [*pauses, None], strict=True))


def _named(messages: Messages, rows: np.ndarray) -> np.ndarray:
    """The player whom each line calls by a name or a part of it, among those who have lately spoken."""
    starts = np.maximum(rows - _PRESENT, np.append(0, rows[:-1] + 1))
    around = ragged.ranges(starts, rows + 1)
    order = np.argsort(messages.world[around], kind="stable")
    said = replace(messages.gather(around)[order], extra={"recipient": np.full(len(around), NOBODY)})
    return addressees(said, find_mentions(said))[np.argsort(order)][np.searchsorted(around, rows)]


def _partners(messages: Messages, conversations: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Who spoke last before each line, or else first after it: in its conversation, or else in its channel."""
    steps = np.arange(1, _NEIGHBOURS + 1)
    near = np.clip(rows[:, None] + np.append(-steps, steps), 0, len(messages) - 1)
    speakers = messages.speaker[near]
    soon = abs(messages.time[near] - messages.time[rows, None]) <= _NEAR
    world, channel, conversation = (
        column[near] == column[rows, None] for column in (messages.world, messages.channel, conversations)
    )
    fit = (soon & (speakers != messages.speaker[rows, None])) * ((world & channel) + 2 * conversation)
    return np.where(fit.any(axis=1), speakers[np.arange(len(rows)), fit.argmax(axis=1)], NOBODY)


def _lines_back(item: list[Row], by_target: list[Row]) -> int:
    """The target's flagged lines of the same kind at that time, unless they are meant for somebody else."""
    times, kinds = [line["time"] for line in item], {line["activity"] for line in item}
    start, end = min(times) - _NEAR, max(times) + _NEAR
    back = (line for line in by_target if start <= line["time"] <= end and line["activity"] in kinds)
    return len({one["id"] for one in back if one["target"] == item[0]["speaker"] or not one["target_named"]})
