"""Who said what, in the game's own form and in those of chat plugins."""

import re
from collections import Counter
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_distinct, map_rows, whole, with_columns
from worldchat.logs.formats import display_names, matching
from worldchat.logs.formats.display_names import known_player, only_name, speaker_of
from worldchat.logs.formats.matching import fits, having, kept, lacking, split_prefix, where, without
from worldchat.logs.formats.minecraft.players import TERMS
from worldchat.logs.identities import Roster

_NOT_PUBLIC = re.compile(TERMS["not_public"])
_MORE_THAN_REMARKS = 50


class Chat:
    """A file's chat. A form that plugins also use for their own remarks counts only where the speaker is known,
    or where it is `vouched` for by a thread for chat or by a player's chat box."""

    def __init__(self, players: Roster) -> None:
        self._players = players
        self._plugins: set[str] = set()
        self._doubtful: set[str] = set()
        self._has_sure_form = False

    def without_ranks(self, rows: pa.Table, told: pa.Table) -> pa.Array:
        """The bodies, with `<VIP> Mira: hi` as `<Mira> hi`. VIP is a rank if no player is called so, and if all its
        lines go on like that or one announces a login."""
        body = whole(rows["body"])
        for shown, name in self._players.shown.items():
            if ">" in shown:
                body = pc.replace_substring(body, f"<{shown}> ", f"<{name}> ", max_replacements=1)
        if not len(alike := having(rows := with_columns(rows, body=body), TERMS["after_rank"])):
            return body
        lines = Counter(split_prefix(rows, r"<(?P<rank>[^<>]+)> ")["rank"].to_pylist())
        inner = matching.extract(alike, TERMS["after_rank"]).to_pylist()
        self._doubtful |= lines.keys() - (lines - Counter(row["rank"] for row in inner))
        moments = set(zip(told["login"].to_pylist(), told["time"].to_pylist(), strict=True))
        for row in inner:
            if (speaker := known_player(row["shown"], self._players)) and "joined" not in row["end"]:
                lines[row["rank"]] -= 1
            elif speaker and (speaker, row["time"]) in moments:
                lines[row["rank"]] = 0
        for rank in sorted(lines):
            if lines[rank] <= 0 and (self._speaker(rank) or rank) not in self._players:
                body = map_rows(body, flags(pc.starts_with(body, f"<{rank}> ")), _without_rank)
        return body

    def in_own_form(self, rows: pa.Table) -> pa.Table:
        """`<Mira> hi`. The roster learns the speakers."""
        said = split_prefix(rows, TERMS["own_form"], "text").drop_columns("body")
        distinct = where(said.select(["tags", "shown"]), "tags", "")["shown"].unique().to_pylist()
        bare = [shown for shown in distinct if shown not in self._doubtful]
        names = (only_name(shown) for shown in bare if "<" not in shown)
        self._players.update(name for name in names if name and not re.match(TERMS["program"], name))
        speakers = {shown: self._speaker(shown) for shown in bare}
        self._players.shown |= {shown: name for shown, name in speakers.items() if name and name != shown}
        return _spoken(said, self._after_tags)

    def _speaker(self, shown: str) -> str | None:
        """Programs draw with angle brackets, so among more of them only a known player speaks."""
        return (known_player if "<" in shown else display_names.likeliest_player)(shown, self._players)

    def _after_tags(self, tags: str, shown: str, vouched: bool) -> str | None:
        """Tags are ranks, but for a player's `/say <Mira> hello`, which is logged as `[Quill] <Mira> hello`."""
        if not (name := self._speaker(shown)) or not tags:
            return name
        is_rank = not _NOT_PUBLIC.search(tags) and not self._sayer(tags.strip("[] "))
        return name if is_rank and (vouched or name in self._players) else None

    def messages(self, sure: pa.Table, rest: pa.Table, threaded: bool) -> pa.Table:
        """Adds the other forms to the game's own. `threaded` says that the log has a thread for chat."""
        is_vouched = flags(rest["vouched"])
        forms = [sure, self._vouched(rest.filter(is_vouched))] if is_vouched.any() else [sure]
        self._has_sure_form |= any(map(len, forms))
        # One old server.log may span years, and a change of chat plugin.
        fewest = _MORE_THAN_REMARKS if self._has_sure_form else 1
        if not threaded and len(unvouched := self._unvouched(kept(rest, ~is_vouched), fewest)) >= fewest:
            forms.append(unvouched)
        if len(marked := without(having(rest, r"^[*\[]"), *forms)):
            forms.append(self._emotes(marked))
            forms.append(_spoken(split_prefix(marked, TERMS["said_to_all"], "text"), self._sayer))
        threads = lacking(kept(rest, flags(rest["chatty"])), r"^\* | -> ")
        # Any mark may end the name, and a rank may hold some too, so only a known player shows which one does.
        for earlier in range(3 if len(threads) else 0):
            form = f"(?P<shown>(?:.+?(?:{TERMS['any_mark']})){{{earlier}}}.+?)(?:{TERMS['any_mark']})"
            said = lacking(split_prefix(without(threads, *forms), form, "text"), "^/", "text")
            forms.append(_spoken(said, self._known_speaker))
        said = matching.stack(*forms).select(["entry", "line", "time", "utc", "speaker", "text", "channel"])
        said = lacking(_spoken(said, self._unless_program), matching.LOGIN, "text")
        channel = matching.or_else(said["channel"].fill_null(""), "everyone")
        return with_columns(said, channel=pc.utf8_lower(channel))

    def _unless_program(self, speaker: str) -> str | None:
        return speaker if not re.match(TERMS["program"], speaker) or speaker in self._players else None

    def _known_speaker(self, shown: str) -> str | None:
        name = None if _NOT_PUBLIC.search(shown) else speaker_of(shown, self._players)
        return name if name in self._players.names else None

    def _sayer(self, shown: str) -> str | None:
        name = only_name(shown) or shown
        return name if name in self._players else self._players.shown.get(shown)

    def _emotes(self, rows: pa.Table) -> pa.Table:
        """Plugins draw banners with stars, several lines at once."""
        at_once = Counter((stars := having(rows, r"^\*"))["time"].to_pylist())

        def typed(speaker: str, time: object, vouched: bool) -> str | None:
            return speaker if speaker in self._players or at_once[time] <= 2 or vouched else None

        emotes = _spoken(matching.derive(stars, self._emote, "speaker", "text"), typed)
        return lacking(emotes, f"^(?:{TERMS['away']})", "text")

    def _emote(self, body: str) -> list[tuple[str, str]]:
        """In `* Red Mira waves`, only what is known of the players shows where the name ends."""
        if not (found := re.match(TERMS["emote"], body)):
            return []
        first, more = found[1], found[2].split()
        starts = [" ".join([first, *more[:count]]) for count in range(len(more) + 1)]
        # A word in brackets after the name is its player's if it is capitalised, as `[AFK]` is.
        readings = [
            (start, self._sayer(start))
            for start in reversed(starts)
            if start in self._players.shown or not re.search(r"[\[(][^A-Z\]]*[\])]$", start)
        ]
        # A word in lower case between the first and a name is the verb of a player who is not known.
        names = (start for start in starts if not any(word.islower() for word in start.split()[1:-1]))
        readings += [(start, known_player(start, self._players)) for start in names]
        readings.append((first, only_name(first) or (first if re.fullmatch(r"[\w-]+", first) else None)))
        return [(name, body[len(start) + 3 :]) for start, name in readings if name][:1]

    def _in_plugin_form(self, rows: pa.Table, speaker: Callable[[str, Roster], str | None]) -> pa.Table:
        def public_speaker(shown: str) -> str | None:
            shown = shown.strip()
            is_label = _NOT_PUBLIC.search(shown) or re.fullmatch(f"{TERMS['channels']}|Friend", shown)
            return None if is_label and shown not in self._players else speaker(shown, self._players)

        said = split_prefix(rows, TERMS["plugin_form"], "text")
        return _spoken(lacking(said, "^/", "text"), public_speaker)

    def _vouched(self, rows: pa.Table) -> pa.Table:
        """A chat box also shows a server's own `Top Score: 7`, which has no rank and no known player."""
        said = self._in_plugin_form(rows, speaker_of)
        sure = flags(said["chatty"]) | fits(said["shown"], TERMS["ranked"])
        self._players.update(said["speaker"].filter(sure).unique().to_pylist())
        is_remark = fits(said["shown"], r"\S \S") | fits(said["text"], r"^\W?[\d.,]+$")
        is_known = map_distinct(said["speaker"], self._players.__contains__, "bool")
        return kept(said, flags(is_known) | ~is_remark)

    def _unvouched(self, rows: pa.Table, fewest: int) -> pa.Table:
        """Logs without threads, and plugins that log chat on the server's."""
        enabled = having(rows, r"^\[[^\]]+\] Enabling ")["body"].to_pylist()
        self._plugins.update(line[: line.index("]") + 1] for line in enabled)
        if len(rows := having(rows, f"^{TERMS['plugin_form']}")) < fewest:
            return rows[:0]
        return lacking(self._in_plugin_form(rows, self._ranked_player), TERMS["report"], "text")

    def _ranked_player(self, shown: str, players: Roster) -> str | None:
        """`Warned Mira: spam` is no chat, so here a rank is in brackets or ends with a mark."""
        name = known_player(shown, players)
        if name is None or shown[: shown.find(name)].strip() in self._plugins:
            return None
        ranked = shown in players.shown or re.search(rf"[^\w\s] *{re.escape(name)}", shown)
        return name if ranked or display_names.words_of(shown) == name.split() else None


def _without_rank(line: str) -> str:
    return re.sub(TERMS["plugin_line"], r"<\1> ", line.split("> ", 1)[1])


def _spoken(rows: pa.Table, speaker: Callable[..., str | None]) -> pa.Table:
    """The rows for which a speaker is `computed`."""
    return where(with_columns(rows, speaker=matching.computed(rows, speaker)), "speaker")
