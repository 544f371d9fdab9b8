"""What the logs hold, in words."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.logs.normalising import Normalised
from worldchat.logs.skipped import Shape, commonest_shapes, redact, shapes_of
from worldchat.names import NameFinder
from worldchat.times import to_text
from worldchat.wording import counted, printable

SHOWN = 6
_SHAPES_SEARCHED = 1000
# Minecraft writes these by the thousand, and they would crowd a plugin's lines out of the list.
_BOOKKEEPING = re.compile(r"moved (?:too|wrongly)|^UUID of|issued server command|^\[PLAYER:$")
_TEXTS = 1_000_000
# Everyone says "ok" and "like this?". What is longer, or one player's own, is a key binding or a bot.
_SHORTEST_PHRASE, _SHORTEST_COMMON_PHRASE = 6, 16
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"


def excerpt(text: str, longest: int = 70) -> str:
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 3] + "..."


def sample_of(logs: Normalised) -> pa.Table:
    """The speakers and texts of all messages, or of an even share of a great many."""
    stride = sum(part.rows for part in logs.parts) // _TEXTS + 1
    parts = (part.read(["speaker", "text"]) for part in logs.parts)
    return pa.concat_tables(part.take(np.arange(0, len(part), stride)) for part in parts)


def lacks_spaces(sample: pa.Table) -> bool:
    """Whether much of the chat is in a script that does not part its words."""
    return bool(pc.mean(pc.match_substring_regex(sample["text"], _UNSPACED)).as_py() > 0.2)


def repeated_texts(sample: pa.Table, messages: int) -> list[tuple[str, int, int]]:
    """Each with how often it is said, and by how many."""
    long = sample.filter(pc.greater_equal(pc.utf8_length(sample["text"]), _SHORTEST_PHRASE))
    counts = long.group_by("text").aggregate([("speaker", "count"), ("speaker", "count_distinct")])
    counts = counts.filter(pc.field("speaker_count") >= max(8, len(sample) / 2000))
    is_long = pc.utf8_length(pc.field("text")) >= _SHORTEST_COMMON_PHRASE
    counts = counts.filter(is_long | (pc.field("speaker_count_distinct") == 1))
    counts = counts.sort_by([("speaker_count", "descending"), ("text", "ascending")]).slice(0, SHOWN)
    return [
        (row["text"], round(row["speaker_count"] * messages / len(sample)), row["speaker_count_distinct"])
        for row in counts.to_pylist()
    ]


def overview(logs: Normalised, messages: Messages, events: Events, timezone: str) -> list[str]:
    formats = Counter(file.account.format for file in logs.files)
    ends = np.concatenate([messages.time[[0, -1]], events.time])
    first, last = (to_text(time, timezone)[:16] for time in (ends.min(), ends.max()))
    busiest = _commonest(messages.speaker, messages.speakers, 3)
    placed = np.flatnonzero(np.isfinite(messages.x))
    places = "none in the chat"
    if len(placed):
        x, y = messages.x[placed], messages.y[placed]
        places = f"x {x.min():g} to {x.max():g}, y {y.min():g} to {y.max():g}"
        places += f", on {len(placed) / len(messages):.0%} of the messages"
    if len(events):
        places += f"; on {np.isfinite(events.x).mean():.0%} of the events"
    totals = {name: sum(getattr(file.account, name) for file in logs.files) for name in _LEFT_OUT}
    rows = {
        "Formats": ", ".join(f"{name} ({counted(count, 'file')})" for name, count in formats.most_common()),
        "Dates": f"{first} to {last} ({timezone})",
        "Chat": f"{counted(len(messages), 'message')} in {counted(len(messages.worlds), 'world')}",
        "Players": f"{len(messages.speakers):,} who speak, most of all {busiest}",
        "Events": _commonest(events.type, events.types, 12) or "none",
        "Coordinates": places,
        "Left out": ", ".join(
            f"{totals[name]:,} {words}" for name, words in _LEFT_OUT.items() if totals[name]
        ),
    }
    return [f"{name + ':':<13}{value}" for name, value in rows.items() if value]


_LEFT_OUT = {"skipped": "skipped", "empty": "empty", "duplicates": "in two files", "rejected": "unreadable"}


def _commonest(numbers: np.ndarray, names: list[str], most: int) -> str:
    counts = np.bincount(numbers.astype(np.int64), minlength=len(names))
    order = np.argsort(-counts, kind="stable")[:most]
    return ", ".join(f"{excerpt(names[number], 30)} ({counts[number]:,})" for number in order)


def skipped_shapes(logs: Normalised) -> list[Shape]:
    """Those that name a player come first. The others are mostly a server talking to itself."""
    shapes = commonest_shapes(logs.files, _SHAPES_SEARCHED)
    shapes = [found for found in shapes if not _BOOKKEEPING.search(found.shape)]
    of_players = [found for found in shapes if "PLAYER" in found.shape][:SHOWN]
    return (
        of_players
        + [found for found in shapes if "PLAYER" not in found.shape][: max(2, SHOWN - len(of_players))]
    )


def unread_shapes(lines: list[str]) -> list[tuple[str, int]]:
    """For a format whose players are not known, so that every word is masked."""
    shown = redact(pa.array(lines, pa.string())).to_pylist()
    masked = (
        re.sub(r"(?:[^\W\d]\w*[ ']?)+", "WORDS ", line).replace(" >", ">").replace(" :", ":")
        for line in shown
    )
    return [found[:2] for found in shapes_of(((line, 1) for line in masked), NameFinder())[:SHOWN]]


def listing(title: str, rows: list[tuple[str, int]]) -> list[str]:
    return ["", title, *(f"{count:>9,}  {excerpt(text, 100)}" for text, count in rows)] if rows else []
