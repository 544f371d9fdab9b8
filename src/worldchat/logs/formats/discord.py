"""Exports of DiscordChatExporter, as JSON or CSV: who speaks, what bridges relay, and what exports have in common.

The oldest CSV exports have semicolons and no ids, and stamps were `05-Oct-18 12:08 AM` before they were ISO.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, map_distinct, map_rows, whole, whole_characters, with_columns
from worldchat.logs.delimited import NoHeader, find_header, read_delimited
from worldchat.logs.formats import matching
from worldchat.logs.formats.display_names import likeliest_player, speaker_of
from worldchat.logs.formats.format_files import game_file
from worldchat.logs.formats.matching import computed, fits, lacking, where
from worldchat.logs.identities import Sighting, account_key
from worldchat.logs.json_records import JsonStream
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# Discord's own notices. The exporter writes a type that it does not know as a number.
_NOTICE = re.compile(
    r"(?i)recipient|call|channel|guild|thread|poll|user|auto|stage|role|(?!(?:0|19|20|23)$)\d"
)
_MESSAGES_AT_ONCE = 20_000
_TEXTS = dict.fromkeys(["id", "time", "speaker", "text", "user"], pa.string())
_ROW = pa.struct({"line": pa.int64()} | _TEXTS | {"bot": pa.bool_(), "webhook": pa.bool_()})
_COLUMNS = {"author", "date", "content", "attachments"}
# What the exporter writes for Discord's own notices, under the name of the person that they are about.
_NOTICE_TEXT = (
    r"^(?:(?:Pinned a message|Started a thread|Joined the server|Left the group|Changed the channel (?:icon|name)"
    r"|(?:Added|Removed) a recipient|Added .+ to the group|Removed .+ from the group"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.$|Changed the channel name: )"
)
_MENTION = r"<@!?(\d+)>"
_NUMBERED = re.compile(r"^(.+)#(\d{4})$", re.DOTALL)
_MARKUP = re.compile(r"\*\*|`|\\(?=[_*\[\]<>])| says$")
_MARKS = r"(?:\*\*|`)?"
# A bridge repeats a line as the game showed it.
_SHOWN, _SEPARATOR = (game_file("minecraft").expressions[term] for term in ("shown", "separator"))
_RELAYED = (
    rf"(?s)^(?:> |:\w+: )?(?P<head>{_MARKS}(?:\[[^\]]*\]{_MARKS} ?)*{_MARKS}\\?<(?P<angled>[^<>@#:]+?)\\?>{_MARKS} "
    rf"|(?P<shown>{_SHOWN})(?::\*\* |{_SEPARATOR}))(?P<said>.+)"
)
# Without the exporter's word that an author is a bot, nearly all that they write must be relayed.
_MOSTLY = 0.8
_FILE_NAME = re.compile(r"(.+?) - (?:.+ - )?(.+) \[(\d+)\]")
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')


def _field(owner: Any, *keys: str) -> str:
    """The text under some keys, or nothing where the export has something else."""
    for key in keys:
        owner = owner.get(key) if isinstance(owner, dict) else None
    return whole_characters(owner) if isinstance(owner, str) else str(owner) if isinstance(owner, int) else ""


def _items(owner: Any, key: str) -> list[Any]:
    return items if isinstance(owner, dict) and isinstance(items := owner.get(key), list) else []


def _user(user: Any) -> tuple[str, str, str]:
    return _field(user, "id"), _field(user, "name"), _field(user, "nickname")


def _rows(line: int, message: Any, authors: set[tuple], mentioned: dict[tuple, None]) -> list[tuple]:
    """A notice gives none. A bot that sends only embeds relays others' words, one each."""
    if _NOTICE.match(_field(message, "type").strip()):
        return []
    about = message.get("author") if isinstance(message, dict) else None
    (user, name, nickname), number = _user(about), _field(about, "discriminator")
    author = f"{name}#{number}" if len(number) == 4 and number.isdigit() else name
    text, is_bot = _field(message, "content"), _field(about, "isBot") == "True"
    authors.add((user, name, nickname))
    if mentions := dict.fromkeys(map(_user, _items(message, "mentions"))):
        mentioned |= mentions
        names = {user: f"@{name}" for user, name, _ in mentions}
        text = _with_names(text, _nicknames(mentions))
        text = re.sub(_MENTION, lambda found: names.get(found[1], found[0]), text)
    given, time, is_webhook = _field(message, "id"), _field(message, "timestamp"), is_bot and number == "0000"
    rows: list[tuple] = []
    if is_bot and not text.strip() and not _items(message, "attachments"):
        for embed in _items(message, "embeds"):
            if words := _field(embed, "description") or _field(embed, "title"):
                id_ = f"{given}-{len(rows) + 1}" if given and rows else given
                who = _field(embed, "author", "name")
                rows.append((line, id_, time, who or author, words, "" if who else user, False, is_webhook))
    return rows or [(line, given, time, author, text, user, is_bot, is_webhook)]


