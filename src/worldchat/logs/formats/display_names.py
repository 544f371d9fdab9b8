"""The player in a name as a game shows it, with ranks, teams and marks around it."""

import re

from worldchat.logs.identities import Roster

_LONGEST = 200
_DECORATION = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\{[^{}]*\}|<[^<>]*>")
_PLAIN = re.compile(r"\.?\w+")
_NO_NAME = re.compile(r"[=/\"]|\d\.\d+\.\d")
# What programs write before a colon.
LABEL = re.compile(
    r"(?i)server|console|rcon|(?:cl)?init|chat|debug|info|warn(?:ing)?|error|message|reason|note|notice|tip|hint"
    r"|usage|syntax|example|status|version|success|result|total|balance|money|coins|cost|price|rewards?|level|rank"
    r"|score|online|players|members|page|map|mode|time|uptime|ping|tps|winners?|homes|warps|kits|reminder|alert"
    r"|announcement|update|question|answer|queued|playing|volume|link|website|discord|store|https?|from|to"
    r"|name|kills|deaths|wins|losses"
)


def words_of(shown: str) -> list[str]:
    """The words outside brackets, without the marks of a nickname."""
    words = (word.strip("~*") for word in _DECORATION.sub(" ", shown[:_LONGEST]).split())
    return [word for word in words if any(map(str.isalnum, word))]


def only_name(shown: str) -> str | None:
    """The name, where nothing but tags and marks stands beside it."""
    words = words_of(shown)
    return words[0] if len(words) == 1 and _PLAIN.fullmatch(words[0]) and len(shown) <= _LONGEST else None


def known_player(shown: str, players: Roster) -> str | None:
    """The known player in `Red | Mira the Bold [AFK]`, but not in `Mira's wolf` or `Mira nearly`."""
    if name := only_name(shown):
        return name if name in players else None
    if players.shown.get(shown) in players.names:
        return players.shown[shown]
    plain = _DECORATION.sub(" ", shown).strip()
    if len(shown) > _LONGEST or _NO_NAME.search(plain):
        return None
    found = players.find(plain)
    if not found:
        return None
    # A rank may be some player's name too.
    before, after = plain[: found[-1].start], plain[found[-1].end :]
    if len(found) > 1 and any(word.islower() for word in words_of(before)):
        return None
    titles = words_of(after)
    is_sentence = len(words_of(before)) > 2 or len(titles) > 3 or (titles and titles[-1].islower())
    is_sentence = is_sentence or any(word.islower() and word not in ("the", "of") for word in titles)
    return None if is_sentence or after.startswith(("'", "’")) else found[-1].name


def likeliest_player(shown: str, players: Roster) -> str | None:
    """Where a player is sure to stand: the known one, or else the last word."""
    if name := only_name(shown):
        return name
    words = words_of(shown)
    if not words or len(shown) > _LONGEST or _NO_NAME.search(plain := " ".join(words)):
        return None
    if found := players.find(plain):
        return found[-1].name
    return plain if words[0].startswith(".") else words[-1]


def speaker_of(shown: str, players: Roster) -> str | None:
    """Who stands before the colon of a line that is likely chat. None where it reads as a program's remark."""
    words = words_of(shown)
    if shown.startswith("* ") or (words and words[0] in ("From", "To")):
        return None
    if name := known_player(shown, players):
        return name
    if not words or len(words) > 3 or players.find(" ".join(words)):
        return None
    name, has_rank = words[-1].split("|")[-1].lstrip("#+!@"), bool(re.search(r"[\[|]", shown))
    if not re.fullmatch(r"\.?[\w-]+", name) or LABEL.fullmatch(name) or _NO_NAME.search(" ".join(words)):
        return None
    return name if len(words) == 1 or has_rank or not any(word.islower() for word in words) else None
