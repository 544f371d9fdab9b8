"""Who speaks in an export: accounts, names with a number, nicknames in mentions, and what bridges relay."""

import re
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct, whole, with_columns
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.display_names import SEPARATOR, SHOWN, likeliest_player, speaker_of
from worldchat.logs.identities import account_key
from worldchat.logs.log_file import LogFile

MENTION = r"<@!?(\d+)>"
_NUMBERED = re.compile(r"(.+)#(\d{4})", re.DOTALL)
_MARKUP = re.compile(r"\*\*|`|\\(?=[_*\[\]<>])| says$")
_MARKS = r"(?:\*\*|`)?"
_RELAYED = (
    rf"(?s)^(?:> |:\w+: )?(?P<head>{_MARKS}(?:\[[^\]]*\]{_MARKS} ?)*{_MARKS}\\?<(?P<own>[^<>@#:]+?)\\?>{_MARKS} "
    rf"|(?P<shown>{SHOWN})(?::\*\* |{SEPARATOR}))(?P<said>.+)"
)
# Without the exporter's word that an author is a bot, nearly all that they write must be relayed.
_MOSTLY = 0.8


def _name(author: str) -> str:
    numbered = _NUMBERED.fullmatch(author)
    return numbered[1] if numbered else author


def _account(user_and_author: str) -> str:
    """Until 2023 a name and its number told an account too, which joins exports with and without ids."""
    user, _, author = user_and_author.partition(" ")
    numbered = _NUMBERED.fullmatch(author)
    return " ".join(account_key(key) for key in (user, numbered and int(numbered[2]) and author) if key)


def with_nicknames_resolved(text: str, names: dict[str, str]) -> str:
    """The exporter writes a mention as `@Nickname`, which is not the name under which that person speaks."""
    nicknames = sorted((nickname for nickname in names if f"@{nickname}" in text), key=len, reverse=True)
    if not nicknames:
        return text
    return re.sub(
        rf"@({'|'.join(map(re.escape, nicknames))})(?!\w)", lambda found: f"@{names[found[1]]}", text
    )


def with_speakers(chat: pa.Table, log: LogFile) -> pa.Table:
    """From `user` (the author's id, or nothing), `bot` (null where not known) and `webhook` to `account`."""
    author, user = whole(chat["speaker"]).fill_null(""), whole(chat["user"]).fill_null("")
    keyed = pc.binary_join_element_wise(pc.if_else(whole(chat["webhook"]), "", user), author, " ")
    speaker, text = _relayed(chat, pc.if_else(pc.equal(user, ""), author, user), log)
    return with_columns(
        chat.drop_columns(["user", "bot", "webhook"]),
        speaker=pc.coalesce(speaker, map_distinct(author, _name)),
        account=pc.if_else(speaker.is_valid(), "", map_distinct(keyed, _account)),
        text=matching.rewrite(pc.coalesce(text, whole(chat["text"])), MENTION, MENTION, "@someone"),
    )


def _relayed(chat: pa.Table, sender: pa.Array, log: LogFile) -> tuple[pa.Array, pa.Array]:
    """The speaker and text of each message in which a bridge relays `<Mira> hi` or `[Rank] Mira: hi`."""
    rows = pa.table({"line": range(len(chat)), "sender": sender, "body": chat["text"], "bot": chat["bot"]})
    totals = with_columns(rows, author=chat["speaker"]).group_by("sender")
    totals = totals.aggregate([("line", "count"), ("author", "count_distinct")])
    about = {row["sender"]: row for row in totals.to_pylist()}
    found = defaultdict(list)
    for row in matching.matches(rows.filter(rows["bot"].fill_null(True)), _RELAYED).to_pylist():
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
