"""What players said, in each of the forms that the game has logged it in.

SAY: Ann Lee/Some Key : Help, maint! (120,131,2)
SAY: Some Key/(Ann Lee) : Help, maint!
GAME-SAY: Some Key/(Ann Lee) (mob_3015) (DEAD) "Help, maint!" (Bar (120,131,2))
TCOMMS: Some Key/(Ann Lee) [Common] (spans: yell ) "Help, maint!" (language: Common) (Bar (120, 131, 2))
"""

import html
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_distinct, map_rows, microseconds, whole
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.ss13.players import (
    BRACKETS,
    KEY_NAME,
    account_of,
    group,
    sight_names,
    with_places,
)
from worldchat.logs.identities import Roster
from worldchat.times import MICROSECONDS

TAGS = {
    "SAY": "say",
    "WHISPER": "whisper",
    "OOC": "ooc",
    "LOOC": "looc",
    "TCOMMS": "radio",
    "TELECOMMS": "radio",
}
FORCED = "forced"
"""The channel of words that the game put into a player's mouth. They are no message, and nor is their echo."""

_QUOTED = (
    rf'(?P<who>{KEY_NAME}|[^/()"]*?)(?: \(mob_\d+\))?(?P<about> (?:\[[^\]]*\] |{BRACKETS} ?|\*[^*]*\*, )*)"'
)
_AFTER_QUOTE = r'"(?: \(language: [^"]*\)| FORCED by .*)?$'
# The older form's `Ann "Doc" Lee/Some Key : hi` begins like the quoted one.
_AFTER_NICKNAME = r'^[^/:]{0,60}/[^/":]{0,40} :(?: |$)'
_TAGGED = re.compile(r"\s*\((?P<tag>[^()]*?)(?: to (?P<recipient>[^/()]*)(?:/\(.*\))?)?\)\s*(?:\*.*)?")
_BEFORE_COLON = re.compile(
    r"(?:\((?P<tag>[A-Z]+)\) |(?P<kind>\w+): (?=.*->))?"
    rf"(?:(?P<first>[^/()]*)/{BRACKETS}|(?P<character>.*)/(?P<last>[^/]*?)|(?P<bare>[^/]*?))"
    r"(?: ?->(?P<recipient>[^/]*).*)?"
)
_ANNOUNCED = rf"(?P<who>{KEY_NAME}) has made [\w. ]*[Aa]nnouncement: "
_MIND = r"^\((?P<mind>Hivemind|Changeling)\) "
_CHANNELS = {"local": "looc"}
_ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?"


def messages(rows: pa.Table, roster: Roster) -> pa.Table:
    """From lines with a `tag` in `TAGS`. Creatures without a player are left out."""
    rows = with_places(rows)
    rows = matching.with_columns(rows, channel=map_distinct(rows["tag"], TAGS.get))
    quoted = _quoted(rows)
    rows = matching.without(rows, quoted)
    announced = matching.split_prefix(matching.having(rows, f"^{_ANNOUNCED}"), _ANNOUNCED, "text")
    announced = matching.with_columns(
        announced, speaker=map_distinct(announced["who"], _account_before_slash), channel="announcement"
    )
    older = _after_colon(matching.having(matching.without(rows, announced), " :(?: |$)"))
    columns = ("speaker", "text", "channel", "recipient", "who", "round", "x", "y", "level", "area")
    said = matching.stack([quoted, announced, older], *columns)
    said = matching.kept(said, said["speaker"].is_valid())
    said = matching.with_columns(said, text=_as_typed(whole(said["text"])))
    for pair in said.group_by(["speaker", "who"]).aggregate([]).to_pylist():
        sight_names(pair["speaker"], pair["who"], roster)
    return matching.kept(said, pa.array(~_logged_twice(said))).drop_columns("who")


def _account_before_slash(who: str) -> str | None:
    return account_of(who.partition("/")[0])


