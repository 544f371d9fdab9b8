"""Who said what, in the game's own form and in those of chat plugins."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct, whole, with_columns
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.display_names import (
    LABEL,
    SEPARATOR,
    SHOWN,
    TAG,
    known_player,
    likeliest_player,
    only_name,
    speaker_of,
    words_of,
)
from worldchat.logs.identities import Roster

_OWN_FORM = r"(?P<tags>(?:\[[^\]]*\] ?)*)<(?P<shown>-?[^<>-][^<>]*)>(?: |$)"
_CHANNELS = "Guild|Party|Officer|Team|Co-op|Clan|Faction|Town|Nation|Global|Local|Trade|Staff|Island|Alliance"
_PLUGIN_FORM = rf"(?:(?P<channel>{_CHANNELS}) [>»] )?(?P<shown>{SHOWN}){SEPARATOR}"
# Any mark may end the name, and a rank may hold some too, so only a known player shows which one does.
_ANY_MARK = r"(?: [^\pL\pN\s\[({]+ |[:>»]+ |： ?)"
_MARKED_FORMS = [rf"(?P<shown>(?:.+?{_ANY_MARK}){{{earlier}}}.+?){_ANY_MARK}" for earlier in range(3)]
_NOT_PLAYERS = r"(?i)^(?:server|console|rcon|init|clinit|chat|debug|info|warn|warning|error|message|reason)$"
_NOT_PUBLIC = re.compile(
    r"(?i)(?:^|[\[({])(?:(?:social|chat|command|cmd|pm|msg|party|staff|local|town)[ _-]?)?spy(?:[\])}]|\W*$| \W)"
    r"|\[(?:player[ _]?)?(?:command|cmd)s?[ _]?(?:log\w*|watch\w*)?\]|\[(?:server|console|rcon|@|pm|msg|whisper|tell"
    r"|mail|npc|(?-i:BOSS))\]| -> "
)
# Old servers report an operator's command in the form that plugins use for chat.
_REPORT = (
    r"^(?:/|(?:Opping|De-opping|Giving|Teleporting|Kicking|Banning|Pardoning|Set(?:ting)? \w+ |Added|Removed"
    r"|Forcing save|Save complete|Stopping the server|Toggling|Turned o|Reload|(?:En|Dis)abling level"
    r"|Starting (?:creation|import) of world)\b|Complete!$)"
    r"|\d+\.\d+\.\d+\.\d+|[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]+:[0-9a-f]*:[0-9a-f]+:"
)
AWAY = r"(?i:is (?:now |no longer |not )(?:AFK|away|idle)\b|(?:is|went|has gone) AFK\b|is back from AFK)"
_EMOTE = re.compile(rf"\* ((?:(?:{TAG}) *)*\S+)((?: \S+){{0,5}}) ")
_RANKED = r"[\[|]|^[A-Z]{3,}\+* \w*[a-z]\w* ?$"
_MORE_THAN_REMARKS = 50


class Chat:
    """A file's chat. A form that plugins also use for their own remarks counts only where the thread or
    the speaker vouches for it."""

    def __init__(self, players: Roster) -> None:
        self._players = players
        self._plugins: set[str] = set()
        self._has_sure_form = False

    def in_own_form(self, rows: pa.Table) -> pa.Table:
        """From rows with `body`, and `chatty` and `boxed`. The roster learns the speakers."""
        said = matching.split_prefix(rows, _OWN_FORM, "text").drop_columns("body")
        bare = pc.equal(said["tags"], "")
        shown = said["shown"].filter(bare).unique().to_pylist()
        self._players.update(name for name in map(only_name, shown) if name and not LABEL.fullmatch(name))
        self._players.shown |= {
            text: name for text in shown if (name := self._speaker(text)) and name != text
        }
        said = with_columns(said, speaker=map_distinct(said["shown"], self._speaker))
        sure = matching.kept(said, pc.and_(bare, said["speaker"].is_valid()))
        if len(sure) == len(said):
            return said
        tagged = said.filter(pc.and_not(said["speaker"].is_valid(), bare))
        known = map_distinct(tagged["speaker"], self._players.__contains__, "bool")
        public = map_distinct(tagged["tags"], self._is_rank, "bool")
        vouched = pc.or_(pc.or_(tagged["chatty"], tagged["boxed"]), known)
        return pa.concat_tables([sure, tagged.filter(pc.and_(vouched, public))])

    def _speaker(self, shown: str) -> str | None:
        return likeliest_player(shown, self._players)

    def _is_rank(self, tags: str) -> bool:
        """A player's `/say <Mira> hello` is logged as `[Quill] <Mira> hello`."""
        return not _NOT_PUBLIC.search(tags) and self._sayer(tags.strip("[] ")) is None

    def messages(self, sure: pa.Table, rest: pa.Table, threaded: bool) -> pa.Table:
        """Adds the other forms to the game's own. `threaded` says that the log has a thread for chat."""
        forms = [sure, self._vouched(rest.filter(rest["chatty"]))]
        self._has_sure_form |= any(map(len, forms))
        if not threaded:
            unvouched = self._unvouched(rest.filter(pc.invert(rest["chatty"])))
            # One old server.log may span years, and a change of chat plugin.
            if not self._has_sure_form or len(unvouched) >= _MORE_THAN_REMARKS:
                forms.append(unvouched)
        threads = rest.filter(rest["threaded"])
        rest = matching.without(matching.having(rest, r"^[*\[]"), *forms)
        emotes = matching.having(rest, r"^\* ")
        parts = map_distinct(emotes["body"], self._emote, pa.struct({"speaker": "string", "text": "string"}))
        emotes = with_columns(emotes, speaker=parts.field(0), text=parts.field(1)).filter(parts.is_valid())
        # Plugins draw banners with stars, several lines at once.
        stars = matching.having(rest, r"^\*").group_by("time").aggregate([("line", "count")])
        banner = pc.is_in(emotes["time"], whole(stars["time"].filter(pc.greater(stars["line_count"], 2))))
        known = map_distinct(emotes["speaker"], self._players.__contains__, "bool")
        emotes = emotes.filter(pc.or_(known, pc.invert(pc.and_not(banner, emotes["chatty"]))))
        announced = matching.split_prefix(rest, rf"\[(?P<shown>(?:{TAG}|[^\[\]:])+)\] ", "text")
        announced = with_columns(announced, speaker=map_distinct(announced["shown"], self._sayer))
        forms += [
            matching.lacking(emotes, f"^{AWAY}", "text"),
            announced.filter(announced["speaker"].is_valid()),
        ]
        for form in _MARKED_FORMS:
            threads = matching.lacking(matching.without(threads, *forms), r"^\* | -> ")
            marked = matching.lacking(matching.split_prefix(threads, form, "text"), "^/", "text")
            marked = with_columns(marked, speaker=map_distinct(marked["shown"], self._known_speaker))
            forms.append(marked.filter(marked["speaker"].is_valid()))
        said = matching.lacking(matching.stack(forms, "speaker", "text", "channel"), _NOT_PLAYERS, "speaker")
        channel = map_distinct(said["channel"].fill_null(""), lambda name: name.lower() or "everyone")
        return matching.lacking(with_columns(said, channel=channel), matching.LOGIN, "text")

    def _known_speaker(self, shown: str) -> str | None:
        name = None if _NOT_PUBLIC.search(shown) else speaker_of(shown, self._players)
        return name if name in self._players.names else None

    def _sayer(self, shown: str) -> str | None:
        name = only_name(shown) or shown
        return name if name in self._players else self._players.shown.get(shown)

    def _emote(self, line: str) -> tuple[str, str] | None:
        """In `* Red Mira waves`, only what is known of the players shows where the name ends."""
        if not (found := _EMOTE.match(line)):
            return None
        first, more = found[1], found[2].split()
        starts = [" ".join([first, *more[:count]]) for count in range(len(more) + 1)]
        # A word in brackets after the name is its player's if it is capitalised, as `[AFK]` is.
        readings = [
            (start, self._sayer(start))
            for start in reversed(starts)
            if start in self._players.shown or not re.search(r"[\[(][^A-Z\]]*[\])]$", start)
        ]
        # A word in lower case between the first and a name is the verb of a player who is not known.
        readings += [
            (start, known_player(start, self._players))
            for start in starts
            if not any(word.islower() for word in start.split()[1:-1])
        ]
        readings.append((first, only_name(first) or (first if re.fullmatch(r"[\w-]+", first) else None)))
        return next(((name, line[len(start) + 3 :]) for start, name in readings if name), None)

    def _in_plugin_form(self, rows: pa.Table, vouched: bool) -> pa.Table:
        def speaker(shown: str) -> str | None:
            shown = shown.strip()
            if _NOT_PUBLIC.search(shown) or re.fullmatch(f"{_CHANNELS}|Friend", shown):
                return None
            if vouched:
                return speaker_of(shown, self._players)
            # `Muted Mira: spam` is no chat, so here a rank is in brackets or ends with a mark.
            name = known_player(shown, self._players)
            if name is None or shown[: shown.find(name)].strip() in self._plugins:
                return None
            ranked = shown in self._players.shown or re.search(rf"[^\w\s] *{re.escape(name)}", shown)
            return name if ranked or words_of(shown) == name.split() else None

        said = matching.split_prefix(matching.having(rows, f"^{_PLUGIN_FORM}"), _PLUGIN_FORM, "text")
        said = matching.lacking(said, "^/", "text")
        said = with_columns(said, speaker=map_distinct(said["shown"], speaker))
        return said.filter(said["speaker"].is_valid())

    def _vouched(self, rows: pa.Table) -> pa.Table:
        """A chat box also shows a server's own `Top Score: 7`, which has no rank and no known player."""
        said = self._in_plugin_form(rows, vouched=True)
        sure = pc.or_(said["threaded"], pc.match_substring_regex(said["shown"], _RANKED))
        self._players.update(said["speaker"].filter(sure).unique().to_pylist())
        doubtful = said.filter(
            pc.invert(pc.or_(sure, map_distinct(said["speaker"], self._players.__contains__, "bool")))
        )
        remarks = (
            matching.having(doubtful, r"\S \S", "shown"),
            matching.having(doubtful, r"^\W?[\d.,]+$", "text"),
        )
        return matching.without(said, *remarks)

    def _unvouched(self, rows: pa.Table) -> pa.Table:
        """Logs without threads, and plugins that log chat on the server's."""
        self._plugins.update(matching.matches(rows, r"^(?P<tag>\[[^\]]+\]) Enabling ")["tag"].to_pylist())
        return matching.lacking(self._in_plugin_form(rows, vouched=False), _REPORT, "text")
