"""Players as the log writes them, `"Mira<3><[U:1:11]><Red>"`, and one name for each account."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.accounts import account_key, name_accounts
from worldchat.logs.reader import Parsed

# A name may hold quotes and brackets, so it ends only where a number, an account and a team follow.
AFTER_NAME = r"<-?\d+><[^<>]*><[^<>]*>"
_PARTS = re.compile(r"(.{0,200})<-?\d+><([^<>]*)><([^<>]*)>", re.DOTALL)
_ACCOUNT = re.compile(r"STEAM_\d:([01]):(\d{1,12})|\[?U:\d:(\d{1,12})\]?|(7656\d{13})")
_ANOTHER_TAG = re.compile(r"<(?:STEAM_|\[U:)[^<>]*>")
_FIRST_LONG_ID = 76561197960265728


def name_of(tag: str) -> str | None:
    """None for the console, and for what is no single player."""
    parts = _PARTS.fullmatch(tag)
    if not parts or "console" in (parts[2].lower(), parts[3].lower()) or _ANOTHER_TAG.search(parts[1]):
        return None
    return parts[1].strip() or "unnamed"


def team_of(tag: str) -> str:
    return tag.rpartition("<")[2].removesuffix(">").lower()


def account_of(tag: str) -> str:
    """The same for all three spellings of an id. Empty for bots and LAN players, who go by their names."""
    parts = _PARTS.fullmatch(tag)
    found = _ACCOUNT.fullmatch(parts[2]) if parts else None
    if not found:
        return ""
    odd, half, whole, long = found.groups()
    number = 2 * int(half) + int(odd) if half else int(whole) if whole else int(long) - _FIRST_LONG_ID
    return account_key(str(number)) if number else ""


def unite_accounts(files: list[Parsed]) -> None:
    """Gives each account one name in all files."""
    seen = [(_speakers(file.chat), _participants(file.events)) for file in files]
    everyone = pa.concat_tables([table for both in seen for table in both]).filter(pc.field("account") != "")
    firsts = everyone.group_by(["account", "name"]).aggregate([("time", "min")])
    firsts = firsts.sort_by([(column, "ascending") for column in ("time_min", "account", "name")])
    names = name_accounts(zip(firsts["account"].to_pylist(), firsts["name"].to_pylist(), strict=True))
    for file, (speakers, participants) in zip(files, seen, strict=True):
        file.chat = matching.with_columns(file.chat, speaker=_renamed(speakers, participants, names))
        parties = file.events["participants"].combine_chunks()
        offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(parties).fill_null(0))]).astype(
            np.int32
        )
        parties = pa.ListArray.from_arrays(offsets, _renamed(participants, speakers, names))
        file.events = matching.with_columns(file.events, participants=parties)


def _speakers(chat: pa.Table) -> pa.Table:
    account = chat["account"] if "account" in chat.column_names else pa.nulls(len(chat), pa.string())
    return pa.table({"time": chat["time"], "name": chat["speaker"], "account": account})


def _participants(events: pa.Table) -> pa.Table:
    parties = events["participants"].combine_chunks()
    event = pc.list_parent_indices(parties).to_numpy()
    account = pa.nulls(len(event), pa.string())
    if "accounts" in events.column_names:
        own = events["accounts"].combine_chunks()
        account = pc.replace_with_mask(account, own.is_valid().take(event), own.flatten())
    return pa.table({"time": events["time"].take(event), "name": parties.flatten(), "account": account})


def _renamed(players: pa.Table, others: pa.Table, names: dict[str, str]) -> pa.Array:
    account = players["account"]
    if account.null_count:
        # The user's patterns give only a name, which stands for the account that used it in this file.
        known = pa.concat_tables([players, others]).drop_null()
        place = pc.index_in(players["name"], known["name"].combine_chunks())
        account = pc.coalesce(account, known["account"].take(place))
    return pc.coalesce(matching.each_distinct(account, names.get), players["name"].combine_chunks())
