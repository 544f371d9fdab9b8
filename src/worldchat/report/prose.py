"""Happenings and people in plain words, the same on a page, in Markdown and on the terminal."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from worldchat.history.gathering import LAG, UNUSUAL, Happening
from worldchat.history.logbook import Logbook
from worldchat.times import MICROSECONDS, microseconds, to_text
from worldchat.wording import counted

_NAMED = 3
_A_RUN = 3
# {who} is all the players, {first} and {rest} the same in two parts, and {name} what the event is called.
_SENTENCES = {
    "advancement": "{who} earned {name}",
    "ban": "{first} was banned",
    "break": "{who} broke blocks",
    "build": "{who} built",
    "container": "{who} used containers",
    "crash": "The server crashed",
    "death": "{first} died",
    "fight": "{who} fought",
    "join": "{who} joined",
    "kick": "{first} was kicked",
    "lag": "The server lagged",
    "leave": "{who} left",
    "mute": "{first} was muted",
    "pardon": "{first} was pardoned",
    "reconnect": "{who} reconnected",
}
_PLURALS = {kind: f"{kind}s" for kind in (*_SENTENCES, "kill")} | {"crash": "crashes"}
_PLURALS |= dict.fromkeys(["break", "build", "container"], "such bouts")
_ROLES = {"leader": "Leads most", "teacher": "Teaches most", "seller": "Trades most"}


class Phrase(NamedTuple):
    text: str
    is_player: bool = False


class Standout(NamedTuple):
    title: str
    player: str
    detail: str
    guessed: bool = False
    """Whether it rests on guessed roles."""


def sentence(one: Happening, named: bool = True, with_run: bool = True) -> list[Phrase]:
    """What happened, with who did it. Unless `named`, the players are only counted."""
    form = _form(one)
    name = one.name if named and not one.why and not (one.killer_first and one.name == "player") else ""
    if one.type == "death" and name == "player":
        name = "at a player's hand"
    parts = {"who": one.players, "first": one.players[:1], "second": one.players[1:2]}
    parts["rest"] = one.players[2 if "{second}" in form else 1 :]
    if one.players and not any(f"{{{part}}}" in form for part in parts):
        form += " with {who}"
    elif "{first}" in form and parts["rest"]:
        form += ", with {rest}"
    if name and "{name}" not in form:
        form = form.replace("{type}", "{type} ({name})") if "{type}" in form else form + " ({name})"
    form += " by {by}" * bool(named and one.by) + ": {why}" * bool(named and one.why)
    if one.type == LAG and one.repeats > 1:
        days = (one.run[1] - one.run[0]) // microseconds("1d")
        form += f" {one.repeats:,} times in {counted(days + 1, 'day') if days else lasting(one.run[1] - one.run[0])}"
    elif with_run and one.repeats >= _A_RUN:
        kinds = _PLURALS.get(one.type, "such events") + " between them" * one.killer_first
        form += f", one of {one.repeats:,} {kinds} in {lasting(one.run[1] - one.run[0])}"
    values = {key: _who(players, named, one.source != "incident") for key, players in parts.items()}
    if not named:
        values |= {"second": [Phrase("another")], "rest": [Phrase(counted(len(parts["rest"]), "other"))]}
    values |= {"type": [Phrase(one.type or "an event")], "name": [Phrase(name or f"an {one.type}")]}
    values |= {"by": [Phrase(one.by)], "why": [Phrase(f"“{one.why}”")]}
    pieces = form.replace("}", "{").split("{")
    first, *rest = chain(
        *(values[text] if at % 2 else [Phrase(text)] for at, text in enumerate(pieces) if text)
    )
    return [first if first.is_player else Phrase(first.text[:1].upper() + first.text[1:]), *rest]


def _form(one: Happening) -> str:
    if one.source == "flagged":
        return "Flagged as {type}: {first}" + " at {second}" * (len(one.players) > 1)
    if one.source == "flood":
        return f"{{first}} flooded the chat with {counted(one.messages, 'line')} in {lasting(one.end - one.start)}"
    if one.source == "incident":
        by = "among" if len(one.players) > 1 else "from"
        return f"{{type}} {by} {{who}}" if one.players else "{type}"
    if one.killer_first and len(one.players) > 1:
        return "{first} killed {second}"
    known = _SENTENCES.get(one.type, "{type}")
    return known if one.players or "{" not in known else "{type}"


def _who(players: Sequence[str], named: bool, complete: bool) -> list[Phrase]:
    """An incident lists only its most telling players, so it cannot say how many others there were."""
    if not named:
        number = len(players) if complete else "several"
        return [Phrase("a player" if len(players) == 1 else f"{number} players")]
    names = [Phrase(name, True) for name in (players if len(players) <= _NAMED + 1 else players[:_NAMED])]
    if len(names) < len(players):
        names.append(Phrase(f"{len(players) - _NAMED} others" if complete else "others"))
    listed = [phrase for name in names for phrase in (Phrase(", "), name)][1:]
    return [*listed[:-2], Phrase(" and "), listed[-1]] if len(names) > 1 else listed


def reason(one: Happening) -> str:
    """What makes it notable, beyond its sentence."""
    if one.source == "flood":
        return "repeated lines"
    if one.source == "flagged":
        lines = counted(one.messages, "line") + f" in {lasting(one.end - one.start)}" * (one.messages > 1)
        return lines + (", going both ways" if one.mutual else ", one-sided" * (len(one.players) > 1))
    if one.source == "incident":
        found = "found in chat alone" if one.type == UNUSUAL else "judged by chat alone"
        found = "a weak match" if one.weak else found
        return f"{counted(one.messages, 'message')} in {lasting(one.end - one.start)}, {found}"
    talk = f"{counted(one.messages, 'message')} within 2 min" if one.messages else "no chat within 2 min"
    if one.repeats > 1:
        # The headline has counted its run, and a second count would read as a contradiction.
        return talk
    return f"{'the only one like it' if one.alike == 1 else f'one of {one.alike:,} like it'}, {talk}"


def lasting(length: float) -> str:
    """Microseconds, rounded as one would say them."""
    seconds = length / MICROSECONDS
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def standouts(book: Logbook) -> list[Standout]:
    """The players whom an admin would ask about first."""
    people, everyone, found = book.people, book.people.everyone, []
    if most := next((row for row in everyone if row["messages"]), None):
        found.append(Standout("Talks most", most["player"], counted(most["messages"], "message")))
    if (most := max(everyone, key=lambda row: row["hours"], default=None)) and most["hours"]:
        hours = lasting(most["hours"] * 3600 * MICROSECONDS)
        found.append(Standout("Plays most", most["player"], hours + ", estimated" * people.estimated))
    leaders = people.role_leaders(1)
    for role in [role for role in _ROLES if role in leaders] or [*leaders][: len(_ROLES)]:
        first = leaders[role][0]
        detail = counted(first["conversations"], "conversation")
        found.append(Standout(_ROLES.get(role, f"Most often {role}"), first["player"], detail, guessed=True))
    if floods := book.results.rows("floods"):
        worst = max(floods, key=lambda flood: flood["messages"])
        found.append(Standout("Longest flood", worst["player"], counted(worst["messages"], "line")))
    for lead in book.results.rows("bots")[:1]:
        found.append(Standout("May be a bot", lead["player"], "a lead to check"))
    for newest in people.trends(everyone, book.whole)["new"][:1]:
        since = to_text(newest["first_seen"], book.whole.timezone)[:10]
        found.append(Standout("Newest", newest["player"], f"since {since}"))
    return found
