"""A server's files, by day or by round. Only the tags that its format file names are looked into, since others
hold addresses."""

import datetime
import html
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import FormatFile
from worldchat.logs.cells import flags, map_distinct, map_rows, microseconds, text_buffers, whole
from worldchat.logs.formats import matching, repeats
from worldchat.logs.formats.clocks import EPOCH, settle_dates
from worldchat.logs.formats.engine import LineReader
from worldchat.logs.formats.format_files import confidence, line_format
from worldchat.logs.formats.matching import fits, having, kept, rewrite, with_columns
from worldchat.logs.formats.ss13 import combat, rounds, station
from worldchat.logs.formats.ss13.combat import GAME, TERMS, account_of
from worldchat.logs.identities import Roster, Sighting, account_key
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.schema import ADMIN_CHANNEL
from worldchat.logs.stamps import day_number
from worldchat.times import MICROSECONDS

_DAY_IN_PATH = re.compile(r"(\d{4})/(\d\d)(?:-[A-Za-z]+)?/(\d\d)(?:-[A-Za-z]+[^/]*|/round-[^/]*/[^/]*)$")
_NEVER_READ = re.compile(r"^admin|\.(?:json|html?)$", re.IGNORECASE)


class _Reader(LineReader):
    own_columns = ("round", "level", *combat.COLUMNS)

    def __init__(self, game: FormatFile, log: LogFile) -> None:
        super().__init__(game, log)
        self._is_start_due = True

    def batches(self) -> Iterator[Batch]:
        if _is_private(self.log):
            return iter([Batch(skipped=sum(map(len, self.log.blocks())))])
        return super().batches()

    def entries(self, rows: pa.Table) -> pa.Table:
        body = whole(rows["body"])
        if text_buffers(body)[0].min(initial=ord(" ")) < ord(" "):
            body = rewrite(body, TERMS["text_marks"], "")
        if rounds.is_side_file(self.log):
            # Blows may be hours apart, so only the rounds' own clocks show that midnight has passed.
            body = rewrite(body, TERMS["start_at"], r"[\2:\3:\4] \1")
        self._bare_starts = rows["line"].to_numpy()[flags(pc.starts_with(body, "Starting up"))]
        is_indented = flags(pc.starts_with(body, " - "))
        goes_on = is_indented | flags(pc.starts_with(body, "Reason: "))
        goes_on[0] = False
        if goes_on.any():
            offsets = np.append(np.flatnonzero(~goes_on), len(rows)).astype(np.int32)
            body = matching.trimmed(body, len(" - ") * is_indented, 0)
            body = pc.binary_join(pa.ListArray.from_arrays(offsets, body), " ")
        return with_columns(kept(rows, ~goes_on), body=body)

    def stamped(self, rows: pa.Table) -> pa.Table:
        """Also notes where the rounds start: the time of each one's first line, and its id if it has one."""
        rows = matching.split_prefix(super().stamped(rows).drop_columns(["date", "clock"]), TERMS["round"])
        timed = rows.select(["line", "time"]).drop_null()
        starts = matching.extract(rows.filter(pc.starts_with(rows["body"], "Starting up")), TERMS["start"])
        line = timed["line"].to_numpy()
        ids = dict.fromkeys([0] * self._is_start_due + np.searchsorted(line, self._bare_starts).tolist(), "")
        ids |= zip(np.searchsorted(line, starts["line"]).tolist(), starts["id"].to_pylist(), strict=True)
        self._is_start_due = ids.pop(len(line), None) is not None
        own = [(int(microseconds(timed)[row]), ids[row] and f"round-{ids[row]}") for row in sorted(ids)]
        self.log.facts.setdefault("starts", []).extend(own)
        return rows

    def found(self, rows: pa.Table) -> pa.Table:
        rows = having(rows, TERMS["read_tags"])
        rows = with_columns(rows, body=rewrite(rows["body"], TERMS["font"], "", sign=TERMS["harm_in_colour"]))
        found = super().found(station.with_places(rows, TERMS))
        # The text of a rejected line is shown, so a private one whose time is unreadable is only skipped.
        is_private = flags(found["type"].is_valid()) | flags(pc.equal(found["channel"], ADMIN_CHANNEL))
        found = kept(found, ~(is_private & flags(found["time"].is_null())))
        said, events = (
            _messages(matching.given(found, "who"), self.log.players),
            matching.given(found, "type"),
        )
        harm, others = matching.given(events, "first"), matching.given(events, "participant")
        accounts = {name: map_distinct(others[name], account_of) for name in ("players", "by")}
        others = with_columns(others, **accounts, reason=_as_typed(whole(others["reason"]), True))
        others = matching.given(others.drop_columns(["x", "y", "level"]), "players")
        self.log.players.update(matching.where(others, "type", "join")["players"].unique().to_pylist())
        station.count_places(said, harm, self.log.facts)
        self.log.facts["radio"] = self.log.facts.get("radio") or bool(rounds.on_radio(said).any())
        return self.merged(said, combat.as_harm(harm), others)

    def visible(self, rows: pa.Table) -> pa.Table:
        return having(rows if self.log.patterns else rows[:0], TERMS["open_tags"])

    def conceal(self, bodies: pa.Array) -> pa.Array:
        return rewrite(bodies, TERMS["open_tags"], "")

    def suspect(self, unread: pa.Table) -> pa.Table:
        return unread[:0]