def _nicknames(users: Iterable[tuple]) -> dict[str, str]:
    return {nickname: name for _, name, nickname in users if name and nickname}


def _with_names(text: str, names: dict[str, str]) -> str:
    """The exporter writes a mention as `@Nickname`, which is not the name under which that person speaks."""
    if not (nicknames := [re.escape(nickname) for nickname in names if f"@{nickname}" in text]):
        return text
    longest_first = "|".join(sorted(nicknames, key=len, reverse=True))
    return re.sub(rf"@({longest_first})(?!\w)", lambda found: f"@{names[found[1]]}", text)


def _read_json(log: LogFile) -> Iterator[Batch]:
    document = JsonStream(log, json.JSONDecoder(strict=False))
    authors: set[tuple] = set()
    mentioned: dict[tuple, None] = {}
    messages, about = document.items(lambda key: key == "messages"), partial(_field, document.about)
    while part := [_rows(*message, authors, mentioned) for message in islice(messages, _MESSAGES_AT_ONCE)]:
        chat = pa.Table.from_struct_array(pa.array(chain(*part), _ROW))
        chat = with_columns(chat, world=about("guild", "name"), channel=about("channel", "name"))
        yield Batch(_with_speakers(chat, log), skipped=part.count([]))
    for user, name, nickname in authors.union(mentioned):
        if user and name and nickname not in ("", name):
            log.players.sight(Sighting(0, nickname, account_key(user), name, nickname=True))
    log.facts["mentioned"] = {nick: name for nick, name in _nicknames(mentioned).items() if name != nick}
    log.facts["edition"] = about("exportedAt")
    log.facts["place"] = [about("channel", "id"), about("guild", "name"), about("channel", "name")]


def _is_header(names: list[str]) -> bool:
    return _COLUMNS <= {name.lower() for name in names} <= _COLUMNS | {"authorid", "reactions", ""}


def _is_csv(log: LogFile) -> bool:
    try:
        return "attachments" in log.head.lower() and bool(find_header(log, _is_header))
    except NoHeader:
        return False


def _read_csv(log: LogFile) -> Iterator[Batch]:
    if not _is_csv(log):
        raise WorldchatError(
            f"{log.path} is not a JSON or CSV export of DiscordChatExporter. Export it again as one of these."
        )
    for cells in read_delimited(log, _is_header):
        given = cells.table.rename_columns([name.strip().lower() for name in cells.table.column_names])
        rows = given.select(["date", "author", "content"]).rename_columns(["time", "speaker", "text"])
        user = given["authorid"] if "authorid" in given.column_names else ""
        rows = with_columns(rows, line=cells.line, user=user)
        # An empty row, or the header of an export that was appended.
        said = lacking(lacking(rows, _NOTICE_TEXT, "text"), r"(?i)^(?:date|\s*)$", "time")
        # An export gives an account the name that it has then. Only a webhook writes under several.
        names = where(said, "user").group_by("user").aggregate([("speaker", "count_distinct")]).to_pylist()
        webhooks = [row["user"] for row in names if row["speaker_count_distinct"] > 1]
        log.facts.setdefault("webhooks", []).extend(map(account_key, webhooks))
        said = with_columns(
            said, bot=pa.nulls(len(said), pa.bool_()), webhook=matching.among(said["user"], *webhooks)
        )
        yield Batch(_with_speakers(said, log), rejected=cells.rejected, skipped=len(rows) - len(said))


def _account(user: str, speaker: str, webhook: bool) -> str:
    """Until 2023 a name and its number told an account too, which joins exports with and without ids."""
    is_numbered = (numbered := _NUMBERED.fullmatch(speaker)) and int(numbered[2])
    keys = "" if webhook else user, speaker if is_numbered else ""
    return " ".join(map(account_key, filter(None, keys)))


