"""Names with a number, `Mira#0018`, and mentions, which hold an account's id."""

import re

import pyarrow as pa

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.identities import account_key

MENTION = r"<@!?(\d+)>"
_NUMBERED = re.compile(r"(.+)#(\d{4})", re.DOTALL)


def _name(author: str | None) -> str | None:
    numbered = _NUMBERED.fullmatch(author or "")
    return numbered[1] if numbered else author


def _account(author: str | None) -> str:
    """Today's accounts, and the names that a bridge writes under, have the number 0000 or none."""
    numbered = _NUMBERED.fullmatch(author or "")
    return account_key(numbered[0]) if numbered and int(numbered[2]) else ""


def without_ids(chat: pa.Table) -> pa.Table:
    return matching.with_columns(
        chat,
        speaker=map_distinct(chat["speaker"], _name),
        account=map_distinct(chat["speaker"], _account),
        text=matching.rewrite(chat["text"], MENTION, MENTION, "@someone"),
    )
