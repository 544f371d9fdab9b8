"""JSON exports, read one message at a time."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from worldchat.logs.formats.discord.authors import MENTION, with_nicknames_resolved, with_speakers
from worldchat.logs.formats.shared import matching
from worldchat.logs.identities import Sighting, account_key
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch
from worldchat.logs.tabular.json_stream import JsonStream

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


def is_json(log: LogFile) -> bool:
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
        text = with_nicknames_resolved(text, {nickname: name for nickname, name in nicknames.items() if name})
        names = {_field(user, "id"): _field(user, "name") for user in users}
        text = re.sub(MENTION, lambda found: f"@{names[found[1]]}" if found[1] in names else found[0], text)
    user, is_webhook = _field(message, "author", "id"), is_bot and number == "0000"
    if text.strip() or not is_bot or _items(message, "attachments"):
        return [(author, text, user, is_bot, is_webhook)]
    embeds = [
        (_field(embed, "author", "name"), _field(embed, "description") or _field(embed, "title"))
        for embed in _items(message, "embeds")
    ]
    said = [(speaker, words) for speaker, words in embeds if words] or [("", "")]
    return [(speaker or author, words, "" if speaker else user, False, is_webhook) for speaker, words in said]


def read_json(log: LogFile) -> Iterator[Batch]:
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
    chat = matching.with_columns(chat.drop_columns("stamp"), **places, **log.times(chat["stamp"]))
    return Batch(with_speakers(chat, log), skipped=notices)
