"""The Minecraft Dialogue Corpus: an architect tells a builder where to put blocks."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from worldchat.examples.corpus import Tables, paths_in

_SAID = re.compile(r"<(Builder|Architect)> ?(.*)", re.DOTALL)


def convert(source: Path) -> Tables:
    games: dict[str, Path] = {}
    for path in paths_in(source):
        if path.endswith(".json"):
            games.setdefault(Path(path).parent.name, source / path)  # A few are there twice.
    chat: list[tuple] = []
    events: list[tuple] = []
    for game, file in games.items():
        # A game's name begins B12-A7. B12 and A12 are taken to be one volunteer in two roles.
        builder, architect = (f"p{seat[1:]}" for seat in game.split("-")[:2])
        states = json.loads(file.read_bytes())["WorldStates"]
        chat += _messages(states, game, {"Builder": builder, "Architect": architect})
        events += _blocks_moved(states, game, builder)
    return {
        "chat": [("time", "world", "x", "y", "speaker", "channel", "text"), *sorted(chat, key=itemgetter(0))],
        "events": [
            ("time", "world", "type", "name", "participants", "x", "y"),
            *sorted(events, key=itemgetter(0)),
        ],
    }


def _stamp(state: dict[str, Any]) -> str:
    return str(state["Timestamp"]).replace(" ", "T")


def _messages(states: list[dict[str, Any]], game: str, players: dict[str, str]) -> Iterator[tuple]:
    """The architect has no position, so both players' messages carry the builder's."""
    seen, place = 0, ("", "")
    for state in states:
        if position := state.get("BuilderPosition"):
            place = round(position["X"], 2), round(position["Z"], 2)
        history = state.get("ChatHistory") or []
        for said in filter(None, map(_SAID.match, history[seen:])):
            if (text := said[2].strip()) != "Mission has started.":
                yield _stamp(state), game, *place, players[said[1]], said[1].lower(), text
        seen = max(seen, len(history))


def _blocks_moved(states: list[dict[str, Any]], game: str, builder: str) -> Iterator[tuple]:
    before: set[tuple] = set()
    for state in states:
        now = {
            (block["Type"].split("_")[2], *itemgetter(*"XYZ")(block["AbsoluteCoordinates"]))
            for block in state["BlocksInGrid"]
        }
        for kind, blocks in (("remove", before - now), ("place", now - before)):
            for colour, x, _, z in sorted(blocks):
                yield _stamp(state), game, kind, colour, builder, x, z
        before = now