def _quoted(rows: pa.Table) -> pa.Table:
    # Openings repeat, so each distinct one is looked into once.
    body = whole(rows["body"])
    end = pc.find_substring(body, '"').to_numpy() + 1
    opening = matching.trimmed(body, 0, pc.binary_length(body).to_numpy() - end).dictionary_encode()
    who, about = pc.extract_regex(opening.dictionary, f"^{_QUOTED}").take(opening.indices).flatten()
    rows = matching.with_columns(
        rows.drop_columns("body"), who=who, about=about, text=matching.trimmed(body, end, 0)
    )
    rows = matching.kept(rows, who.is_valid())
    rows = matching.lacking(rows, " :(?: |$)", "who")
    nicknamed = matching.having(matching.lacking(rows, "/", "who"), _AFTER_NICKNAME, "text")
    rows = matching.without(rows, nicknamed) if len(nicknamed) else rows
    text = matching.rewrite(rows["text"], r'" \(language: |" FORCED by ', _AFTER_QUOTE, '"')
    forced = flags(pc.match_substring(rows["text"], '" FORCED by '))
    channel = pc.coalesce(map_distinct(rows["about"], _channel_named), whole(rows["channel"]))
    # A machine that speaks on the radio has a bare name, where a player out of character has a bare account.
    machine = pc.and_not(pc.starts_with(channel, "radio"), whole(pc.match_substring(rows["who"], "/")))
    return matching.with_columns(
        rows,
        speaker=pc.if_else(machine, None, map_distinct(rows["who"], _account_before_slash)),
        text=matching.unquoted(text, '"'),
        channel=pc.if_else(forced, FORCED, channel),
        recipient=map_distinct(rows["about"], _recipient_named),
    )


def _channel_named(about: str) -> str | None:
    if radio := re.match(r"\s*\[([^\]]*)\]", about):
        return f"radio {radio[1].lower()}"
    if tagged := _TAGGED.fullmatch(about):
        return _CHANNELS.get(tag := tagged["tag"].lower(), tag)
    return None


def _recipient_named(about: str) -> str | None:
    tagged = _TAGGED.fullmatch(about)
    return account_of(tagged["recipient"]) if tagged and tagged["recipient"] else None


def _after_colon(rows: pa.Table) -> pa.Table:
    rows = matching.split_prefix(rows, r"(?P<who>.*?) :(?: |$)", "text")
    coded = whole(rows["who"]).dictionary_encode()
    heads = [_head(who) for who in coded.dictionary.to_pylist()]
    speaker, channel, recipient = (
        pa.array([head[place] for head in heads], pa.string()).take(coded.indices) for place in range(3)
    )
    spoken = whole(pc.equal(rows["channel"], "say"))
    channel = pc.if_else(pc.and_not(pc.equal(channel, "dead"), spoken), None, channel)
    bare = pc.and_not(spoken, whole(pc.match_substring(rows["who"], "/")))
    mind = pc.utf8_lower(group(rows["text"], _MIND, "mind"))
    return matching.with_columns(
        rows,
        speaker=pc.if_else(bare, None, speaker),
        text=matching.rewrite(rows["text"], _MIND, _MIND, ""),
        channel=pc.coalesce(channel, mind, whole(rows["channel"])),
        recipient=recipient,
    )


def _head(who: str) -> tuple[str | None, str | None, str | None]:
    """The speaker, channel and recipient that stand before the colon."""
    if not (found := _BEFORE_COLON.fullmatch(who[:300])):
        return None, None, None
    tag = (found["tag"] or found["kind"] or ("dead" if found["character"] == "Ghost" else "")).lower()
    speaker = account_of(found["first"] or found["last"] or found["bare"] or "")
    return speaker, _CHANNELS.get(tag, tag) or None, account_of(found["recipient"] or "")


def _as_typed(text: pa.StringArray) -> pa.StringArray:
    """Addresses are masked, since players pass round those of their own servers."""
    text = map_rows(text, flags(pc.match_substring_regex(text, r"&#?\w+;")), html.unescape)
    return matching.rewrite(text, _ADDRESS, _ADDRESS, "[address]")


def _logged_twice(said: pa.Table) -> np.ndarray:
    """A line that repeats the one before at the same stamp, or within a second with the names turned round."""
    again = np.zeros(len(said), bool)
    if len(said) > 1:
        speaker, text, channel, who = (
            flags(pc.equal(said[name][1:], said[name][:-1])) for name in ("speaker", "text", "channel", "who")
        )
        pause = np.diff(microseconds(said))
        again[1:] = speaker & text & channel & ((pause == 0) | (~who & (pause <= MICROSECONDS)))
    return again
