"""The cause and the killer in English death messages: the game's own, and those of plugins and mods."""

import re
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import flags, microseconds
from worldchat.logs.formats import matching
from worldchat.logs.formats.display_names import known_player
from worldchat.logs.formats.minecraft.players import GAME, MOBS, TERMS, known_subject
from worldchat.logs.identities import Roster
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS
from worldchat.wording import counted

Event = tuple[str, str, str]
"""Type, name and players."""
_ATTACKS = GAME.mappings["attacks"]
_CAUSES = GAME.mappings["causes"] | _ATTACKS


def events_of(victim: str, cause: str, killer: str | None) -> list[Event]:
    """A death by another player's hand is also a kill."""
    death = ("death", "player" if killer and cause in _ATTACKS else cause, victim)
    return (
        [death, ("kill", cause, killer + matching.JOINT + victim)] if killer and killer != victim else [death]
    )


def cause_of(message: str, players: Roster) -> tuple[str, str | None]:
    """The mob or a word such as `lava`, which is never a name that a player gave; and the player whom the
    game credits."""
    message = message[:200].rstrip(".!")
    cause = next(
        (cause for cause, said in _CAUSES.items() if re.match(f"(?:{said})(?: |$)", message)), "other"
    )
    credited = re.findall(TERMS["credited"], re.sub(TERMS["item"], "", message))
    if credited and credited[0] in MOBS:
        return credited[0] if cause in _ATTACKS and " fighting " not in message else cause, None
    # In `struck by lightning whilst fighting Mira` the player comes second.
    return cause, next(filter(None, (known_player(shown, players) for shown in credited)), None)


def reworded(rows: pa.Table, happened: pa.Table, log: LogFile) -> pa.Table:
    """The deaths that a plugin or mod tells of in its own words, unless the game tells of them too."""
    if not len(
        rows := rows.filter(flags(rows["broadcast"]) | matching.fits(rows["body"], TERMS["reworded"]))
    ):
        return happened[:0]
    read = partial(matching.derive, given=["body"], made=("type", "name", "players"))
    worded = read(matching.having(rows, TERMS["reworded"]), read=partial(_worded, players=log.players))
    broadcast = matching.without(rows.filter(rows["broadcast"]), worded)
    if len(guessed := read(broadcast, read=partial(_guessed, players=log.players))):
        log.facts.setdefault("guessed deaths", [guessed["line"][0].as_py(), 0])[1] += len(guessed)
    if not len(found := matching.stack([worded, guessed])):
        return found
    near = {(name, second + step) for name, second, _ in _victims(happened) for step in (-1, 0, 1)}
    again = [entry for name, second, entry in _victims(found) if (name, second) in near]
    return found.filter(~pc.field("entry").isin(pa.array(again, pa.int64())))


def note_guesses(logs: list[LogFile]) -> None:
    if own := [log for log in logs if "guessed deaths" in log.facts]:
        lines = counted(sum(log.facts["guessed deaths"][1] for log in own), "line")
        own[0].note(
            f"A mod's own words about a player were taken for a death in {lines}, such as {own[0].path}, "
            f"line {own[0].facts['guessed deaths'][0]}."
        )


def _victims(found: pa.Table) -> list[tuple[str, int, int]]:
    died = matching.given(matching.where(found, "type", "death"), "time")
    columns = (died["players"].to_pylist(), microseconds(died) // MICROSECONDS, died["entry"].to_pylist())
    return list(zip(*columns, strict=True))


def _worded(line: str, players: Roster) -> list[Event]:
    """A known player, and then words of dying or killing. After a mark such as ☠ any words will do."""
    name, before, rest = _split(re.sub(TERMS["mob_first"], r"\2 was killed by \1", line), players)
    if name is None:
        return []
    if (found := re.match(TERMS["inflicted"], rest)) and (victim := known_player(found[1], players)):
        return events_of(victim, "other", name)
    mob = re.search(TERMS["by_mob"], rest)
    by_mob = mob and mob[0].lower().startswith("by") and re.match(TERMS["passive"], rest)
    has_mark = re.search(TERMS["death_mark"], before, re.IGNORECASE) and not found
    is_marked = has_mark and (not players.find(rest) or re.search(TERMS["credited"], rest))
    return (
        _as_reworded(name, rest, players) if re.match(TERMS["suffered"], rest) or by_mob or is_marked else []
    )


def _guessed(line: str, players: Roster) -> list[Event]:
    """What a modded server tells everyone of a player, in the past tense, is nearly always how they died."""
    name, before, rest = _split(line, players)
    is_death = not before and re.match(TERMS["past"], rest) and not re.search(TERMS["harmless"], rest)
    is_death = is_death and not re.match(TERMS["inflicted"], rest)
    return _as_reworded(name, rest, players) if name and is_death else []


def _split(line: str, players: Roster) -> tuple[str | None, str, str]:
    """The player with whom a line begins, and what stands before and after them."""
    if not (found := players.find(line[:300])):
        return None, "", ""
    rest = re.sub(r"^ ?(?:\[[^\]]*\]|\([^)]*\))", "", line[found[0].end : 300])
    name = known_subject(line[: found[0].end], players) if rest.startswith(" ") else None
    return name, line[: found[0].start], rest.strip().rstrip(".! ")


def _as_reworded(victim: str, rest: str, players: Roster) -> list[Event]:
    cause, killer = cause_of(re.sub(r"^died to ", "was slain by ", rest), players)
    if not killer and (mob := re.search(TERMS["by_mob"], rest)):
        cause = mob[1].title()
    elif not killer and cause == "other":
        cause = next(
            (name for name, sign in GAME.mappings["elements"].items() if re.search(sign, rest)), cause
        )
    return events_of(victim, cause, killer)
