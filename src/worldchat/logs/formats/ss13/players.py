"""How the logs spell a player, and a place."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, whole
from worldchat.logs.formats.shared import matching
from worldchat.logs.identities import Roster, Sighting, account_key

BRACKETS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
"""A character's name may itself hold brackets, as `(monkey (173))` does."""
KEY_NAME = rf"[^/()]*/{BRACKETS}"
"""`Account/(Character)`."""
_NO_PLAYER = re.compile(r"\s*(?:\*no key\*|\*null\*|\*invalid\*|\[[^\]]*\]$)")
_PERSON = re.compile(r"[A-Z][\w'-]+(?: [A-Z][\w'.-]*){1,3}")
_SPOT = r"\((?:\d{1,6}, ?\d{1,6}, ?\d{1,6}|\?, ?\?, ?\?)\)"
_PLACE = rf"{_SPOT}|\((?:[^()]|\([^()]*\))*{_SPOT}\)|\(INVALID LOCATION\)"
_AREA = r"^\((?P<area>.*) \("
_NUMBERS = r"\((?P<x>\d+), ?(?P<y>\d+), ?(?P<level>\d+)\)+$"
_LINK = r"X=(?P<x>\d{1,6});Y=(?P<y>\d{1,6});Z=(?P<level>\d{1,6})"


def account_of(spelling: str) -> str | None:
    """The game compares accounts in lower case, letters and digits only. None is a creature without a player."""
    if _NO_PLAYER.match(spelling):
        return None
    return re.sub(r"[^a-z0-9]", "", spelling.lower().replace("[dc]", "")) or None


def sight_names(account: str, spelling: str, roster: Roster) -> None:
    """The account as its owner spells it, and a character with a person's name, are the player's other names."""
    key = account_key(account)
    roster.sight(Sighting(0, account, key))
    for name in re.findall(r"[^/]+", re.sub(r"^\([A-Z]+\) |\[DC\]", "", spelling)):
        name = name.removeprefix("(").removesuffix(")").strip()
        if name != account and (account_of(name) == account or _PERSON.fullmatch(name)):
            roster.sight(Sighting(1, name, key))


def with_places(rows: pa.Table) -> pa.Table:
    """Takes `x`, `y`, `level` and `area` off the end of `body`. A line may have none."""
    body = whole(rows["body"])
    place = group(body, rf" (?P<place>{_PLACE})$", "place")
    body = pc.ascii_rtrim_whitespace(
        matching.trimmed(body, 0, pc.binary_length(place).fill_null(0).to_numpy())
    )
    spots = place.dictionary_encode()
    columns = [column.take(spots.indices) for column in _numbers(spots.dictionary, _NUMBERS)]
    if place.null_count:
        columns = [pc.coalesce(*either) for either in zip(columns, _numbers(body, _LINK), strict=True)]
    x, y, level = columns
    area = group(spots.dictionary, _AREA, "area").take(spots.indices)
    return matching.with_columns(rows, body=body, area=area, x=x, y=y, level=level)


def _numbers(text: pa.StringArray, pattern: str) -> list[pa.Array]:
    return [column.cast(pa.float64()) for column in pc.extract_regex(text, pattern).flatten()]


def group(text: Column, pattern: str, name: str) -> pa.StringArray:
    """What a pattern's group captures in each text, or null."""
    return pc.struct_field(pc.extract_regex(whole(text), pattern), name)
