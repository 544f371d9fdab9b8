"""A server's files, by day or by round. Only the tags that its format file names are looked into, since others
hold addresses. A round's blows and deaths may lie in different files, so each is first kept as a row of its own."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_distinct, map_rows, text_buffers, whole, with_columns
from worldchat.logs.formats import matching
from worldchat.logs.formats.engine import LineReader
from worldchat.logs.formats.format_files import confidence, game_file, line_format
from worldchat.logs.formats.matching import among, derive, fits, having, kept, rewrite, stack, trimmed, where
from worldchat.logs.formats.ss13 import rounds
from worldchat.logs.identities import Sighting, account_key
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.schema import ADMIN_CHANNEL
from worldchat.times import MICROSECONDS

_GAME = game_file("ss13")
_TERMS = _GAME.expressions
_NEVER_READ = re.compile(r"^admin|\.(?:json|html?)$", re.IGNORECASE)


class _Reader(LineReader):
    own_columns = ("round", "level", "striker", "struck", "weapon", "health")
    concealed, _is_start_due = (_TERMS["open_tags"], ""), True

    def batches(self) -> Iterator[Batch]:
        if _is_private(self.log):
            return iter([Batch(skipped=sum(map(len, self.log.blocks())))])
        return super().batches()

    def entries(self, rows: pa.Table) -> pa.Table:
        body = whole(rows["body"])
        if text_buffers(body)[0].min(initial=ord(" ")) < ord(" "):
            body = rewrite(body, _TERMS["text_marks"])
        if rounds.SIDE_FILE.search(self.log.name):
            # Blows may be hours apart, so only the rounds' own clocks show that midnight has passed.
            body = rewrite(body, _TERMS["start_at"], r"[\2:\3:\4] \1")
        self._starts = rows["line"].filter(pc.starts_with(body, "Starting up")).to_pylist()
        is_indented = flags(pc.starts_with(body, " - "))
        goes_on = np.append(False, (is_indented | flags(pc.starts_with(body, "Reason: ")))[1:])
        if goes_on.any():
            offsets = np.append(np.flatnonzero(~goes_on), len(rows)).astype(np.int32)
            body = trimmed(body, len(" - ") * is_indented, 0)
            body = pc.binary_join(pa.ListArray.from_arrays(offsets, body), " ")
        return with_columns(kept(rows, ~goes_on), body=body)

    def stamped(self, rows: pa.Table) -> pa.Table:
        """Also notes where the rounds start: the time of each one's first line, and its id if it has one."""
        rows = matching.split_prefix(super().stamped(rows).drop_columns("date"), _TERMS["round"])
        starts = matching.extract(rows.filter(pc.starts_with(rows["body"], "Starting up")), _TERMS["start"])
        timed = rows.select(["line", "time"]).drop_null()
        lines = dict.fromkeys([0] * self._is_start_due + self._starts, "")
        lines |= zip(starts["line"].to_pylist(), starts["id"].to_pylist(), strict=True)
        ids = dict(zip(np.searchsorted(timed["line"], list(lines)).tolist(), lines.values(), strict=True))
        self._is_start_due = ids.pop(len(timed), None) is not None
        found = [(timed["time"][row].value, ids[row] and f"round-{ids[row]}") for row in sorted(ids)]
        self.log.facts.setdefault("starts", []).extend(found)
        return rows

    def found(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        rows = having(rows, _TERMS["read_tags"])
        body = rewrite(rows["body"], _TERMS["font"], sign=_TERMS["harm_in_colour"])
        said, events = super().found(_with_places(rows, body))
        # The text of a rejected line is shown, so a private one whose time is unreadable is only skipped.
        is_readable = flags(said["time"].is_valid()) | ~among(said["channel"], ADMIN_CHANNEL)
        said = self._messages(kept(said, is_readable))
        harm, others = (where(where(events, "time"), group) for group in ("first", "participant"))
        accounts = {name: map_distinct(others[name], _account) for name in ("players", "by")}
        others = with_columns(others, **accounts, reason=_as_typed(whole(others["reason"]), True))
        others = where(others.drop_columns(["x", "y", "level"]), "players")
        self.log.players.update(where(others, "type", "join")["players"].unique().to_pylist())
        for table in (said, with_columns(harm, channel="")):
            places = with_columns(table, **{axis: table[axis].cast(pa.float64()) for axis in "xy"})
            places = places.group_by(["channel", "level", "area"], use_threads=False)
            sums = places.aggregate([("x", "count"), ("x", "sum"), ("y", "sum")])
            self.log.facts.setdefault("places", []).extend(sums.to_pylist())
        return said, stack(_as_harm(harm), others)

    def _messages(self, rows: pa.Table) -> pa.Table:
        said = derive(rows, _speaker, "speaker", "channel", "recipient")
        text = _as_typed(rewrite(said["text"], _TERMS["language"]), among(said["channel"], ADMIN_CHANNEL))
        for pair in said.select(["speaker", "who"]).group_by(["speaker", "who"]).aggregate([]).to_pylist():
            # The account as its owner spells it, and a character with a person's name, are the player's other names.
            self.log.players.sight(Sighting(0, account := pair["speaker"], key := account_key(account)))
            for name in re.findall(r"[^/]+", re.sub(r"^\([A-Z]+\) |\[DC\]|->.*", "", pair["who"])):
                name = name.removeprefix("(").removesuffix(")").strip()
                if name != account and (_account(name) == account or re.fullmatch(_TERMS["person"], name)):
                    self.log.players.sight(Sighting(1, name, key))
        # Some servers log a line twice: at the same stamp, or within a second with the names turned round.
        columns = said["speaker"], text, said["channel"], said["who"]
        *same, same_names = (flags(pc.equal(column[1:], column[:-1])) for column in columns)
        pause = np.diff(said["time"].cast(pa.int64()).fill_null(0))
        again = np.all(same, axis=0) & ((pause == 0) | (~same_names & (pause <= MICROSECONDS)))
        return kept(with_columns(said, text=text), ~np.append(False, again)[: len(said)])

    def visible(self, rows: pa.Table) -> pa.Table:
        return having(rows if self.log.patterns else rows[:0], _TERMS["open_tags"])


def _with_places(rows: pa.Table, body: pa.Array) -> pa.Table:
    """Takes `x`, `y`, `level` and `area` off the end of `body`. A line may have none, or hold them in a link."""
    [place] = pc.extract_regex(body, _TERMS["place"]).flatten()
    body = pc.ascii_rtrim_whitespace(trimmed(body, 0, pc.binary_length(place).fill_null(0).to_numpy()))
    spots = place.dictionary_encode()
    area, *numbers = pc.extract_regex(spots.dictionary, _TERMS["area"]).take(spots.indices).flatten()
    linked = pc.extract_regex(pc.if_else(place.is_null(), body, None), _TERMS["link"]).flatten()
    x, y, level = (pc.coalesce(*either) for either in zip(numbers, linked, strict=True))
    return with_columns(rows, body=body, area=area, x=x, y=y, level=level.cast(pa.float64()))


@lru_cache(1 << 14)
def _account(spelling: str) -> str | None:
    """The game compares accounts in lower case, letters and digits only. None is a creature without a player."""
    account = re.sub(r"[^a-z0-9]", "", spelling.lower().replace("[dc]", ""))
    return None if re.match(_TERMS["no_player"], spelling) else account or None


def _speaker(channel: str, who: str, about: str, mind: str) -> list[tuple[str, str, str | None]]:
    """Speaker, channel and recipient. Only the quoted form has something `about` the speech.

    A machine or a creature that speaks has a bare name, where a player out of character has a bare account.
    """
    found = re.fullmatch(_TERMS["about"], about) if about else re.fullmatch(_TERMS["before_colon"], who[:300])
    parts = {name: text for name, text in found.groupdict().items() if text} if found else {}
    if about:
        tag = f"radio {parts['radio']}" if "radio" in parts else parts.get("tag")
        account, is_machine = who.partition("/")[0], (tag or channel).lower().startswith("radio")
    else:
        is_dead = parts.get("character") == "Ghost" and channel == "say"
        tag = parts.get("tag") or parts.get("kind") or ("dead" if is_dead else mind)
        account = parts.get("first") or parts.get("last") or parts.get("bare", "")
        is_machine = channel == "say"
    if tag and channel not in (rounds.FORCED, ADMIN_CHANNEL):
        channel = "looc" if tag.lower() == "local" else tag.lower()
    speaker = None if is_machine and "/" not in who else _account(account)
    return [(speaker, channel, _account(parts.get("recipient", "")))] if speaker else []


def _as_typed(text: pa.StringArray, is_admins: np.ndarray | bool) -> pa.StringArray:
    """Addresses are masked, since players pass round those of their own servers, and admins computers' ids too."""
    text = rewrite(map_rows(text, fits(text, r"&#?\w+;"), html.unescape), matching.ADDRESS, "[address]")
    return pc.if_else(is_admins, rewrite(text, _TERMS["computer"], "[id]"), text)


def _as_harm(rows: pa.Table) -> pa.Table:
    """The blows and deaths on players. Each has a row for each event that it may turn into."""
    health = pc.extract_regex(whole(rows["details"]), _TERMS["health"]).flatten()[0].cast(pa.float64())
    rows = with_columns(rows, second=rewrite(rows["details"], _TERMS["after_blow"]), health=health)
    rows = derive(rows, _sides, "striker", "struck", "weapon")
    counts = 1 + among(rows["type"], "death") + 2 * flags(pc.less_equal(rows["health"], rounds.DEAD))
    return rows.take(np.repeat(np.arange(len(rows)), counts))


def _sides(first: str, passive: str, second: str) -> list[tuple]:
    """Who struck whom, and with what. A death has only its `first` name."""
    (one, _), (other, rest) = _side(first), _side(second)
    weapon = re.fullmatch(_TERMS["weapon"], rest)
    striker, struck = (other, one) if passive or not second else (one, other)
    return [(striker, struck, weapon and weapon[1])] if struck else []


@lru_cache(1 << 14)
def _side(text: str) -> tuple[str, str]:
    """`account/character!`, with `?` for the `!` where the account stood bare in brackets; and the rest."""
    found = re.match(_TERMS["key_and_name"], text[:300]) or re.match(_TERMS["name_and_key"], text[:300])
    if not found or not (account := _account(found["account"])):
        return "", text[found.end() :] if found else ""
    doubt = "?" if found[0].endswith(f"({found['account']})") and "/(" not in found[0] else "!"
    return f"{account}/{found['character'].strip('() ')}{doubt}", text[found.end() :]


def _detect(log: LogFile) -> float:
    """A round's other files are claimed too, so that no other format reads them."""
    if confidence(log, _TERMS["own_line"]):
        return confidence(log, _TERMS["any_line"])
    folders = (folder for folder in log.place.absolute().parents[:3] if rounds.FOLDER.fullmatch(folder.name))
    own = any(any(folder.glob(f"{name}.*")) for folder in folders for name in ("game", "attack"))
    # Other games' rounds may be in such folders too.
    is_stamped = re.match(_TERMS["any_line"], log.head.lstrip()) and rounds.day_in_path(log.place)
    return 0.9 if own and log.head and (_is_private(log) or is_stamped) else 0


def _is_private(log: LogFile) -> bool:
    """Also the twins in JSON, which hold the same records."""
    folders = [folder.name for folder in log.place.absolute().parents[:2]]
    is_secret = "secret" in folders and any(map(rounds.FOLDER.fullmatch, log.place.absolute().parts))
    return bool(_NEVER_READ.search(log.name)) or folders[0] == "secret" or is_secret


FORMAT = line_format(_GAME, _Reader, detect=_detect, settle=rounds.settle, finish=rounds.finish)
