"""Exports of DiscordChatExporter, as JSON or CSV: who speaks, what bridges relay, and what exports have in common.

The oldest CSV exports have semicolons and no ids, and stamps were `05-Oct-18 12:08 AM` before they were ISO.
"""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.errors import WorldchatError
from worldchat.logs.cells import flags, map_distinct, map_rows, whole
from worldchat.logs.delimited import NoHeader, find_header, read_delimited
from worldchat.logs.formats import matching
from worldchat.logs.formats.display_names import likeliest_player, speaker_of
from worldchat.logs.formats.format_files import game_file
from worldchat.logs.formats.matching import with_columns
from worldchat.logs.identities import Sighting, account_key
from worldchat.logs.json_records import JsonStream
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format

# Discord's own notices. The exporter writes a type that it does not know as a number.
_NOTICE = re.compile(
    r"(?i)recipient|call|channel|guild|thread|poll|user|auto|stage|role|(?!(?:0|19|20|23)$)\d"
)
_MESSAGES_AT_ONCE = 20_000
_HALF_EMOJI = re.compile("[\ud800-\udfff]")
_ROW = pa.schema(
    {"line": pa.int64()}
    | dict.fromkeys(["id", "stamp", "speaker", "text", "user"], pa.string())
    | dict.fromkeys(["bot", "webhook"], pa.bool_())
)
_COLUMNS = {"author", "date", "content", "attachments"}
# What the exporter writes for Discord's own notices, under the name of the person that they are about.
_NOTICE_TEXT = (
    r"^(?:(?:Pinned a message|Started a thread|Joined the server|Left the group|Changed the channel (?:icon|name)"
    r"|(?:Added|Removed) a recipient|Added .+ to the group|Removed .+ from the group"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.$|Changed the channel name: )"
)
_MENTION = r"<@!?(\d+)>"
_NUMBERED = re.compile(r"(.+)#(\d{4})", re.DOTALL)
_MARKUP = re.compile(r"\*\*|`|\\(?=[_*\[\]<>])| says$")
_MARKS = r"(?:\*\*|`)?"
# A bridge repeats a line as the game showed it.
_SHOWN, _SEPARATOR = (game_file("minecraft").expressions[term] for term in ("shown", "separator"))
_RELAYED = (
    rf"(?s)^(?:> |:\w+: )?(?P<head>{_MARKS}(?:\[[^\]]*\]{_MARKS} ?)*{_MARKS}\\?<(?P<own>[^<>@#:]+?)\\?>{_MARKS} "
    rf"|(?P<shown>{_SHOWN})(?::\*\* |{_SEPARATOR}))(?P<said>.+)"
)
# Without the exporter's word that an author is a bot, nearly all that they write must be relayed.
_MOSTLY = 0.8
_FILE_NAME = re.compile(r"(.+?) - (?:.+ - )?(.+) \[(\d+)\]")
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*]')


def _is_json(log: LogFile) -> bool:
    keys = (r'"guild"\s*:\s*\{', r'"channel"\s*:\s*\{', r'"messages"\s*:\s*\[')
    return log.head.lstrip().startswith("{") and sum(bool(re.search(key, log.head)) for key in keys) >= 2


def _field(owner: Any, *keys: str) -> str:
    """The text under some keys, or nothing where the export has something else."""
    for key in keys:
        owner = owner.get(key) if isinstance(owner, dict) else None
    if isinstance(owner, str):
        return owner if owner.isascii() else _HALF_EMOJI.sub("\ufffd", owner)
    return str(owner) if isinstance(owner, int) else ""


def _items(owner: dict[str, Any], key: str) -> list[Any]:
    return items if isinstance(items := owner.get(key), list) else []