def _messages(rows: pa.Table, roster: Roster) -> pa.Table:
    said = matching.derive(
        rows, ("channel", "who", "about", "mind"), _speaker, ("speaker", "channel", "recipient")
    )
    text = rewrite(said["text"], TERMS["language"], "")
    said = with_columns(said, text=_as_typed(text, flags(pc.equal(said["channel"], ADMIN_CHANNEL))))
    for pair in said.select(["speaker", "who"]).group_by(["speaker", "who"]).aggregate([]).to_pylist():
        # The account as its owner spells it, and a character with a person's name, are the player's other names.
        account, key = pair["speaker"], account_key(pair["speaker"])
        roster.sight(Sighting(0, account, key))
        for name in re.findall(r"[^/]+", re.sub(r"^\([A-Z]+\) |\[DC\]|->.*", "", pair["who"])):
            name = name.removeprefix("(").removesuffix(")").strip()
            if name != account and (account_of(name) == account or re.fullmatch(TERMS["person"], name)):
                roster.sight(Sighting(1, name, key))
    # Some servers log a line twice: at the same stamp, or within a second with the names turned round.
    same = {
        name: flags(pc.equal(said[name][1:], said[name][:-1]))
        for name in ("speaker", "text", "channel", "who")
    }
    pause = np.diff(microseconds(with_columns(said, time=said["time"].cast(pa.int64()).fill_null(0))))
    is_soon = (pause == 0) | (~same["who"] & (pause <= MICROSECONDS))
    return kept(
        said, ~np.append(False, same["speaker"] & same["text"] & same["channel"] & is_soon)[: len(said)]
    )


def _speaker(channel: str, who: str, about: str, mind: str) -> list[tuple[str, str, str | None]]:
    """Speaker, channel and recipient. Only the quoted form has something `about` the speech.

    A machine or a creature that speaks has a bare name, where a player out of character has a bare account.
    """
    found = re.fullmatch(TERMS["about"], about) if about else re.fullmatch(TERMS["before_colon"], who[:300])
    parts = {name: text for name, text in found.groupdict().items() if text} if found else {}
    if about:
        tag, account = (
            f"radio {parts['radio']}" if "radio" in parts else parts.get("tag"),
            who.partition("/")[0],
        )
        is_machine = (tag or channel).lower().startswith("radio")
    else:
        is_dead = parts.get("character") == "Ghost" and channel == "say"
        tag, is_machine = (
            parts.get("tag") or parts.get("kind") or ("dead" if is_dead else mind),
            channel == "say",
        )
        account = parts.get("first") or parts.get("last") or parts.get("bare", "")
    if tag and channel not in (rounds.FORCED, ADMIN_CHANNEL):
        channel = "looc" if tag.lower() == "local" else tag.lower()
    speaker = None if is_machine and "/" not in who else account_of(account)
    return [(speaker, channel, account_of(parts.get("recipient", "")))] if speaker else []


def _as_typed(text: pa.StringArray, is_admins: np.ndarray | bool) -> pa.StringArray:
    """Addresses are masked, since players pass round those of their own servers, and admins computers' ids too."""
    text = rewrite(map_rows(text, fits(text, r"&#?\w+;"), html.unescape), matching.ADDRESS, "[address]")
    return map_rows(
        text, flags(text.is_valid()) & is_admins, lambda said: re.sub(TERMS["computer"], "[id]", said)
    )


def _detect(log: LogFile) -> float:
    """A round's other files are claimed too, so that no other format reads them."""
    if confidence(log, TERMS["own_line"]):
        return confidence(log, TERMS["any_line"])
    folders = (folder for folder in log.place.absolute().parents[:3] if rounds.FOLDER.fullmatch(folder.name))
    own = any(any(folder.glob(f"{name}.*")) for folder in folders for name in ("game", "attack"))
    # Other games' rounds may be in such folders too.
    is_stamped = re.match(TERMS["any_line"], log.head.lstrip()) and _day_in_path(log.place)
    return 0.9 if own and log.head and (_is_private(log) or is_stamped) else 0


def _is_private(log: LogFile) -> bool:
    """Also the twins in JSON, which hold the same records."""
    folders = [folder.name for folder in log.place.absolute().parents[:2]]
    is_secret = "secret" in folders and any(map(rounds.FOLDER.fullmatch, log.place.absolute().parts))
    return bool(_NEVER_READ.search(log.name)) or folders[0] == "secret" or is_secret


def _day_in_path(path: Path) -> int | None:
    found = _DAY_IN_PATH.search(path.absolute().as_posix())
    return day_number("-".join(found.groups())) if found else None


def _settle(logs: list[LogFile]) -> None:
    for log in logs:
        if (day := _day_in_path(log.place)) is not None:
            log.date = EPOCH + datetime.timedelta(day)
        settle_dates([log])
    level = station.settle_level(logs)
    known = {name for log in logs for name in (*log.facts["players"], *log.facts["names"])}
    for own in rounds.settle_rounds(logs):
        combat.settle_harm(own, known)
        for log in own:
            log.settled.own["level"] = level


def _finish(rows: pa.Table, log: LogFile) -> pa.Table:
    own = log.settled.own
    rows = rows if "speaker" in rows.column_names else combat.with_events(rows, own["events"])
    rows = station.on_level(rounds.with_worlds(rows, own["starts"]), own["level"])
    if "speaker" in rows.column_names:
        return kept(rows, ~flags(pc.equal(rows["channel"], rounds.FORCED)))
    # Older servers log a login again for each body that a player takes.
    before, after = repeats.in_turn(repeats.parties(rows), repeats.of_type(rows, "join", "leave"))
    again = after[flags(pc.equal(rows["type"].take(before), rows["type"].take(after)))]
    return kept(rows, ~np.isin(np.arange(len(rows)), again))


FORMAT = line_format(GAME, _Reader, detect=_detect, settle=_settle, finish=_finish)
