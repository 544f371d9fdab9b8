"""Whom the server's lines are about, and the cause and the killer in English death messages: the game's own,
and those of plugins and mods."""

import re

import numpy as np
import pyarrow as pa

from worldchat.logs.cells import flags, map_distinct, with_columns
from worldchat.logs.formats.display_names import known_player, only_name
from worldchat.logs.formats.matching import JOINT, derive, fits, having, kept, stack, where, without
from worldchat.logs.formats.minecraft.players import ABOUT_NAMES, GAME, MOBS, TERMS, first_key, timed
from worldchat.logs.formats.repeats import ORDERS
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import CONSOLE
from worldchat.times import MICROSECONDS

_EVENT = ("type", "name", "players", "by")
_ATTACKS = GAME.mappings["attacks"]
_CAUSES = GAME.mappings["causes"] | _ATTACKS


class Events:
    """A file's events. The methods that take the groups of a line give each of its events as `_EVENT`."""

    def __init__(self, log: LogFile) -> None:
        self._facts, self._players = log.facts, log.players

    def told(self, rows: pa.Table) -> pa.Table:
        """Of the rows that fit a pattern, those that are about a player or about the server."""
        return derive(with_columns(rows, reason=map_distinct(rows["reason"], _plain)), self._told, *_EVENT)

    def _told(
        self, type: str, name: str, participant: str, details: str, by: str, report: str, tag: str
    ) -> list:
        if type in ABOUT_NAMES or (tag and not self._is_tag(tag)):
            return []
        if type in ORDERS and (report or details):
            by = known_player(by, self._players) or only_name(by) or (CONSOLE if report or by else "")
            # Whoever is banned may not have been online since the logs began.
            is_order = report or (by and (by.lower() == "console" or by in self._players))
            offline = is_order and type in ("ban", "pardon") and re.fullmatch(r"\.?\w{3,16}", participant)
            player = participant if offline else known_player(participant, self._players)
        else:
            player = participant and self._subject(participant)
        if type == "death" and player:
            return _death(player, *self._cause(details))
        return [] if player is None else [(type, name, player, by)]

    def _is_tag(self, tag: str) -> bool:
        """A team's prefix looks like the `/say` of a player or of the console."""
        is_typed = tag.lower() in ("server", "rcon", "console", "@") or self._players.find(tag)
        return not is_typed or bool(re.fullmatch(TERMS["head"], f"[{tag}]"))

    def _subject(self, shown: str) -> str | None:
        """A name that stands alone needs no other witness until `settle_names`."""
        name = only_name(shown) or shown
        if re.fullmatch(r"[~*]?\.?[\w-]+", shown) and (name in self._players.names or "-" not in name):
            return name if not re.fullmatch(TERMS["no_players"], name) or name in self._players else None
        return self._known_subject(shown) or (name if re.fullmatch(r"\w[\w-]+", shown) else None)

    def _known_subject(self, shown: str) -> str | None:
        """The known player with whom a line of the server's begins, unless someone typed the line."""
        if (plugin := re.match(r"(\w+) ?[>»] ", shown)) and self._is_tag(plugin[1]):
            shown = shown[plugin.end() :]
        is_typed = re.search(r"^\* |[:>»]", re.sub(r"\[[^\]]*\]|(?<=.)<[^<>]*>", "", shown).lstrip("»>"))
        if is_typed or (shown.startswith("[") and not self._is_tag(shown[1:].split("]")[0])):
            return None
        return known_player(shown, self._players)

    def _cause(self, message: str) -> tuple[str, str | None]:
        """The mob or a word such as `lava`, which is never a name that a player gave; and the credited player."""
        message = message[:200].rstrip(".!")
        cause = first_key(_CAUSES, "^(?:{})(?: |$)", message) or "other"
        credited = re.findall(TERMS["credited"], re.sub(TERMS["item"], "", message))
        if credited and credited[0] in MOBS:
            return credited[0] if cause in _ATTACKS and " fighting " not in message else cause, None
        # In `struck by lightning whilst fighting Mira` the player comes second.
        return cause, next(filter(None, (known_player(shown, self._players) for shown in credited)), None)

    def with_reworded(self, told: pa.Table, rest: pa.Table) -> pa.Table:
        """Adds the deaths that a plugin or mod tells of in its own words, unless the game has `told` of them too."""
        if not len(rest := kept(rest, flags(rest["broadcast"]) | fits(rest["body"], TERMS["reworded"]))):
            return told
        worded = derive(having(rest, TERMS["reworded"]), self._worded, *_EVENT)
        guessed = derive(without(rest.filter(rest["broadcast"]), worded), self._guessed, *_EVENT)
        self._facts.setdefault("guessed deaths", []).extend(guessed["line"].to_pylist())
        if not len(found := stack(worded, guessed)):
            return told
        deaths = [timed(where(rows, "type", "death"), "players", "entry") for rows in (told, found)]
        near = {(name, time // MICROSECONDS + step) for time, name, _ in deaths[0] for step in (-1, 0, 1)}
        again = [entry for time, name, entry in deaths[1] if (name, time // MICROSECONDS) in near]
        return stack(told, kept(found, ~np.isin(found["entry"], again)))

    def _worded(self, body: str) -> list:
        """A known player, and then words of dying or killing. After a mark such as ☠ any words will do."""
        name, before, rest = self._split(re.sub(TERMS["mob_first"], r"\2 was killed by \1", body))
        if name is None:
            return []
        found = re.match(TERMS["inflicted"], rest)
        if found and (victim := known_player(found[1], self._players)):
            return _death(victim, "other", name)
        mob = re.search(TERMS["by_mob"], rest)
        by_mob = mob and mob[0].lower().startswith("by") and re.match(TERMS["passive"], rest)
        has_mark = re.search(TERMS["death_mark"], before, re.IGNORECASE) and not found
        is_marked = has_mark and (not self._players.find(rest) or re.search(TERMS["credited"], rest))
        is_death = re.match(TERMS["suffered"], rest) or by_mob or is_marked
        return self._in_other_words(name, rest) if is_death else []

    def _guessed(self, body: str) -> list:
        """What a modded server tells everyone of a player, in the past tense, is nearly always how they died."""
        name, before, rest = self._split(body)
        is_other = before or re.search(TERMS["harmless"], rest) or re.match(TERMS["inflicted"], rest)
        is_death = re.match(TERMS["past"], rest) and not is_other
        return self._in_other_words(name, rest) if name and is_death else []

    def _split(self, line: str) -> tuple[str | None, str, str]:
        """The player with whom a line begins, and what stands before and after them."""
        if not (found := self._players.find(line[:300])):
            return None, "", ""
        rest = re.sub(r"^ ?(?:\[[^\]]*\]|\([^)]*\))", "", line[found[0].end : 300])
        name = self._known_subject(line[: found[0].end]) if rest.startswith(" ") else None
        return name, line[: found[0].start], rest.strip().rstrip(".! ")

    def _in_other_words(self, victim: str, rest: str) -> list:
        cause, killer = self._cause(re.sub(r"^died to ", "was slain by ", rest))
        if not killer and (mob := re.search(TERMS["by_mob"], rest)):
            cause = mob[1].title()
        elif not killer and cause == "other":
            cause = first_key(GAME.mappings["elements"], "{}", rest) or cause
        return _death(victim, cause, killer)


def _plain(reason: str) -> str:
    return "".join(map("".join, re.findall(TERMS["component"], reason))) or reason


def _death(victim: str, cause: str, killer: str | None) -> list[tuple]:
    """A death by another player's hand is also a kill."""
    death = ("death", "player" if killer and cause in _ATTACKS else cause, victim, None)
    return [death, ("kill", cause, killer + JOINT + victim, None)] if killer and killer != victim else [death]
