"""Who said what, in the game's own form and in those of chat plugins."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, map_distinct, map_rows, whole
from worldchat.logs.formats import matching
from worldchat.logs.formats.display_names import (
    known_player,
    likeliest_player,
    only_name,
    speaker_of,
    words_of,
)
from worldchat.logs.formats.matching import fits, having, kept, lacking, split_prefix, with_columns, without
from worldchat.logs.formats.minecraft.players import TERMS
from worldchat.logs.identities import Roster

_NOT_PUBLIC = re.compile(TERMS["not_public"])
_MORE_THAN_REMARKS = 50


class Chat:
    """A file's chat. A form that plugins also use for their own remarks counts only where the thread or
    the speaker vouches for it."""

    def __init__(self, players: Roster) -> None:
        self._players = players
        self._plugins: set[str] = set()
        self._doubtful: set[str] = set()
        self._has_sure_form = False

    def without_ranks(self, rows: pa.Table, logins: pa.Table) -> pa.Table:
        """Rewrites `<VIP> Mira: hi` as `<Mira> hi`. VIP is a rank if no player is called so, and if all its lines
        go on like that or one announces a login."""
        body = whole(rows["body"])
        for shown in (shown for shown in self._players.shown if ">" in shown):
            body = pc.replace_substring(
                body, f"<{shown}> ", f"<{self._players.shown[shown]}> ", max_replacements=1
            )
        rows = with_columns(rows, body=body)
        if not len(alike := having(rows, TERMS["after_rank"])):
            return rows
        inner = matching.extract(alike, TERMS["after_rank"])
        lines = Counter(split_prefix(rows, r"<(?P<rank>[^<>]+)> ")["rank"].to_pylist())
        always = {rank for rank, count in Counter(inner["rank"].to_pylist()).items() if count == lines[rank]}
        self._doubtful |= always
        inner = _spoken(inner, lambda shown: known_player(shown, self._players))
        moments = set(zip(*logins.select(["login", "time"]).to_pydict().values(), strict=True))
        joins = (
            matching.where(inner, "end", " joined the game").select(["rank", "speaker", "time"]).to_pylist()
        )
        announced = {join["rank"] for join in joins if (join["speaker"], join["time"]) in moments}
        said = Counter(lacking(inner, "^ joined", "end")["rank"].to_pylist())
        ranks = announced | {rank for rank in always if said[rank] == lines[rank]}
        for rank in (rank for rank in sorted(ranks) if (self._speaker(rank) or rank) not in self._players):
            own = flags(pc.starts_with(body, f"<{rank}> "))
            body = map_rows(
                body, own, lambda line: re.sub(TERMS["plugin_line"], r"<\1> ", line.split("> ", 1)[1])
            )
        return with_columns(rows, body=body)

    def in_own_form(self, rows: pa.Table) -> pa.Table:
        """`<Mira> hi`. The roster learns the speakers."""
        said = split_prefix(rows, TERMS["own_form"], "text").drop_columns("body")
        bare = flags(pc.equal(said["tags"], ""))
        shown = [
            text for text in said["shown"].filter(bare).unique().to_pylist() if text not in self._doubtful
        ]
        names = (only_name(text) for text in shown if "<" not in text)
        self._players.update(name for name in names if name and not re.match(TERMS["program"], name))
        self._players.shown |= {
            text: name for text in shown if (name := self._speaker(text)) and name != text
        }
        said = _spoken(with_columns(said, bare=bare), self._speaker)
        if not len(tagged := said.filter(~flags(said["bare"]))):
            return said
        vouched = flags(pc.or_(tagged["chatty"], tagged["boxed"])) | self._is_known(tagged)
        is_rank = flags(map_distinct(tagged["tags"], self._is_rank, "bool"))
        return without(said, tagged.filter(~(vouched & is_rank)))

    def _speaker(self, shown: str) -> str | None:
        """Programs draw with angle brackets, so among more of them only a known player speaks."""
        return (known_player if "<" in shown else likeliest_player)(shown, self._players)

    def _is_known(self, said: pa.Table) -> np.ndarray:
        return flags(map_distinct(said["speaker"], self._players.__contains__, "bool"))

    def _is_rank(self, tags: str) -> bool:
        """A player's `/say <Mira> hello` is logged as `[Quill] <Mira> hello`."""
        return not _NOT_PUBLIC.search(tags) and self._sayer(tags.strip("[] ")) is None

    def messages(self, sure: pa.Table, rest: pa.Table, threaded: bool) -> pa.Table:
        """Adds the other forms to the game's own. `threaded` says that the log has a thread for chat."""
        is_vouched = flags(pc.or_(rest["chatty"], rest["boxed"]))
        forms = [sure, self._vouched(rest.filter(is_vouched))] if is_vouched.any() else [sure]
        self._has_sure_form |= any(map(len, forms))
        # One old server.log may span years, and a change of chat plugin.
        fewest = _MORE_THAN_REMARKS if self._has_sure_form else 1
        if not threaded and len(unvouched := self._unvouched(rest.filter(~is_vouched), fewest)) >= fewest:
            forms.append(unvouched)
        if len(marked := without(having(rest, r"^[*\[]"), *forms)):
            forms += [
                self._emotes(marked),
                _spoken(split_prefix(marked, TERMS["said_to_all"], "text"), self._sayer),
            ]
        threads = lacking(rest.filter(rest["chatty"]), r"^\* | -> ")
        # Any mark may end the name, and a rank may hold some too, so only a known player shows which one does.
        for earlier in range(3 if len(threads) else 0):
            form = f"(?P<shown>(?:.+?(?:{TERMS['any_mark']})){{{earlier}}}.+?)(?:{TERMS['any_mark']})"
            said = lacking(split_prefix(without(threads, *forms), form, "text"), "^/", "text")
            forms.append(_spoken(said, self._known_speaker))
        said = matching.stack(forms)
        programs = having(said, TERMS["program"], "speaker")
        said = without(said, programs.filter(~self._is_known(programs)))
        channel = map_distinct(said["channel"].fill_null(""), lambda name: name.lower() or "everyone")
        return lacking(with_columns(said, channel=channel), matching.LOGIN, "text")

    def _known_speaker(self, shown: str) -> str | None:
        name = None if _NOT_PUBLIC.search(shown) else speaker_of(shown, self._players)
        return name if name in self._players.names else None

    def _sayer(self, shown: str) -> str | None:
        name = only_name(shown) or shown
        return name if name in self._players else self._players.shown.get(shown)

    def _emotes(self, rows: pa.Table) -> pa.Table:
        stars = having(rows, r"^\*")
        emotes = matching.derive(stars, ["body"], self._emote, ("speaker", "text"))
        # Plugins draw banners with stars, several lines at once.
        times, counts = pc.value_counts(stars["time"]).flatten()
        banner = flags(pc.is_in(emotes["time"], whole(times.filter(pc.greater(counts, 2)))))
        is_typed = self._is_known(emotes) | ~banner | flags(pc.or_(emotes["chatty"], emotes["boxed"]))
        return lacking(kept(emotes, is_typed), f"^(?:{TERMS['away']})", "text")

    def _emote(self, line: str) -> list[tuple[str, str]]:
        """In `* Red Mira waves`, only what is known of the players shows where the name ends."""
        if not (found := re.match(TERMS["emote"], line)):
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
        return [(name, line[len(start) + 3 :]) for start, name in readings if name][:1]

    def _in_plugin_form(self, rows: pa.Table, speaker: Callable[[str, Roster], str | None]) -> pa.Table:
        def public_speaker(shown: str) -> str | None:
            is_label = _NOT_PUBLIC.search(shown) or re.fullmatch(f"{TERMS['channels']}|Friend", shown)
            return None if is_label and shown not in self._players else speaker(shown, self._players)

        said = split_prefix(rows, TERMS["plugin_form"], "text")
        return _spoken(lacking(said, "^/", "text"), lambda shown: public_speaker(shown.strip()))

    def _vouched(self, rows: pa.Table) -> pa.Table:
        """A chat box also shows a server's own `Top Score: 7`, which has no rank and no known player."""
        said = self._in_plugin_form(rows, speaker_of)
        sure = flags(said["chatty"]) | fits(said["shown"], TERMS["ranked"])
        self._players.update(said["speaker"].filter(sure).unique().to_pylist())
        is_remark = fits(said["shown"], r"\S \S") | fits(said["text"], r"^\W?[\d.,]+$")
        return kept(said, sure | self._is_known(said) | ~is_remark)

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
        return name if ranked or words_of(shown) == name.split() else None


def _spoken(rows: pa.Table, speaker: Callable[[str], str | None]) -> pa.Table:
    """The rows in whose `shown` name a speaker is found."""
    return matching.given(with_columns(rows, speaker=map_distinct(rows["shown"], speaker)), "speaker")
