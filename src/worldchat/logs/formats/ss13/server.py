"""A server's files and their lines. Only the tags named here are looked into, since others hold addresses.

data/logs/2017/02-February/12-Sunday.log     [18:00:01]SAY: ...
data/logs/2021/03/04/round-157/game.log      [2021-03-04 18:00:01.250] SAY: ...
"""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, text_buffers, whole
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.clocks import CLOCK, EPOCH, Calendar, day_number, settle_dates
from worldchat.logs.formats.ss13 import combat, rounds, speech, station
from worldchat.logs.lines import Lines
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

_STAMP = rf"\[(?:(?P<date>\d{{4}}-\d\d-\d\d)[ T])?(?P<clock>{CLOCK})\] ?"
_TAG = r"^(?P<all> ?(?:(?P<round>\w+-[\w-]+|\w*\d\w*) )?(?:(?:GAME-)?(?P<tag>[A-Z][A-Z_-]*):)?)"
_START = r"^Starting up(?:\.| round ID ?(?P<id>[\w-]*))"
_START_AT = r"^(Starting up.*) (\d\d):(\d\d)\.(\d\d)$"
_OWN_LINE = re.compile(
    r"^(?:\[[^\]]*\] )?Starting up(?:\. (?:\(ID|\d)| round ID)"
    r"|^\[[\d :.T-]+\] ?(?:\S+ )?(?:GAME-)?"
    r"(?:(?:SAY|OOC|WHISPER|EMOTE|ATTACK|TCOMMS|TELECOMMS): [^:\n]*/(?:\(|[^:\n]* : )"
    r"|ATTACK: .*\(@?\w+\) [a-z]+ .*\(@?\w*\)|ACCESS: Log(?:in|out): .*/\()",
    re.MULTILINE,
)
_DAY_IN_PATH = re.compile(r"(\d{4})/(\d\d)(?:-[A-Za-z]+)?/(\d\d)(?:-[A-Za-z]+[^/]*|/round-[^/]*/[^/]*)$")
_NEVER_READ = re.compile(r"^admin|\.(?:json|html?)$", re.IGNORECASE)
# The game marks proper nouns and the like with the byte 255 and one more.
_MARKS = r"[ÿя\x{FFFD}][\x01-\x1f]"
_HARM = pa.array(["ATTACK", "GAME"])
_FOR_PATTERNS = pa.array(["ATTACK", "GAME", "EMOTE", "VOTE", "MECHA", "SHUTTLE"])


def detect(log: LogFile) -> float:
    """A round's other files are claimed too, so that no other format reads them."""
    if _OWN_LINE.search(log.head):
        return matching.confidence(log, rf"^(?:{_STAMP}|Starting up)")
    round_folders = (
        folder for folder in log.path.absolute().parents[:3] if rounds.FOLDER.fullmatch(folder.name)
    )
    own = any(any(folder.glob(f"{name}.*")) for folder in round_folders for name in ("game", "attack"))
    return 0.9 if own and log.head and _looks_like_the_games(log) else 0


def _looks_like_the_games(log: LogFile) -> bool:
    """Other games' rounds may be in such folders too."""
    return _is_private(log) or bool(re.match(rf"\s*{_STAMP}", log.head) and _day_in_path(log.path))


def _is_private(log: LogFile) -> bool:
    """Also the twins in JSON, which hold the same records."""
    folders = [folder.name for folder in log.path.absolute().parents[:2]]
    return (
        bool(_NEVER_READ.search(log.name))
        or folders[0] == "secret"
        or ("secret" in folders and any(rounds.FOLDER.fullmatch(part) for part in log.path.absolute().parts))
    )


def read(log: LogFile) -> Iterator[Batch]:
    if _is_private(log):
        yield Batch(skipped=sum(map(len, log.blocks())))
        return
    calendar, harm = Calendar(log, lambda date: day_number(*date.split("-"))), []
    starts = rounds.Starts(log)
    for lines in log.lines():
        rows, bare_starts = _records(lines, log)
        rows = calendar.stamp(rows).drop_columns(["date", "clock"])
        rows = starts.numbered(rows, bare_starts, matching.extract(matching.having(rows, _START), _START))
        said = speech.messages(_tagged(rows, pa.array(speech.TAGS)), log.players)
        harm.append(combat.harm(_tagged(rows, _HARM)))
        station.count_places(said, harm[-1], log.facts)
        log.facts["radio"] = log.facts.get("radio") or bool(rounds.on_radio(said).any())
        offered = _tagged(rows if log.patterns else rows[:0], _FOR_PATTERNS).rename_columns(
            {"round": "world"}
        )
        context = matching.spread(offered, lines, "time", "body", "world")
        routine = pa.repeat(True, len(lines))
        yield Batch(said, None, None, lines, matching.with_columns(context, routine=routine))
    if harm:
        events = combat.events(pa.concat_tables(harm, promote_options="default"))
        # Their lines were counted as skipped when they were read.
        yield Batch(events=events, skipped=-len(events["line"].unique()))


