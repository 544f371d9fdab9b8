"""Who said what, in the game's own form and in those of chat plugins."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats.shared import matching

# Players who come through Geyser have a dot before their names, and nicknames have a tilde.
NAME = r"\.?[0-9A-Za-z_\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}-]+"
TAGS = r"(?:(?:\[[^\]]*\]|\([^)]*\)|\{[^}]*\}) *)*"
_OWN_FORM = r"(?P<tags>(?:\[[^\]]*\] ?)*)<(?P<shown>[^<>-][^<>]*)>(?: |$)"
_PLUGIN_FORM = rf"(?P<tags>{TAGS}(?:[^ :]+ \| )?)[~*]?(?P<speaker>{NAME}) *{TAGS}(?::|>>?|[»›➤➜▶→])(?: |$)"
_EMOTE = rf"\* {TAGS}~?(?P<speaker>{NAME}) "
_SAY_COMMAND = rf"\[(?P<speaker>{NAME})\] "
_DECORATION = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\{[^{}]*\}")
_NOT_PLAYERS = r"(?i)^(?:server|console|rcon|init|clinit|chat|debug|info|warn|warning|error|message|reason)$"
_NOT_PUBLIC = r"(?i)spy|command|\[(?:server|console|rcon|@|pm|msg|whisper|tell|mail)\]| -> "
# Old servers report an operator's command in the form that plugins use for chat.
_REPORT = (
    r"^(?:/|(?:Opping|De-opping|Giving|Teleporting|Kicking|Banning|Pardoning|Set(?:ting)? \w+ |Added|Removed"
    r"|Forcing save|Save complete|Stopping the server|Toggling|Turned o|Reload|(?:En|Dis)abling level)\b)"
    r"|\d+\.\d+\.\d+\.\d+|[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]+:[0-9a-f]*:[0-9a-f]+:"
)
_MORE_THAN_REMARKS = 50


class Chat:
    """A file's chat. A form that plugins also use for their own remarks counts only where the thread or
    the speaker vouches for it."""

    def __init__(self, players: set[str]) -> None:
        self._players = players
        self._plugins: set[str] = set()
        self._has_sure_form = False

    def messages(self, rows: pa.Table) -> pa.Table:
        """From rows with `body`, and `chatty` for those on a chat thread."""
        sure = self._in_own_form(rows)
        rest = matching.without(rows, sure)
        forms = [sure, self._in_plugin_form(rest.filter(rest["chatty"]))]
        self._has_sure_form |= any(map(len, forms))
        if not pc.any(rows["chatty"]).as_py():
            unvouched = self._unvouched(rest)
            # One old server.log may span years, and a change of chat plugin.
            if not self._has_sure_form or len(unvouched) >= _MORE_THAN_REMARKS:
                forms.append(unvouched)
        rest = matching.having(matching.without(rows, *forms), f"^(?:{_EMOTE}|{_SAY_COMMAND})")
        if len(rest):
            forms.append(matching.split_prefix(rest, _EMOTE, "text"))
            forms.append(self._by_players(matching.split_prefix(rest, _SAY_COMMAND, "text")))
        said = matching.lacking(matching.stack(forms, "speaker", "text"), _NOT_PLAYERS, "speaker")
        return matching.with_columns(matching.lacking(said, matching.LOGIN, "text"), channel="everyone")

    def _in_own_form(self, rows: pa.Table) -> pa.Table:
        said = matching.split_prefix(rows, _OWN_FORM, "text")
        said = matching.with_columns(said, speaker=map_distinct(said["shown"], self._name_in))
        said = matching.kept(said.drop_columns(["shown", "body"]), said["speaker"].is_valid())
        bare = pc.equal(said["tags"], "")
        self._players.update(said["speaker"].filter(bare).unique().to_pylist())
        tagged = said.filter(pc.invert(bare))
        if not len(tagged):
            return said
        # A player's `/say <Mira> hello` is logged as `[Quill] <Mira> hello`.
        tagged = matching.lacking(tagged, _NOT_PUBLIC, "tags")
        quoted = map_distinct(tagged["tags"], lambda tags: tags.strip("[] ") in self._players, "bool")
        vouched = pc.or_(tagged["chatty"], self._known(tagged))
        return pa.concat_tables([said.filter(bare), tagged.filter(pc.and_not(vouched, quoted))])

    def _name_in(self, shown: str) -> str | None:
        """The player in `[Admin] ~Mira [AFK]`."""
        words = [word.strip("~*") for word in _DECORATION.sub(" ", shown[:200]).split()]
        known = [word for word in words if word in self._players]
        words = known or [word for word in words if any(map(str.isalnum, word))]
        if not words or len(shown) > 200 or re.search(r"[=/\"]|\d\.\d+\.\d", " ".join(words)):
            return None
        return " ".join(words) if words[0].startswith(".") and not known else words[-1]

    def _in_plugin_form(self, rows: pa.Table) -> pa.Table:
        said = matching.split_prefix(matching.having(rows, f"^{_PLUGIN_FORM}"), _PLUGIN_FORM, "text")
        said = matching.lacking(matching.lacking(said, _NOT_PUBLIC, "tags"), "^/", "text")
        return matching.lacking(said, _NOT_PLAYERS, "speaker")

    def _unvouched(self, rows: pa.Table) -> pa.Table:
        """Logs without threads, and plugins that log chat on the server's."""
        enabled = matching.extract(matching.having(rows, r"\] Enabling "), r"^(?P<tag>\[[^\]]+\]) Enabling ")
        self._plugins.update(enabled["tag"].to_pylist())
        said = matching.lacking(self._by_players(self._in_plugin_form(rows)), _REPORT, "text")
        return said.filter(map_distinct(said["tags"], lambda tags: tags.strip() not in self._plugins, "bool"))

    def _known(self, said: pa.Table) -> pa.ChunkedArray:
        return pc.is_in(said["speaker"], pa.array(self._players, pa.string()))

    def _by_players(self, said: pa.Table) -> pa.Table:
        return said.filter(self._known(said))
