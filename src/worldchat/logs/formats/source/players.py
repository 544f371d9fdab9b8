"""Players as the log writes them, `"Mira<3><[U:1:11]><Red>"`."""

import re

from worldchat.logs.identities import account_key

# A name may hold quotes and brackets, so it ends only where a number, an account and a team follow.
AFTER_NAME = r"<-?\d+><[^<>]*><[^<>]*>"
# Left 4 Dead 2 goes on with the character, health and place. No account follows, so none holds a colon.
MORE_FIELDS = r"(?:<[^<>:]*>)*"
_PARTS = re.compile(r"(.{0,200})<-?\d+><([^<>]*)><([^<>]*)>", re.DOTALL)
_ACCOUNT = re.compile(r"STEAM_\d:([01]):(\d{1,12})|\[?U:\d:(\d{1,12})\]?|(7656\d{13})")
_ANOTHER_TAG = re.compile(r"<(?:STEAM_|\[U:)[^<>]*>")
_FIRST_LONG_ID = 76561197960265728


def name_of(tag: str) -> str | None:
    """None for the console, and for what is no single player."""
    parts = _PARTS.fullmatch(tag)
    if not parts or "console" in (parts[2].lower(), parts[3].lower()) or _ANOTHER_TAG.search(parts[1]):
        return None
    return parts[1].replace("\r", " ").strip() or "unnamed"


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
