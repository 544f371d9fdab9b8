"""A player's own `console.log`, written with `con_timestamp 1`. It knows no accounts.

09/19/2020 - 14:00:01: *DEAD*(TEAM) Mira :  hello
09/19/2020 - 14:00:04: Mira killed Quill with scattergun. (crit)
"""

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.formats.shared import matching

_SAID = (
    r"(?:\*(?:DEAD|SPEC|COACH)\* ?)?(?P<team>\((?:TEAM|Spectator|Terrorist|Counter-Terrorist|Survivor|Infected)\) )?"
    r"(?P<speaker>.+?)(?: @ [\w ]+)? :  "
)
_KILLED = r"^(?P<killer>.+?) killed (?P<victim>.+) with (?P<name>\w+)\.(?: \(crit\))?$"


def messages(rows: pa.Table) -> pa.Table:
    said = matching.split_prefix(matching.having(rows, " :  "), _SAID, "text")
    channel = pc.if_else(pc.equal(said["team"], ""), "everyone", "team")
    said = said.select(["line", "time", "world", "speaker", "text"])
    return matching.with_columns(said, channel=channel, account="")


def kills(rows: pa.Table) -> pa.Table:
    found = matching.matches(rows, _KILLED)
    parties = pc.split_pattern(pc.binary_join_element_wise(found["killer"], found["victim"], "\n"), "\n")
    found = found.select(["line", "time", "world", "name"])
    return matching.with_columns(found, type="kill", participants=parties)