def _said(message: Any, mentioned: dict[str, str]) -> list[tuple[str, str, str, bool, bool]]:
    """Speaker, text, user, bot and webhook. A bot that sends only embeds relays others' words, one each."""
    author, number = _field(message, "author", "name"), _field(message, "author", "discriminator")
    author += f"#{number}" if len(number) == 4 and number.isdigit() else ""
    text, is_bot = _field(message, "content"), _field(message, "author", "isBot") == "True"
    if "@" in text:
        users = _items(message, "mentions")
        nicknames = {
            nickname: _field(user, "name") for user in users if (nickname := _field(user, "nickname"))
        }
        mentioned |= {nickname: name for nickname, name in nicknames.items() if name and name != nickname}
        text = _with_nicknames_resolved(
            text, {nickname: name for nickname, name in nicknames.items() if name}
        )
        names = {_field(user, "id"): _field(user, "name") for user in users}
        text = re.sub(_MENTION, lambda found: f"@{names[found[1]]}" if found[1] in names else found[0], text)
    user, is_webhook = _field(message, "author", "id"), is_bot and number == "0000"
    if text.strip() or not is_bot or _items(message, "attachments"):
        return [(author, text, user, is_bot, is_webhook)]
    embeds = [
        (_field(embed, "author", "name"), _field(embed, "description") or _field(embed, "title"))
        for embed in _items(message, "embeds")
    ]
    said = [(speaker, words) for speaker, words in embeds if words] or [("", "")]
    return [(speaker or author, words, "" if speaker else user, False, is_webhook) for speaker, words in said]


def _read_json(log: LogFile) -> Iterator[Batch]:
    document = JsonStream(log, json.JSONDecoder(strict=False))
    messages, about = document.items(lambda key: key == "messages"), document.about
    while (batch := _batch(itertools.islice(messages, _MESSAGES_AT_ONCE), about, log)) is not None:
        yield batch
    log.facts["edition"] = _field(about, "exportedAt")
    log.facts["place"] = [
        _field(about, *keys) for keys in (("channel", "id"), ("guild", "name"), ("channel", "name"))
    ]


def _batch(messages: Iterator[tuple[int, Any]], about: dict[str, Any], log: LogFile) -> Batch | None:
    rows, notices, users = [], 0, set()
    for line, message in messages:
        if _NOTICE.match(_field(message, "type").strip()):
            notices += 1
            continue
        given, stamp = _field(message, "id"), _field(message, "timestamp")
        for count, said in enumerate(_said(message, log.facts.setdefault("mentioned", {})), 1):
            rows.append((line, f"{given}-{count}" if given and count > 1 else given or None, stamp, *said))
        for user in (
            (message.get("author"), *_items(message, "mentions")) if isinstance(message, dict) else ()
        ):
            users.add((_field(user, "id"), _field(user, "name"), _field(user, "nickname")))
    for user, name, nickname in users:
        if user and name and nickname not in ("", name):
            log.players.sight(Sighting(0, nickname, account_key(user), name, nickname=True))
    if not rows:
        return Batch(skipped=notices) if notices else None
    chat = pa.table([list(column) for column in zip(*rows, strict=True)], schema=_ROW)
    places = {"world": _field(about, "guild", "name"), "channel": _field(about, "channel", "name")}
    chat = with_columns(chat.drop_columns("stamp"), **places, **log.times(chat["stamp"]))
    return Batch(_with_speakers(chat, log), skipped=notices)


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
        rows = pa.table({"line": cells.line, "speaker": given["author"], "text": given["content"]})
        rows = with_columns(
            rows, date=given["date"], user=given["authorid"] if "authorid" in given.column_names else ""
        )
        # An empty row, or the header of an export that was appended.
        said = matching.lacking(matching.lacking(rows, _NOTICE_TEXT, "text"), r"(?i)^(?:date|\s*)$", "date")
        chat = with_columns(said.drop_columns("date"), **log.times(said["date"]))
        chat = with_columns(chat, bot=pa.nulls(len(chat), pa.bool_()), webhook=_is_webhook(chat, log))
        yield Batch(_with_speakers(chat, log), rejected=cells.rejected, skipped=len(rows) - len(said))


def _is_webhook(chat: pa.Table, log: LogFile) -> pa.Array:
    """An export gives an account the name that it has then. Only a webhook writes under several."""
    names = chat.group_by("user").aggregate([("speaker", "count_distinct")])
    users = names["user"].filter(pc.greater(names["speaker_count_distinct"], 1)).drop_null()
    log.facts["webhooks"] = sorted({*log.facts.get("webhooks", ()), *map(account_key, users.to_pylist())})
    return pc.is_in(chat["user"], whole(users))


