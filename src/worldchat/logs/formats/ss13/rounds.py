"""Which round each row is from, and what the files of one round have in common."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, microseconds, whole
from worldchat.logs.formats import matching
from worldchat.logs.formats.clocks import dated
from worldchat.logs.formats.repeats import nearest, row_keys, wording
from worldchat.logs.ids import hash_text
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS, to_text

FORCED = "forced"
"""The channel of words that the game put into a player's mouth. They are no message, and nor is their echo."""
FOLDER = re.compile(r"round-[\d.]+")
# The radio repeats what was said within seconds. In the same instant it may do so garbled.
_ECHO, _SAME_INSTANT = 3 * MICROSECONDS, MICROSECONDS // 10

Start = tuple[int, str]
"""The time of a round's first line, and its name."""


def is_side_file(log: LogFile) -> bool:
    return bool(re.search("attack|telecomms", log.name, re.IGNORECASE))


def settle_rounds(logs: list[LogFile]) -> Iterator[list[LogFile]]:
    """The files of each folder, each with the `starts` of the rounds that it may hold. The main files say when."""
    folders: dict[Path, list[LogFile]] = defaultdict(list)
    for log in logs:
        if "first" in log.facts:
            folders[log.place.absolute().parent].append(log)
    for folder, own in folders.items():
        starts = _starts_in(folder, own)
        times = [time for time, _ in starts]
        for log in own:
            span = [dated(log.facts[end], log.settled.shift) for end in ("first", "last")]
            first, last = np.maximum(np.searchsorted(times, span, "right"), 1)
            log.settled.own = {"starts": starts[first - 1 : max(first, last)]}
        if any(log.facts["radio"] for log in own):
            _join_radio_to_speech(own)
        yield own


def _starts_in(folder: Path, logs: list[LogFile]) -> list[Start]:
    main = [log for log in logs if any(log.rows("chat")) and not is_side_file(log)] or logs
    starts = sorted(
        {(dated(time, log.settled.shift), name) for log in main for time, name in log.facts["starts"]}
    )
    if FOLDER.fullmatch(folder.name):
        # A server without a database names a round by its time of day.
        return [(0, folder.name if "." not in folder.name else f"{to_text(starts[0][0])[:10]} {folder.name}")]
    return [(time, name or to_text(time)) for time, name in starts]


def with_worlds(rows: pa.Table, starts: list[Start]) -> pa.Table:
    times, names = zip(*starts, strict=True)
    by_time = pa.array(names).take(np.maximum(np.searchsorted(times, microseconds(rows), "right") - 1, 0))
    return matching.with_columns(rows, world=pc.if_else(pc.equal(rows["round"], ""), by_time, rows["round"]))


def on_radio(said: pa.Table) -> np.ndarray:
    return flags(pc.starts_with(said["channel"], "radio"))


def _join_radio_to_speech(logs: list[LogFile]) -> None:
    """What is said on the radio is logged as speech too, and once more for each radio that picks it up.

    The line of speech is kept, and takes the radio's channel.
    """
    columns = ["time", "speaker", "text", "channel"]
    pieces = [(log, rows) for log in logs for rows in log.rows("chat")]
    if not pieces:
        return
    said = pa.concat_tables(rows.select(columns) for _, rows in pieces)
    keys = np.concatenate([row_keys(rows) for _, rows in pieces])
    piece = np.repeat(np.arange(len(pieces)), [len(rows) for _, rows in pieces])
    time, speaker = microseconds(said), hash_text(said["speaker"])
    words = speaker + wording(said["text"])
    radio = np.flatnonzero(on_radio(said))
    radio = radio[np.argsort(time[radio], kind="stable")]
    aloud = np.flatnonzero(flags(pc.is_in(said["channel"], pa.array(["say", "whisper", FORCED]))))

    source = nearest(words, time, radio, aloud, _ECHO)
    source = np.where(source < 0, nearest(speaker, time, radio, aloud, _SAME_INSTANT), source)
    order = np.argsort(words[radio], kind="stable")
    again = np.zeros(len(radio), bool)
    again[order[1:]] = (np.diff(words[radio][order]) == 0) & (np.diff(time[radio][order]) <= _SAME_INSTANT)
    echoes = radio[(source >= 0) | again]
    spoken, first = np.unique(source[source >= 0], return_index=True)
    channels = whole(said["channel"]).take(radio[source >= 0][first])
    willing = flags(pc.not_equal(said["channel"], FORCED))[spoken]
    for number, (log, _) in enumerate(pieces):
        log.settled.duplicates += keys[echoes[piece[echoes] == number]].tolist()
        own = willing & (piece[spoken] == number)
        log.settled.change(keys[spoken[own]], "channel", channels.filter(own))