def _with_speakers(rows: pa.Table, log: LogFile) -> pa.Table:
    """From `user` (the author's id, or nothing), `bot` (null where not known) and `webhook` to `account`."""
    sender, account = computed(rows, lambda user, speaker: user or speaker), computed(rows, _account)
    rows = with_columns(rows.drop_columns(["user", "webhook"]), entry=np.arange(len(rows)), account=account)
    relayed = _relayed(with_columns(rows, sender=sender), log).select(rows.column_names)
    names = map_distinct(rows["speaker"], lambda author: _NUMBERED.sub(r"\1", author))
    rows = matching.stack(matching.without(with_columns(rows, speaker=names), relayed), relayed)
    text = matching.rewrite(rows["text"], _MENTION, "@someone")
    return with_columns(rows.drop_columns(["entry", "bot"]), text=text, **log.times(rows["time"]))


def _relayed(rows: pa.Table, log: LogFile) -> pa.Table:
    """The messages in which a bridge relays `<Mira> hi` or `[Rank] Mira: hi`, as their players'."""

    def player(angled: str, shown: str) -> str | None:
        shown = re.sub(r"^\[([^\[\]]+)\]$", r"\1", _MARKUP.sub("", angled or shown).strip())
        return (likeliest_player if angled else speaker_of)(shown, log.players)

    found = matching.extract(rows.filter(rows["bot"].fill_null(True)), _RELAYED, "text")
    found = where(with_columns(found, player=computed(found, player)), "player")
    for table, column in ((rows, "speaker"), (found, "player")):
        counts = table.group_by("sender").aggregate([(column, "count"), (column, "count_distinct")])
        found = found.join(counts, "sender")
    several = found["player_count_distinct"].to_numpy() > 1
    mostly = found["player_count"].to_numpy() >= _MOSTLY * found["speaker_count"].to_numpy()
    decorated = fits(found["angled"], ".") | fits(found["head"], r"\[.*\]|»")
    is_bridge = np.where(flags(found["bot"]), several | decorated, several & mostly)
    # A webhook that writes under each player's name relays nothing in its text.
    found = found.filter(is_bridge & (found["speaker_count_distinct"].to_numpy() == 1))
    return with_columns(found, speaker=found["player"], text=found["said"], account="")


def detect(log: LogFile) -> float:
    keys = (r'"guild"\s*:\s*\{', r'"channel"\s*:\s*\{', r'"messages"\s*:\s*\[')
    is_json = log.head.lstrip().startswith("{") and sum(bool(re.search(key, log.head)) for key in keys) >= 2
    return 0.95 if is_json or _is_csv(log) else 0


def read(log: LogFile) -> Iterator[Batch]:
    return _read_json(log) if log.head.lstrip().startswith("{") else _read_csv(log)


def settle(logs: list[LogFile]) -> None:
    """A CSV export lacks much that a JSON export of the same server says."""
    places = {log.facts["place"][0]: log.facts["place"][1:] for log in logs if "place" in log.facts}
    servers = sorted({server for server, _ in places.values() if server}, key=len, reverse=True)
    webhooks = {key for log in logs for key in log.facts.get("webhooks", ())}
    mentioned = {nickname: name for log in logs for nickname, name in log.facts.get("mentioned", {}).items()}
    for log in logs:
        log.facts["sightings"] = [seen for seen in log.facts["sightings"] if seen[2] not in webhooks]
        if "place" in log.facts:
            continue
        log.settled.own = mentioned
        if named := _FILE_NAME.match(log.name):
            # A server's name may hold the dash that follows it in the file's.
            own = (name for name in servers if log.name.startswith(_NOT_IN_FILE_NAMES.sub("_", name) + " - "))
            world, channel = places.get(named[3]) or (next(own, named[1]), named[2])
            log.settled.columns = {"world": world or named[1], "channel": channel or named[2]}


def finish(rows: pa.Table, log: LogFile) -> pa.Table:
    """Gives mentions in a CSV export the names that they have in the JSON ones."""
    if not log.settled.own or "text" not in rows.column_names:
        return rows
    text, resolved = whole(rows["text"]), partial(_with_names, names=log.settled.own)
    return with_columns(rows, text=map_rows(text, fits(text, "@"), resolved))


FORMAT = Format(detect, read, settle, finish)
