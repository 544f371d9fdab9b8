"""A player's own `console.log`, written with `con_timestamp 1`. It knows no accounts.

09/19/2020 - 14:00:01: *DEAD*(TEAM) Mira :  hello
09/19/2020 - 14:00:04: Mira killed Quill with scattergun. (crit)
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching
from worldchat.logs.identities import Roster

_SAID = (
    r"(?P<state>\*(?:DEAD|SPEC|COACH)\* ?)?"
    r"(?P<team>\((?:TEAM|Spectator|Terrorist|Counter-Terrorist|Survivor|Infected)\) )?"
    r"(?P<speaker>.+?)(?: @ [\w ]+)? : (?P<gap> ?)"
)
_KILLED = r"^(?P<killer>.+?) killed (?P<victim>.+) with (?P<name>\w+)\.(?: \(crit\))?$"
_COLOUR = r"\x07[0-9A-Fa-f]{6}|\x08[0-9A-Fa-f]{8}|[\x01-\x06\x{200E}]"
# The game writes `*DEAD*` and `(TEAM)` in the player's language.
_OTHER_MARKS = re.compile(r"^(?:\*[^*]+\* ?)?(?:\([^()]+\) )?")


def messages(rows: pa.Table, players: Roster) -> pa.Table:
    """The console's own remarks have one space after the colon, as the chat of some games has."""

    def unmarked(shown: str) -> str:
        return name if (name := _OTHER_MARKS.sub("", shown)) in players else shown

    rows = matching.with_columns(rows, body=matching.rewrite(rows["body"], _COLOUR, _COLOUR, ""))
    said = matching.split_prefix(matching.having(rows, " : "), _SAID, "text")
    sure = pc.not_equal(pc.binary_join_element_wise(said["state"], said["team"], said["gap"], ""), "")
    players.update(said["speaker"].filter(sure).unique().to_pylist())
    said = said.filter(map_distinct(said["speaker"], players.__contains__, "bool"))
    channel = pc.if_else(pc.equal(said["team"], ""), "everyone", "team")
    said = said.select(["line", "time", "world", "speaker", "text"])
    speaker = map_distinct(said["speaker"], unmarked)
    return matching.with_columns(said, speaker=speaker, channel=channel, account="")


def kills(rows: pa.Table, players: Roster) -> pa.Table:
    found = matching.matches(rows, _KILLED)
    parties = pc.split_pattern(pc.binary_join_element_wise(found["killer"], found["victim"], "\n"), "\n")
    players.update(pc.list_flatten(parties).unique().to_pylist())
    found = found.select(["line", "time", "world", "name"])
    return matching.with_columns(found, type="kill", participants=parties)