def _name(author: str) -> str:
    numbered = _NUMBERED.fullmatch(author)
    return numbered[1] if numbered else author


def _account(user_and_author: str) -> str:
    """Until 2023 a name and its number told an account too, which joins exports with and without ids."""
    user, _, author = user_and_author.partition(" ")
    numbered = _NUMBERED.fullmatch(author)
    return " ".join(account_key(key) for key in (user, numbered and int(numbered[2]) and author) if key)


def _with_nicknames_resolved(text: str, names: dict[str, str]) -> str:
    """The exporter writes a mention as `@Nickname`, which is not the name under which that person speaks."""
    nicknames = sorted((nickname for nickname in names if f"@{nickname}" in text), key=len, reverse=True)
    if not nicknames:
        return text
    return re.sub(
        rf"@({'|'.join(map(re.escape, nicknames))})(?!\w)", lambda found: f"@{names[found[1]]}", text
    )


def _with_speakers(chat: pa.Table, log: LogFile) -> pa.Table:
    """From `user` (the author's id, or nothing), `bot` (null where not known) and `webhook` to `account`."""
    author, user = whole(chat["speaker"]).fill_null(""), whole(chat["user"]).fill_null("")
    keyed = pc.binary_join_element_wise(pc.if_else(whole(chat["webhook"]), "", user), author, " ")
    speaker, text = _relayed(chat, pc.if_else(pc.equal(user, ""), author, user), log)
    return with_columns(
        chat.drop_columns(["user", "bot", "webhook"]),
        speaker=pc.coalesce(speaker, map_distinct(author, _name)),
        account=pc.if_else(speaker.is_valid(), "", map_distinct(keyed, _account)),
        text=matching.rewrite(pc.coalesce(text, whole(chat["text"])), _MENTION, "@someone"),
    )


def _relayed(chat: pa.Table, sender: pa.Array, log: LogFile) -> tuple[pa.Array, pa.Array]:
    """The speaker and text of each message in which a bridge relays `<Mira> hi` or `[Rank] Mira: hi`."""
    rows = pa.table({"line": range(len(chat)), "sender": sender, "body": chat["text"], "bot": chat["bot"]})
    totals = with_columns(rows, author=chat["speaker"]).group_by("sender")
    totals = totals.aggregate([("line", "count"), ("author", "count_distinct")])
    about = {row["sender"]: row for row in totals.to_pylist()}
    found = defaultdict(list)
    for row in matching.extract(rows.filter(rows["bot"].fill_null(True)), _RELAYED).to_pylist():
        shown = _MARKUP.sub("", row["own"] or row["shown"]).strip()
        shown = re.sub(r"^\[([^\[\]]+)\]$", r"\1", shown)
        if name := (likeliest_player if row["own"] else speaker_of)(shown, log.players):
            found[row["sender"]].append(row | {"name": name})
    speaker, text = [None] * len(chat), [None] * len(chat)
    for key, own in found.items():
        # A webhook that writes under each player's name relays nothing in its text.
        if about[key]["author_count_distinct"] > 1:
            continue
        several = len({row["name"] for row in own}) > 1
        for row in own:
            decorated = row["own"] or re.search(r"\[.*\]|»", row["head"])
            if (
                (several or decorated)
                if row["bot"]
                else several and len(own) >= _MOSTLY * about[key]["line_count"]
            ):
                speaker[row["line"]], text[row["line"]] = row["name"], row["said"]
    return pa.array(speaker, pa.string()), pa.array(text, pa.string())


def detect(log: LogFile) -> float:
    return 0.95 if _is_json(log) or _is_csv(log) else 0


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
    text = whole(rows["text"])
    resolved = partial(_with_nicknames_resolved, names=log.settled.own)
    return with_columns(rows, text=map_rows(text, flags(pc.match_substring(text, "@")), resolved))


FORMAT = Format(detect, read, settle, finish)
