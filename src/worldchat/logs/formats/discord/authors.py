"""Names with a number, `Mira#0018`, and mentions, which hold an account's id."""

import re

import pyarrow as pa

from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.accounts import account_key

MENTION = r"<@!?(\d+)>"
_NUMBERED = re.compile(r"(.+)#(\d{4})", re.DOTALL)


def _name(author: str | None) -> str | None:
    numbered = _NUMBERED.fullmatch(author or "")
    return numbered[1] if numbered else author


def _account(author: str | None) -> str | None:
    """Today's accounts, and the names that a bridge writes under, have the number 0000 or none."""
    numbered = _NUMBERED.fullmatch(author or "")
    return account_key(numbered[0]) if numbered and int(numbered[2]) else None


def without_ids(chat: pa.Table) -> pa.Table:
    return matching.with_columns(
        chat,
        speaker=matching.each_distinct(chat["speaker"], _name),
        account=matching.each_distinct(chat["speaker"], _account),
        text=matching.rewrite(chat["text"], MENTION, MENTION, "@someone"),
    )