def _records(lines: Lines, log: LogFile) -> tuple[pa.Table, np.ndarray]:
    """The stamped lines, each with the lines that go on with it, and the numbers of those that start a round."""
    rows = matching.rows_of(lines)
    if text_buffers(whole(rows["body"]))[0].min(initial=ord(" ")) < ord(" "):
        rows = matching.with_columns(rows, body=matching.rewrite(rows["body"], _MARKS, _MARKS, ""))
    if rounds.is_side_file(log):
        # Blows may be hours apart, so only the rounds' own clocks show that midnight has passed.
        stamped = matching.rewrite(rows["body"], _START_AT, _START_AT, r"[\2:\3:\4] \1")
        rows = matching.with_columns(rows, body=stamped)
    bare_starts = matching.having(rows, _START)["line"].to_numpy()
    goes_on = flags(pc.starts_with(rows["body"], " - "))
    goes_on[0] = False
    if goes_on.any():
        body = matching.trimmed(whole(rows["body"]), 3 * goes_on, 0)
        offsets = np.append(np.flatnonzero(~goes_on), len(rows)).astype(np.int32)
        joined = pc.binary_join(pa.ListArray.from_arrays(offsets, body), " ")
        rows = matching.with_columns(rows.filter(~goes_on), body=joined)
    return _taken_apart(matching.having(rows, f"^{_STAMP}")), bare_starts


def _taken_apart(rows: pa.Table) -> pa.Table:
    """`date`, `clock`, `round`, `tag` and `body`. Cutting at marks is three times as fast as an expression."""
    line = whole(rows["body"])
    length, end = pc.binary_length(line).to_numpy(), pc.find_substring(line, "]").to_numpy()
    has_date = pc.find_substring(line, ":").to_numpy() > len("[00")
    rest = matching.trimmed(line, end + 1, 0)
    head = matching.trimmed(
        rest, 0, length - end - 2 - pc.find_substring(rest, ":").to_numpy()
    ).dictionary_encode()
    parts = pc.extract_regex(head.dictionary, _TAG)
    taken = pc.binary_length(parts.field("all")).take(head.indices).to_numpy()
    return matching.with_columns(
        rows,
        date=matching.trimmed(line, 1, length - np.where(has_date, len("[2021-03-04"), 1)),
        clock=matching.trimmed(line, np.where(has_date, len("[2021-03-04 "), 1), length - end),
        round=parts.field("round").take(head.indices),
        tag=parts.field("tag").take(head.indices),
        body=pc.ascii_ltrim_whitespace(matching.trimmed(rest, taken, 0)),
    )


def _tagged(rows: pa.Table, tags: pa.Array) -> pa.Table:
    return rows.filter(pc.is_in(rows["tag"], tags))


def _day_in_path(path: Path) -> int | None:
    found = _DAY_IN_PATH.search(path.absolute().as_posix())
    return day_number(*found.groups()) if found else None


def settle(logs: list[LogFile]) -> None:
    for log in logs:
        if (day := _day_in_path(log.path)) is not None:
            log.date = EPOCH + datetime.timedelta(day)
        settle_dates([log])
    level = station.settle_level(logs)
    for log, starts in zip(logs, rounds.settle_rounds(logs), strict=True):
        log.settled.own = {"level": level, "starts": starts}


def finish(rows: pa.Table, log: LogFile) -> pa.Table:
    own = log.settled.own
    rows = station.on_level(rounds.with_worlds(rows, own["starts"]), own["level"])
    if "channel" in rows.column_names:
        rows = rows.filter(~flags(pc.equal(rows["channel"], speech.FORCED)))
    return rows


FORMAT = Format(detect, read, settle, finish)
